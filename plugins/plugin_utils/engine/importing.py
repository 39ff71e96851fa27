"""Takes one existing object into the state, without a plan."""

from __future__ import annotations

from ..config.addresses import DATA, Address
from ..lang.diagnostics import Diagnostic, did_you_mean, error
from ..lang.values import Value, is_wholly_known
from ..state.model import Slot, State
from .console import StateWalk
from .planning.refresh import Refresher
from .program.nodes import ResourceNode
from .project import Project
from .walk.scope import Scope


class _ImportWalk(StateWalk):
    """A provider's settings may come from data sources, so those are read."""

    async def instance(self, node: ResourceNode, scope: Scope, address: Address) -> Value:
        if address.mode == DATA:
            config, marked = self.arguments(node, scope)
            if is_wholly_known(config):
                return await self.read_data(node, Slot(address), config, marked)
        return await super().instance(node, scope, address)

    async def lacks(self, node: ResourceNode, address: Address) -> bool:
        """Whether count and for_each are known to give no such instance."""
        module = self.root
        for names, key in [
            *((("module", name), key) for name, key in address.module),
            (node.names, address.key),
        ]:
            expansion = await module.cell(names)
            if key not in expansion.members:
                return bool(expansion.shape != "unknown")
            module = expansion.members[key]
        return False


def import_object(project: Project, state: State, address: Address, identifier: str) -> list[Diagnostic]:
    """Changes `state`, without saving it. Returns the warnings."""
    resources, slot = project.program().resources, Slot(address)
    if address.mode == DATA:
        raise error("Invalid import address", f"{address} is a data source. Only a resource can be imported.")
    if address.block not in resources:
        hint = did_you_mean(str(address.block), map(str, resources))
        raise error("Configuration for import target does not exist", f"Declare {address.block} first.{hint}")
    if slot in state.objects:
        detail = f"The state already holds {address}. To import another object there, remove that one first."
        raise error("Resource already managed", detail)
    if not identifier:
        raise error("Invalid import id", "It must not be empty.")
    node, warnings = resources[address.block], list[Diagnostic]()
    walk = _ImportWalk(project, state, project.variables(warnings))

    async def fetch() -> None:
        if await walk.lacks(node, address):
            detail = (
                f"The configuration has no instance {address}, so the next apply would destroy the object."
            )
            raise error("Configuration for import target does not exist", detail, node.span)
        await Refresher(walk, state, True).import_(slot, node, identifier, node.span)

    walk.scheduler.spawn(fetch())
    with project.runtime.interrupts.on_signals():
        walk.run()
    state.intents.pop(address, None)
    return [*warnings, *walk.warnings]
