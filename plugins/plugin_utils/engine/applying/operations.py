"""One create, update or delete, with its record in state. These run on worker threads."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event
from typing import NamedTuple

from ...lang.diagnostics import GroundworkError
from ...lang.values import Object, Value, ValuePath
from ...providers.interface import PartialFailure, ResourceType
from ...state.model import Intent, Slot, StoredObject
from ...state.store import Store
from .. import objects
from ..walk.workers import Call


class Operations(NamedTuple):
    """Around whatever touches the outside world, the state is made durable before and after."""

    store: Store
    kind: ResourceType
    slot: Slot
    # What goes into state beside the attributes.
    base: StoredObject
    sensitive: Sequence[ValuePath]

    def create(self, planned: Object, depose_as: str, provisioning: bool, call: Call) -> Value:
        """With `depose_as`, the current object is set aside under that key once there is a new one."""
        address, store = self.slot.address, self.store

        def record(value: Object, tainted: bool) -> Value:
            if depose_as and Slot(address, depose_as) not in store.state.objects:
                store.put(Slot(address, depose_as), store.state.objects[self.slot])
            return self._put(value, tainted, call)

        def intend(claimed: bool) -> None:
            # If it is found after a crash, its provisioners will not have run.
            hoped = self._encode(planned)[1]._replace(tainted=provisioning)
            store.intend(address, Intent(call.token, hoped, claimed))
            self._flush(call)

        if self.kind.blocking:
            call.token = uuid.uuid4().hex
            # What a provider could find again, it can also finish.
            call.on_checkpoint = lambda value: record(value, provisioning or not self.kind.can_find)
            call.on_claim = intend
            intend(claimed=False)
        try:
            created = self.kind.create(planned, call)
        except PartialFailure as failure:
            record(failure.value, provisioning or not (call.aborted and self.kind.can_find))
            raise
        except GroundworkError:
            # The request may have gone through all the same, so the intent stays if a plan can check it.
            if address in store.state.intents and not self.kind.can_find:
                store.abandon(address)
            raise
        return record(created, provisioning)

    def update(self, prior: Object, planned: Object, call: Call) -> Value:
        # Only its marks change.
        if planned == prior:
            return self._put(prior, False, call)
        with self._changing(call):
            updated = self.kind.update(prior, planned, call)
        return self._put(updated, False, call)

    def delete(self, prior: Object, call: Call) -> None:
        with self._changing(call):
            self.kind.delete(prior, call)
        self.store.remove(self.slot)
        self._flush(call)

    @contextmanager
    def _changing(self, call: Call) -> Iterator[None]:
        self._flush(call)
        call.on_checkpoint = lambda value: self._put(value, self.base.tainted, call)
        try:
            yield
        except PartialFailure as failure:
            call.checkpoint(failure.value)
            raise

    def _encode(self, value: Object) -> tuple[Value, StoredObject]:
        marked = objects.with_marks(objects.unknowns_as_null(value), self.kind, self.sensitive)
        return marked, objects.encode(marked, self.kind, self.base)

    def _put(self, value: Object, tainted: bool, call: Call) -> Value:
        marked, stored = self._encode(value)
        self.store.put(self.slot, stored if stored.tainted == tainted else stored._replace(tainted=tainted))
        self._flush(call)
        return marked

    def _flush(self, call: Call) -> None:
        if self.kind.blocking:
            flush_or_stop(self.store, call.stopping)


def flush_or_stop(store: Store, stopping: Event) -> None:
    """Work that cannot be recorded must not be started."""
    try:
        store.flush()
    except GroundworkError:
        stopping.set()
        raise
