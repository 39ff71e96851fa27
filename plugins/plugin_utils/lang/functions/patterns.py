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
# Quoted text, an escape, a class, or the opening of a capture group.
_SYNTAX = re.compile(
    r"\\Q.*?(?:\\E|\Z)|\\.|\[\^?+\]?+(?>(?:\[:\^?\w+:\]|\\.|[^\]])*)\]?|(?P<group>\((?:\?P?<(?P<name>\w+)>|(?!\?)))",
    re.DOTALL,
)


@lru_cache(maxsize=256)
def compiled(pattern: str, argument: int | None = None) -> Any:
    """A pattern over UTF-8 bytes, since RE2 would encode a string anew for every match."""
    import re2

    for found in _SYNTAX.finditer(pattern):
        if found[0] == r"\C" or not (found["name"] or "").isascii():
            raise FunctionError("invalid regexp pattern: unsupported syntax: {}", argument, found[0])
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


@lru_cache(maxsize=256)
def _group_names(source: str) -> list[str]:
    """In order, and empty for a group with no name. RE2's own table misses a name that repeats."""
    return [found["name"] or "" for found in _SYNTAX.finditer(source) if found["group"]]


@lru_cache(maxsize=256)
def _match_type(source: str) -> Type:
    compiled(source, 0)
    names = _group_names(source)
    if not any(names):
        return TupleType((STRING,) * len(names)) if names else STRING
    if not all(names):
        raise FunctionError("invalid regexp pattern: cannot mix both named and unnamed capture groups", 0)
    return ObjectType(dict.fromkeys(names, STRING))


def _captured(group: bytes | None) -> Value:
    return Null(STRING) if group is None else normalize(group.decode())


def _result(match: Any, names: list[str]) -> Value:
    if not names:
        return _captured(match.group())
    groups = [_captured(group) for group in match.groups()]
    return Object(dict(zip(names, groups, strict=True))) if names[0] else Tuple(groups)


def _regex_type(source: str | Unknown, _: Value) -> Type:
    return _match_type(source) if isinstance(source, str) else DYNAMIC


@function("regex", *strings("pattern", "string"), returns=_regex_type)
def regex(source: str, text: str) -> Value:
    _match_type(source)
    for match in _matches(compiled(source, 0), text.encode()):
        return _result(match, _group_names(source))
    raise FunctionError("pattern did not match any part of the given string")


@function("regexall", *strings("pattern", "string"), returns=lambda *given: ListType(_regex_type(*given)))
def regexall(source: str, text: str) -> Value:
    shape, names = _match_type(source), _group_names(source)
    return List(shape, [_result(match, names) for match in _matches(compiled(source, 0), text.encode())])


@lru_cache(maxsize=256)
def _replacement_parts(source: str, replacement: str) -> list[tuple[bytes, list[int]]]:
    """Literal text, each time with the groups that the reference after it may mean."""
    names = ["", *_group_names(source)]
    parts = []
    position = 0
    for reference in _REFERENCE.finditer(replacement):
        literal = replacement[position : reference.start()] + (reference[1] or "")
        wanted = reference[2] or reference[3]
        groups = [number for number, name in enumerate(names) if wanted in (str(number), name)]
        parts.append((literal.encode(), groups))
        position = reference.end()
    return [*parts, (replacement[position:].encode(), [])]


def _replace_matches(text: bytes, source: str, replacement: str) -> bytearray:
    pattern, parts = compiled(source), _replacement_parts(source, replacement)
    result = bytearray()
    position = 0
    for match in _matches(pattern, text):
        result += text[position : match.start()]
        for literal, groups in parts:
            result += literal
            result += next((found for found in map(match.group, groups) if found is not None), b"")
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
