"""Conversion of a value to a type or type constraint, by Terraform's rules."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeVar

from .numbers import Number, Real, format_number, parse_number
from .sets import make_set
from .text import quote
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
    has_optional,
    inner_types,
    type_name,
    without_optional,
)
from .unification import element_type_for, mismatch, missing_attributes, mixed_elements, unify, wrong_kind
from .values import (
    Keyed,
    List,
    Map,
    Marked,
    Null,
    Object,
    Refinements,
    Sequential,
    Set,
    Tuple,
    Unknown,
    Value,
    ValuePath,
    is_null,
    is_wholly_known,
    mark,
    refined,
    type_of,
    unmark,
)

__all__ = ["ConversionError", "convert", "type_name", "unify"]

_Key = TypeVar("_Key", str, int)
_BOOLS = {"true": True, "1": True, "false": False, "0": False}


class ConversionError(ValueError):
    """`path` leads to the part that does not fit. The message never holds a value."""

    def __init__(self, reason: str, path: ValuePath = (), place: str = "") -> None:
        super().__init__(place + reason)
        self.reason = reason
        self.path = path
        self._place = place

    def inside(self, key: str | int, noun: str = "element") -> ConversionError:
        label = quote(key) if isinstance(key, str) else key
        return ConversionError(self.reason, (key, *self.path), f"{noun} {label}: {self._place}")


def convert(value: Value, wanted: Type) -> Value:
    """The value as that type, with marks kept and optional attributes filled in."""
    if wanted is DYNAMIC or (wanted is STRING and isinstance(value, str)):
        return value
    if isinstance(value, Sequential | Keyed):
        # Every instance of a block may ask the same of one large collection.
        last: tuple[Type, Value] | None = getattr(value, "converted", None)
        if last and (last[0] is wanted or (last[0] == wanted and not has_optional(wanted))):
            return last[1]
        result = _convert_container(value, wanted)
        if len(value.items) > 8:
            value.converted = (wanted, result)
        return result
    if isinstance(value, Marked):
        return _convert_marked(value, wanted)
    if isinstance(value, Null | Unknown):
        return _convert_absent(value, wanted)
    return _convert_primitive(value, wanted)


def _convert_marked(value: Marked, wanted: Type) -> Value:
    try:
        inner = convert(value.value, wanted)
    except ConversionError as problem:
        # The keys of a sensitive map are part of the secret.
        raise ConversionError(problem.reason) from None
    return value if inner is value.value else mark(inner, value.marks)


def _convert_primitive(value: str | bool | int | Real, wanted: Type) -> Value:
    if isinstance(value, str):
        if wanted is NUMBER:
            try:
                return parse_number(value)
            except ValueError as problem:
                raise ConversionError(str(problem)) from None
        if wanted is BOOL:
            if value in _BOOLS:
                return _BOOLS[value]
            hint = "; to convert from string, use lowercase" if value.lower() in _BOOLS else ""
            raise ConversionError(f"a bool is required{hint}")
    elif isinstance(value, bool):
        if wanted is BOOL:
            return value
        if wanted is STRING:
            return "true" if value else "false"
    elif wanted is NUMBER:
        return value
    elif wanted is STRING:
        return format_number(value)
    raise ConversionError(wrong_kind(type_of(value), wanted))


def _require_convertible(given: Type, wanted: Type) -> None:
    if reason := mismatch(given, wanted):
        raise ConversionError(reason)


def _convert_absent(value: Null | Unknown, wanted: Type) -> Value:
    given = value.type
    if given is wanted:
        return value
    _require_convertible(given, wanted)
    result = _decided(given, without_optional(wanted))
    if result == given:
        return value
    if isinstance(value, Null):
        return Null(result)
    facts = value.refinements
    least: Number | None = None
    most: Number | None = None
    if isinstance(result, CollectionType):
        if isinstance(given, TupleType | ObjectType):
            least = most = len(list(inner_types(given)))
        elif isinstance(given, CollectionType):
            least, most = facts.minimum, facts.maximum
        if least and isinstance(result, SetType):
            least = 1
    if given is DYNAMIC:
        # Giving an undecided value its type does not change what it will be.
        return Unknown(result, Refinements(facts.not_null), value.origin)
    return refined(result, Refinements(facts.not_null, "", least, most))


def _decided(given: Type, wanted: Type) -> Type:
    """`wanted`, with what it leaves open taken from `given`."""
    if wanted is DYNAMIC:
        return given
    if given is DYNAMIC or isinstance(wanted, Primitive) or not has_dynamic(wanted):
        return wanted
    if isinstance(wanted, CollectionType):
        return wanted.__class__(_decided(unify(inner_types(given)) or DYNAMIC, wanted.element))
    if isinstance(wanted, TupleType):
        return TupleType(tuple(map(_decided, inner_types(given), wanted.elements)))
    known = given.attributes if isinstance(given, ObjectType) else {}
    other = given.element if isinstance(given, MapType) else DYNAMIC
    return ObjectType({name: _decided(known.get(name, other), t) for name, t in wanted.attributes.items()})


def _convert_container(value: Sequential | Keyed, wanted: Type) -> Value:
    if isinstance(value, Object | Map):
        if isinstance(wanted, ObjectType):
            return _to_object(value, wanted)
        if isinstance(wanted, MapType):
            if isinstance(value, Map) and _elements_fit(value.element, wanted):
                return value
            element, items = _elements(value, value.items.items(), wanted)
            return Map(element, dict(zip(value.items, items, strict=True)))
    elif isinstance(value, Tuple | List | Set):
        if isinstance(wanted, ListType):
            if isinstance(value, List) and _elements_fit(value.element, wanted):
                return value
            if isinstance(value, Set) and len(value.items) > 1 and not is_wholly_known(value):
                # Its items may turn out equal, so neither their number nor their order is known.
                return _convert_absent(Unknown(type_of(value)), wanted)
            return List(*_elements(value, enumerate(value.items), wanted))
        if isinstance(wanted, SetType):
            if isinstance(value, Set) and _elements_fit(value.element, wanted):
                return value
            element, items = _elements(value, enumerate(value.items), wanted)
            # A sensitive null does not make the set sensitive.
            return make_set(element, [unmark(item)[0] if is_null(item) else item for item in items])
        if isinstance(wanted, TupleType) and isinstance(value, Tuple):
            return _to_tuple(value, wanted)
    raise ConversionError(wrong_kind(type_of(value), wanted))  # type: ignore[arg-type]


def _elements_fit(element: Type, wanted: CollectionType) -> bool:
    return wanted.element is DYNAMIC or wanted.element == element


def _convert_item(key: str | int, item: Value, wanted: Type, noun: str = "element") -> Value:
    try:
        return convert(item, wanted)
    except ConversionError as problem:
        raise problem.inside(key, noun) from None


def _elements(
    value: Value, items: Iterable[tuple[_Key, Value]], wanted: CollectionType
) -> tuple[Type, list[Value]]:
    """The items for a collection, and the one type that they then have."""
    element: Type | None = wanted.element
    if isinstance(value, List | Set | Map):
        if not value.items:
            _require_convertible(type_of(value), wanted)
        if element is DYNAMIC:
            return value.element, [item for _, item in items]
    elif element is DYNAMIC:
        element = element_type_for(type_of(value), wanted)
    if element is None:
        raise ConversionError(mixed_elements(wanted))
    converted = [
        item if element is STRING and type(item) is str else _convert_item(key, item, element)
        for key, item in items
    ]
    if not converted or not has_dynamic(element):
        return without_optional(element), converted

    # What the constraint left open must come out the same for every item.
    types = list(dict.fromkeys(map(type_of, converted)))
    decided = [type for type in types if type is not DYNAMIC] or types
    may_unify = isinstance(wanted, ListType) or (isinstance(wanted, MapType) and element is not DYNAMIC)
    common = decided[0] if len(decided) == 1 else unify(types) if may_unify else None
    if common is None:
        raise ConversionError(mixed_elements(wanted))
    converted = [convert(item, common) for item in converted]
    if len(final := set(map(type_of, converted))) > 1:
        final.discard(DYNAMIC)
        if len(final) > 1:
            raise ConversionError(mixed_elements(wanted))
    common = final.pop()
    return common, [convert(item, common) for item in converted]


def _to_tuple(value: Tuple, wanted: TupleType) -> Value:
    if len(value.items) != len(wanted.elements):
        raise ConversionError(wrong_kind(type_of(value), wanted))
    items = [_convert_item(n, item, wanted.elements[n]) for n, item in enumerate(value.items)]
    return value if all(a is b for a, b in zip(items, value.items, strict=True)) else Tuple(items)


def _to_object(value: Object | Map, wanted: ObjectType) -> Value:
    given = value.items
    unchanged = isinstance(value, Object) and len(given) == len(wanted.attributes)
    items: dict[str, Value] = {}
    for name, inner in wanted.attributes.items():
        item = original = given.get(name)
        if name in wanted.defaults and (item is None or is_null(item)):
            item = wanted.defaults[name]
        if item is not None:
            items[name] = _convert_item(name, item, inner, "attribute")
        elif name in wanted.optional:
            # Coming from a map, Terraform leaves `optional` in the null's type.
            items[name] = Null(inner if isinstance(value, Map) else without_optional(inner))
        else:
            raise ConversionError(missing_attributes(given, wanted) or "")
        unchanged = unchanged and items[name] is original
    return value if unchanged else Object(items)
