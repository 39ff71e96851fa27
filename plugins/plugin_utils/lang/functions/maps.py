"""Functions over maps and objects."""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

from ..convert import ConversionError, convert
from ..text import quote
from ..types import DYNAMIC, STRING, ListType, MapType, ObjectType, TupleType, Type
from ..values import (
    NO_MARKS,
    Keyed,
    List,
    Map,
    Null,
    Object,
    Sequential,
    Set,
    Tuple,
    Unknown,
    Value,
    is_wholly_known,
    mark,
    type_of,
    unmark,
)
from .function import FunctionError, Parameter, anything, function, kind_of

_STRINGS = ListType(STRING)


def _in_order(names: Iterable[str]) -> list[Value]:
    return cast(list[Value], sorted(names))


@function("keys", Parameter("inputMap", unknown=True, marked=True), returns=DYNAMIC)
def keys(source: Value) -> Value:
    source, marks = unmark(source)
    result: Value
    match source:
        case Map():
            result = List(STRING, _in_order(source.items))
        case Object():
            result = Tuple(_in_order(source.items))
        case Unknown(type=ObjectType(attributes)):
            result = Tuple(_in_order(attributes))
        case Unknown(type=MapType()):
            result = Unknown(_STRINGS)
        case _:
            raise FunctionError("must have map or object type", 0)
    return mark(result, marks)


def _values_type(source: Value) -> Type:
    match type_of(source):
        case MapType(element):
            return ListType(element)
        case ObjectType(attributes):
            return TupleType(tuple(attributes[name] for name in sorted(attributes)))
    raise FunctionError("values() requires a map as the first argument")


@function("values", Parameter("mapping", marked=True), returns=_values_type)
def values(source: Value) -> Value:
    source, marks = unmark(source)
    if not isinstance(source, Keyed):
        raise FunctionError("values() requires a map as the first argument")
    items = [source.items[key] for key in sorted(source.items)]
    return mark(List(source.element, items) if isinstance(source, Map) else Tuple(items), marks)


def _as_element(default: Value | None, element: Type) -> Value | None:
    try:
        return None if default is None else convert(default, element)
    except ConversionError:
        raise FunctionError("the default value must have the same type as the map elements", 2) from None


def _no_attribute(key: str) -> FunctionError:
    return FunctionError("the given object has no attribute {}", 0, quote(key))


def _lookup_type(source: Value, key: Value, default: Value | None) -> Type:
    match type_of(source):
        case MapType(element):
            _as_element(default, element)
            return element
        case ObjectType(attributes):
            if not isinstance(key, str):
                return DYNAMIC
            if key in attributes:
                return attributes[key]
            if default is None:
                raise _no_attribute(key)
            return type_of(default)
    raise FunctionError("lookup() requires a map as the first argument", 0)


@function(
    "lookup",
    Parameter("inputMap", unknown=True, marked=True),
    Parameter("key", STRING, unknown=True),
    variadic=anything("default", marked=True),
    returns=DYNAMIC,
    nullable=True,
)
def lookup(source: Value, key: str | Unknown, default: Value | None = None, *spare: Value) -> Value:
    if spare:
        raise FunctionError(f"lookup() takes two or three arguments, got {3 + len(spare)}")
    source, marks = unmark(source)
    if not isinstance(source, Keyed) or isinstance(key, Unknown):
        return mark(Unknown(_lookup_type(source, key, default)), marks)
    if isinstance(source, Map):
        default = _as_element(default, source.element)
    found = source.items.get(key, default)
    if found is not None:
        return mark(found, marks)
    if isinstance(source, Map):
        raise FunctionError("lookup failed to find key {}", None, quote(key))
    raise _no_attribute(key)


@function("map", variadic=anything("vals"), returns=DYNAMIC)
def retired_map(*_: Value) -> Value:
    raise FunctionError('the "map" function was removed after Terraform 0.12; write tomap({ ... }) instead')


