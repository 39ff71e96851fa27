"""Stopping a run without losing what it has done."""

from __future__ import annotations

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Interrupts:
    """After `stopping`, no work starts. After `aborting`, running work gives up at its next pause."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.aborting = threading.Event()

    def request(self, *_: object) -> None:
        (self.aborting if self.stopping.is_set() else self.stopping).set()

    def abort(self) -> None:
        self.stopping.set()
        self.aborting.set()

    @contextmanager
    def on_signals(self) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        numbers = [
            n for n in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) != signal.SIG_IGN
        ]
        previous = {number: signal.signal(number, self.request) for number in numbers}
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
