"""The lines that a run prints as it goes, and a bar beneath them on a terminal."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TextIO

from ..engine.observer import Observer, Verb
from ..lang.values import Object, Value
from ..state.model import Slot
from .log import CORE, PROVIDERS
from .secrets import HIDDEN, Secrets
from .style import BOLD, GREEN, RED, harmless, one_line, paint

_BATCH_SECONDS = 0.2
_REMINDER_SECONDS = 10
# The whole bar fits 60 columns: a line that wraps cannot be erased.
_BAR_CELLS = 20
_ERASE_LINE = "\r\x1b[K"


class _Words(NamedTuple):
    doing: str
    noun: str
    # Whether it is one of the operations that `applying` announced.
    counts: bool = True


_WORDS: dict[Verb, _Words] = {
    "create": _Words("Creating", "Creation"),
    "update": _Words("Modifying", "Modifications"),
    "delete": _Words("Destroying", "Destruction"),
    "read": _Words("Reading", "Read"),
    "import": _Words("Importing", "Import", counts=False),
    "provision": _Words("Provisioning", "Provisioning", counts=False),
    "refresh": _Words("Refreshing state", "Refresh", counts=False),
}


@dataclass(slots=True)
class _Running:
    began: float
    identity: str
    reminders: int = 0


class Progress(Observer):
    """`write` is given whole lines, with no newline after the last."""

    def __init__(
        self,
        write: Callable[[str], None],
        secrets: Secrets,
        *,
        terminal: TextIO | None = None,
        color: bool = False,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._write = write
        self._secrets = secrets
        self._terminal = terminal
        self._color = color
        self._clock = clock
        self._lines: list[str] = []
        self._running: dict[tuple[Slot, Verb], _Running] = {}
        self._flushed = self._reminded = self._began = clock()
        self._total = self._done = self._failed = 0
        self._bar_is_shown = False

    def applying(self, operations: int) -> None:
        CORE.info("applying %d operations", operations)
        self._total, self._done, self._failed = operations, 0, 0
        self._began = self._clock()

    def started(self, slot: Slot, verb: Verb, before: Value | None) -> None:
        PROVIDERS.debug("%s: %s started", slot, verb)
        identity = "" if verb == "create" else self._identity(before)
        self._running[slot, verb] = _Running(self._clock(), identity)
        self._say(slot, f"{_WORDS[verb].doing}...{_bracketed(identity)}")

    def finished(self, slot: Slot, verb: Verb, after: Value | None, seconds: float) -> None:
        PROVIDERS.info("%s: %s finished in %.3f s", slot, verb, seconds)
        self._running.pop((slot, verb), None)
        self._done += _WORDS[verb].counts
        identity = self._identity(after)
        if verb != "refresh":
            self._say(slot, f"{_WORDS[verb].noun} complete after {_duration(seconds)}{_bracketed(identity)}")

    def failed(self, slot: Slot, verb: Verb) -> None:
        PROVIDERS.error("%s: %s failed", slot, verb)
        running = self._running.pop((slot, verb), None)
        self._failed += 1
        seconds = self._clock() - running.began if running else 0
        self._say(slot, f"{_WORDS[verb].noun} failed after {_duration(seconds)}", RED)

    def note(self, slot: Slot, text: str) -> None:
        PROVIDERS.debug("%s: %s", slot, text)
        for line in self._secrets.redact(text).splitlines():
            self._add(f"{paint(f'{one_line(str(slot))}:', BOLD, self._color)} {harmless(line)}")

    def stopping(self) -> None:
        CORE.warning("stopping; no new work will start")
        self._lines.append(
            "Stopping: waiting for the running operations, so that their results are recorded."
        )
        self._flush()

    def idle(self) -> None:
        self._flush()

    def close(self) -> None:
        """Write what is pending and take the bar away. It can be used again afterwards."""
        self._total = 0
        self._running.clear()
        self._flush()

    def _identity(self, value: Value | None) -> str:
        self._secrets.learn(value)
        if isinstance(value, Object):
            for name in ("id", "name"):
                item = value.items.get(name, "")
                if self._secrets.holds_secret(item):
                    return f"{name}={HIDDEN}"
                if item and isinstance(item, str):
                    return f"{name}={one_line(item)}"
        return ""

    def _say(self, slot: Slot, text: str, code: str = BOLD) -> None:
        self._add(paint(f"{one_line(str(slot))}: {text}", code, self._color))

    def _add(self, line: str) -> None:
        self._lines.append(line)
        if self._clock() - self._flushed >= _BATCH_SECONDS:
            self._flush()

    def _flush(self) -> None:
        now = self._flushed = self._clock()
        if now - self._reminded >= _BATCH_SECONDS:
            self._remind(now)
        if self._terminal and self._bar_is_shown:
            self._terminal.write(_ERASE_LINE)
            self._terminal.flush()
        if self._lines:
            lines, self._lines = self._lines, []
            self._write("\n".join(lines))
        self._bar_is_shown = bool(self._total)
        if self._terminal and self._bar_is_shown:
            self._terminal.write(self._bar(now))
            self._terminal.flush()

    def _remind(self, now: float) -> None:
        self._reminded = now
        for (slot, verb), running in self._running.items():
            due = int((now - running.began) // _REMINDER_SECONDS)
            if due > running.reminders:
                running.reminders = due
                facts = _bracketed(running.identity, f"{_duration(due * _REMINDER_SECONDS)} elapsed")
                line = f"{one_line(str(slot))}: Still {_WORDS[verb].doing.lower()}...{facts}"
                self._lines.append(paint(line, BOLD, self._color))

    def _bar(self, now: float) -> str:
        done = min(self._done, self._total)
        full = _BAR_CELLS * done // self._total
        cells = paint("#" * full, GREEN, self._color) + "-" * (_BAR_CELLS - full)
        failed = paint(f", {self._failed} failed", RED, self._color) if self._failed else ""
        counts = f"{done}/{self._total}, {len(self._running)} running{failed}"
        return f"[{cells}] {counts}, {_duration(now - self._began)}"


def _bracketed(*facts: str) -> str:
    return f" [{', '.join(filter(None, facts))}]" if any(facts) else ""


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes}m{rest}s" if hours else f"{minutes}m{rest}s" if minutes else f"{rest}s"
