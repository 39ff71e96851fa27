"""Trouble on demand, of the kinds that any cloud's API can have."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from .messages import Request


@dataclass(kw_only=True)
class Fault:
    """Strikes `times` matching events (None: all of them), after letting `skip` pass."""

    times: int | None = 1
    skip: int = 0
    hits: int = 0

    def cancel(self) -> None:
        self.times = 0

    def strikes(self) -> bool:
        if self.skip:
            self.skip -= 1
            return False
        if self.times is not None and self.hits >= self.times:
            return False
        self.hits += 1
        return True


@dataclass(kw_only=True)
class RequestFault(Fault):
    method: str | None
    path: str
    acts: bool  # whether the service still carries the request out
    drop: bool = False
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    action: Callable[[], object] | None = None


@dataclass(kw_only=True)
class TaskFault(Fault):
    name: str | None
    operation: str | None = None
    seconds: float = 0.0
    message: str | None = None
    code: str = ""
    leave_wreck: bool = False


_F = TypeVar("_F", bound=Fault)


class Faults:
    """Each method arms a fault and returns it; its `hits` tell how often it struck.

    `path` is a regular expression searched for in the request's path and query. `name` is a machine's
    or its container's. The first armed fault that matches is the one that strikes.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._armed: list[Fault] = []

    def status(
        self,
        status: int,
        *,
        method: str | None = None,
        path: str = "",
        after: bool = False,
        headers: Mapping[str, str] | None = None,
        times: int | None = 1,
        skip: int = 0,
    ) -> Fault:
        """Answer with an HTTP error, instead of acting or `after` it."""
        return self.arm(
            RequestFault(
                method=method,
                path=path,
                acts=after,
                status=status,
                headers=headers or {},
                times=times,
                skip=skip,
            )
        )

    def drop(
        self,
        *,
        method: str | None = None,
        path: str = "",
        after: bool = False,
        times: int | None = 1,
        skip: int = 0,
    ) -> Fault:
        """Close the connection with no answer, instead of acting or `after` it."""
        return self.arm(RequestFault(method=method, path=path, acts=after, drop=True, times=times, skip=skip))

    def before(
        self,
        action: Callable[[], object],
        *,
        method: str | None = None,
        path: str = "",
        times: int | None = 1,
        skip: int = 0,
    ) -> Fault:
        """Call `action` just before a request is served: to race with it, or to delay it."""
        return self.arm(
            RequestFault(method=method, path=path, acts=True, action=action, times=times, skip=skip)
        )

    def fail_task(
        self,
        name: str | None = None,
        *,
        operation: str | None = None,
        message: str = "The operation failed.",
        code: str = "INTERNAL_SERVER_ERROR",
        leave_wreck: bool = False,
        times: int | None = 1,
        skip: int = 0,
    ) -> Fault:
        """Accept a change, then fail its task. With `leave_wreck` a failed creation leaves its object."""
        return self.arm(
            TaskFault(
                name=name,
                operation=operation,
                message=message,
                code=code,
                leave_wreck=leave_wreck,
                times=times,
                skip=skip,
            )
        )

    def slow_task(
        self, name: str | None, seconds: float, *, operation: str | None = None, times: int | None = None
    ) -> Fault:
        """Make tasks take `seconds` longer."""
        return self.arm(TaskFault(name=name, operation=operation, seconds=seconds, times=times))

    def clear(self) -> None:
        with self._lock:
            self._armed.clear()

    def arm(self, fault: _F) -> _F:
        with self._lock:
            self._armed.append(fault)
        return fault

    def take(self, kind: type[_F], matches: Callable[[_F], object]) -> _F | None:
        with self._lock:
            return next((f for f in self._armed if isinstance(f, kind) and matches(f) and f.strikes()), None)

    def take_request_fault(self, request: Request) -> RequestFault | None:
        target = f"{request.path}?{request.query}".removesuffix("?")
        return self.take(
            RequestFault, lambda f: f.method in (None, request.method) and re.search(f.path, target)
        )

    def take_task_faults(self, operation: str, names: Collection[str]) -> tuple[float, TaskFault | None]:
        """The extra seconds that a task takes, and how it fails."""

        def matches(fault: TaskFault) -> bool:
            return fault.operation in (None, operation) and (fault.name is None or fault.name in names)

        delay = self.take(TaskFault, lambda f: f.message is None and matches(f))
        failure = self.take(TaskFault, lambda f: f.message is not None and matches(f))
        return delay.seconds if delay else 0.0, failure
