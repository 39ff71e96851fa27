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

from ...lang.diagnostics import error
from ..files import sync_folder, write_private
from .interface import DEFAULT_WORKSPACE, Snapshot

STATE_FILE = "terraform.tfstate"


class LocalBackend:
    SETTINGS = ("path", "workspace_dir")

    def __init__(self, folder: Path, settings: Mapping[str, object]) -> None:
        self._default = folder / str(settings.get("path") or STATE_FILE)
        self._others = folder / str(settings.get("workspace_dir") or f"{STATE_FILE}.d")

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


class LocalStorage:
    def __init__(self, path: Path) -> None:
        self.name = str(path)
        # Renaming onto a link would cut the state off from where it is really kept.
        self._path = path = path.resolve()
        self._journal = path.with_name(f"{path.name}.journal")
        self._backup = path.with_name(f"{path.name}.backup")
        self._holder = path.with_name(f".{path.name}.lock.info")
        self._locked: list[int] = []
        self._made_placeholder = False

    def read(self) -> Snapshot:
        # The journal first: one that is older than the state is harmless, while a missed one is not.
        journal = _read(self._journal) or b""
        if self._locked:
            with os.fdopen(self._locked[-1], "rb", closefd=False) as file:
                file.seek(0)
                state: bytes | None = file.read()
        else:
            state = _read(self._path)
        # A first run leaves an empty file to lock. Next to a backup, an empty file has lost its content.
        if state == b"" and not self._made_placeholder and self._backup.exists():
            raise error(
                "The state is damaged",
                f"{self.name} is empty, although it once held a state. Nothing was changed. "
                f"Restore it from {self._backup.name}, or delete it to start afresh.",
            )
        return Snapshot(state or None, journal)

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

    def try_lock(self, holder: Mapping[str, str]) -> Mapping[str, str] | None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        while not self._locked:
            self._made_placeholder = not self._path.exists()
            descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
            try:
                _lock(descriptor)
                # The last holder may have replaced or removed the file since it was opened.
                with suppress(FileNotFoundError):
                    if os.path.samestat(os.fstat(descriptor), self._path.stat()):
                        self._locked.append(descriptor)
            except (BlockingIOError, PermissionError):
                return self._current_holder()
            finally:
                if not self._locked:
                    os.close(descriptor)
        self._holder.write_text(json.dumps({**holder, "Path": self.name}))
        return None

    def _current_holder(self) -> Mapping[str, str]:
        try:
            return dict(json.loads(self._holder.read_bytes()))
        except (OSError, ValueError, TypeError):
            return {}

    def unlock(self) -> None:
        try:
            self._holder.unlink(missing_ok=True)
            if self._made_placeholder:
                self._path.unlink(missing_ok=True)
        finally:
            while self._locked:
                os.close(self._locked.pop())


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
