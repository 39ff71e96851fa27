"""What a backend provides."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple, Protocol

DEFAULT_WORKSPACE = "default"


class Snapshot(NamedTuple):
    # None when no state was ever written.
    state: bytes | None
    journal: bytes


class Storage(Protocol):
    """One workspace's state and journal. A write is durable when it returns; a failure is an OSError."""

    name: str

    def read(self) -> Snapshot: ...

    def write_state(self, content: bytes) -> None:
        """Replace the state atomically."""

    def write_backup(self, content: bytes) -> None: ...

    def write_journal(self, content: bytes) -> None:
        """Replace the journal atomically; with no content, remove it."""

    def append_journal(self, content: bytes) -> None: ...

    def try_lock(self, holder: Mapping[str, str]) -> Mapping[str, str] | None:
        """Take the lock, or return what is known of whoever has it."""

    def unlock(self) -> None: ...


class Backend(Protocol):
    def storage(self, workspace: str) -> Storage: ...

    def workspaces(self) -> list[str]: ...

    def create_workspace(self, name: str) -> None: ...

    def delete_workspace(self, name: str) -> None: ...
