"""What a run with targets takes in."""

from __future__ import annotations

from ...config.addresses import Address, BlockAddress
from ...state.model import State
from ..plan import Mode, PlanOptions
from ..program.graph import names_block, targeted_nodes
from ..program.nodes import Node, ResourceNode
from ..program.program import Program


class Targeting:
    """A plan takes along what its targets need; a destroy takes along what needs them."""

    def __init__(self, program: Program, options: PlanOptions, state: State) -> None:
        self._targets = options.targets
        # None for all of them.
        self.nodes: set[Node] | None = None
        self._along: set[BlockAddress] = set()
        if not options.targets:
            return
        if options.mode == Mode.DESTROY:
            hit = {str(slot.address.block) for slot in state.objects if self.covers(slot.address)}
            for slot, stored in state.objects.items():
                node = program.resources.get(slot.address.block)
                if not hit.isdisjoint((*stored.dependencies, *(node.dependencies if node else ()))):
                    self._along.add(slot.address.block)
            return
        self.nodes = targeted_nodes(program.graph, options.targets)
        self._along = {
            node.address
            for node in self.nodes
            if isinstance(node, ResourceNode)
            and not any(names_block(t, node.address) for t in options.targets)
        }

    def covers(self, address: Address) -> bool:
        return (
            not self._targets
            or address.block in self._along
            or any(target.contains(address) for target in self._targets)
        )
