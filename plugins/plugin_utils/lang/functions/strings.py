"""Functions over strings."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import cast
from unicodedata import category

from ..numbers import Number
from ..text import SPACES, normalize
from ..types import BOOL, NUMBER, STRING, ListType
from ..values import List, Null, Unknown, Value, is_wholly_known
from .function import FunctionError, Parameter, check_text_size, function, strings, whole
from .graphemes import graphemes

_STR = Parameter("str", STRING)
_ASCII_WORD = re.compile(r"\b[a-z]")


def _one_for_one(character: str, *changes: Callable[[str], str]) -> str:
    """Terraform maps case one character to one, so a sharp s does not become SS."""
    return next((changed for change in changes if len(changed := change(character)) == 1), character)


@function("upper", _STR, returns=STRING)
def upper(text: str) -> str:
    changed = text.upper()
    if len(changed) == len(text):
        return changed
    return "".join(_one_for_one(character, str.upper, str.title) for character in text)


@function("lower", _STR, returns=STRING)
def lower(text: str) -> str:
    # Python gives a final sigma its own form, and keeps the dot of a dotted capital I.
    return text.replace("\u03a3", "\u03c3").replace("\u0130", "i").lower()


def _ends_word(character: str) -> bool:
    if character.isascii():
        return not (character.isalnum() or character == "_")
    return category(character).startswith("Z") or character == "\x85"


@function("title", _STR, returns=STRING)
def title(text: str) -> str:
    if text.isascii():
        return _ASCII_WORD.sub(lambda letter: letter[0].upper(), text)
    return "".join(
        _one_for_one(character, str.title) if _ends_word(before) else character
        for before, character in zip(" " + text, text, strict=False)
    )


@function("chomp", _STR, returns=STRING)
def chomp(text: str) -> str:
    return text.rstrip("\r\n")


@function("trimspace", _STR, returns=STRING)
def trimspace(text: str) -> str:
    return text.strip(SPACES)


function("trim", *strings("str", "cutset"), returns=STRING)(str.strip)
function("trimprefix", *strings("str", "prefix"), returns=STRING)(str.removeprefix)
function("trimsuffix", *strings("str", "suffix"), returns=STRING)(str.removesuffix)
function("endswith", *strings("str", "suffix"), returns=BOOL)(str.endswith)
function("strcontains", *strings("str", "substr"), returns=BOOL, nullable=True)(str.__contains__)


@function("startswith", Parameter("str", STRING, unknown=True), Parameter("prefix", STRING), returns=BOOL)
def startswith(text: str | Unknown, prefix: str) -> Value:
    if isinstance(text, Unknown):
        if len(text.refinements.prefix.encode()) < len(prefix.encode()):
            return Unknown(BOOL)
        text = text.refinements.prefix
    return text.startswith(prefix)


@function("indent", Parameter("spaces", NUMBER), _STR, returns=STRING)
def indent(spaces: Number, text: str) -> str:
    width = whole(spaces)
    if width < 0:
        raise FunctionError("the number of spaces must not be negative")
    check_text_size(width * (text.count("\n") or 1), 0)
    return text.replace("\n", "\n" + " " * width)


@function(
    "join", Parameter("separator", STRING), variadic=Parameter("lists", ListType(STRING)), returns=STRING
)
def join(separator: str, *lists: List) -> Value:
    if not lists:
        raise FunctionError("at least one list is required")
    if not all(map(is_wholly_known, lists)):
        return Unknown(STRING)
    texts: list[Value] = []
    for position, each in enumerate(lists, 1):
        if Null in map(type, each.items):
            where = each.items.index(Null(STRING))
            raise FunctionError(f"element {where} is null; cannot concatenate null values", position)
        texts += each.items
    parts = cast(list[str], texts)
    check_text_size(len(separator) * (len(parts) - 1) + sum(map(len, parts)))
    return separator.join(parts)


@function("split", *strings("separator", "str"), returns=ListType(STRING))
def split(separator: str, text: str) -> Value:
    parts = text.split(separator) if separator else text
    return List(STRING, list(parts if text.isascii() else map(normalize, parts)))


@function("strrev", _STR, returns=STRING)
def strrev(text: str) -> str:
    return "".join(reversed(graphemes(text)))


@function("substr", _STR, Parameter("offset", NUMBER), Parameter("length", NUMBER), returns=STRING)
def substr(text: str, offset: Number, length: Number) -> str:
    start, count = whole(offset), whole(length)
    # Counting from the end, Terraform takes a length of zero to mean all the rest.
    rest = count < 0 or (count == 0 and start < 0)
    characters = graphemes(text)
    if start < 0:
        start = max(0, start + len(characters))
    chosen = characters[start : None if rest else start + count]
    return chosen if isinstance(chosen, str) else "".join(chosen)
