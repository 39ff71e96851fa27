"""Objects as plain dicts, which is what resource code reads and writes.

Null is None, lists and sets are lists, maps and objects are dicts. An `Unknown` or a fraction stays as it is.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

from ...lang.diagnostics import Diagnostic
from ...lang.numbers import from_float
from ...lang.sets import make_set
from ...lang.types import ListType, MapType, ObjectType, SetType, Type
from ...lang.values import Keyed, List, Map, Null, Object, Sequential, Unknown, Value
from ..schema import Body

Record: TypeAlias = dict[str, Any]


def to_record(value: Object, *, unknowns: bool = True) -> Record:
    """Without `unknowns`, they become None: at apply, that is what the cloud is left to choose."""
    return {name: to_plain(item, unknowns=unknowns) for name, item in value.items.items()}


def to_plain(value: Value, *, unknowns: bool = True) -> Any:
    if isinstance(value, Keyed):
        return {key: to_plain(item, unknowns=unknowns) for key, item in value.items.items()}
    if isinstance(value, Sequential):
        return [to_plain(item, unknowns=unknowns) for item in value.items]
    if isinstance(value, Null) or (isinstance(value, Unknown) and not unknowns):
        return None
    return value


def to_object(schema: Body, record: Mapping[str, Any]) -> Object:
    """A missing attribute is null, and missing blocks are an empty collection."""
    assert record.keys() <= schema.type.attributes.keys(), record.keys() - schema.type.attributes.keys()
    items = {name: _typed(record.get(name), member.type) for name, member in schema.attributes.items()}
    for name, block in schema.blocks.items():
        data = record.get(name)
        if isinstance(data, Unknown):
            items[name] = data
        elif block.nesting == "single":
            items[name] = Null(block.type) if data is None else to_object(block.body, data)
        else:
            nested = [
                item if isinstance(item, Unknown) else to_object(block.body, item) for item in data or ()
            ]
            items[name] = (List if block.nesting == "list" else make_set)(block.body.type, list(nested))
    return Object(items)


def _typed(data: Any, type: Type) -> Value:
    if data is None:
        return Null(type)
    if isinstance(data, Unknown):
        return data if data.type == type else Unknown(type)
    if isinstance(type, ListType):
        return List(type.element, [_typed(item, type.element) for item in data])
    if isinstance(type, SetType):
        return make_set(type.element, [_typed(item, type.element) for item in data])
    if isinstance(type, MapType):
        return Map(type.element, {key: _typed(item, type.element) for key, item in data.items()})
    if isinstance(type, ObjectType):
        return Object({name: _typed(data.get(name), member) for name, member in type.attributes.items()})
    value: Value = from_float(data) if isinstance(data, float) else data
    return value


def is_known(*data: Any) -> bool:
    """Whether none of these parts of a record holds an unknown value."""
    for item in data:
        if isinstance(item, Unknown):
            return False
        if isinstance(item, dict | list) and not is_known(
            *(item.values() if isinstance(item, dict) else item)
        ):
            return False
    return True


def problem(summary: str, detail: str, *attribute: str | int) -> Diagnostic:
    return Diagnostic(summary, detail, attribute=attribute)
