"""Turns the orders that providers want into edges that agree with the configuration's dependencies."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import networkx

from ...lang.diagnostics import Diagnostic
from ..plan import DELETING, Change, Order, Step
from ..steps import deletes_early, step_waits
from ..walk.scheduler import Cell
from .walk import PlanWalk

# An edge leads from what waits to what it waits for.
_Graph: TypeAlias = "networkx.DiGraph[Hashable]"


class Link(NamedTuple):
    step: Step
    # Its slot in words; empty in a chain that is not one of slots.
    title: str


def linked_in_order(
    chains: list[list[Link]], changes: Sequence[Change], walk: PlanWalk, warnings: list[Diagnostic]
) -> list[Order]:
    """Each chain as it is, or as near to that as the dependencies allow."""
    graph = _dependencies(changes, walk)
    hopeful = graph.copy()
    hopeful.add_edges_from((then.step, first.step) for chain in chains for first, then in pairwise(chain))
    knots = [knot for knot in networkx.strongly_connected_components(hopeful) if len(knot) > 1]
    knotted = set().union(*knots)
    tangled = [chain for chain in chains if any(link.step in knotted for link in chain)]
    settled = [chain for chain in chains if not any(link.step in knotted for link in chain)]
    graph.add_edges_from((then.step, first.step) for chain in settled for first, then in pairwise(chain))
    for chain in tangled:
        settled.append(order := _nearest_order(chain, graph))
        graph.add_edges_from((then.step, first.step) for first, then in pairwise(order))
        if order != chain and chain[0].title and _by_kind(order) != _by_kind(chain):
            steps = ", then ".join(
                f"{'delete ' if step.deletes else ''}{step.slot} ({title})" for step, title in order
            )
            detail = (
                f"Dependencies in the configuration go against the order of the slots, and they win: {steps}."
            )
            warnings.append(Diagnostic("Disks will not be attached in slot order", detail, warning=True))
    return [
        Order(first.step, then.step, f"{then.title} follows {first.title}" if then.title else "")
        for chain in settled
        for first, then in pairwise(chain)
    ]


def _by_kind(chain: list[Link]) -> list[Link]:
    return sorted(chain, key=lambda link: link.step.deletes)


def _dependencies(changes: Sequence[Change], walk: PlanWalk) -> _Graph:
    """The waits that the walk recorded, which apply will repeat, and those of the steps."""
    graph: _Graph = networkx.DiGraph()
    waits = step_waits(changes, walk.state)
    for waiting, awaited in waits.items():
        graph.add_edges_from((waiting, other) for other in awaited)
    pending: list[Cell[Any]] = []
    for change in changes:
        if change.after is not None:
            cell = walk.declared[change.slot.address]
            # Whoever waits for the instance waits for its step, which waits for all that the instance needs.
            graph.add_edge(cell, Step(change.slot))
            graph.add_edges_from((Step(change.slot), needed) for needed in cell.needs)
            pending += cell.needs
        if change.action in DELETING and not deletes_early(change, waits):
            graph.add_edge(Step(change.slot, True), provider := walk.provider(change.provider))
            pending.append(provider)
    seen = {walk.declared[change.slot.address] for change in changes if change.after is not None}
    while pending:
        if (cell := pending.pop()) not in seen:
            seen.add(cell)
            graph.add_edges_from((cell, needed) for needed in cell.needs)
            pending += cell.needs
    return graph


def _nearest_order(chain: list[Link], graph: _Graph) -> list[Link]:
    position = {link.step: number for number, link in enumerate(chain)}
    among: networkx.DiGraph[int] = networkx.DiGraph()
    among.add_nodes_from(position.values())
    for step, number in position.items():
        if step in graph:
            among.add_edges_from(
                (position[other], number) for other in position.keys() & networkx.descendants(graph, step)
            )
    return [chain[number] for number in networkx.lexicographical_topological_sort(among)]
