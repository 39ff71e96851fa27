"""What each step waits for besides its references: deletions, which go against them, and provisioners.

As in Terraform these follow blocks and not instances. Barriers keep n steps after m others at n + m edges.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

from ..state.model import State
from .plan import BUILDING, DELETING, Action, Change, Step


class Barrier(NamedTuple):
    """Passed when all the steps of some kind are done."""

    kind: Literal[
        "may be built",
        "built",
        "deleted early",
        "deleted late",
        "users deleted early",
        "users deleted",
        "users built",
        "all",
    ]
    block: str = ""


Waits: TypeAlias = defaultdict[Step | Barrier, list[Step | Barrier]]


def step_waits(changes: Iterable[Change], state: State) -> Waits:
    """An early deletion comes before the creates and updates around it; a late one comes after them."""
    building: dict[str, list[Change]] = defaultdict(list)
    deleting: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        if change.action in BUILDING:
            building[str(change.slot.address.block)].append(change)
        if change.action in DELETING:
            deleting[str(change.slot.address.block)].append(change)
    waits: Waits = defaultdict(list)
    configured = {block: group[0].dependencies for block, group in (deleting | building).items()}
    needs = {block: _needs(block, group, configured, state) for block, group in deleting.items()}
    late = _late_blocks(deleting, needs)
    for block, group in deleting.items():
        _order_deletions(block, group, needs[block], block in late, waits)
    for block, group in building.items():
        _order_builds(block, group, deleting, building, waits)
    return waits


def deletes_early(change: Change, waits: Waits) -> bool:
    return Barrier("users deleted early", str(change.slot.address.block)) in waits.get(
        Step(change.slot, True), ()
    )


def _needs(block: str, group: list[Change], configured: dict[str, tuple[str, ...]], state: State) -> set[str]:
    """What the old objects depend on, by state and by the configuration. Where they conflict, the latter."""
    remembered = set().union(*{state.objects[change.slot].dependencies for change in group})
    return {other for other in remembered if block not in configured.get(other, ())}.union(
        configured[block]
    ) - {block}


def _late_blocks(deleting: dict[str, list[Change]], needs: dict[str, set[str]]) -> set[str]:
    """The blocks whose plain deletions come last. What a late deletion needs must outlast it."""
    replaced_early = {
        block
        for block, group in deleting.items()
        if any(c.action == Action.DELETE_THEN_CREATE for c in group)
    }
    late = {
        block
        for block, group in deleting.items()
        if any(change.create_before_destroy for change in group)
        and replaced_early.isdisjoint((block, *needs[block]))
    }
    late |= {
        block
        for block, group in deleting.items()
        if any(c.action == Action.CREATE_THEN_DELETE for c in group)
    }
    return late.union(*(needs[block] for block in late))


def _order_deletions(block: str, group: list[Change], needs: set[str], late: bool, waits: Waits) -> None:
    kinds: set[Barrier] = set()
    for change in group:
        step = Step(change.slot, True)
        if late and change.action != Action.DELETE_THEN_CREATE:
            done = Barrier("deleted late", block)
            waits[step] += [
                Barrier("users deleted", block),
                Barrier("users built", block),
                Barrier("built", block),
            ]
        else:
            done = Barrier("deleted early", block)
            waits[step].append(Barrier("users deleted early", block))
        waits[done].append(step)
        kinds.add(done)
    for other in needs:
        waits[Barrier("users deleted", other)] += kinds
        if Barrier("deleted early", block) in kinds:
            waits[Barrier("users deleted early", other)].append(Barrier("deleted early", block))
        if Barrier("deleted late", block) in kinds:
            waits[Barrier("users built", block)].append(Barrier("built", other))


def _order_builds(
    block: str,
    group: list[Change],
    deleting: dict[str, list[Change]],
    building: dict[str, list[Change]],
    waits: Waits,
) -> None:
    first = group[0]
    if first.in_check:
        for change in group:
            waits[Step(change.slot)].append(Barrier("all"))
        return
    shared: list[Step | Barrier] = [
        Barrier("deleted early", other) for other in first.dependencies if other in deleting
    ]
    if Barrier("users deleted early", block) in waits:
        shared.append(Barrier("users deleted early", block))
    if first.has_provisioners:
        shared += [Barrier("built", other) for other in first.dependencies if other in building]
    if shared:
        waits[Barrier("may be built", block)] = shared
    for change in group:
        step = Step(change.slot)
        waits[Barrier("built", block)].append(step)
        if shared:
            waits[step].append(Barrier("may be built", block))
        if change.action == Action.DELETE_THEN_CREATE:
            waits[step].append(Step(change.slot, True))
    waits[Barrier("all")].append(Barrier("built", block))
    for other in first.dependencies:
        if other in deleting:
            waits[Barrier("users built", other)].append(Barrier("built", block))
