"""Runs coroutines on one thread, each as soon as what it awaits is done."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Coroutine, Generator
from queue import Empty, SimpleQueue
from typing import Any, Generic, TypeVar

from ...lang.diagnostics import Diagnostic, GroundworkError

T = TypeVar("T")


class Skipped(Exception):
    """What was awaited failed, and has already said why."""


class Cell(Generic[T]):
    """A result to come. Awaiting one records the wait, so a walk leaves the graph of its instances behind."""

    __slots__ = ("coroutine", "done", "failed", "needs", "scheduler", "value", "waiters")
    value: T

    def __init__(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self.coroutine: Coroutine[Any, None, T] | None = None
        self.done = self.failed = False
        self.waiters: list[Cell[Any]] = []
        self.needs: list[Cell[Any]] = []

    def __await__(self) -> Generator[Cell[T], None, T]:
        self.scheduler.current.needs.append(self)
        if not self.done:
            yield self
        if self.failed:
            raise Skipped
        return self.value

    def resolve(self, value: T) -> None:
        self.value = value
        self._finish()

    def fail(self) -> None:
        self.failed = True
        self._finish()

    def _finish(self) -> None:
        self.done = True
        self.coroutine = None
        self.scheduler.ready.extend(self.waiters)
        self.waiters.clear()


class Scheduler:
    def __init__(self) -> None:
        self.ready: deque[Cell[Any]] = deque()
        self.current: Cell[Any] = Cell(self)
        self.errors: list[Diagnostic] = []
        # Calls running on other threads, each of which will post its end.
        self.outstanding = 0
        self._inbox: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._unfinished: set[Cell[Any]] = set()

    def spawn(self, coroutine: Coroutine[Any, None, T], after: Cell[Any] | None = None) -> Cell[T]:
        """`after` is the cell without which this one could not have come to be."""
        cell: Cell[T] = Cell(self)
        cell.coroutine = coroutine
        if after:
            cell.needs.append(after)
        self.ready.append(cell)
        self._unfinished.add(cell)
        return cell

    def post(self, callback: Callable[[], None]) -> None:
        """Have the scheduler's thread run this. Any thread may ask."""
        self._inbox.put(callback)

    def run(self, idle: Callable[[], None]) -> bool:
        """Run until nothing more can. Returns whether every coroutine came to its end."""
        try:
            while True:
                while self.ready:
                    self._resume(self.ready.popleft())
                if not self.outstanding:
                    return not self._unfinished
                if self._inbox.empty():
                    idle()
                try:
                    callback = self._inbox.get(timeout=0.25)
                except Empty:
                    continue
                callback()
        finally:
            for cell in self._unfinished:
                assert cell.coroutine
                cell.coroutine.close()

    def _resume(self, cell: Cell[Any]) -> None:
        assert cell.coroutine
        self.current = cell
        try:
            cell.coroutine.send(None).waiters.append(cell)
            return
        except StopIteration as stop:
            self._unfinished.remove(cell)
            cell.resolve(stop.value)
            return
        except GroundworkError as problem:
            self.errors += problem.diagnostics
        except Skipped:
            pass
        self._unfinished.remove(cell)
        cell.fail()
