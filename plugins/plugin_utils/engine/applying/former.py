"""Providers' settings as they were before the plan, for deletions that cannot wait for the new ones.

An early deletion comes before any change to what its provider is configured from.
"""

from __future__ import annotations

from collections.abc import Iterable

from ...config.addresses import DATA, Address
from ...config.providers import ProviderAddress
from ...lang.diagnostics import error
from ...lang.values import Object, Unknown, Value, is_wholly_known
from ...state.model import Slot
from .. import objects
from ..plan import BUILDING, Change, Plan
from ..program.nodes import ResourceNode
from ..program.program import Program
from ..walk.scope import Scope
from ..walk.walk import Runtime, Walk


def former_settings(
    deletions: Iterable[Change], plan: Plan, program: Program, runtime: Runtime
) -> dict[ProviderAddress, Object]:
    """Only of the providers whose settings come from something that the plan changes."""
    building = {change.slot.address.block for change in plan.changes if change.action in BUILDING}
    affected = [
        address
        for address in dict.fromkeys(change.provider for change in deletions)
        if not building.isdisjoint(program.provider_node(address).upstream)
    ]
    if not affected:
        return {}
    walk = _FormerWalk(program, runtime, plan)
    cells = {address: walk.scheduler.spawn(walk.settings_for(address)) for address in affected}
    walk.run()
    for address, cell in cells.items():
        if not is_wholly_known(cell.value):
            raise error(
                "Provider settings are not known yet",
                f"Nothing was changed. Objects of {address} are to be deleted, but it is configured from "
                "something that does not exist. Apply that first, with a target.",
                program.provider_node(address).span,
            )
    return {address: cell.value for address, cell in cells.items()}


class _FormerWalk(Walk):
    planning = False
    tolerates_unknown = True
    judges_conditions = False

    def __init__(self, program: Program, runtime: Runtime, plan: Plan) -> None:
        super().__init__(program, runtime, plan.variables, plan.timestamp)
        self._state = plan.state
        self._planned = {change.slot: change.after for change in plan.changes if change.after is not None}

    async def instance(self, node: ResourceNode, scope: Scope, address: Address) -> Value:
        slot = Slot(address)
        if slot in self._state.objects:
            return objects.stored_value(slot, self._state, node.kind)
        if address.mode == DATA:
            config, marked = self.arguments(node, scope)
            if is_wholly_known(config):
                return await self.read_data(node, slot, config, marked)
        return self._planned.get(slot, Unknown(node.kind.schema.type))
