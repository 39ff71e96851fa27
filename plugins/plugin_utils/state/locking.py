"""Taking the state's lock in the name of whoever runs this, waiting for it, and breaking it."""

from __future__ import annotations

import os
import random
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..config.versions import TERRAFORM_VERSION
from ..lang.diagnostics import Diagnostic, GroundworkError, error
from . import awx
from .backends.interface import Holder, Storage
from .backends.lease import lease_of
from .failures import explained, reason

_SHOWN = ("ID", "Path", "Operation", "Who", "Version", "Created", "Info")
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 2.0
# Servers count the age of a lock in whole seconds.
_LEASE_MARGIN = 3


@contextmanager
def locked(
    storage: Storage, operation: str, timeout: float = 0, environment: Mapping[str, str] = {}
) -> Iterator[None]:
    holder = _holder(operation, environment)
    with explained("lock the state"):
        _acquire(storage, holder, timeout)
    earlier: tuple[Diagnostic, ...] = ()
    try:
        yield
    except GroundworkError as problem:
        earlier = problem.diagnostics
        raise
    finally:
        try:
            storage.unlock()
        except OSError as problem:
            detail = f'{reason(problem)} If the lock stays, run "groundwork force-unlock {holder["ID"]}".'
            raise GroundworkError(*earlier, Diagnostic("Error releasing the state lock", detail)) from None


def _holder(operation: str, environment: Mapping[str, str]) -> Holder:
    user = environment.get("USER") or os.getuid()
    return {
        "ID": str(uuid.uuid4()),
        "Operation": operation,
        "Info": f"groundwork, process {os.getpid()}",
        "Who": awx.describe_job(environment) or f"{user}@{os.uname().nodename}",
        "Version": TERRAFORM_VERSION,
        "Created": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    }


def _acquire(storage: Storage, holder: Holder, timeout: float) -> None:
    """Past the timeout, a holder with a heartbeat is still watched until it shows life or its lease ends."""
    deadline, pause = time.monotonic() + timeout, _FIRST_PAUSE
    last: Holder | None = None
    silent_since = 0.0
    while (other := storage.try_lock(holder)) is not None:
        now, lease = time.monotonic(), lease_of(other)
        seen_alive = last is not None and other != last
        if other != last:
            silent_since, last = now, other
        may_be_dead = lease is not None and not seen_alive and now - silent_since < lease + _LEASE_MARGIN
        if now >= deadline and not may_be_dead:
            raise _held(storage, other)
        time.sleep(pause * random.uniform(0.5, 1))
        pause = min(pause * 1.5, _LONGEST_PAUSE)


def _held(storage: Storage, other: Holder) -> GroundworkError:
    if storage.file or "Session" in other or lease_of(other) is not None:
        advice = "The lock ends with that process; set a lock timeout to wait for it."
    else:
        advice = (
            "Set a lock timeout to wait for it. If you are sure that it is dead, "
            f'run "groundwork force-unlock {_printable(other.get("ID", "unknown"))}".'
        )
    return error(
        "Error acquiring the state lock", f"Another run is using {storage.name}. {advice}{_facts(other)}"
    )


def _facts(holder: Holder) -> str:
    return "".join(f"\n  {name}: {_printable(holder[name])}" for name in _SHOWN if holder.get(name))


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text[:300]))


def lock_holder(storage: Storage, environment: Mapping[str, str] = {}) -> Holder | None:
    with explained("read the lock"):
        return storage.current_holder(_holder("force-unlock", environment))


def force_unlock(
    storage: Storage, lock_id: str | None, environment: Mapping[str, str] = {}, *, dry_run: bool = False
) -> bool:
    """Whether there was a lock. Its id must be named, so that a later one is not broken by mistake."""
    holder = lock_holder(storage, environment)
    if holder is None:
        return False
    if not lock_id or holder.get("ID", lock_id) != lock_id:
        detail = (
            f"Another run is using {storage.name}. To break its lock, give the lock's id.{_facts(holder)}"
        )
        raise error("The lock has another id" if lock_id else "The state is locked", detail)
    if not dry_run:
        with explained("break the lock"):
            storage.break_lock({**holder, "ID": lock_id})
    return True
