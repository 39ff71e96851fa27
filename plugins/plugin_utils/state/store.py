"""Reading a workspace's state, and changing it so that a crash at any moment loses nothing."""

from __future__ import annotations

import hashlib
import os
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..config.addresses import Address
from ..config.versions import TERRAFORM_VERSION
from ..lang.diagnostics import error
from . import journal
from .backends.interface import Storage
from .format import decode_state, encode_state
from .location import Location
from .model import Intent, Json, Slot, State, StoredObject

_LOCK_RETRY_SECONDS = 0.2


def read_state(
    folder: Path,
    *,
    workspace: str | None = None,
    state_file: Path | None = None,
    environment: Mapping[str, str],
) -> State:
    """The state as of now, with the journal replayed. It takes no lock."""
    with explained("read the project"):
        storage = Location(folder, environment, workspace, state_file).storage()
    return Store(storage).state


@contextmanager
def explained(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as problem:
        raise error(f"Cannot {action}", f"{problem.strerror}: {problem.filename or 'the state'}.") from None


@contextmanager
def locked(storage: Storage, operation: str, timeout: float = 0) -> Iterator[None]:
    holder = {
        "ID": str(uuid.uuid4()),
        "Operation": operation,
        "Info": f"groundwork, process {os.getpid()}",
        "Who": f"{os.environ.get('USER') or os.getuid()}@{os.uname().nodename}",
        "Version": TERRAFORM_VERSION,
        "Created": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    }
    deadline = time.monotonic() + timeout
    with explained("lock the state"):
        while (other := storage.try_lock(holder)) is not None:
            if time.monotonic() >= deadline:
                facts = "".join(f"\n  {key}: {value}" for key, value in other.items() if value)
                raise error(
                    "Error acquiring the state lock",
                    f"Another run is using {storage.name}. The lock ends with that process; "
                    f"set a lock timeout to wait for it.{facts}",
                )
            time.sleep(_LOCK_RETRY_SECONDS)
    try:
        yield
    finally:
        storage.unlock()


class Store:
    """`state` changes at once. `flush` makes the changes so far durable, and `commit` rewrites the state."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        with explained("read the state"):
            self._previous, journaled = storage.read()
        self.state = decode_state(self._previous, storage.name) if self._previous else State()
        self._written = self.state.copy()
        journal.replay(self.state, journaled, f"The journal of {storage.name}")
        # Names this exact state, so that a saved plan can tell that it went stale.
        digest = hashlib.sha256(journaled).hexdigest() if journaled else ""
        self.fingerprint = f"{self.state.lineage}/{self.state.serial}/{digest}"
        self._journal_is_open = False
        self._unflushed: list[Json] = []
        # Providers record checkpoints from their own threads.
        self._guard = threading.RLock()

    @property
    def name(self) -> str:
        return self._storage.name

    def put(self, slot: Slot, stored: StoredObject) -> None:
        with self._guard:
            self._unflushed.append(journal.put_record(slot, stored))
            self.state.put(slot, stored)

    def remove(self, slot: Slot) -> None:
        with self._guard:
            self._unflushed.append(journal.remove_record(slot))
            self.state.objects.pop(slot, None)

    def intend(self, address: Address, intent: Intent) -> None:
        with self._guard:
            self._unflushed.append(journal.intend_record(address, intent))
            self.state.intents[address] = intent

    def abandon(self, address: Address) -> None:
        with self._guard:
            self._unflushed.append(journal.abandon_record(address))
            self.state.intents.pop(address, None)

    def flush(self) -> None:
        with self._guard, explained("save the state"):
            if not self._unflushed:
                return
            # Records are relative to a written state, which must hold what refresh found.
            if not self._journal_is_open:
                self._settle(keep_journal=True)
                return
            # After a failed append the journal may end in half a line, so nothing more may follow it.
            self._journal_is_open = False
            self._storage.append_journal(journal.encode(self._unflushed))
            self._journal_is_open = True
            self._unflushed.clear()

    def commit(self) -> None:
        with self._guard, explained("save the state"):
            self._settle(keep_journal=False)

    def _settle(self, keep_journal: bool) -> None:
        state, written = self.state, self._written
        if not state.lineage or replace(state, intents=written.intents) != written:
            if self._previous:
                self._storage.write_backup(self._previous)
                self._previous = None
            state.lineage = state.lineage or str(uuid.uuid4())
            state.serial += 1
            self._storage.write_state(encode_state(state))
            self._written = state.copy()
        intents = [journal.intend_record(address, intent) for address, intent in state.intents.items()]
        wanted = keep_journal or intents
        self._storage.write_journal(journal.encode([journal.header(state), *intents]) if wanted else b"")
        self._journal_is_open = bool(wanted)
        self._unflushed.clear()

    def overwrite(self, state: State, *, force: bool = False) -> None:
        """Overwrite the state with another version of it, as `state push` does."""
        current = self.state
        if current.lineage and not force:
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
        state.intents = current.intents
        self.state = state
        self.commit()
