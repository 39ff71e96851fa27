"""YAML into values. PyYAML parses; what a scalar means follows Terraform, which mixes YAML 1.1 and 1.2."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import yaml

from ..convert import convert
from ..limits import MAX_NESTING
from ..numbers import INFINITY, NEGATIVE_INFINITY, parse_number
from ..text import normalize, quote
from ..types import STRING
from ..values import NULL, Object, Tuple, Value
from .encoding import from_base64
from .function import FunctionError, kind_of
from .times import Moment

# With every alias written out, which a few lines can make enormous.
MAX_NODES = 5_000_000

_STANDARD = "tag:yaml.org,2002:"
_SCALAR_TAGS = {
    _STANDARD + name: name for name in ("str", "bool", "int", "float", "null", "timestamp", "binary")
}
_WORDS: dict[str, Value] = {
    spelling: value
    for words, value in (
        ("y yes true on", True),
        ("n no false off", False),
        ("~ null ", NULL),
        (".inf +.inf", INFINITY),
        ("-.inf", NEGATIVE_INFINITY),
    )
    for word in words.split(" ")
    for spelling in (word, word.title(), word.upper())
}
_TELLING_START = re.compile(r"[-+.0-9yYnNtTfFoO~]|\Z")
_NUMBER = re.compile(
    r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|\.[0-9]+[pP][-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+"
)
_TIMESTAMP = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,]\d+)?(Z|([+-])(\d\d):(\d\d))?)?",
    re.ASCII,
)


def _timestamp(text: str) -> str | None:
    parts = _TIMESTAMP.fullmatch(text)
    # A zone goes with the T, and only with it.
    if not parts or (parts[4] in ("T", "t")) != bool(parts[8]):
        return None
    *clock, hours, minutes = (int(parts[n] or 0) for n in (1, 2, 3, 5, 6, 7, 10, 11))
    offset = (hours * 60 + minutes) * (-1 if parts[9] == "-" else 1)
    try:
        return str(Moment.of(*clock, offset_minutes=offset)) if hours <= 24 and minutes <= 60 else None
    except ValueError:
        return None


def _number(text: str) -> Value | None:
    text = text.replace("_", "")
    try:
        return parse_number(text)
    except ValueError:
        pass
    try:
        number = int(text, 0)
    except ValueError:
        return None
    return number if -(2**63) <= number < 2**64 else None


def _scalar(text: str, tag: str, quoted: bool) -> Value | None:
    """Nothing when the text is not what its tag says."""
    if tag not in ("str", "binary") and _TELLING_START.match(text):
        if quoted:
            return normalize(text)
        if text in _WORDS:
            return _WORDS[text]
        if not tag and text in (".nan", ".NaN", ".NAN"):
            return None
        if not tag and (moment := _timestamp(text)):
            return moment
        if _NUMBER.fullmatch(text):
            return _number(text)
    if tag in ("int", "float"):
        return _number(text)
    if tag == "timestamp":
        return _timestamp(text)
    if tag == "bool" or (tag == "binary" and from_base64(text) is None):
        return None
    return NULL if tag == "null" else normalize(text)


def _problem(event: Any, message: str, *shown: str) -> FunctionError:
    place = f"on line {event.start_mark.line + 1}, column {event.start_mark.column + 1}"
    return FunctionError(f"{place}: {message}", None, *shown)


class _Reader:
    def __init__(self, events: Iterator[Any]) -> None:
        self._events = events
        # Each anchor's value and its number of nodes; None while it is being read.
        self._anchors: dict[str, tuple[Value, int] | None] = {}
        self._nodes = 0

    def document(self) -> Value:
        next(self._events)
        if not isinstance(event := next(self._events), yaml.DocumentStartEvent):
            raise _problem(event, "missing start of document")
        value = self._value(next(self._events), 0)
        next(self._events)
        if not isinstance(event := next(self._events), yaml.StreamEndEvent):
            raise _problem(event, "unexpected extra content after value; only a single document is allowed")
        return value

    def _value(self, event: Any, depth: int) -> Value:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if depth > MAX_NESTING:
            raise _problem(event, f"nested more deeply than the limit of {MAX_NESTING} levels")
        before = self._nodes
        self._nodes += 1
        if event.anchor:
            self._anchors[event.anchor] = None
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = Tuple([self._value(item, depth + 1) for item in self._members(event, "seq")])
        else:
            value = self._mapping(event, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._nodes - before)
        return value

    def _alias(self, event: Any) -> Value:
        if event.anchor not in self._anchors:
            raise _problem(event, "reference to undefined anchor {}", quote(event.anchor))
        found = self._anchors[event.anchor]
        if found is None:
            raise _problem(
                event, "cannot refer to anchor {} from inside its own definition", quote(event.anchor)
            )
        self._nodes += found[1]
        if self._nodes > MAX_NODES:
            raise _problem(event, f"aliases expand to more than the limit of {MAX_NODES} values")
        return found[0]

    def _scalar(self, event: Any) -> Value:
        if event.tag and event.tag not in _SCALAR_TAGS:
            raise _problem(event, "unsupported tag {}", quote(event.tag))
        value = _scalar(event.value, _SCALAR_TAGS.get(event.tag, ""), event.style in ("'", '"'))
        if value is None:
            raise _problem(event, "cannot parse {} as " + (event.tag or "a number"), quote(event.value))
        # Terraform reads a block as it would a bare word, and then makes a string of that: "0x1F" is "31".
        return convert(value, STRING) if event.style and not event.tag else value

    def _members(self, start: Any, kind: str) -> Iterator[Any]:
        if start.tag and start.tag != _STANDARD + kind:
            raise _problem(start, "unsupported tag {}", quote(start.tag))
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, start: Any, depth: int) -> Value:
        items: dict[str, Value] = {}
        for event in self._members(start, "map"):
            key = convert(self._scalar(event), STRING) if isinstance(event, yaml.ScalarEvent) else None
            if not isinstance(key, str):
                raise _problem(event, "only strings are allowed as mapping keys")
            value = self._value(next(self._events), depth)
            if key != "<<" or event.tag:
                items[key] = value
            elif isinstance(value, Object):
                items.update(value.items)
            else:
                raise _problem(event, f"cannot merge {kind_of(value)} into mapping")
        return Object(items)


def read(text: str) -> Value:
    try:
        return _Reader(iter(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))).document()
    except yaml.MarkedYAMLError as problem:
        mark = problem.problem_mark
        place = f"on line {mark.line + 1}, column {mark.column + 1}: " if mark else ""
        raise FunctionError(place + "{}", None, str(problem.problem)) from None
    except yaml.YAMLError:
        raise FunctionError("control characters are not allowed") from None
