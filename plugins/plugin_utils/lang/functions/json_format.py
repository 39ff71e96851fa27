"""JSON."""

from __future__ import annotations

import json
import re
from typing import Any

from ..codec import dumps, to_json
from ..convert import ConversionError
from ..numbers import parse_number
from ..text import SPACES, normalize, quote
from ..types import BOOL, DYNAMIC, NUMBER, STRING, MapType, ObjectType, Primitive, Type
from ..values import NULL, Object, Refinements, Tuple, Unknown, Value, is_wholly_known, type_of
from .function import FunctionError, anything, function, strings

# Terraform's JSON is safe to embed in HTML.
_ESCAPED = re.compile("[<>&\u2028\u2029]")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_TYPE_BY_OPENING: dict[str, Type] = {
    '"': STRING,
    **dict.fromkeys("tf", BOOL),
    **dict.fromkeys("-.0123456789", NUMBER),
    **dict.fromkeys(("{", "[", "n", ""), DYNAMIC),
}


def encode(value: Value) -> str:
    try:
        return _ESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", dumps(to_json(value)))
    except ConversionError as problem:
        raise FunctionError(problem.reason) from None


def unknown_encoding(value: Value) -> Unknown:
    """In JSON and HCL alike, the type of a value that is not null fixes the first character."""
    found = type_of(value)
    if isinstance(value, Unknown) and not value.refinements.not_null:
        return Unknown(STRING)
    if isinstance(found, Primitive):
        return Unknown(STRING, Refinements(prefix='"' if found is STRING else ""))
    return Unknown(STRING, Refinements(prefix="{" if isinstance(found, MapType | ObjectType) else "["))


@function("jsonencode", anything("val"), returns=STRING)
def jsonencode(value: Value) -> Value:
    return encode(value) if is_wholly_known(value) else unknown_encoding(value)


def _text(text: str) -> str:
    return text if text.isascii() else normalize(_LONE_SURROGATE.sub("\ufffd", text))


def _value(data: Any) -> Value:
    if isinstance(data, str):
        return _text(data)
    if isinstance(data, list):
        return Tuple([_value(item) for item in data])
    return NULL if data is None else data


def _object(pairs: list[tuple[str, Any]]) -> Object:
    items: dict[str, Value] = {}
    for key, data in pairs:
        name, value = _text(key), _value(data)
        if name in items and type_of(items[name]) != type_of(value):
            raise FunctionError("duplicate {} property in JSON object", None, quote(name))
        items[name] = value
    return Object(items)


def _refuse(_: str) -> None:
    raise FunctionError("invalid JSON: NaN and Infinity are not values")


def _decoded_type(text: Unknown) -> Type:
    opening = text.refinements.prefix.lstrip(SPACES)[:1]
    if opening not in _TYPE_BY_OPENING:
        raise FunctionError("a JSON document cannot begin with the character {}", 0, quote(opening))
    return _TYPE_BY_OPENING[opening]


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=parse_number, parse_int=parse_number, parse_constant=_refuse
)


@function("jsondecode", *strings("str"), returns=_decoded_type, nullable=True)
def jsondecode(text: str) -> Value:
    try:
        return _value(_DECODER.decode(text))
    except ValueError as problem:
        raise FunctionError("invalid JSON: {}", None, problem) from None
