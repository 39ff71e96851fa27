"""Creates an object exactly once, and finds it again when the answer or the run was lost.

The proof that an object is ours is a marker that it carries from birth. Where it can carry none, the proof is
a claim, recorded after seeing that nothing like it exists.
"""

from __future__ import annotations

from collections.abc import Callable

from ...lang.diagnostics import Diagnostic, GroundworkError
from ..interface import Operation
from ..native import Record
from .api.client import Client
from .api.errors import ApiError

_MARKER = "Created by groundwork, token "
_LOOKS = 3


def marker(operation: Operation) -> str:
    return _MARKER + operation.token


def is_marker(text: object) -> bool:
    return isinstance(text, str) and text.startswith(_MARKER)


def create_once(client: Client, send: Callable[[], Record], look: Callable[[], Record | None]) -> Record:
    """`send` is repeated only after a 503, and only when `look` then finds nothing."""
    pauses = client.pauses()
    while True:
        try:
            return send()
        except ApiError as problem:
            if problem.refused:
                raise
            busy = problem.status == 503 and bool(pauses)
            for pause in [pauses.pop(0)] if busy else client.pauses()[:_LOOKS]:
                client.operation.sleep(pause)
                if found := look():
                    return found
            if not busy:
                failure = problem.diagnostics[0]
                advice = (
                    "No new object shows so far. The next plan looks again, and takes it in if there is one."
                )
                raise GroundworkError(Diagnostic(failure.summary, f"{failure.detail}\n\n{advice}")) from None


def create_claimed(
    client: Client, send: Callable[[], Record], lookalikes: Callable[[], list[Record]]
) -> Record:
    free = not lookalikes()
    if free:
        client.operation.claim()
    try:
        return create_once(client, send, lambda: _single(lookalikes()) if free else None)
    except ApiError as problem:
        if free and problem.refused:
            client.operation.claim(False)
        raise


def find_claimed(operation: Operation, lookalikes: list[Record]) -> Record | None:
    if operation.claimed and len(lookalikes) == 1:
        return lookalikes[0]
    if lookalikes:
        names = ", ".join(str(item.get("id") or item["name"]) for item in lookalikes)
        detail = (
            f"A create did not finish, and nothing proves that it made {names}. Import it if it is yours."
        )
        operation.warn("An object was left alone", detail)
    return None


def _single(found: list[Record]) -> Record | None:
    return found[0] if len(found) == 1 else None
