"""The ways in which a request fails."""

from __future__ import annotations

import json
from http import HTTPStatus

from ....lang.diagnostics import Diagnostic, GroundworkError
from . import documents as xml


class Refusal(GroundworkError):
    """Cloud Director said no, at once or in a failed task. Messages are localised, so branch on the codes."""

    def __init__(self, doing: str, status: int, code: str, message: str) -> None:
        codes = " ".join(filter(None, (str(status or ""), code)))
        super().__init__(Diagnostic("Cloud Director reported an error", f"{doing}: {codes}: {message}"))
        self.status = status
        self.code = code

    @property
    def of_task(self) -> bool:
        return not self.status

    @property
    def busy(self) -> bool:
        return self.code == "BUSY_ENTITY"

    @property
    def hidden(self) -> bool:
        """The object is deleted, or the user may not see it. The answer is the same."""
        return self.status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND)


class NoAnswer(GroundworkError):
    """A timeout, a broken connection or a server error: the request may have taken effect or not."""

    def __init__(self, doing: str, reason: str) -> None:
        super().__init__(Diagnostic("No usable answer from Cloud Director", f"{doing}: {reason}"))


def failure_of(doing: str, status: int, content: bytes) -> Refusal | NoAnswer:
    code, message = _explanation(content)
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR and code != "BUSY_ENTITY":
        return NoAnswer(doing, f"{status}: {message}")
    if status < HTTPStatus.BAD_REQUEST:
        message = "redirects are not followed, so check the provider's url"
    return Refusal(doing, status, code, message)


def _explanation(content: bytes) -> tuple[str, str]:
    try:
        fields = (
            json.loads(content) if content.lstrip().startswith(b"{") else dict(xml.parse(content).items())
        )
    except ValueError:
        fields = {}
    return str(fields.get("minorErrorCode") or ""), str(fields.get("message") or "no reason was given")
