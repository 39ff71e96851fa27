"""What a backend provides."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias

DEFAULT_WORKSPACE = "default"

# Terraform's lock information: ID, Operation, Who and so on. Ours adds Heartbeat and Lease where it can.
Holder: TypeAlias = Mapping[str, str]


class Snapshot(NamedTuple):
    # None when no state was ever written.
    state: bytes | None
    journal: bytes


class BackendFailure(OSError):
    """Its text is fit to show: it names the place and holds no credential."""


class LockLost(BackendFailure):
    def __init__(self, name: str) -> None:
        super().__init__(f"This run no longer holds the lock on {name}, so another may be at work there")


class Emptied(BackendFailure):
    def __init__(self, name: str) -> None:
        super().__init__(
            f"{name} is there, but empty. Restore it from its backup, or delete it to start afresh"
        )


class Storage(Protocol):
    """One workspace's state and journal. A write is durable when it returns; a failure is an OSError."""

    # Holds no credential.
    name: str
    # Where the state is, if that is on this machine.
    file: Path | None = None
    # Without one, the journal's methods are never called.
    keeps_journal: bool = True

    def read(self) -> Snapshot: ...

    def read_state(self) -> bytes | None: ...

    def write_state(self, content: bytes) -> None:
        """Replace the state atomically."""

    def write_backup(self, content: bytes) -> None: ...

    def write_journal(self, content: bytes) -> None:
        """Replace the journal atomically; with no content, remove it."""

    def append_journal(self, content: bytes) -> None: ...

    def try_lock(self, holder: Holder) -> Holder | None:
        """Take the lock, or return what is known of whoever has it."""

    def check_lock(self) -> None:
        """Raise if the lock is known to be lost. It is asked often, and is nearly always free."""

    def unlock(self) -> None: ...

    def current_holder(self, asker: Holder) -> Holder | None:
        """Where the only way to ask is to try the lock, that is done as `asker`."""
        other = self.try_lock(asker)
        if other is None:
            self.unlock()
        return other

    def break_lock(self, holder: Holder) -> None:
        """End the lock of this holder, dead or alive."""


class Backend(Protocol):
    # Tells places apart, and holds no credential.
    name: str

    def storage(self, workspace: str) -> Storage: ...

    def workspaces(self) -> list[str]: ...

    def create_workspace(self, name: str) -> None: ...

    def delete_workspace(self, name: str) -> None: ...


def parse_holder(content: bytes | str) -> Holder:
    """A lock that cannot be read is a lock all the same."""
    try:
        return {key: str(value) for key, value in json.loads(content).items() if value}
    except (ValueError, AttributeError):
        return {}
