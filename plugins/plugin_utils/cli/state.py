"""state, taint, untaint, import and force-unlock."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from ..config.addresses import parse_address, parse_target
from ..engine import state_edits
from ..lang.diagnostics import Diagnostic, error
from ..report.style import harmless
from ..state import locking
from ..state.backends.interface import Storage
from ..state.format import decode_state, encode_state
from ..state.location import Location
from ..state.model import Slot, State
from ..state.store import Store, explained, locked, read_state
from .flags import Arguments, Flag
from .invocation import Invocation
from .options import (
    BACKUP_FLAG,
    LOCK_FLAGS,
    STATE_FLAG,
    VARIABLE_FLAGS,
    back_up,
    lock_timeout,
    open_project,
    state_file,
)
from .subcommands import dispatch

_EDITING = {**LOCK_FLAGS, **BACKUP_FLAG}
_DRY_RUN = {"dry-run": Flag("Only say what would be done")}


def state(invocation: Invocation) -> int:
    return dispatch(
        invocation,
        {
            "list": (_list, "List the instances"),
            "show": (_show, "Show one instance"),
            "mv": (_move, "Give a module, resource or instance another address"),
            "rm": (_remove, "Forget instances, without destroying them"),
            "pull": (_pull, "Print the state"),
            "push": (_push, "Overwrite the state with a file"),
        },
    )


def _read(invocation: Invocation, arguments: Arguments) -> State:
    return read_state(invocation.folder, state_file=state_file(arguments), environment=invocation.environment)


def _storage(invocation: Invocation, file: Path | None) -> Storage:
    with explained("read the project"):
        return Location(invocation.folder, invocation.environment, None, file).storage()


@contextmanager
def _opened(invocation: Invocation, arguments: Arguments, file: Path | None) -> Iterator[Store]:
    storage, lock = _storage(invocation, file), arguments.switch("lock", True)
    with (
        locked(storage, invocation.command, lock_timeout(arguments), invocation.environment)
        if lock
        else nullcontext()
    ):
        yield Store(storage, invocation.folder)


@contextmanager
def _edited(invocation: Invocation, arguments: Arguments) -> Iterator[State]:
    """What the block changes is saved, unless it fails."""
    with _opened(invocation, arguments, state_file(arguments)) as store:
        before = store.state.copy()
        yield store.state
        if store.state != before and not arguments.switch("dry-run"):
            back_up(invocation, arguments, before)
            store.commit()


def _say(invocation: Invocation, lines: list[str]) -> None:
    if lines:
        invocation.say(harmless("\n".join(lines)))


def _list(invocation: Invocation) -> int:
    flags = {**STATE_FLAG, "id": Flag("Only instances with this id", "ID")}
    arguments = invocation.parse(flags, "[ADDRESS...]", most=None)
    stored, targets = _read(invocation, arguments), [parse_target(text) for text in arguments.positional]
    if not stored.lineage:
        raise error("No state file was found", "Nothing has been applied in this workspace yet.")
    found = state_edits.addresses(stored, targets)
    for target in targets:
        if not any(map(target.contains, found)):
            raise error(
                f"Unknown {'resource' if target.resource else 'module'}",
                state_edits.not_found(stored, target),
            )
    if wanted := arguments.text("id"):
        found = state_edits.addresses(stored, targets, wanted)
    _say(invocation, [str(address) for address in found])
    return 0


def _show(invocation: Invocation) -> int:
    from ..report.stored import render_objects

    arguments = invocation.parse(STATE_FLAG, "ADDRESS", 1, 1)
    stored = _read(invocation, arguments)
    slot = state_edits.current(stored, parse_address(arguments.positional[0]))
    invocation.say(render_objects(stored, [slot], invocation.secrets, color=invocation.color))
    return 0


def _move(invocation: Invocation) -> int:
    flags = {**_EDITING, **_DRY_RUN, "state-out": Flag("Move them into this other state file", "PATH")}
    arguments = invocation.parse(flags, "SOURCE DESTINATION", 2, 2)
    source, destination = map(parse_target, arguments.positional)
    dry, other = arguments.switch("dry-run"), arguments.text("state-out")
    own = Path(_storage(invocation, state_file(arguments)).name)
    if other and own.resolve() == (invocation.folder / other).resolve():
        other = None
    with (
        _edited(invocation, arguments) as stored,
        _opened(invocation, arguments, Path(other)) if other else nullcontext() as receiver,
    ):
        moves = state_edits.move(stored, source, destination, receiver.state if receiver else None)
        # The receiver is saved first: after a crash an object may be in both states, but never in neither.
        if receiver and not dry:
            receiver.commit()
    lines = [f'{"Would move" if dry else "Move"} "{old}" to "{new}"' for old, new in moves.items()]
    _say(invocation, lines if dry else [*lines, f"Successfully moved {len(moves)} object(s)."])
    return 0


def _remove(invocation: Invocation) -> int:
    arguments = invocation.parse({**_EDITING, **_DRY_RUN}, "ADDRESS...", 1, None)
    dry, targets = arguments.switch("dry-run"), [parse_target(text) for text in arguments.positional]
    with _edited(invocation, arguments) as stored:
        gone = state_edits.remove(stored, targets)
        if not gone and not dry:
            raise error("Invalid target address", state_edits.not_found(stored, targets[0]))
    lines = [f"{'Would remove' if dry else 'Removed'} {address}" for address in gone]
    lines += [] if dry else [f"Successfully removed {len(gone)} resource instance(s)."]
    _say(invocation, lines or ["Would have removed nothing."])
    return 0


def _pull(invocation: Invocation) -> int:
    stored = _read(invocation, invocation.parse({}))
    if stored.lineage:
        sys.stdout.buffer.write(encode_state(stored))
    return 0


def _push(invocation: Invocation) -> int:
    flags = {**LOCK_FLAGS, "force": Flag("Also when the lineage differs or the serial is not newer")}
    arguments = invocation.parse(flags, "PATH|-", 1, 1)
    name, force = arguments.positional[0], arguments.switch("force")
    with explained("read the state to push"):
        content = sys.stdin.buffer.read() if name == "-" else (invocation.folder / name).read_bytes()
    pushed = decode_state(content, "The input" if name == "-" else name)
    with _opened(invocation, arguments, state_file(arguments)) as store:
        present = store.state
        same_version = (pushed.lineage, pushed.serial) == (present.lineage, present.serial)
        if (
            same_version
            and not force
            and (pushed.objects, pushed.outputs) != (present.objects, present.outputs)
        ):
            detail = (
                f"It differs from {store.name}, but has the same serial. Raise its serial, or use -force."
            )
            raise error("The state is not newer", detail)
        store.overwrite(pushed, force=force)
    return 0


def taint(invocation: Invocation) -> int:
    return _set_tainted(invocation, True)


def untaint(invocation: Invocation) -> int:
    return _set_tainted(invocation, False)


def _set_tainted(invocation: Invocation, tainted: bool) -> int:
    flags = {**_EDITING, "allow-missing": Flag("Succeed also when there is no such instance")}
    arguments = invocation.parse(flags, "ADDRESS", 1, 1)
    address = parse_address(arguments.positional[0])
    with _edited(invocation, arguments) as stored:
        if arguments.switch("allow-missing") and Slot(address) not in stored.objects:
            detail = state_edits.not_found(stored, address)
            invocation.report([Diagnostic("No such resource instance", detail, warning=True)])
            return 0
        if not state_edits.set_tainted(stored, address, tainted) and not tainted:
            raise error("Resource instance is not tainted", f"{address} is not marked for replacement.")
    done = "marked as tainted" if tainted else "successfully untainted"
    _say(invocation, [f"Resource instance {address} has been {done}."])
    return 0


def import_(invocation: Invocation) -> int:
    from ..engine.importing import import_object
    from ..report.progress import Progress
    from .init import require_init

    flags = {**_EDITING, **VARIABLE_FLAGS, "parallelism": Flag("At most this many operations at once", "N")}
    arguments = invocation.parse(flags, "ADDRESS ID", 2, 2)
    address = parse_address(arguments.positional[0])
    with closing(Progress(invocation.say, invocation.secrets, color=invocation.color)) as progress:
        project = open_project(invocation, arguments, progress)
        require_init(project)
        with _edited(invocation, arguments) as stored:
            warnings = import_object(project, stored, address, arguments.positional[1])
    invocation.report(warnings)
    _say(invocation, [f"\nImport successful! The state now holds {address}."])
    return 0


def force_unlock(invocation: Invocation) -> int:
    arguments = invocation.parse({"force": Flag("Accepted; nothing is asked")}, "LOCK_ID", 1, 1)
    storage = _storage(invocation, None)
    if not locking.force_unlock(storage, arguments.positional[0], invocation.environment):
        raise error("The state is not locked", f"Nobody holds the lock on {storage.name}.")
    invocation.say("The state has been successfully unlocked!")
    return 0
