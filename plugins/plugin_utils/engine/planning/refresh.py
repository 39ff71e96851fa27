"""Brings the state up to date with the cloud, and finds what an interrupted run created."""

from __future__ import annotations

from ...config.addresses import MANAGED, Address
from ...config.providers import ProviderAddress
from ...lang.diagnostics import Diagnostic, GroundworkError, Span, error
from ...lang.values import Object, Value
from ...state.journal import free_slot, identity
from ...state.model import Intent, Slot, State, StoredObject
from .. import objects
from ..plan import Action, Change
from ..program.nodes import ResourceNode
from ..walk.scheduler import Cell
from ..walk.walk import Walk
from ..walk.workers import Call


class Refresher:
    """Its results are marked values, or None where there is no object."""

    def __init__(self, walk: Walk, state: State, enabled: bool) -> None:
        self._walk = walk
        self._state = state
        self._enabled = enabled
        self._started: dict[Slot, Cell[Value | None]] = {}
        self.drift: list[Change] = []

    def provider_of(self, slot: Slot, stored: StoredObject) -> ProviderAddress:
        node = self._walk.program.resources.get(slot.address.block)
        return node.provider if node else ProviderAddress.parse(stored.provider)

    def start(self, slot: Slot) -> None:
        """Reads need nothing but their provider, so they need not wait for their turn in the graph."""
        node = self._walk.program.resources.get(slot.address.block)
        if self._enabled and slot.address.mode == MANAGED and (node is None or node.kind.blocking):
            self._started[slot] = self._walk.scheduler.spawn(self._refresh(slot, None))

    async def current(self, slot: Slot, provider: ProviderAddress | None = None) -> Value | None:
        if slot in self._started:
            return await self._started[slot]
        return await self._refresh(slot, provider) if slot in self._state.objects else None

    async def _refresh(self, slot: Slot, provider: ProviderAddress | None) -> Value | None:
        stored = self._state.objects[slot]
        try:
            provider = provider or self.provider_of(slot, stored)
            kind = await self._walk.resource_type(provider, slot.address.type)
            known = objects.decode(slot, stored, kind)
            before = objects.with_marks(known, kind, stored.sensitive)
            found: Object | None = known
            if self._enabled:
                found = await self._walk.workers.call(
                    slot, "refresh", lambda call: kind.read(known, call), kind.blocking, before
                )
        except GroundworkError as problem:
            node = self._walk.program.resources.get(slot.address.block)
            raise problem.at(node.span if node else None, str(slot)) from None
        if found is None:
            del self._state.objects[slot]
            self.drift.append(Change(slot, Action.DELETE, provider, before, None, holds_data=kind.holds_data))
            return None
        if found is known and stored.schema_version == kind.schema_version:
            return before
        after = objects.with_marks(found, kind, stored.sensitive)
        self._state.objects[slot] = objects.encode(after, kind, stored)
        if found != known:
            self.drift.append(Change(slot, Action.UPDATE, provider, before, after))
        return after

    async def import_(self, slot: Slot, node: ResourceNode, identifier: str, span: Span | None) -> Value:
        kind = await self._walk.resource_type(node.provider, slot.address.type)

        def fetch(call: Call) -> Object:
            found = kind.read(kind.import_(identifier, call), call)
            if found is None:
                raise error(
                    "Cannot import non-existent remote object", f'No object has the id "{identifier}".'
                )
            return found

        try:
            value = objects.with_marks(
                await self._walk.workers.call(slot, "import", fetch, kind.blocking), kind, ()
            )
        except GroundworkError as problem:
            raise problem.at(span, str(slot)) from None
        self._state.objects[slot] = objects.encode(value, kind, node.blank)
        return value

    async def recover(self, address: Address, intent: Intent) -> None:
        """Settle a create whose result was never recorded."""
        slot = Slot(address)
        kind = await self._walk.resource_type(self.provider_of(slot, intent.planned), address.type)
        planned = objects.decode(slot, intent.planned, kind)

        def find(call: Call) -> Object | None:
            call.token, call.claimed = intent.token, intent.claimed
            return kind.find(planned, call)

        if not kind.can_find:
            detail = (
                f"A run was interrupted while it created {address}, and its provider cannot look for it. "
                "If it exists, import it or delete it."
            )
            self._walk.warnings.append(
                Diagnostic("An object may exist that state does not know", detail, warning=True)
            )
        elif found := await self._walk.workers.call(slot, "refresh", find, kind.blocking):
            value = objects.with_marks(found, kind, intent.planned.sensitive)
            stored = objects.encode(value, kind, intent.planned)
            wanted = identity(address, stored)
            if not any(
                identity(other.address, item) == wanted for other, item in self._state.objects.items()
            ):
                self._state.objects[free_slot(self._state, address, stored)] = stored
                detail = f"An interrupted run created {address}. It was found, and the state takes it in."
                self._walk.warnings.append(Diagnostic("An object was recovered", detail, warning=True))
        del self._state.intents[address]
