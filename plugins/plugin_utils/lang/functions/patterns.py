"""Regular expressions, in RE2's syntax and in linear time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ..text import normalize
from ..types import DYNAMIC, STRING, ListType, ObjectType, TupleType, Type
from ..values import List, Null, Object, Tuple, Unknown, Value
from .function import FunctionError, check_text_size, function, strings

_REFERENCE = re.compile(r"\$(?:(\$)|\{(\w+)\}|(\w+))")
_GROUP_NUMBER = re.compile(r"0|[1-9][0-9]{0,8}")
_ESCAPE = re.compile(r"\\Q.*?(?:\\E|$)|\\.", re.DOTALL)


@lru_cache(maxsize=256)
def compiled(pattern: str, argument: int | None = None) -> Any:
    """A pattern over UTF-8 bytes, since RE2 would encode a string anew for every match."""
    import re2

    if r"\C" in _ESCAPE.findall(pattern):
        raise FunctionError(r"invalid regexp pattern: invalid escape sequence: \C", argument)
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 64 * 1024 * 1024
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as problem:
        reason = problem.args[0]
        shown = reason.decode(errors="replace") if isinstance(reason, bytes) else reason
        raise FunctionError("invalid regexp pattern: {}", argument, shown) from None


def _matches(pattern: Any, text: bytes) -> Iterator[Any]:
    """Every match, but for an empty one that touches the match before it."""
    position, previous_end = 0, -1
    while position <= len(text) and (match := pattern.search(text, position)):
        start, end = match.span()
        inside_character = start < len(text) and text[start] & 0xC0 == 0x80
        if end != previous_end and not inside_character:
            yield match
        previous_end = end
        position = end if end > start else end + 1


def _group_names(pattern: Any) -> dict[str, int]:
    return {name.decode(): number for name, number in pattern.groupindex.items()}


@lru_cache(maxsize=256)
def _match_type(source: str) -> Type:
    pattern = compiled(source, 0)
    names = _group_names(pattern)
    if not names:
        return TupleType((STRING,) * pattern.groups) if pattern.groups else STRING
    if len(names) != pattern.groups:
        raise FunctionError("invalid regexp pattern: cannot mix both named and unnamed capture groups", 0)
    return ObjectType(dict.fromkeys(names, STRING))


def _captured(group: bytes | None) -> Value:
    return Null(STRING) if group is None else normalize(group.decode())


def _result(match: Any, shape: Type) -> Value:
    if isinstance(shape, TupleType):
        return Tuple([_captured(group) for group in match.groups()])
    if isinstance(shape, ObjectType):
        return Object({name.decode(): _captured(group) for name, group in match.groupdict().items()})
    return _captured(match.group())


def _regex_type(source: str | Unknown, _: Value) -> Type:
    return _match_type(source) if isinstance(source, str) else DYNAMIC


@function("regex", *strings("pattern", "string"), returns=_regex_type)
def regex(source: str, text: str) -> Value:
    shape = _match_type(source)
    for match in _matches(compiled(source, 0), text.encode()):
        return _result(match, shape)
    raise FunctionError("pattern did not match any part of the given string")


@function("regexall", *strings("pattern", "string"), returns=lambda *given: ListType(_regex_type(*given)))
def regexall(source: str, text: str) -> Value:
    shape = _match_type(source)
    return List(shape, [_result(match, shape) for match in _matches(compiled(source, 0), text.encode())])


@lru_cache(maxsize=256)
def _replacement_parts(source: str, replacement: str) -> list[bytes | int]:
    """Literal text and group numbers. A reference to a group that does not exist stands for nothing."""
    pattern = compiled(source)
    parts: list[bytes | int] = []
    position = 0
    for reference in _REFERENCE.finditer(replacement):
        parts.append((replacement[position : reference.start()] + (reference[1] or "")).encode())
        position = reference.end()
        name = reference[2] or reference[3] or ""
        group = int(name) if _GROUP_NUMBER.fullmatch(name) else _group_names(pattern).get(name)
        if group is not None and group <= pattern.groups:
            parts.append(group)
    return [*parts, replacement[position:].encode()]


def _replace_matches(text: bytes, source: str, replacement: str) -> bytearray:
    parts = _replacement_parts(source, replacement)
    result = bytearray()
    position = 0
    for match in _matches(compiled(source), text):
        result += text[position : match.start()]
        for part in parts:
            result += part if isinstance(part, bytes) else match.group(part) or b""
            check_text_size(len(result))
        position = match.end()
    return result + text[position:]


@function("replace", *strings("str", "substr", "replace"), returns=STRING)
def replace(text: str, old: str, new: str) -> str:
    if len(old) > 1 and old[0] == old[-1] == "/":
        return _replace_matches(text.encode(), old[1:-1], new).decode()
    if len(new) > len(old):
        check_text_size(text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)
