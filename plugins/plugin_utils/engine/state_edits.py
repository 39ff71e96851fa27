"""Changes to the state that touch no real object. The caller saves them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..config.addresses import MANAGED, Address, Target
from ..lang.diagnostics import did_you_mean, error
from ..state.model import Slot, State
from .planning.moves import relocated

# Beyond this many addresses, looking for a similar one takes too long.
_MAX_SUGGESTIONS = 2000


def in_order(slots: Iterable[Slot]) -> list[Slot]:
    return sorted(slots, key=lambda slot: (slot.address.order(), slot.deposed))


def addresses(state: State, targets: Sequence[Target] = (), identifier: str | None = None) -> list[Address]:
    """The instances that the targets cover and that have this id. Either may be left out."""
    found = {
        slot.address
        for slot, stored in state.objects.items()
        if identifier in (None, stored.attributes.get("id"))
    }
    return sorted(_covered(found, targets) if targets else found, key=Address.order)


def _covered(candidates: Iterable[Address], targets: Sequence[Target]) -> list[Address]:
    instances = {target.address() for target in targets if target.key is not None}
    wider = [target for target in targets if target.key is None]
    return [item for item in candidates if item in instances or any(t.contains(item) for t in wider)]


def not_found(state: State, wanted: object) -> str:
    known = [str(slot.address) for slot in state.objects] if len(state.objects) <= _MAX_SUGGESTIONS else []
    return f"The state holds nothing at {wanted}.{did_you_mean(str(wanted), known)}"


def current(state: State, address: Address) -> Slot:
    if Slot(address) not in state.objects:
        raise error("No such resource instance", not_found(state, address))
    return Slot(address)


def remove(state: State, targets: Sequence[Target]) -> list[Address]:
    """Forget instances, with their deposed objects and interrupted creates. Returns those that were there."""
    gone = set(_covered({*(slot.address for slot in state.objects), *state.intents}, targets))
    state.objects = {slot: stored for slot, stored in state.objects.items() if slot.address not in gone}
    state.intents = {address: intent for address, intent in state.intents.items() if address not in gone}
    return sorted(gone, key=Address.order)


def set_tainted(state: State, address: Address, tainted: bool) -> bool:
    """Returns whether that changed anything."""
    if address.mode != MANAGED:
        raise error("Invalid resource address", f"{address} is a data source, which is never replaced.")
    slot = current(state, address)
    stored = state.objects[slot]
    state.objects[slot] = stored._replace(tainted=tainted)
    return stored.tainted != tainted


def full_destination(source: Target, destination: Target) -> Target:
    """A resource that is moved to a module keeps its name there."""
    if source.resource and not destination.resource:
        return source._replace(module=destination.module)
    if destination.resource and not source.resource:
        raise error("Invalid target address", f"{source} is a module, so it can move only to a module.")
    if source.resource and destination.resource and source.resource[:2] != destination.resource[:2]:
        raise error(
            "Invalid state move request", f"{source} cannot move to {destination}: their types differ."
        )
    return destination


def movable(state: State, source: Target, destination: Target) -> dict[Address, Address]:
    """The new address of each instance that the move applies to."""
    destination = full_destination(source, destination)
    return {old: new for old in addresses(state) if (new := relocated(old, source, destination))}


def move(
    state: State, source: Target, destination: Target, into: State | None = None
) -> dict[Address, Address]:
    """Rename instances or, with `into`, hand them over to another state."""
    into = state if into is None else into
    moves, destination = movable(state, source, destination), full_destination(source, destination)
    if not moves:
        detail = not_found(state, source)
        if addresses(state, [source]):
            detail = f"{source} has keyed instances, so name the one that is to become {destination}."
        raise error("Invalid source address", detail)
    _refuse_pending(state, source)
    _refuse_pending(into, destination)
    _refuse_occupied(into, moves, source, destination, same_state=into is state)
    moving = {slot: state.objects.pop(slot) for slot in list(state.objects) if slot.address in moves}
    into.objects.update((Slot(moves[slot.address], slot.deposed), stored) for slot, stored in moving.items())
    _drop_dependencies(state, {str(old.block) for old in moves})
    return moves


def _refuse_pending(state: State, target: Target) -> None:
    for address in filter(target.contains, state.intents):
        detail = f"A run was interrupted while it created {address}. Refresh or apply first, to settle that."
        raise error("A create is unfinished", detail)


def _refuse_occupied(
    state: State, moves: dict[Address, Address], source: Target, destination: Target, same_state: bool
) -> None:
    """Whole resources and modules are never merged with what is there."""
    wanted = set(moves.values())
    one_instance = bool(source.resource) and len(moves) == 1 and (source.key, destination.key) != (None, None)
    for address in addresses(state):
        leaves = same_state and moves.get(address, address) != address
        if not leaves and (address in wanted or (not one_instance and destination.contains(address))):
            raise error(
                "Invalid target address",
                f"{source} cannot move to {destination}: {address} is there already.",
            )


def _drop_dependencies(state: State, blocks: set[str]) -> None:
    """A name that is free again could be given to something else. The next apply records the new ones."""
    freed = blocks - {str(block) for block in {slot.address.block for slot in state.objects}}
    for slot, stored in state.objects.items():
        if not freed.isdisjoint(stored.dependencies):
            kept = tuple(name for name in stored.dependencies if name not in freed)
            state.objects[slot] = stored._replace(dependencies=kept)
