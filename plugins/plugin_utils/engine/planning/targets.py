"""What a run with targets takes in."""

from __future__ import annotations

from collections import defaultdict
from typing import TypeAlias

from ...config.addresses import Address, BlockAddress, ModuleAddress, Target, shared_with
from ...state.model import State
from ..plan import Mode, PlanOptions
from ..program.graph import targeted_nodes
from ..program.nodes import Node, ResourceNode
from ..program.program import Program

_Group: TypeAlias = tuple[ModuleAddress, BlockAddress]


class Targeting:
    """A plan takes along what its targets need; a destroy takes along what needs them."""

    def __init__(self, program: Program, options: PlanOptions, state: State) -> None:
        self._targets = set(options.targets)
        # None for all of them.
        self.nodes: set[Node] | None = None
        self._along: set[BlockAddress] = set()
        # For a destroy: blocks, each in one instance of its module.
        self._users: set[_Group] = set()
        if not options.targets:
            return
        if options.mode == Mode.DESTROY:
            self._users = self._users_of_targets(program, state)
            return
        self.nodes = targeted_nodes(program.graph, options.targets)
        named = {target.without_keys() for target in options.targets}
        self._along = {
            node.address
            for node in self.nodes
            if isinstance(node, ResourceNode) and not node.address.is_named_by(named)
        }

    def covers(self, address: Address) -> bool:
        return (
            not self._targets
            or address.block in self._along
            or (address.module, address.block) in self._users
            or not self._targets.isdisjoint(Target.containing(address))
        )

    def _users_of_targets(self, program: Program, state: State) -> set[_Group]:
        """State records dependencies by block, but one instance of a module does not use another's."""
        blocks = {str(block): block for block in {slot.address.block for slot in state.objects}}
        needs: dict[_Group, set[tuple[str, ...]]] = defaultdict(set)
        for slot, stored in state.objects.items():
            node = program.resources.get(block := slot.address.block)
            needs[slot.address.module, block] |= {stored.dependencies, node.dependencies if node else ()}
        users: dict[_Group, list[_Group]] = defaultdict(list)
        for group, lists in needs.items():
            for name in set().union(*lists) & blocks.keys():
                users[shared_with(group[0], blocks[name].module), blocks[name]].append(group)
        pending = [(s.address.module, s.address.block) for s in state.objects if self.covers(s.address)]
        found: set[_Group] = set()
        while pending:
            module, block = pending.pop()
            for depth in range(len(module) + 1):
                pending += (new := set(users.pop((module[:depth], block), ())) - found)
                found |= new
        return found
