"""Lets a run stop, or a time limit pass, while a library call blocks."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from ...lang.diagnostics import error

T = TypeVar("T")

_POLL_SECONDS = 0.1


def patiently(work: Callable[[], T], stopping: threading.Event, seconds: float = math.inf) -> T:
    """Raises TimeoutError after `seconds`. Abandoned work runs on until the caller closes its socket."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as problem:
            outcome.set_exception(problem)

    deadline = time.monotonic() + seconds
    threading.Thread(target=run, daemon=True).start()
    while not wait([outcome], min(_POLL_SECONDS, deadline - time.monotonic())).done:
        if stopping.is_set():
            raise error("Interrupted", "The run was stopped before the other side had answered.")
        if time.monotonic() >= deadline:
            raise TimeoutError("no answer in time")
    return outcome.result()
