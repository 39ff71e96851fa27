"""HTTP requests and responses, and the table that routes one to its handler."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar
from urllib.parse import unquote


class Request(NamedTuple):
    method: str
    path: str  # still percent-encoded
    query: str
    headers: dict[str, str]  # names in lower case
    body: bytes


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


Handler = Callable[..., Response]
_H = TypeVar("_H", bound=Handler)


class Routes:
    """Handlers by method and path. Each `{}` in a path is one segment's worth of an argument."""

    def __init__(self, parts: Iterable[Routes] = ()) -> None:
        self._entries: list[tuple[str, re.Pattern[str], Handler]] = []
        for part in parts:
            self._entries += part._entries

    def on(self, method: str, path: str) -> Callable[[_H], _H]:
        pattern = re.compile(re.escape(path).replace(r"\{\}", "([^/]+)") + "/?")

        def register(handler: _H) -> _H:
            self._entries.append((method, pattern, handler))
            return handler

        return register

    def find(self, request: Request) -> tuple[Handler, list[str]] | None:
        for method, pattern, handler in self._entries:
            if method == request.method and (match := pattern.fullmatch(request.path)):
                return handler, [unquote(argument) for argument in match.groups()]
        return None

    def knows(self, path: str) -> bool:
        return any(pattern.fullmatch(path) for _, pattern, _ in self._entries)