def _not_a_mapping(value: Value) -> FunctionError:
    return FunctionError(f'arguments must be maps or objects, got "{kind_of(value)}"')


def _merged_type(*sources: Value) -> Type:
    types = []
    for source in sources:
        found = type_of(source)
        if found is DYNAMIC:
            return DYNAMIC
        if not isinstance(found, MapType | ObjectType):
            raise _not_a_mapping(source)
        types.append(found)
    if types and types.count(types[0]) == len(types):
        return types[0]
    attributes: dict[str, Type] = {}
    for source, found in zip(sources, types, strict=True):
        source = unmark(source)[0]
        if isinstance(source, Map):
            attributes.update(dict.fromkeys(source.items, source.element))
        elif isinstance(source, Null):
            continue
        elif isinstance(found, ObjectType):
            attributes.update(found.attributes)
        else:
            return DYNAMIC
    return ObjectType(attributes)


def _stray_entries(source: Value) -> dict[str, Value]:
    """Terraform stops checking types at a bare null, which lets an empty list or a set of strings through."""
    if isinstance(source, Sequential):
        entries: dict[str, Value] = {item: item for item in source.items if isinstance(item, str)}
        if len(source.items) == (len(entries) if isinstance(source, Set) else 0):
            return entries
    raise _not_a_mapping(source)


@function("merge", variadic=Parameter("maps", null=True, untyped=True, marked=True), returns=_merged_type)
def merge(*sources: Value) -> Value:
    # Objects alone give an object, and their types can be large.
    result = DYNAMIC if all(type(source) is Object for source in sources) else _merged_type(*sources)
    items: dict[str, Value] = {}
    marks = NO_MARKS
    for source in sources:
        source, found = unmark(source)
        if not isinstance(source, Null):
            items.update(source.items if isinstance(source, Keyed) else _stray_entries(source))
            marks |= found
    return mark(Map(result.element, items) if isinstance(result, MapType) else Object(items), marks)


@function("transpose", Parameter("values", MapType(_STRINGS)), returns=MapType(_STRINGS))
def transpose(source: Map) -> Value:
    if not is_wholly_known(source):
        return Unknown(MapType(_STRINGS))
    holders: dict[str, list[Value]] = {}
    for key in sorted(source.items):
        members = source.items[key]
        if not isinstance(members, List):
            raise FunctionError("input must not contain null list")
        for member in members.items:
            if not isinstance(member, str):
                raise FunctionError("input list must not contain null string")
            holders.setdefault(member, []).append(key)
    return Map(_STRINGS, {member: List(STRING, found) for member, found in holders.items()})


def _zip_keys(names: List, count: int) -> list[str]:
    if len(names.items) != count:
        raise FunctionError(f"number of keys ({len(names.items)}) does not match number of values ({count})")
    if Null in map(type, names.items):
        raise FunctionError(f"keys list has null value at index {names.items.index(Null(STRING))}")
    return cast(list[str], names.items)


def _zipped_type(names: Value, items: Value) -> Type:
    match type_of(items):
        case ListType(element):
            return MapType(element)
        case TupleType(elements):
            if not is_wholly_known(names):
                return DYNAMIC
            known = _zip_keys(cast(List, names), len(elements))
            return ObjectType(dict(zip(known, elements, strict=True)))
    raise FunctionError("values argument must be a list or tuple value")


@function("zipmap", Parameter("keys", _STRINGS), Parameter("values", marked=True), returns=_zipped_type)
def zipmap(names: List, items: Value) -> Value:
    items, marks = unmark(items)
    if not is_wholly_known(names) or not isinstance(items, List | Tuple):
        return mark(Unknown(_zipped_type(names, items)), marks)
    pairs = dict(zip(_zip_keys(names, len(items.items)), items.items, strict=True))
    return mark(Map(items.element, pairs) if isinstance(items, List) else Object(pairs), marks)
