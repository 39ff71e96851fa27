"""A login that all threads share, and what they have learned through it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from http import HTTPStatus
from threading import Lock
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ....lang.diagnostics import GroundworkError, error
from ..settings import Settings
from . import documents as xml
from .documents import Element
from .errors import NoAnswer, Refusal
from .login import Version, choose_version, log_in, spell
from .transport import Transport

if TYPE_CHECKING:
    from requests import Response

T = TypeVar("T")


class _Cell(Generic[T]):
    def __init__(self) -> None:
        self.lock = Lock()
        self.content: list[T] = []


class Memo:
    """Answers that are fetched once, however many threads ask at the same moment."""

    def __init__(self) -> None:
        self._cells: dict[Hashable, _Cell[Any]] = {}

    def get(self, key: Hashable, fetch: Callable[[], T]) -> T:
        cell: _Cell[T] = self._cells.setdefault(key, _Cell())
        # Waiting here keeps the caller's slot, so `fetch` must not give up its own.
        with cell.lock:
            if not cell.content:
                cell.content.append(fetch())
            return cell.content[0]

    def clear(self) -> None:
        self._cells = {}


class Session:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.version: Version = ()
        # What does not change during a run, such as a template.
        self.facts = Memo()
        # What holds until the next write.
        self.readings = Memo()
        self.vdc_hrefs: dict[Hashable, str] = {}
        # Where a vApp of a given place and name was last seen.
        self.vapp_hrefs: dict[Hashable, str] = {}
        # Where a VM of a given place, vApp name and name was last seen: its vApp's href and its own.
        self.vm_hrefs: dict[Hashable, tuple[str, str]] = {}
        # For each kind of task, how long all so far have run at least.
        self.task_seconds: dict[str, float] = {}
        self._transport = Transport(settings)
        self._lock = Lock()
        self._authorization: dict[str, str] | None = None
        self._refused: GroundworkError | None = None

    @property
    def is_open(self) -> bool:
        return self._authorization is not None

    def send(self, method: str, href: str, content: bytes | None = None, media_type: str = "") -> Response:
        """Logs in when needed, and once more if it has expired: after a 401 nothing was done."""
        expired = None
        while True:
            authorization = self._authorize(expired)
            headers = (
                authorization | self._accept(href) | ({"Content-Type": media_type} if media_type else {})
            )
            try:
                return self._transport.send(method, href, headers, content)
            except Refusal as refusal:
                if refusal.status != HTTPStatus.UNAUTHORIZED:
                    raise
                if self.settings.auth_type == "token":
                    raise error("Cloud Director refused the token", "It is wrong or has expired.") from None
                if expired is not None:
                    raise
                expired = authorization

    def close(self) -> None:
        # A token that was handed to us is someone else's session.
        if self._authorization and self.settings.auth_type != "token":
            with suppress(GroundworkError):
                self._transport.send("DELETE", "/api/session", self._authorization | self._accept("/api"))
        self._authorization = None
        self._transport.close()

    def _accept(self, href: str) -> dict[str, str]:
        kind = "json" if "/cloudapi/" in href else "*+xml"
        return {"Accept": f"application/{kind};version={spell(self.version)}"}

    def _authorize(self, expired: dict[str, str] | None) -> dict[str, str]:
        with self._lock:
            # Trying a wrong password once for each resource would lock the account.
            if self._refused:
                raise GroundworkError(*self._refused.diagnostics)
            if self._authorization is None or self._authorization is expired:
                try:
                    self.version = self.version or choose_version(
                        document_of(self._transport.send("GET", "/api/versions", {}))
                    )
                    self._authorization = log_in(self._transport, self.settings, self.version)
                except NoAnswer:
                    raise
                except GroundworkError as refused:
                    self._refused = refused
                    raise
            return self._authorization


def document_of(response: Response) -> Element:
    try:
        return xml.parse(response.content)
    except ValueError as failure:
        raise NoAnswer(f"{response.request.method} {response.url}", f"the answer is {failure}") from None
