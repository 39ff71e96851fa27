"""Lets many threads make do with one list call."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import NamedTuple

from ...native import Record


class Listing(NamedTuple):
    # By id.
    objects: dict[str, Record]
    began: float
    seconds: float


class Listings:
    """The latest answer to each list call. Objects are shared, and must not be edited."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._locks: dict[Hashable, Lock] = {}
        self._latest: dict[Hashable, Listing] = {}
        self._changed: dict[Hashable, float] = {}
        self._watchers: Counter[Hashable] = Counter()

    def get(self, key: Hashable, not_before: float, fetch: Callable[[], dict[str, Record]]) -> Listing:
        """One that was asked for at or after that time. Whoever comes while it is fetched waits for it."""
        with self._lock:
            lock = self._locks.setdefault(key, Lock())
        with lock:
            if key not in self._latest or self._latest[key].began < not_before:
                began = time.monotonic()
                self._latest[key] = Listing(fetch(), began, time.monotonic() - began)
            return self._latest[key]

    def note_change(self, collection: Hashable) -> None:
        self._changed[collection] = time.monotonic()

    def last_change(self, collection: Hashable) -> float:
        return self._changed.get(collection, 0.0)

    @contextmanager
    def watching(self, key: Hashable) -> Iterator[Callable[[], int]]:
        """Gives a way to ask how many are waiting on the same list."""
        with self._lock:
            self._watchers[key] += 1
        try:
            yield lambda: self._watchers[key]
        finally:
            with self._lock:
                self._watchers[key] -= 1
