"""plan, apply, destroy and refresh."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ..engine.plan import Mode, Plan, PlanOptions
from ..engine.project import Project
from ..lang.diagnostics import error
from ..report.outputs import render_outputs
from ..report.plan_text import render_plan, render_result
from ..report.progress import Progress
from ..state.store import Store
from .flags import Arguments, Flag
from .init import require_init
from .invocation import Invocation
from .options import BACKUP_FLAG, LOCK_FLAGS, VARIABLE_FLAGS, back_up, open_project

_COMMON = {
    **LOCK_FLAGS,
    **VARIABLE_FLAGS,
    "target": Flag("Only this module or resource, and what goes with it; may be repeated", "ADDRESS"),
    "parallelism": Flag("At most this many operations at once", "N"),
    "json": Flag("", instead="Save a plan with -out, and read it with show -json."),
}
_WRITING = {
    **BACKUP_FLAG,
    "state-out": Flag("", instead="Copy the state, and name the copy with -state."),
}
_REFRESH = {"refresh": Flag("With =false, do not check the state against the cloud")}
_PLANNING = {
    **_COMMON,
    **_REFRESH,
    "destroy": Flag("Plan to destroy everything"),
    "refresh-only": Flag("Plan only to bring the state up to date"),
    "replace": Flag("Replace this instance; may be repeated", "ADDRESS"),
}
_APPROVE = {"auto-approve": Flag("Do not ask for approval")}


def plan(invocation: Invocation) -> int:
    arguments = invocation.parse(
        {
            **_PLANNING,
            "out": Flag("Save the plan, for apply", "PATH"),
            "detailed-exitcode": Flag("Exit with 2 when there are changes"),
            "generate-config-out": Flag("", instead="Write a resource block for each import block."),
        }
    )
    options = _options(arguments)
    with (
        _opened(invocation, arguments) as (project, progress),
        project.open_state("OperationTypePlan") as store,
    ):
        made = _show_plan(invocation, project, progress, store, options)
    if path := arguments.text("out"):
        from ..engine.plan_file import save_plan

        save_plan(made, invocation.folder / path)
        invocation.say(f'\nSaved the plan to {path}. To carry it out, run: groundwork apply "{path}"')
    # Terraform counts the reading of a check's data source here, although it changes nothing.
    pending = made.has_changes or any(change.in_check for change in made.changes)
    return 2 if arguments.switch("detailed-exitcode") and pending else 0


def apply(invocation: Invocation) -> int:
    arguments = invocation.parse({**_PLANNING, **_WRITING, **_APPROVE}, "[PLAN]", most=1)
    if not arguments.positional:
        return _plan_and_apply(invocation, arguments, _options(arguments), arguments.switch("auto-approve"))
    if _options(arguments) != PlanOptions():
        raise error("Can't change a saved plan", "Options that shape a plan are given when it is made.")
    from ..engine.plan_file import load_plan

    saved = load_plan(invocation.folder / arguments.positional[0], invocation.folder)
    with (
        _opened(invocation, arguments, saved) as (project, progress),
        project.open_state("OperationTypeApply") as store,
    ):
        project.resume(saved, store)
        invocation.secrets.learn_plan(saved)
        back_up(invocation, arguments, store.state)
        return _apply(invocation, project, progress, store, saved)


def destroy(invocation: Invocation) -> int:
    arguments = invocation.parse({**_COMMON, **_REFRESH, **_WRITING, **_APPROVE})
    options = _options(arguments)._replace(mode=Mode.DESTROY)
    return _plan_and_apply(invocation, arguments, options, arguments.switch("auto-approve"))


def refresh(invocation: Invocation) -> int:
    arguments = invocation.parse({**_COMMON, **_WRITING})
    return _plan_and_apply(invocation, arguments, _options(arguments)._replace(mode=Mode.REFRESH_ONLY), True)


def _options(arguments: Arguments) -> PlanOptions:
    return PlanOptions.checked(
        destroy=arguments.switch("destroy"),
        refresh_only=arguments.switch("refresh-only"),
        targets=arguments.all("target"),
        replace=arguments.all("replace"),
        refresh=arguments.switch("refresh", True),
    )


@contextmanager
def _opened(
    invocation: Invocation, arguments: Arguments, saved: Plan | None = None
) -> Iterator[tuple[Project, Progress]]:
    terminal = sys.stderr if sys.stderr.isatty() and sys.stdout.isatty() else None
    with closing(
        Progress(invocation.say, invocation.secrets, terminal=terminal, color=invocation.color)
    ) as progress:
        project = open_project(invocation, arguments, progress)
        if saved is None:
            require_init(project)
        yield project, progress


def _show_plan(
    invocation: Invocation, project: Project, progress: Progress, store: Store, options: PlanOptions
) -> Plan:
    made = project.plan(store, options)
    progress.close()
    invocation.secrets.learn_plan(made)
    invocation.say("\n" + render_plan(made, invocation.secrets, color=invocation.color))
    invocation.report(made.warnings)
    return made


def _plan_and_apply(
    invocation: Invocation, arguments: Arguments, options: PlanOptions, approved: bool
) -> int:
    with (
        _opened(invocation, arguments) as (project, progress),
        project.open_state("OperationTypeApply") as store,
    ):
        made = _show_plan(invocation, project, progress, store, options)
        if made.has_changes and not approved:
            _ask_for_approval(invocation, made)
        back_up(invocation, arguments, store.state)
        return _apply(invocation, project, progress, store, made)


def _ask_for_approval(invocation: Invocation, made: Plan) -> None:
    if not invocation.may_ask:
        raise error("The plan needs approval", "Input is turned off, so give -auto-approve or a saved plan.")
    deed = (
        "really want to destroy all this"
        if made.options.mode == Mode.DESTROY
        else "want to perform these actions"
    )
    where = "" if made.workspace == "default" else f' in workspace "{made.workspace}"'
    if (invocation.ask(f"\nDo you {deed}{where}?\n  Only 'yes' will be accepted.") or "").strip() != "yes":
        raise error("Apply cancelled", "Nothing was changed.")


def _apply(invocation: Invocation, project: Project, progress: Progress, store: Store, made: Plan) -> int:
    warnings = project.apply(made, store)
    progress.close()
    invocation.report(warnings)
    invocation.say("\n" + render_result(made))
    if store.state.outputs:
        invocation.say("\nOutputs:\n\n" + invocation.secrets.redact(render_outputs(store.state.outputs)))
    return 0
