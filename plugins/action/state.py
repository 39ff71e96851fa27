"""Reads and edits the state. Its documentation is in modules/state.py."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, ClassVar

from ..doc_fragments.project import ModuleDocFragment as Shared
from ..modules.state import DOCUMENTATION
from ..plugin_utils.adapter import ControllerAction, chosen_backend, documented_options
from ..plugin_utils.config.addresses import Address, Target, parse_target
from ..plugin_utils.config.variables import python_inputs
from ..plugin_utils.engine import state_edits
from ..plugin_utils.engine.importing import import_object
from ..plugin_utils.engine.project import Project, Settings
from ..plugin_utils.lang.diagnostics import GroundworkError, error
from ..plugin_utils.report.diagnostics import render_diagnostics
from ..plugin_utils.report.secrets import Secrets
from ..plugin_utils.report.stored import learn_state, render_objects, stored_value, visible
from ..plugin_utils.state.locking import force_unlock
from ..plugin_utils.state.model import Slot, State
from ..plugin_utils.state.store import Store, explained

# What each command needs, of the options that only some take.
_NEEDS = {
    "list": (),
    "show": ("address",),
    "move": ("address", "destination"),
    "remove": ("address",),
    "import": ("address", "id"),
    "taint": ("address",),
    "untaint": ("address",),
    "unlock": (),
}
_ALSO_TAKES = {"unlock": ("id",), "list": ("address", "id"), "import": ("variables", "variables_files")}


class ActionModule(ControllerAction):
    ARGUMENTS = documented_options(DOCUMENTATION, Shared.DOCUMENTATION)
    RULES: ClassVar = {"required_if": [("command", command, names) for command, names in _NEEDS.items()]}

    def act(self, arguments: dict[str, Any], task_vars: Mapping[str, Any]) -> dict[str, Any]:
        _refuse_unused_options(arguments)
        secrets = Secrets()
        folder = self.path(arguments["project_path"])
        settings = Settings(
            folder,
            self.environment(),
            arguments["workspace"],
            arguments["state_file"] and Path(arguments["state_file"]).expanduser(),
            python_inputs(arguments["variables"], arguments["variables_files"]),
            lock=arguments["lock"],
            lock_timeout=arguments["lock_timeout"],
            learn_secret=secrets.learn,
            backend=chosen_backend(folder, arguments.get),
        )
        project = Project(settings)
        try:
            result = _Command(project, arguments, secrets, self._task.check_mode).run()
        except GroundworkError as problem:
            text = render_diagnostics(problem.diagnostics, project.files.sources)
            return {"failed": True, "msg": secrets.redact(text).strip()}
        if not self._task.diff:
            result.pop("diff", None)
        return result


def _refuse_unused_options(arguments: Mapping[str, Any]) -> None:
    command = arguments["command"]
    for name in ("address", "destination", "id", "variables", "variables_files"):
        if arguments[name] is not None and name not in (*_NEEDS[command], *_ALSO_TAKES.get(command, ())):
            raise error("Invalid arguments", f"The command {command} does not take {name}.")


class _Command:
    def __init__(
        self, project: Project, arguments: Mapping[str, Any], secrets: Secrets, checking: bool
    ) -> None:
        self._project = project
        self._arguments = arguments
        self._secrets = secrets
        self._checking = checking
        given = arguments["address"]
        if not isinstance(given, str | list | None):
            raise error("Invalid arguments", "address is one address or a list of them.")
        self._targets = [
            parse_target(str(text)) for text in ([given] if isinstance(given, str) else given or ())
        ]

    @property
    def _target(self) -> Target:
        if len(self._targets) != 1:
            raise error("Invalid arguments", f"The command {self._arguments['command']} takes one address.")
        return self._targets[0]

    def run(self) -> dict[str, Any]:
        command, location = self._arguments["command"], self._project.location
        with explained("read the project"):
            storage = location.storage()
            # Taking the lock would create a misspelled workspace.
            if (
                not self._arguments["state_file"]
                and location.workspace not in location.backend().workspaces()
            ):
                raise error("No such workspace", f'The workspace "{location.workspace}" does not exist.')
        if command == "unlock":
            environment = self._project.settings.environment
            return {
                "changed": force_unlock(storage, self._arguments["id"], environment, dry_run=self._checking)
            }
        if command in ("list", "show"):
            state = Store(storage).state
            return self._list(state) if command == "list" else self._show(state)
        edits: dict[str, Callable[[State], list[Address]]] = {
            "move": self._move,
            "remove": lambda state: state_edits.remove(state, self._targets),
            "import": self._import,
            "taint": lambda state: self._set_tainted(state, True),
            "untaint": lambda state: self._set_tainted(state, False),
        }
        with nullcontext(Store(storage)) if self._checking else self._project.open_state(command) as store:
            before = store.state.copy()
            touched = edits[command](store.state)
            if touched and not self._checking:
                store.commit()
        result: dict[str, Any] = {
            "changed": bool(touched),
            "addresses": [str(address) for address in touched],
        }
        return result | ({"diff": _difference(before, store.state)} if touched else {})

    def _list(self, state: State) -> dict[str, Any]:
        found = state_edits.addresses(state, self._targets, self._arguments["id"])
        return {"addresses": [str(address) for address in found]}

    def _show(self, state: State) -> dict[str, Any]:
        slot = state_edits.current(state, self._target.address())
        text = render_objects(state, [slot], self._secrets)
        return {
            "attributes": visible(stored_value(state, slot), self._secrets),
            "tainted": state.objects[slot].tainted,
            "stdout": text,
        }

    def _move(self, state: State) -> list[Address]:
        source = self._target
        destination = state_edits.full_destination(source, parse_target(self._arguments["destination"]))
        if not state_edits.movable(state, source, destination) and state_edits.addresses(
            state, [destination]
        ):
            return []
        return list(state_edits.move(state, source, destination).values())

    def _set_tainted(self, state: State, tainted: bool) -> list[Address]:
        wanted = [target.address() for target in self._targets]
        return [address for address in wanted if state_edits.set_tainted(state, address, tainted)]

    def _import(self, state: State) -> list[Address]:
        """An import id need not be the object's id, so only the cloud can tell whether it is the same one."""
        address, identifier = self._target.address(), self._arguments["id"]
        learn_state(self._secrets, state)
        present = state.objects.get(Slot(address))
        if present and present.attributes.get("id") == identifier:
            return []
        trial = state.copy() if present else state
        trial.objects.pop(Slot(address), None)
        import_object(self._project, trial, address, identifier)
        if present and trial.objects[Slot(address)].attributes.get("id") != present.attributes.get("id"):
            raise error(
                "Resource already managed",
                f"The state holds another object at {address}. Remove that one first.",
            )
        return [] if present else [address]


def _difference(before: State, after: State) -> dict[str, str]:
    """Addresses only, which hold no secret."""
    old, new = ({slot: stored.tainted for slot, stored in state.objects.items()} for state in (before, after))
    return {
        side: "".join(
            f"{slot}{' (tainted)' if own[slot] else ''}\n"
            for slot in state_edits.in_order(own)
            if own[slot] != other.get(slot)
        )
        for side, own, other in (("before", old, new), ("after", new, old))
    }
