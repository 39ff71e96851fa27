"""The folder in which one lab keeps everything that `lab down` removes."""

from __future__ import annotations

import fcntl
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from platformdirs import user_state_path

from ..lang.diagnostics import error

_MARKER = ".groundwork-lab"
_MARKER_TEXT = "This folder belongs to `groundwork lab`, which deletes it with all that it holds.\n"


@dataclass(frozen=True)
class Record:
    """How a lab was started, and how to reach it."""

    task_seconds: list[float]  # the shortest and the longest
    nodes_unavailable: str | None
    bundle: str | None = None
    environment: dict[str, str] = field(default_factory=dict)

    @property
    def nodes(self) -> bool:
        return self.nodes_unavailable is None


class Home:
    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        # The daemon keeps this file, which holds its process ID, locked for as long as it lives.
        self.daemon_lock = self.path / "daemon.pid"
        self.log = self.path / "daemon.log"
        self._record = self.path / "lab.json"
        self._marker = self.path / _MARKER

    @classmethod
    def from_environment(cls) -> Home:
        return cls(Path(os.environ.get("GROUNDWORK_LAB_HOME") or user_state_path("groundwork") / "lab"))

    @property
    def is_lab(self) -> bool:
        return self._marker.is_file()

    @contextmanager
    def held(self, *, create: bool) -> Iterator[None]:
        """Keeps other `up` and `down` commands waiting, and refuses a folder that holds something else."""
        while True:
            if create:
                with suppress(FileExistsError):
                    self.path.mkdir(mode=0o700, parents=True)
            try:
                folder = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY)
            except FileNotFoundError:
                if create:
                    continue
                break
            try:
                fcntl.flock(folder, fcntl.LOCK_EX)
                if is_still_at(folder, self.path):  # or else the last holder has removed it
                    self._require_ours()
                    yield
                    return
            finally:
                os.close(folder)
        yield

    def _require_ours(self) -> None:
        cure = "Set GROUNDWORK_LAB_HOME to a folder that is empty or does not exist yet."
        if not self.is_lab and any(self.path.iterdir()):
            raise error(
                f"{self.path} is not a lab's home", f"It holds other files, and was left alone. {cure}"
            )
        if self.path.stat().st_uid != os.geteuid():
            raise error(f"{self.path} belongs to another user", f"Run the command as that user. {cure}")

    def reset(self) -> None:
        """Leaves a private folder that holds only the marker."""
        self.path.chmod(0o700)
        self._marker.write_text(_MARKER_TEXT)
        for entry in self.path.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            elif entry != self._marker:
                entry.unlink()

    def remove(self) -> None:
        # The marker goes last, so that a removal that is interrupted can be run again.
        self.reset()
        self._marker.unlink()
        self.path.rmdir()

    def write_record(self, record: Record) -> None:
        draft = self._record.with_suffix(".new")
        draft.touch(mode=0o600)
        draft.write_text(json.dumps(asdict(record)))
        draft.replace(self._record)

    def read_record(self) -> Record | None:
        try:
            return Record(**json.loads(self._record.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None


def is_still_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False
