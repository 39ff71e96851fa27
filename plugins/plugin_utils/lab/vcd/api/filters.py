"""The filter language of queries: `a==x;(b!=y,c=gt=3)`, case-blind and with `*` as a wildcard."""

import fnmatch
import operator
import re
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from ..errors import ApiError
from ..views.markup import Scalar

_T = TypeVar("_T")

_COMPARISON = re.compile(r"([^=!;,()]+)(==|!=|=lt=|=le=|=gt=|=ge=)((?:\\.|[^;,()\\])*)", re.DOTALL)
_ORDERINGS = {"=lt=": operator.lt, "=le=": operator.le, "=gt=": operator.gt, "=ge=": operator.ge}
_MAX_DEPTH = 32


class Filter(Generic[_T]):
    """`column` gives the reader of a field, or refuses its name."""

    def __init__(self, text: str, column: Callable[[str], Callable[[_T], Scalar]]) -> None:
        self._text, self._position, self._column = text, 0, column
        self.matches = self._any(0) if text else lambda _: True
        if self._position < len(text):
            raise self._malformed()

    def _any(self, depth: int) -> Callable[[_T], bool]:
        groups = [[self._term(depth)]]
        while True:
            if self._skip(","):
                groups.append([])
            elif not self._skip(";"):
                return lambda row: any(all(term(row) for term in group) for group in groups)
            groups[-1].append(self._term(depth))

    def _term(self, depth: int) -> Callable[[_T], bool]:
        if depth < _MAX_DEPTH and self._skip("("):
            inner = self._any(depth + 1)
            if not self._skip(")"):
                raise self._malformed()
            return inner
        match = _COMPARISON.match(self._text, self._position)
        if match is None:
            raise self._malformed()
        self._position = match.end()
        name, relation, value = match.groups()
        return _comparison(self._column(name), relation, re.sub(r"\\(.)", r"\1", value).lower())

    def _skip(self, character: str) -> bool:
        found = self._text.startswith(character, self._position)
        self._position += found
        return found

    def _malformed(self) -> ApiError:
        return ApiError(f'Cannot parse the filter "{self._text}" at position {self._position}.')


def _comparison(read: Callable[[_T], Scalar], relation: str, value: str) -> Callable[[_T], bool]:
    if relation in _ORDERINGS:

        def ordered(row: _T) -> bool:
            found = read(row)
            sides: tuple[Any, Any] = (_text(found), value)
            if isinstance(found, int) and value.isdecimal():
                sides = (found, int(value))
            return bool(_ORDERINGS[relation](*sides))

        return ordered
    pattern = re.compile(fnmatch.translate(re.sub(r"([?\[])", r"[\1]", value)))  # only * is special
    # A reference matches by its URN or its bare UUID as well as by its href.
    uuid = re.fullmatch(
        r"(?:urn:vcloud:\w+:|https?://.*[/-])?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", value
    )

    def equal(row: _T) -> bool:
        text = _text(read(row))
        same_object = uuid and text.startswith(("http", "urn:")) and text.endswith(uuid[1])
        return bool(same_object or pattern.fullmatch(text)) == (relation == "==")

    return equal


def _text(value: Scalar) -> str:
    return "" if value is None else str(value).lower()
