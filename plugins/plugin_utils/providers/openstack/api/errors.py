"""How a request fails."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ....lang.diagnostics import Diagnostic, GroundworkError


class ApiError(GroundworkError):
    def __init__(self, summary: str, detail: str, status: int) -> None:
        super().__init__(Diagnostic(summary, detail))
        self.status = status

    @property
    def refused(self) -> bool:
        """Whether it is certain that the request did nothing."""
        return 400 <= self.status < 500 and self.status != 408


class NoAnswer(ApiError):
    """The connection failed, before or after the cloud got the request."""


class NoService(GroundworkError):
    """The catalog has no endpoint to send the request to."""


@contextmanager
def tolerating(*statuses: int) -> Iterator[None]:
    try:
        yield
    except ApiError as problem:
        if problem.status not in statuses:
            raise


def message_of(document: object) -> str | None:
    """Each service wraps its `message` in a key of its own, and Octavia calls it otherwise."""
    if not isinstance(document, dict):
        return None
    own = document.get("message") or document.get("faultstring")
    return str(own) if own else next(filter(None, map(message_of, document.values())), None)
