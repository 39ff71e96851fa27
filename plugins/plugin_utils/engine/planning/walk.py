"""The walk that decides what to do with each instance."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ...config.addresses import DATA, MANAGED, Address, BlockAddress, ModuleAddress, shared_with
from ...lang.diagnostics import Span, error
from ...lang.values import Null, Object, Unknown, Value, ValuePath, is_wholly_known
from ...providers.interface import Planned, ResourceType
from ...state.model import Slot, StoredObject
from .. import objects
from ..plan import Action, Change, Mode, Plan, Reason
from ..program import nodes
from ..program.program import Program
from ..walk.conditions import after_change, before_change
from ..walk.scheduler import Cell
from ..walk.scope import Expansion, ModuleInstance, Scope
from ..walk.walk import Runtime, Walk
from .imports import requested_imports
from .lifecycle import triggering, with_ignored_changes
from .refresh import Refresher
from .targets import Targeting


class Forced(NamedTuple):
    """A replacement that no change of arguments calls for."""

    reason: Reason
    cause: Address | None = None


class PlanWalk(Walk):
    """Fills in `changes`, and brings `plan.state` up to date."""

    def __init__(
        self,
        program: Program,
        runtime: Runtime,
        plan: Plan,
        targeting: Targeting,
        forced: Mapping[Address, Forced],
        refresh: bool,
    ) -> None:
        super().__init__(program, runtime, plan.variables, plan.timestamp, targeting.nodes)
        self.tolerates_unknown = plan.options.mode != Mode.NORMAL
        self.refresher = Refresher(self, plan.state, refresh)
        self.changes: dict[Slot, Change] = {}
        # Every instance that the configuration declares, with the cell that evaluated it.
        self.declared: dict[Address, Cell[Value]] = {}
        self.wanted_imports: dict[Address, tuple[str, Span]] = {}
        self._mode = plan.options.mode
        self.state = plan.state
        self._targeting = targeting
        self._forced = forced
        # Blocks with a change, under each module instance that contains the change.
        self._changing: set[tuple[ModuleAddress, BlockAddress]] = set()
        self._imported: dict[nodes.Node, Cell[None]] = {}
        # What each trigger that names a whole block found, which is the same for all who watch it.
        self._triggered: dict[tuple[ModuleAddress, int], Address | None] = {}
        self._stored_keys: dict[tuple[object, ...], list[object]] = {}
        for slot in plan.state.objects:
            self._stored_keys.setdefault(slot.address[:4], []).append(slot.address.key)

    async def imports(self, node: nodes.ImportNode, module: ModuleInstance) -> None:
        if self._mode != Mode.NORMAL:
            return
        await self.wait(node.references, Scope(module))
        for address, identifier in requested_imports(node.block, module):
            if address in self.wanted_imports:
                detail = f"{address} is already imported at {self.wanted_imports[address][1]}."
                raise error("Duplicate import configuration", detail, node.span)
            self.wanted_imports[address] = identifier, node.block.target_span

    async def expandable(self, node: nodes.Node, module: ModuleInstance) -> None:
        await super().expandable(node, module)
        if isinstance(node, nodes.ResourceNode) and node.imports:
            if node not in self._imported:
                self._imported[node] = self.scheduler.spawn(self._imports_into(node))
            await self._imported[node]

    async def _imports_into(self, node: nodes.ResourceNode) -> None:
        for block in node.imports:
            await self.root.cell(block.names)

    def expanded(self, node: nodes.ResourceNode, expansion: Expansion) -> None:
        module = expansion.module.address
        stored = self._stored_keys.get((module, *node.address[1:]), ())
        if node.block.mode == MANAGED and any(key not in expansion.members for key in stored):
            self._note_change(module, node.address)

    def _note_change(self, module: ModuleAddress, block: BlockAddress) -> None:
        self._changing.update((module[:depth], block) for depth in range(len(module) + 1))

    async def instance(self, node: nodes.ResourceNode, scope: Scope, address: Address) -> Value:
        self.declared[address] = self.scheduler.current
        slot = Slot(address)
        if not self._targeting.covers(address):
            return objects.stored_value(slot, self.state, node.kind)
        if address.mode == DATA:
            return await self._data(node, scope, slot)
        before = await self.refresher.current(slot, node.provider)
        if self._mode != Mode.NORMAL:
            return Unknown(node.kind.schema.type) if before is None else before
        kind = await self.resource_type(node.provider, address.type)
        change = node.change(slot, Action.NO_OP, before)
        if before is None and address in self.wanted_imports:
            change.importing = self.wanted_imports[address][0]
            change.before = await self.refresher.import_(
                slot, node, change.importing, self.wanted_imports[address][1]
            )
        before_change(node, scope)
        self._decide(node, scope, kind, change)
        self.changes[slot] = change
        assert change.after is not None
        return after_change(node, scope, change.after)

    def _decide(self, node: nodes.ResourceNode, scope: Scope, kind: ResourceType, change: Change) -> None:
        slot, lifecycle = change.slot, node.block.lifecycle
        config, marked = self.arguments(node, scope)
        change.settled = is_wholly_known(config)
        change.holds_data = kind.holds_data
        if change.before is None:
            change.action, planned = Action.CREATE, kind.plan(None, config)
        else:
            prior = objects.plain(change.before)
            forced = self._forced_replacement(node, scope, slot)
            planned = Planned(prior)
            if not forced:
                planned = kind.plan(prior, with_ignored_changes(lifecycle, kind.schema, prior, config))
            if forced or planned.replace:
                change.action = (
                    Action.CREATE_THEN_DELETE if node.create_before_destroy else Action.DELETE_THEN_CREATE
                )
                change.reason, change.cause = forced or Forced(Reason.CANNOT_UPDATE)
                change.replace_paths = planned.replace
                planned = kind.plan(None, config)
            elif planned.value is not prior and planned.value != prior:
                change.action, change.wipes = Action.UPDATE, planned.wipes
        change.after = objects.with_marks(_with_origins(planned.value, slot.address), kind, marked)
        if change.action != Action.NO_OP:
            self._note_change(slot.address.module, node.address)
            return
        assert change.before is not None
        if _marked_arguments(change.after, kind) != _marked_arguments(change.before, kind):
            change.action = Action.UPDATE
        self.state.objects[slot] = node.with_settings(self.state.objects[slot])

    def _forced_replacement(self, node: nodes.ResourceNode, scope: Scope, slot: Slot) -> Forced | None:
        if self.state.objects[slot].tainted:
            return Forced(Reason.TAINTED)
        for trigger in node.block.lifecycle.replace_triggered_by:
            key = (slot.address.module, id(trigger))
            if trigger.reference.selector or key not in self._triggered:
                self._triggered[key] = triggering(trigger, scope, self.changes)
            if cause := self._triggered[key]:
                return Forced(Reason.TRIGGERED, cause)
        return self._forced.get(slot.address)

    async def _data(self, node: nodes.ResourceNode, scope: Scope, slot: Slot) -> Value:
        before_change(node, scope)
        config, marked = self.arguments(node, scope)
        reason = Reason.CONFIG_UNKNOWN if not is_wholly_known(config) else Reason.NONE
        if not reason and any(self._is_changing(block, scope.module) for block in node.deferred_by):
            reason = Reason.DEPENDENCY_PENDING
        if reason:
            self.state.objects.pop(slot, None)
            value = objects.with_marks(_not_read_yet(node, config), node.kind, marked)
        else:
            value = await self.read_data(node, slot, config, marked)
            self.state.objects[slot] = objects.encode(value, node.kind, StoredObject(node.provider_text, {}))
        if (reason or node.block.check) and self._mode == Mode.NORMAL:
            change = self.changes[slot] = node.change(slot, Action.READ, None)
            change.after, change.reason = value, reason or Reason.CHECK
        return after_change(node, scope, value)

    def _is_changing(self, block: BlockAddress, module: ModuleInstance) -> bool:
        """Whether a block changes in the part of the module tree that it shares with this instance."""
        return (shared_with(module.address, block.module), block) in self._changing


def _marked_arguments(value: Value, kind: ResourceType) -> list[ValuePath]:
    """Releases of a provider differ in which of their own results they mark, and that is no change."""
    attributes = kind.schema.attributes
    results = (name for name, item in attributes.items() if not (item.optional or item.required))
    paths = objects.sensitive_paths(value)
    ignored = {(name,) for name in results} if paths else ()
    return [path for path in paths if path not in ignored]


def _with_origins(planned: Object, address: Address) -> Object:
    """Lets two instances that take the same unknown attribute be told to have the same parent."""
    if is_wholly_known(planned):
        return planned
    items = planned.items.copy()
    for name, value in planned.items.items():
        if isinstance(value, Unknown) and value.origin is None:
            items[name] = Unknown(value.type, value.refinements, (address, name))
    return Object(items)


def _not_read_yet(node: nodes.ResourceNode, config: Object) -> Object:
    attributes = node.kind.schema.attributes
    return Object(
        {
            name: Unknown(value.type)
            if isinstance(value, Null) and name in attributes and attributes[name].computed
            else value
            for name, value in config.items.items()
        }
    )
