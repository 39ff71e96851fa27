"""The walk that carries out each planned step as soon as what it waits for is done."""

from __future__ import annotations

import os
from functools import partial

from ...config.addresses import DATA, Address, ModuleAddress
from ...lang.diagnostics import Diagnostic, GroundworkError, error
from ...lang.values import Object, Value, ValuePath, is_wholly_known
from ...providers.interface import ResourceType
from ...state.model import Slot, StoredObject
from ...state.store import Store
from .. import objects
from ..plan import BUILDING, DELETING, Action, Change, Mode, Plan, Step
from ..planning.lifecycle import with_ignored_changes
from ..planning.targets import Targeting
from ..program import nodes
from ..program.program import Program
from ..steps import Barrier, deletes_early, step_waits
from ..walk.conditions import after_change, before_change
from ..walk.scheduler import Cell
from ..walk.scope import ModuleInstance, Scope
from ..walk.walk import Runtime, Walk
from .consistency import first_difference
from .former import former_settings
from .operations import Operations, flush_or_stop
from .provisioning import provision


class ApplyWalk(Walk):
    planning = False

    def __init__(self, program: Program, runtime: Runtime, plan: Plan, store: Store) -> None:
        self._targeting = Targeting(program, plan.options, plan.state)
        super().__init__(program, runtime, plan.variables, plan.timestamp, self._targeting.nodes)
        self._plan = plan
        self._store = store
        self._destroying = self.tolerates_unknown = plan.options.mode == Mode.DESTROY
        self._changes = {change.slot: change for change in plan.changes}
        self._waits = step_waits(plan.changes, plan.state)
        early = [c for c in plan.changes if c.action in DELETING and deletes_early(c, self._waits)]
        former = {
            address: self.configured(address, settings)
            for address, settings in former_settings(early, plan, program, runtime).items()
        }
        self._former_providers = {c.slot: former[c.provider] for c in early if c.provider in former}
        for order in plan.orders:
            self._waits[order.then].append(order.first)
        self._steps: dict[Step | Barrier, Cell[None]] = {}
        # Where create_before_destroy sets each old object aside.
        self._deposed = {
            c.slot: os.urandom(4).hex() for c in plan.changes if c.action == Action.CREATE_THEN_DELETE
        }
        for change in plan.changes:
            if change.action in BUILDING:
                self._steps[Step(change.slot)] = Cell(self.scheduler)
            if change.action in DELETING:
                self._steps[Step(change.slot, True)] = self.scheduler.spawn(self._delete(change))
        if not self._destroying:
            self.start_everything()

    def idle(self) -> None:
        try:
            flush_or_stop(self._store, self.runtime.interrupts.stopping)
        except GroundworkError as problem:
            self.scheduler.errors += problem.diagnostics
        super().idle()

    def undone(self) -> list[Step]:
        return [step for step, cell in self._steps.items() if isinstance(step, Step) and not cell.done]

    def stuck(self) -> Diagnostic:
        steps = ", ".join(f"{step.slot}{' (destroy)' if step.deletes else ''}" for step in self.undone()[:20])
        detail = f"These wait for each other, or are no longer declared as they were at plan: {steps}."
        return Diagnostic("Cycle", detail)

    async def _turn(self, waiting: Step | Barrier) -> None:
        for awaited in self._waits.get(waiting, ()):
            if awaited not in self._steps:
                self._steps[awaited] = self.scheduler.spawn(self._turn(awaited))
            await self._steps[awaited]

    async def instance(self, node: nodes.ResourceNode, scope: Scope, address: Address) -> Value:
        slot = Slot(address)
        change = self._changes.get(slot)
        if (
            change is None
            and address.mode != DATA
            and not self._destroying
            and self._targeting.covers(address)
        ):
            raise error("The plan is out of date", "This instance was not declared when the plan was made.")
        if change is None or change.after is None:
            return objects.stored_value(slot, self._plan.state, node.kind)
        if change.action == Action.NO_OP:
            before_change(node, scope)
            return after_change(node, scope, change.after)
        step = Step(slot)
        if step in self._waits:
            await self._turn(step)
        before_change(node, scope)
        if change.action == Action.READ:
            value = await self.read_data(node, slot, *self._final_arguments(node, scope))
            self._store.put(slot, objects.encode(value, node.kind, StoredObject(node.provider_text, {})))
        else:
            value = await self._build(node, scope, change)
        after_change(node, scope, value)
        self._steps[step].resolve(None)
        return value

    async def _build(self, node: nodes.ResourceNode, scope: Scope, change: Change) -> Value:
        slot = change.slot
        kind = await self.resource_type(node.provider, slot.address.type)
        planned, sensitive = self._final_plan(node, scope, kind, change)
        if change.action == Action.UPDATE:
            operations = Operations(
                self._store, kind, slot, node.with_settings(self._plan.state.objects[slot]), sensitive
            )
            update = partial(operations.update, objects.plain(change.before), planned)
            return await self.workers.call(slot, "update", update, kind.blocking, change.before)
        provisioners = [step for step in node.provisioners if not step.block.on_destroy]
        operations = Operations(self._store, kind, slot, node.blank, sensitive)
        create = partial(operations.create, planned, self._deposed.get(slot, ""), bool(provisioners))
        value = await self.workers.call(slot, "create", create, kind.blocking)
        if provisioners:
            # It is recorded as tainted until they have all run.
            flush_or_stop(self._store, self.runtime.interrupts.stopping)
            await provision(self, provisioners, scope.with_self(node.names, value), slot)
            self._store.put(slot, self._store.state.objects[slot]._replace(tainted=False))
        return value

    def _final_arguments(self, node: nodes.ResourceNode, scope: Scope) -> tuple[Object, list[ValuePath]]:
        config, sensitive = self.arguments(node, scope)
        for name, value in config.items.items():
            if not is_wholly_known(value):
                detail = (
                    f'"{name}" refers to an instance that does not exist, and that the targets leave out.'
                )
                raise error("An argument is still unknown", detail, attribute=(name,))
        return config, sensitive

    def _final_plan(
        self, node: nodes.ResourceNode, scope: Scope, kind: ResourceType, change: Change
    ) -> tuple[Object, list[ValuePath]]:
        """The object as its final arguments have it. That may add to the approved plan, but not alter it."""
        assert change.after is not None
        approved = objects.plain(change.after)
        if change.settled:
            return approved, objects.sensitive_paths(change.after)
        config, sensitive = self._final_arguments(node, scope)
        prior = objects.plain(change.before) if change.action == Action.UPDATE else None
        if prior:
            config = with_ignored_changes(node.block.lifecycle, kind.schema, prior, config)
        final = kind.plan(prior, config)
        path = final.replace[0] if final.replace else first_difference(approved, final.value)
        if path is None and final.wipes and not change.wipes:
            detail = "The update turns out to erase what the object holds, so it was left alone. Plan again."
            raise error("The plan is out of date", detail)
        if path is not None:
            raise error(
                "The plan is out of date",
                f"{'.'.join(map(str, path))} is not as planned, so this was left alone. Plan again.",
                attribute=path,
            )
        return final.value, sensitive

    async def _delete(self, change: Change) -> None:
        address, old = change.slot.address, self._plan.state.objects[change.slot]
        node = self.program.resources.get(address.block)
        await self._turn(Step(change.slot, True))
        slot = Slot(address, self._deposed.get(change.slot, change.slot.deposed))
        try:
            provider = self._former_providers.get(change.slot) or await self.provider(change.provider)
            kind = provider.resources[address.type]
            declared = node.provisioners if node else self.program.removed_provisioners.get(address.block, [])
            provisioners = [step for step in declared if step.block.on_destroy]
            if provisioners and not slot.deposed and not old.tainted:
                assert change.before is not None
                scope = Scope(self._bare_module(address.module), address.key).with_self((), change.before)
                await provision(self, provisioners, scope, slot)
            delete = partial(
                Operations(self._store, kind, slot, old, old.sensitive).delete, objects.plain(change.before)
            )
            await self.workers.call(slot, "delete", delete, kind.blocking, change.before)
        except GroundworkError as problem:
            raise problem.at(node.span if node else None, str(slot)) from None

    def _bare_module(self, address: ModuleAddress) -> ModuleInstance:
        """Enough of a module for a destroy provisioner, whether or not the instance is still declared."""
        path = tuple(name for name, _ in address)
        while path not in self.program.modules:
            path = path[:-1]
        return ModuleInstance(self, self.program.modules[path], address, None)
