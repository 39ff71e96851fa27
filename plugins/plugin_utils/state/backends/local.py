"""State in files beside the configuration, locked in the way that Terraform respects."""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import struct
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...lang.diagnostics import Diagnostic, GroundworkError, error
from ..files import sync_folder, write_private
from .interface import DEFAULT_WORKSPACE, Holder, LockLost, Snapshot, Storage, parse_holder
from .settings import Setting, Settings, resolve

STATE_FILE = "terraform.tfstate"
_SETTINGS = {"path": Setting(), "workspace_dir": Setting()}


class EmptiedState(GroundworkError):
    """Also what Terraform leaves of a state that it has moved to another backend."""


class LocalBackend:
    def __init__(self, given: Settings, folder: Path, environment: Mapping[str, str]) -> None:
        settings = resolve("local", _SETTINGS, given, environment)
        default, others = settings["path"] or STATE_FILE, settings["workspace_dir"] or f"{STATE_FILE}.d"
        self.name = f"{default} (workspaces in {others})"
        self._default: Path = folder / default
        self._others: Path = folder / others

    def storage(self, workspace: str) -> LocalStorage:
        return LocalStorage(
            self._default if workspace == DEFAULT_WORKSPACE else self._others / workspace / STATE_FILE
        )

    def workspaces(self) -> list[str]:
        return [DEFAULT_WORKSPACE, *sorted(path.name for path in self._others.glob("*/"))]

    def create_workspace(self, name: str) -> None:
        (self._others / name).mkdir(parents=True, exist_ok=True)

    def delete_workspace(self, name: str) -> None:
        shutil.rmtree(self._others / name)


class LocalStorage(Storage):
    def __init__(self, path: Path) -> None:
        self.name = str(path)
        # Renaming onto a link would cut the state off from where it is really kept.
        self.file = self._path = path = path.resolve()
        self._journal = path.with_name(f"{path.name}.journal")
        self._backup = path.with_name(f"{path.name}.backup")
        self._holder = path.with_name(f".{path.name}.lock.info")
        self._locked: list[int] = []
        self._made_placeholder = False

    def read(self) -> Snapshot:
        # The journal first: one that is older than the state is harmless, while a missed one is not.
        journal = _read(self._journal) or b""
        return Snapshot(self.read_state(), journal)

    def read_state(self) -> bytes | None:
        if self._locked:
            with os.fdopen(self._locked[-1], "rb", closefd=False) as file:
                file.seek(0)
                state: bytes | None = file.read()
        else:
            state = _read(self._path)
        # A first run leaves an empty file to lock. Next to a backup, an empty file has lost its content.
        if state == b"" and not self._made_placeholder and self._backup.exists():
            detail = (
                f"{self.name} is empty, although it once held a state. Nothing was changed. "
                f"Restore it from {self._backup.name}, or delete it to start afresh."
            )
            raise EmptiedState(Diagnostic("The state is damaged", detail))
        return state or None

    def write_state(self, content: bytes) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        write_private(self._path, content, self._lock_replacement if self._locked else None)
        self._made_placeholder = False

    def _lock_replacement(self, descriptor: int) -> None:
        self._locked.append(os.dup(descriptor))
        _lock(descriptor)

    def write_backup(self, content: bytes) -> None:
        write_private(self._backup, content)

    def write_journal(self, content: bytes) -> None:
        if content:
            write_private(self._journal, content)
        elif self._journal.exists():
            self._journal.unlink()
            sync_folder(self._path.parent)

    def append_journal(self, content: bytes) -> None:
        with self._journal.open("ab") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def try_lock(self, holder: Holder) -> Holder | None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        while not self._locked:
            self._made_placeholder = not self._path.exists()
            descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            try:
                _lock(descriptor)
                # The last holder may have replaced or removed the file since it was opened.
                if self._is_current([descriptor]):
                    self._locked.append(descriptor)
            except (BlockingIOError, PermissionError):
                return parse_holder(_read(self._holder) or b"")
            finally:
                if not self._locked:
                    os.close(descriptor)
        self._holder.write_text(json.dumps({**holder, "Path": self.name}))
        return None

    def _is_current(self, descriptors: list[int]) -> bool:
        with suppress(FileNotFoundError):
            # The name first: a replacement is in the list before it takes the name.
            named = self._path.stat()
            return any(os.path.samestat(os.fstat(each), named) for each in reversed(descriptors))
        return False

    def check_lock(self) -> None:
        """A file that has taken the place of the locked one is free for anyone to lock."""
        if self._locked and not self._is_current(self._locked):
            raise LockLost(self.name)

    def unlock(self) -> None:
        try:
            with suppress(LockLost):
                self.check_lock()
                self._holder.unlink(missing_ok=True)
                if self._made_placeholder:
                    self._path.unlink(missing_ok=True)
        finally:
            while self._locked:
                os.close(self._locked.pop())

    def break_lock(self, holder: Holder) -> None:
        who = ", ".join(filter(None, (holder.get("Who"), holder.get("Info")))) or "another process"
        raise error(
            "The lock's holder is still running",
            f"Another run is using {self.name}: {who}. The lock ends with that process, so stop it.",
        )


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _lock(descriptor: int) -> None:
    if sys.platform == "linux":
        # Unlike lockf's, this lock outlasts the closing of another descriptor of the file.
        fcntl.fcntl(descriptor, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0))
    else:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
