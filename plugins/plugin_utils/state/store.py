"""Reading a workspace's state, and changing it so that a crash at any moment loses nothing."""

from __future__ import annotations

import hashlib
import json
import threading
import time
import uuid
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ..config.addresses import Address
from ..lang.diagnostics import GroundworkError, error
from . import journal
from .backends.interface import BackendFailure, Storage
from .failures import explained, reason
from .format import decode_state, encode_state
from .location import Location
from .locking import locked
from .model import Intent, Json, Slot, State, StoredObject
from .rescue import keep_copy

__all__ = ["Store", "explained", "locked", "read_state"]

# For this long a failure answers for the flushes that follow, or each would wait out its own timeouts.
_FAILURE_SECONDS = 2


def read_state(
    folder: Path,
    *,
    workspace: str | None = None,
    state_file: Path | None = None,
    environment: Mapping[str, str],
    backend_settings: Mapping[str, Json] = {},
) -> State:
    """The state as of now, with the journal replayed. It takes no lock."""
    with explained("read the project"):
        storage = Location(folder, environment, workspace, state_file, backend_settings).storage()
    return Store(storage).state


class Store:
    """`state` changes at once. `flush` makes the changes so far durable, and `commit` rewrites the state.

    If that fails, a copy is left in `folder`.
    """

    def __init__(self, storage: Storage, folder: Path | None = None) -> None:
        self.storage = storage
        self._folder = folder
        with explained("read the state"):
            self._previous, journaled = storage.read()
        self._state = decode_state(self._previous, storage.name) if self._previous else State()
        journal.unpack(self.state, storage.name)
        self._written = self.state.copy()
        journal.replay(self.state, journaled, f"The journal of {storage.name}")
        # Names this exact state, so that a saved plan can tell that it went stale.
        digest = hashlib.sha256(journaled).hexdigest() if journaled else ""
        self.fingerprint = f"{self.state.lineage}/{self.state.serial}/{digest}"
        # What the backend may hold. There are two after a write whose answer never came.
        self._expected = {self._previous: self.state.serial}
        self._lineage = self.state.lineage or str(uuid.uuid4())
        self._has_journal = bool(journaled)
        self._journal_is_open = False
        self._unflushed: list[Json] = []
        self._recorded = self._durable = 0
        self._failure: tuple[float, GroundworkError] | None = None
        # Providers record checkpoints from their own threads. They go on doing so while one of them
        # writes, and the next write then serves them all.
        self._guard = threading.RLock()
        self._writing = threading.Lock()

    @property
    def name(self) -> str:
        return self.storage.name

    @property
    def state(self) -> State:
        return self._state

    @state.setter
    def state(self, state: State) -> None:
        """The next flush writes it. It may hold recovered objects, whose tokens an update erases."""
        if state != self._state:
            self._journal_is_open = False
            self._recorded += 1
        self._state = state

    def put(self, slot: Slot, stored: StoredObject) -> None:
        with self._guard:
            self._record(journal.put_record(slot, stored))
            self.state.put(slot, stored)

    def remove(self, slot: Slot) -> None:
        with self._guard:
            self._record(journal.remove_record(slot))
            self.state.objects.pop(slot, None)

    def intend(self, address: Address, intent: Intent) -> None:
        with self._guard:
            self._record(journal.intend_record(address, intent))
            self.state.intents[address] = intent

    def abandon(self, address: Address) -> None:
        with self._guard:
            self._record(journal.abandon_record(address))
            self.state.intents.pop(address, None)

    def _record(self, record: Json) -> None:
        self._unflushed.append(record)
        self._recorded += 1

    def flush(self) -> None:
        """Raises also when there is nothing to write but the lock is lost, so that no more work starts."""
        wanted = self._recorded
        if self._durable >= wanted:
            with explained("save the state"):
                self.storage.check_lock()
            return
        with self._writing:
            if self._durable >= wanted:
                return
            if self._failure and time.monotonic() < self._failure[0]:
                raise self._failure[1]
            try:
                with explained("save the state"):
                    self._write_records()
            except GroundworkError as problem:
                self._failure = (time.monotonic() + _FAILURE_SECONDS, problem)
                raise

    def _write_records(self) -> None:
        self.storage.check_lock()
        # Records are relative to a written state, which must hold what refresh found.
        if not self._journal_is_open:
            self._settle(keep_journal=True)
            return
        with self._guard:
            records, self._unflushed, recorded = self._unflushed, [], self._recorded
        # After a failed append the journal may end in half a line, so nothing more may follow it.
        self._journal_is_open = False
        self.storage.append_journal(journal.encode(records))
        self._journal_is_open = True
        self._durable = recorded

    def commit(self) -> None:
        with self._writing:
            try:
                self.storage.check_lock()
                self._settle(keep_journal=False)
            except OSError as problem:
                detail = reason(problem)
                if self.state != self._written:
                    detail += " " + keep_copy(self._next_version(self.state), self._folder)
                raise error("Cannot save the state", detail) from None

    def _settle(self, keep_journal: bool) -> None:
        storage = self.storage
        with self._guard:
            state, self._unflushed, recorded = self.state.copy(), [], self._recorded
        self._journal_is_open = False
        compared = replace(state, intents=self._written.intents) if storage.keeps_journal else state
        if not state.lineage or compared != self._written or len(self._expected) > 1:
            state = self._write_state(state)
            self.state.lineage, self.state.serial = state.lineage, state.serial
            self._written = state
        wanted = keep_journal or bool(state.intents)
        if storage.keeps_journal and (wanted or self._has_journal):
            self._has_journal = True
            storage.write_journal(journal.encode(journal.opening(state)) if wanted else b"")
            self._has_journal = self._journal_is_open = wanted
        self._durable = recorded

    def _next_version(self, state: State) -> State:
        return replace(state, lineage=state.lineage or self._lineage, serial=state.serial + 1)

    def _write_state(self, state: State) -> State:
        """Returns it as it was written."""
        storage, found = self.storage, self.storage.read_state()
        serials = [serial for content, serial in self._expected.items() if _same_document(found, content)]
        if not serials:
            raise BackendFailure(f"{self.name} was changed by another run, and is left alone")
        if self._previous:
            storage.write_backup(self._previous)
            self._previous = None
        state = self._next_version(replace(state, serial=max(state.serial, *serials)))
        content = encode_state(state if storage.keeps_journal else journal.packed(state))
        self._expected = {found: serials[0], content: state.serial}
        storage.write_state(content)
        self._expected = {content: state.serial}
        return state

    def overwrite(self, state: State, *, force: bool = False, keep_intents: bool = True) -> None:
        """Overwrite the state with another version of it, as `state push` does."""
        current = self.state
        journal.unpack(state, "The new state")
        if not force and not current.is_empty:
            if state.lineage != current.lineage:
                raise error(
                    "The state has another lineage",
                    f"It does not descend from the one in {self.name}. Use -force to overwrite that.",
                )
            if state.serial < current.serial:
                raise error(
                    "The state is older",
                    f"Its serial is {state.serial}, and {self.name} has {current.serial}. "
                    "Use -force to overwrite that.",
                )
        state.serial = max(state.serial, current.serial)
        for address, intent in current.intents.items() if keep_intents else ():
            if Slot(address) not in state.objects or Slot(address) in current.objects:
                state.intents.setdefault(address, intent)
        self.state = state
        self.commit()


def _same_document(one: bytes | None, other: bytes | None) -> bool:
    """A server may keep the JSON and not its spelling."""
    try:
        return one == other or bool(one and other and json.loads(one) == json.loads(other))
    except ValueError:
        return False
