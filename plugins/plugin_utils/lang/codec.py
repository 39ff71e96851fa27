"""Values and types to and from JSON, as state files have them, and plain Python."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from .convert import ConversionError, convert
from .numbers import (
    PRECISION,
    Number,
    Real,
    format_number,
    from_fraction,
    is_infinite,
    parse_number,
    to_float,
)
from .sets import make_set
from .text import normalize
from .types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    CollectionType,
    ListType,
    MapType,
    ObjectType,
    Primitive,
    SetType,
    TupleType,
    Type,
    has_dynamic,
    kind_name,
    type_name,
)
from .values import (
    NULL,
    Keyed,
    List,
    Map,
    Marked,
    Null,
    Object,
    Sequential,
    Tuple,
    Unknown,
    Value,
    type_of,
)

_PRIMITIVES = {type.name: type for type in (STRING, NUMBER, BOOL, DYNAMIC)}
_COLLECTIONS: dict[str, type[CollectionType]] = {"list": ListType, "set": SetType, "map": MapType}


def type_to_json(type: Type) -> Any:
    if isinstance(type, Primitive):
        return type.name
    if isinstance(type, TupleType):
        return ["tuple", [type_to_json(inner) for inner in type.elements]]
    if isinstance(type, ObjectType):
        attributes = {name: type_to_json(type.attributes[name]) for name in sorted(type.attributes)}
        return ["object", attributes, sorted(type.optional)] if type.optional else ["object", attributes]
    return [kind_name(type), type_to_json(type.element)]


def type_from_json(data: Any) -> Type:
    match data:
        case str() if data in _PRIMITIVES:
            return _PRIMITIVES[data]
        case ["list" | "set" | "map" as kind, element]:
            return _COLLECTIONS[kind](type_from_json(element))
        case ["tuple", list(elements)]:
            return TupleType(tuple(map(type_from_json, elements)))
        case ["object", dict(attributes)]:
            return ObjectType({name: type_from_json(inner) for name, inner in attributes.items()})
        case ["object", dict(attributes), list(optional)]:
            types = {name: type_from_json(inner) for name, inner in attributes.items()}
            return ObjectType(types, frozenset(map(str, optional)))
    raise ConversionError("invalid type description")


def to_json(value: Value, type: Type | None = None) -> Any:
    """Data for `dumps`, with sorted keys. Where `type` says DYNAMIC, the value's own type goes with it."""
    if type is DYNAMIC:
        actual = type_of(value)
        if actual is not DYNAMIC:
            return {"value": to_json(value, actual), "type": type_to_json(actual)}
    if isinstance(value, str | bool):
        return value
    if isinstance(value, Null):
        return None
    inner = type.element if isinstance(type, CollectionType) else None
    if isinstance(value, Keyed):
        items = value.items
        types = type.attributes if isinstance(type, ObjectType) else {}
        return {key: to_json(items[key], types.get(key, inner)) for key in sorted(items)}
    if isinstance(value, Sequential):
        if isinstance(type, TupleType):
            return [to_json(item, element) for item, element in zip(value.items, type.elements, strict=True)]
        return [to_json(item, inner) for item in value.items]
    if isinstance(value, Unknown | Marked):
        raise ConversionError(
            f"{'an unknown' if isinstance(value, Unknown) else 'a marked'} value has no JSON"
        )
    return _number_to_json(value)


def _number_to_json(number: Number) -> Number | float:
    if type(number) is int and number.bit_length() <= PRECISION:
        return number
    if is_infinite(number):
        raise ConversionError("cannot serialize infinity as JSON")
    text = format_number(number)
    if isinstance(number, int):
        return int(text)
    return float(text) if repr(float(text)) == text else number


