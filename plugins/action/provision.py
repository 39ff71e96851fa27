"""Plans, applies and destroys. Its documentation is in modules/provision.py."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from ansible.utils.display import Display

from ..doc_fragments.project import ModuleDocFragment as Shared
from ..modules.provision import DOCUMENTATION
from ..plugin_utils.adapter import ControllerAction, chosen_backend, documented_options
from ..plugin_utils.config.patterns import AddressPattern
from ..plugin_utils.config.variables import python_inputs
from ..plugin_utils.engine.consent import refuse_deletions, require_consent
from ..plugin_utils.engine.plan import Action, Mode, Plan, PlanOptions
from ..plugin_utils.engine.project import Project, Settings
from ..plugin_utils.lang.diagnostics import Diagnostic, GroundworkError, error
from ..plugin_utils.outputs import listed_outputs
from ..plugin_utils.report.diagnostics import render_diagnostics
from ..plugin_utils.report.plan_text import render_plan, render_result
from ..plugin_utils.report.progress import Progress
from ..plugin_utils.report.secrets import Secrets
from ..plugin_utils.state.backends.interface import DEFAULT_WORKSPACE
from ..plugin_utils.state.store import Store, explained


class ActionModule(ControllerAction):
    ARGUMENTS = documented_options(DOCUMENTATION, Shared.BINARY_PATH)
    RULES: ClassVar = {"required_if": [("state", "planned", ["plan_file"])]}

    def act(self, arguments: dict[str, Any], task_vars: Mapping[str, Any]) -> dict[str, Any]:
        run = _Run(arguments, self._task.check_mode, quiet=bool(self._task.no_log))
        result = run.result_of(self.path(arguments["project_path"]), self.environment())
        if self._task.diff and run.plan_text and run.has_changes:
            result["diff"] = {"prepared": run.plan_text}
        return result


class _Watchful(Progress):
    """A worker outlives a playbook that was killed, and must not go on starting work."""

    parent = 0
    project: Project | None = None

    def idle(self) -> None:
        if self.project and os.getppid() != self.parent:
            self.project.runtime.interrupts.stopping.set()
        else:
            super().idle()


class _Run:
    def __init__(self, arguments: dict[str, Any], checking: bool, quiet: bool) -> None:
        self._arguments = arguments
        self._checking = checking
        self._only_plans = checking or arguments["state"] == "planned"
        self._quiet = quiet
        self._secrets = Secrets()
        self._progress = _Watchful(self._show, self._secrets)
        self._sources: Mapping[str, bytes] = {}
        self._printed: list[str] = []
        self._result: dict[str, Any] = {"state": arguments["state"], "stderr": "", "command": self._command()}
        self.plan_text = ""
        self.has_changes = False

    def result_of(self, folder: Path, environment: Mapping[str, str]) -> dict[str, Any]:
        try:
            self._work(self._project(folder, environment))
        except GroundworkError as problem:
            self._warn(problem.diagnostics)
            text = self._render([diagnostic for diagnostic in problem.diagnostics if not diagnostic.warning])
            self._result |= {"failed": True, "msg": text, "stderr": text}
        finally:
            self._progress.close()
        return self._result | {"stdout": "\n".join(self._printed)}

    def _project(self, folder: Path, environment: Mapping[str, str]) -> Project:
        arguments = self._arguments
        settings = Settings(
            folder,
            environment,
            arguments["workspace"],
            arguments["state_file"] and Path(arguments["state_file"]),
            python_inputs(arguments["variables"], arguments["variables_files"]),
            lock=arguments["lock"],
            lock_timeout=arguments["lock_timeout"] or 0,
            parallelism=arguments["parallelism"],
            observer=self._progress,
            learn_secret=self._secrets.learn,
        )
        project = Project(settings)
        self._progress.project, self._progress.parent = project, os.getppid()
        self._sources = project.files.sources
        self._result["workspace"] = project.location.workspace
        return project

    def _work(self, project: Project) -> None:
        arguments, allowed = self._arguments, _allowed(self._arguments["allow_destroy"])
        saved = self._saved_plan(project)
        self._initialise(project, saved)
        with project.open_state("OperationTypePlan" if self._only_plans else "OperationTypeApply") as store:
            try:
                if saved:
                    project.resume(saved, store)
                plan = saved or project.plan(store, _options(arguments))
                self._describe(plan)
                self._decide(project, plan, store, allowed)
            finally:
                self._result["outputs"] = {
                    name: output | {"value": self._hidden(output["value"])}
                    for name, output in listed_outputs(store.state).items()
                }
        workspace = project.location.workspace
        purging = arguments["purge_workspace"] and arguments["state"] == "absent" and not self._checking
        if (
            purging
            and workspace != DEFAULT_WORKSPACE
            and not (store.state.objects or arguments["state_file"])
        ):
            with explained("delete the workspace"):
                project.location.delete_workspace(workspace)

    def _saved_plan(self, project: Project) -> Plan | None:
        if self._only_plans or not self._arguments["plan_file"]:
            return None
        from ..plugin_utils.engine.plan_file import load_plan

        folder = project.settings.folder
        plan = load_plan(folder / self._arguments["plan_file"], folder)
        if self._arguments["state"] == "absent" and plan.options.mode != Mode.DESTROY:
            raise error(
                "The saved plan does not destroy", "Apply it with state: present, or leave plan_file out."
            )
        targets = _options(self._arguments).targets
        if targets and set(targets) != set(plan.options.targets):
            raise error("The saved plan has other targets", "It is applied as it was made. Plan again.")
        return plan

    def _initialise(self, project: Project, saved: Plan | None) -> None:
        arguments, location = self._arguments, project.location
        needed = saved is None and project.needs_init()
        with explained("initialise the project"):
            location.initialise(
                chosen_backend(location.folder, arguments.get),
                reconfigure=arguments["init_reconfigure"],
                keep_credentials=False,
            )
            if needed and not self._checking:
                project.record_init()
            # Taking the lock would create the workspace.
            if self._checking and location.workspace not in location.backend().workspaces():
                project.settings.lock = False
        if arguments["state_file"] and not (location.folder / arguments["state_file"]).exists():
            detail = f"{arguments['state_file']} does not exist, so the state is empty."
            self._warn([Diagnostic("No such state file", detail, warning=True)])

    def _describe(self, plan: Plan) -> None:
        self._progress.close()
        self._secrets.learn_plan(plan)
        self.has_changes = plan.has_changes
        self.plan_text = render_plan(plan, self._secrets, color=not self._arguments["no_color"])
        self._printed.append(self.plan_text)
        self._warn(plan.warnings)
        self._result["changes"] = [
            {"address": str(change.slot), "action": change.action.value, "holds_data": change.holds_data}
            for change in plan.changes
            if change.action != Action.NO_OP
        ]

    def _decide(self, project: Project, plan: Plan, store: Store, allowed: list[AddressPattern]) -> None:
        arguments = self._arguments
        saving = self._only_plans and arguments["plan_file"]
        if arguments["state"] != "absent":
            if arguments["check_destroy"]:
                refuse_deletions(plan)
            # A plan is saved so that someone can read it and then consent.
            if not saving:
                require_consent(plan, allowed)
        if saving:
            from ..plugin_utils.engine.plan_file import save_plan

            save_plan(plan, project.settings.folder / arguments["plan_file"])
        self._result["changed"] = self.has_changes
        if self._only_plans:
            return
        self._warn(project.apply(plan, store))
        self._progress.close()
        self._printed.append(render_result(plan))

    def _show(self, lines: str) -> None:
        self._printed.append(lines.removesuffix("\n"))
        if not self._quiet:
            Display().display(self._printed[-1])

    def _render(self, diagnostics: list[Diagnostic]) -> str:
        return self._secrets.redact(render_diagnostics(diagnostics, self._sources)).strip()

    def _warn(self, diagnostics: Iterable[Diagnostic]) -> None:
        found = [diagnostic for diagnostic in diagnostics if diagnostic.warning]
        if found:
            self._printed.append(self._render(found))
        for diagnostic in found if not self._quiet else ():
            Display().warning(self._secrets.redact(str(GroundworkError(diagnostic))))

    def _hidden(self, data: Any) -> Any:
        """A provider can hand a secret back unmarked, and an output can then hold it."""
        if isinstance(data, dict):
            return {key: self._hidden(item) for key, item in data.items()}
        if isinstance(data, list):
            return [self._hidden(item) for item in data]
        return self._secrets.redact(data) if isinstance(data, str) else data

    def _command(self) -> str:
        arguments = self._arguments
        words = ["groundwork", f"-chdir={arguments['project_path']}", "plan" if self._only_plans else "apply"]
        words += [] if self._only_plans else ["-auto-approve"]
        words += ["-destroy"] if arguments["state"] == "absent" else []
        words += [f"-target={target}" for target in arguments["targets"]]
        if arguments["plan_file"]:
            words.append(f"-out={arguments['plan_file']}" if self._only_plans else arguments["plan_file"])
        return shlex.join(words)


def _options(arguments: Mapping[str, Any]) -> PlanOptions:
    return PlanOptions.checked(
        destroy=arguments["state"] == "absent",
        refresh_only=arguments["refresh_only"],
        targets=arguments["targets"],
        replace=arguments["replace"],
        refresh=arguments["refresh"],
    )


def _allowed(given: object) -> list[AddressPattern]:
    """From the command line, and from templates before ansible-core 2.19, a boolean comes as text."""
    if isinstance(given, str) and given.strip().lower() in ("true", "yes", "false", "no", ""):
        given = given.strip().lower() in ("true", "yes")
    if given is None or isinstance(given, bool):
        return [AddressPattern("*")] if given else []
    if not isinstance(given, str | list):
        raise error("Invalid arguments", "allow_destroy is true, false or a list of address patterns.")
    return [AddressPattern(text) for text in ([given] if isinstance(given, str) else given)]
