"""How a run tells what it is doing. Every call comes on the thread that started the run."""

from __future__ import annotations

from typing import Literal, TypeAlias

from ..lang.values import Value
from ..state.model import Slot

Verb: TypeAlias = Literal["refresh", "import", "read", "create", "update", "delete", "provision"]


class Observer:
    """Shows nothing. The values that it is given carry their marks."""

    def applying(self, operations: int) -> None:
        """Apply begins, and has this many creates, updates and deletes to do."""

    def started(self, slot: Slot, verb: Verb, before: Value | None) -> None: ...

    def finished(self, slot: Slot, verb: Verb, after: Value | None, seconds: float) -> None: ...

    def failed(self, slot: Slot, verb: Verb) -> None: ...

    def note(self, slot: Slot, text: str) -> None:
        """A line from a provider or a provisioner."""

    def stopping(self) -> None:
        """No new work will start; what is running is being waited for."""

    def idle(self) -> None:
        """The run is about to wait. This is called at least once a second while it does."""