def from_json(data: Any, type: Type) -> Value:
    """The inverse of `to_json`. A missing attribute is null, and one that the type lacks is dropped."""
    if data is None:
        return Null(type)
    if isinstance(type, Primitive):
        if type is STRING and isinstance(data, str):
            return normalize(data)
        if type is not DYNAMIC:
            return convert(from_python(data), type)
        if not isinstance(data, dict) or data.keys() != {"value", "type"}:
            raise ConversionError('an object with "value" and "type" is required')
        return from_json(data["value"], type_from_json(data["type"]))
    if isinstance(type, ObjectType) and isinstance(data, dict):
        return Object({name: _item(name, data.get(name), inner) for name, inner in type.attributes.items()})
    if isinstance(type, TupleType) and isinstance(data, list) and len(data) == len(type.elements):
        return Tuple([_item(n, data[n], inner) for n, inner in enumerate(type.elements)])
    if isinstance(type, MapType) and isinstance(data, dict):
        entries = {normalize(key): _item(key, item, type.element) for key, item in data.items()}
        return convert(Object(entries), type) if has_dynamic(type) else Map(type.element, entries)
    if isinstance(type, ListType | SetType) and isinstance(data, list):
        items = [_item(n, item, type.element) for n, item in enumerate(data)]
        if has_dynamic(type):
            return convert(Tuple(items), type)
        return List(type.element, items) if isinstance(type, ListType) else make_set(type.element, items)
    raise ConversionError(f"{type_name(type)} required")


def _item(key: str | int, data: Any, type: Type) -> Value:
    try:
        return from_json(data, type)
    except ConversionError as problem:
        raise problem.inside(key, "attribute" if isinstance(key, str) else "element") from None


def loads(text: str | bytes) -> Any:
    """Like `json.loads`, but a number that a float would change stays exact."""
    return json.loads(text, parse_float=_load_fraction, parse_constant=_refuse_constant)


def _load_fraction(text: str) -> Number | float:
    return float(text) if repr(float(text)) == text else parse_number(text)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not valid JSON")


def dumps(data: Any, *, indent: int | None = None) -> str:
    """Like `json.dumps`, but exact for every number, and compact unless indented."""
    # The encoder cannot write raw text, so an exact number travels as a string that no data can hold.
    tags: list[str] = []

    def tagged(number: object) -> str:
        if not isinstance(number, Real):
            raise TypeError(f"{number.__class__.__name__} is not JSON data")
        if not tags:
            tags.append(os.urandom(16).hex())
        return tags[0] + format_number(number)

    separators = (",", ":" if indent is None else ": ")
    text = json.dumps(
        data, ensure_ascii=False, allow_nan=False, indent=indent, separators=separators, default=tagged
    )
    return re.sub(f'"{tags[0]}([^"]*)"', r"\1", text) if tags else text


def from_python(data: Any) -> Value:
    """Lists become tuples and dicts objects, as if written in HCL. A float means the decimal it prints as."""
    if isinstance(data, str):
        # Slicing by the base class gives a plain string for any subclass, such as Ansible's.
        return normalize(data if type(data) is str else str.__getitem__(data, slice(None)))
    if data is None:
        return NULL
    if isinstance(data, bool | Real | Null | Unknown | Marked | Sequential | Keyed):
        return data  # type: ignore[return-value]
    if isinstance(data, Mapping):
        return Object({_key(key): from_python(item) for key, item in data.items()})
    if isinstance(data, list | tuple):
        return Tuple([from_python(item) for item in data])
    try:
        if isinstance(data, int):
            return int(data) if data.bit_length() <= PRECISION else from_fraction(data)
        if isinstance(data, float | Decimal):
            return parse_number(float.__repr__(data) if isinstance(data, float) else str(data))
    except ValueError as problem:
        raise ConversionError(str(problem)) from None
    raise ConversionError(f"a Python {data.__class__.__name__} has no counterpart in HCL")


def _key(key: Any) -> str:
    text = convert(from_python(key), STRING)
    if not isinstance(text, str):
        raise ConversionError("a key must not be null")
    return text


def to_python(value: Value) -> Any:
    """Plain JSON types, without marks. An `Unknown` stays as it is."""
    if isinstance(value, str | bool | Unknown):
        return value
    if isinstance(value, Keyed):
        return {key: to_python(value.items[key]) for key in sorted(value.items)}
    if isinstance(value, Sequential):
        return [to_python(item) for item in value.items]
    if isinstance(value, Marked):
        return to_python(value.value)
    if isinstance(value, Null):
        return None
    return int(value) if isinstance(value, int) else to_float(value)
