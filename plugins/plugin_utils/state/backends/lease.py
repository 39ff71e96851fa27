"""The heartbeat by which the holder of a remote lock shows that it is alive."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from ...lang.diagnostics import error
from .interface import Holder, LockLost

_VARIABLE = "GROUNDWORK_LOCK_LEASE"
_BEATS_PER_LEASE = 6


def lease_seconds(environment: Mapping[str, str]) -> int:
    """How long a holder may be silent before it counts as dead."""
    text = environment.get(_VARIABLE) or "30"
    if not text.isdecimal() or not 2 <= int(text) <= 3600:
        raise error("Invalid lock lease", f"{_VARIABLE} must be a number of seconds from 2 to 3600.")
    return int(text)


def lease_of(holder: Holder) -> int | None:
    """None for a lock that is not ours, which never expires."""
    text = holder.get("Lease", "")
    return int(text) if text.isdecimal() and "Heartbeat" in holder else None


def this_process() -> str:
    """Names the process and the space in which its id has meaning, where the system tells."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{os.uname().nodename}/{boot}/{Path('/proc/self/ns/pid').stat().st_ino}/{os.getpid()}"
    except OSError:
        return ""


def ended_here(holder: Holder) -> bool:
    """Whether the holder was a process next to this one, and is gone. Then its lease need not run out."""
    space, _, pid = holder.get("Process", "").rpartition("/")
    if not space or space != this_process().rpartition("/")[0] or not pid.isdecimal():
        return False
    try:
        os.kill(int(pid), 0)
    except (OSError, OverflowError) as problem:
        return isinstance(problem, ProcessLookupError)
    return False


class Heartbeat:
    """Calls `renew` with a rising count, which raises `LockLost` once the lock is another's."""

    def __init__(self, renew: Callable[[int], None], lease: int) -> None:
        self._renew = renew
        self._lease = lease
        self._count = 0
        self._renewed = time.monotonic()
        self._lost: LockLost | None = None
        self._beating = threading.Lock()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="lock heartbeat", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        while not self._stopped.wait(self._lease / _BEATS_PER_LEASE) and not self._lost:
            # A missed beat is harmless. `check` reports too many of them.
            with suppress(OSError):
                self._beat()

    def _beat(self) -> None:
        with self._beating:
            began = time.monotonic()
            self._count += 1
            try:
                self._renew(self._count)
            except LockLost as lost:
                self._lost = lost
                raise
            self._renewed = began

    def check(self) -> None:
        if self._lost:
            raise self._lost
        if time.monotonic() - self._renewed > self._lease / 2:
            self._beat()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()
