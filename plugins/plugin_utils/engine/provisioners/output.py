"""Turns what a command writes into lines of progress."""

from __future__ import annotations

from collections.abc import Callable

_TAIL_BYTES = 8192
_LONGEST_LINE = 65536


class Output:
    """Passes on whole lines, and keeps the end for an error message."""

    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._pending = b""
        self._tail = b""

    def feed(self, chunk: bytes) -> None:
        self._tail = (self._tail + chunk)[-_TAIL_BYTES:]
        *lines, self._pending = (self._pending + chunk).split(b"\n")
        for line in lines:
            self._show(line.decode(errors="replace").rstrip("\r"))
        if len(self._pending) > _LONGEST_LINE:
            self.flush()

    def flush(self) -> None:
        if self._pending:
            self._show(self._pending.decode(errors="replace"))
            self._pending = b""

    def ending(self) -> str:
        """To follow a sentence about the failure."""
        tail = self._tail.decode(errors="replace").replace("\r\n", "\n").rstrip()
        return f" Output:\n{tail}" if tail else ""
