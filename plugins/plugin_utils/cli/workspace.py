"""workspace."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

from ..config.addresses import MANAGED
from ..lang.diagnostics import did_you_mean, error
from ..report.style import counted
from ..state.backends.interface import DEFAULT_WORKSPACE, Storage
from ..state.format import decode_state
from ..state.location import Location, check_workspace_name
from ..state.model import State
from ..state.store import Store, explained, locked
from .flags import Arguments, Flag
from .invocation import Invocation
from .options import LOCK_FLAGS, lock_timeout
from .subcommands import dispatch

_LOCKING = {name: flag for name, flag in LOCK_FLAGS.items() if name != "state"}
_MAX_LISTED = 20


def workspace(invocation: Invocation) -> int:
    table = {
        "list": (_list, "List the workspaces"),
        "show": (_show, "Print the current one's name"),
        "new": (_new, "Create one, and select it"),
        "select": (_select, "Select one"),
        "delete": (_delete, "Delete one"),
    }
    with explained("work with the workspaces"):
        return dispatch(invocation, table)


def _location(invocation: Invocation) -> Location:
    return Location(invocation.folder, invocation.environment)


def _locked(invocation: Invocation, arguments: Arguments, storage: Storage) -> AbstractContextManager[None]:
    return (
        locked(storage, invocation.command, lock_timeout(arguments), invocation.environment)
        if arguments.switch("lock", True)
        else nullcontext()
    )


def _list(invocation: Invocation) -> int:
    invocation.parse({})
    location = _location(invocation)
    for name in location.backend().workspaces():
        invocation.say(f"{'*' if name == location.workspace else ' '} {name}")
    return 0


def _show(invocation: Invocation) -> int:
    invocation.parse({})
    invocation.say(_location(invocation).workspace)
    return 0


def _selectable(invocation: Invocation, arguments: Arguments) -> str:
    name, fixed = check_workspace_name(arguments.positional[0]), invocation.environment.get("TF_WORKSPACE")
    if fixed and fixed != name:
        raise error(
            "The workspace is set by TF_WORKSPACE", f'It is "{fixed}". Unset that variable to select another.'
        )
    return name


def _require(location: Location, name: str) -> None:
    if name not in (known := location.backend().workspaces()):
        raise error("No such workspace", f'The workspace "{name}" does not exist.{did_you_mean(name, known)}')


def _new(invocation: Invocation) -> int:
    flags = {**_LOCKING, "state": Flag("Start from a copy of this state file", "PATH")}
    arguments = invocation.parse(flags, "NAME", 1, 1)
    name, location = _selectable(invocation, arguments), _location(invocation)
    backend = location.backend()
    if name in backend.workspaces():
        raise error("The workspace exists", f'There is already a workspace "{name}".')
    file = arguments.text("state")
    initial = decode_state((invocation.folder / file).read_bytes(), file) if file else None
    backend.create_workspace(name)
    if initial:
        with _locked(invocation, arguments, storage := backend.storage(name)):
            Store(storage).overwrite(initial)
    location.select_workspace(name)
    invocation.say(f'Created and switched to workspace "{name}"!')
    return 0


def _select(invocation: Invocation) -> int:
    arguments = invocation.parse({"or-create": Flag("Create it if it does not exist")}, "NAME", 1, 1)
    name, location = _selectable(invocation, arguments), _location(invocation)
    if arguments.switch("or-create") and name not in location.backend().workspaces():
        location.backend().create_workspace(name)
    _require(location, name)
    location.select_workspace(name)
    invocation.say(f'Switched to workspace "{name}".')
    return 0


def _delete(invocation: Invocation) -> int:
    flags = {**_LOCKING, "force": Flag("Also when it still manages objects, which are then forgotten")}
    arguments = invocation.parse(flags, "NAME", 1, 1)
    name, location = arguments.positional[0], _location(invocation)
    _require(location, name)
    if name in (DEFAULT_WORKSPACE, location.workspace):
        reason = "the default one" if name == DEFAULT_WORKSPACE else "the current one. Select another first"
        raise error("The workspace cannot be deleted", f'"{name}" is {reason}.')
    backend = location.backend()
    with _locked(invocation, arguments, storage := backend.storage(name)):
        if not arguments.switch("force"):
            _refuse_unless_empty(name, Store(storage).state)
        backend.delete_workspace(name)
    invocation.say(f'Deleted workspace "{name}"!')
    return 0


def _refuse_unless_empty(name: str, state: State) -> None:
    held = sorted(
        map(str, {*(slot.address for slot in state.objects if slot.address.mode == MANAGED), *state.intents})
    )
    if held:
        listed = "".join(f"\n  {address}" for address in held[:_MAX_LISTED])
        raise error(
            "Workspace is not empty",
            f'"{name}" manages {counted(len(held), "instance")}. '
            f"Destroy them first, or forget them with -force.{listed}",
        )
