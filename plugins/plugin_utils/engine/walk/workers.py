"""Calls that wait on the outside world, each on a thread."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from ...lang.diagnostics import Diagnostic, GroundworkError, error
from ...lang.values import Object, Value
from ...state.model import Slot
from ..interrupts import Interrupts
from ..observer import Observer, Verb
from .scheduler import Cell, Scheduler, Skipped

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

T = TypeVar("T", bound=Value | None)

# Unless the user sets a limit, this many calls work at once, while more wait for the cloud's tasks.
DEFAULT_SLOTS = 10
MAX_CALLS = 128


class Call:
    """The `Operation` that a provider or provisioner is given."""

    def __init__(self, workers: Workers, slot: Slot, threaded: bool) -> None:
        self.token = ""
        self.claimed = self.aborted = False
        self.on_claim: Callable[[bool], object] | None = None
        self.stopping = workers.interrupts.stopping
        self.on_checkpoint: Callable[[Object], object] | None = None
        self.quiet = False
        self.prefix = ""
        self._workers = workers
        self._slot = slot
        self._holds_slot = threaded

    @contextmanager
    def waiting(self) -> Iterator[None]:
        if not self._holds_slot:
            yield
            return
        self._holds_slot = False
        self._workers.slots.release()
        try:
            yield
        finally:
            self._workers.slots.acquire()
            self._holds_slot = True

    def sleep(self, seconds: float) -> None:
        with self.waiting():
            if self._workers.interrupts.aborting.wait(seconds):
                self.aborted = True
                raise error("Interrupted", "The run was told to stop at once.")

    def claim(self, claimed: bool = True) -> None:
        if self.on_claim:
            self.on_claim(claimed)

    def checkpoint(self, partial: Object) -> None:
        if self.on_checkpoint:
            self.on_checkpoint(partial)

    def note(self, message: str) -> None:
        if not self.quiet:
            self._workers.post(partial(self._workers.observer.note, self._slot, self.prefix + message))

    def warn(self, summary: str, detail: str = "") -> None:
        self._workers.warnings.append(Diagnostic(summary, detail, warning=True, address=str(self._slot)))


class Workers:
    def __init__(
        self, scheduler: Scheduler, observer: Observer, interrupts: Interrupts, parallelism: int | None
    ) -> None:
        self.observer = observer
        self.interrupts = interrupts
        self.warnings: list[Diagnostic] = []
        self.slots = threading.Semaphore(parallelism or DEFAULT_SLOTS)
        self._scheduler = scheduler
        self._limit = parallelism or MAX_CALLS
        self._pool: ThreadPoolExecutor | None = None
        self._thread = threading.current_thread()

    def post(self, callback: Callable[[], None]) -> None:
        if threading.current_thread() is self._thread:
            callback()
        else:
            self._scheduler.post(callback)

    async def call(
        self, slot: Slot, verb: Verb, work: Callable[[Call], T], blocking: bool, before: Value | None = None
    ) -> T:
        if not blocking:
            return self._perform(slot, verb, work, before, nullcontext())
        if self._pool is None:
            from concurrent.futures import ThreadPoolExecutor

            self._pool = ThreadPoolExecutor(self._limit, "groundwork")
        ended: Cell[Future[T]] = Cell(self._scheduler)
        self._scheduler.outstanding += 1
        future = self._pool.submit(self._perform, slot, verb, work, before, self.slots)
        future.add_done_callback(lambda _: self._scheduler.post(partial(self._end, ended, future)))
        return (await ended).result()

    def _end(self, cell: Cell[Future[T]], future: Future[T]) -> None:
        self._scheduler.outstanding -= 1
        cell.resolve(future)

    def _perform(
        self,
        slot: Slot,
        verb: Verb,
        work: Callable[[Call], T],
        before: Value | None,
        turn: AbstractContextManager[object],
    ) -> T:
        with turn:
            if self.interrupts.stopping.is_set():
                raise Skipped
            self.post(partial(self.observer.started, slot, verb, before))
            began = time.monotonic()
            try:
                result = work(Call(self, slot, turn is self.slots))
            except Exception as problem:
                self.post(partial(self.observer.failed, slot, verb))
                if isinstance(problem, GroundworkError):
                    raise
                # A fault in one provider call must not take the rest of the run's results with it.
                raise error(
                    f"The {verb} failed unexpectedly", f"{type(problem).__name__}: {problem}"
                ) from problem
            self.post(partial(self.observer.finished, slot, verb, result, time.monotonic() - began))
            return result

    def close(self) -> None:
        """Wait for running calls, which record their own results."""
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
