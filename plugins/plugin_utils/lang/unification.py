"""Questions about types alone: whether one converts to another, and which one several have in common."""

from __future__ import annotations

from collections.abc import Iterable

from .text import quote
from .types import (
    DYNAMIC,
    STRING,
    CollectionType,
    ListType,
    MapType,
    ObjectType,
    Primitive,
    SetType,
    TupleType,
    Type,
    inner_types,
    kind_name,
    type_name,
)


def mismatch(given: Type, wanted: Type) -> str | None:
    """Why no value of one type can convert to the other, or None if some can."""
    if given is wanted or wanted is DYNAMIC or given is DYNAMIC:
        return None
    if isinstance(wanted, Primitive):
        if isinstance(given, Primitive) and STRING in (given, wanted):
            return None
    elif isinstance(wanted, ObjectType):
        if isinstance(given, ObjectType):
            return missing_attributes(given.attributes, wanted) or _first_mismatch(
                (f"attribute {quote(name)}", given.attributes[name], inner)
                for name, inner in wanted.attributes.items()
                if name in given.attributes
            )
        if isinstance(given, MapType):
            return _first_mismatch(
                (f"attribute {quote(name)}", given.element, inner)
                for name, inner in wanted.attributes.items()
                if name not in wanted.optional
            )
    elif isinstance(wanted, TupleType):
        if isinstance(given, TupleType) and len(given.elements) == len(wanted.elements):
            return _first_mismatch(
                (f"element {n}", inner, wanted.elements[n]) for n, inner in enumerate(given.elements)
            )
    elif isinstance(wanted, MapType) is isinstance(given, MapType | ObjectType):
        if isinstance(given, CollectionType):
            label = f"incorrect {kind_name(wanted)} element type"
            return _first_mismatch([(label, given.element, wanted.element)])
        if not isinstance(given, Primitive):
            return _structure_mismatch(given, wanted)
    return wrong_kind(given, wanted)


def wrong_kind(given: Type, wanted: Type) -> str:
    if isinstance(given, TupleType) and isinstance(wanted, TupleType):
        return f"a tuple of {len(wanted.elements)} elements required, but have {len(given.elements)}"
    return f"{type_name(wanted)} required, but have {type_name(given)}"


def missing_attributes(present: Iterable[str], wanted: ObjectType) -> str | None:
    names = [quote(name) for name in sorted(wanted.attributes.keys() - wanted.optional - set(present))]
    if len(names) < 2:
        return f"attribute {names[0]} is required" if names else None
    return f"attributes {', '.join(names[:-1])}{',' if len(names) > 2 else ''} and {names[-1]} are required"


def _first_mismatch(places: Iterable[tuple[str, Type, Type]]) -> str | None:
    for label, given, wanted in places:
        if reason := mismatch(given, wanted):
            return f"{label}: {reason}"
    return None


def _structure_mismatch(given: TupleType | ObjectType, wanted: CollectionType) -> str | None:
    element = element_type_for(given, wanted)
    if element is None:
        return mixed_elements(wanted)
    items = given.attributes.items() if isinstance(given, ObjectType) else enumerate(given.elements)
    return _first_mismatch(
        (f"element {quote(key) if isinstance(key, str) else key}", inner, element) for key, inner in items
    )


def mixed_elements(wanted: CollectionType) -> str:
    return f"all {kind_name(wanted)} elements must have the same type"


def element_type_for(given: Type, wanted: CollectionType) -> Type | None:
    """What the items of a tuple or object become in a collection, which may leave that open."""
    if wanted.element is not DYNAMIC or not (types := list(inner_types(given))):
        return wanted.element
    element = unify(types)
    if element is DYNAMIC and not isinstance(wanted, MapType) and any(t is not DYNAMIC for t in types):
        return None
    return element


def unify(types: Iterable[Type]) -> Type | None:
    """The most general type that all of these convert to, if there is one."""
    distinct = list(dict.fromkeys(types))
    if len(distinct) < 2:
        return distinct[0] if distinct else None
    kinds = {type.__class__ for type in distinct if type is not DYNAMIC}
    if len(kinds) == 1 and Primitive not in kinds:
        return DYNAMIC if DYNAMIC in distinct else _unify_one_kind(distinct)
    for collection, structure in ((MapType, ObjectType), (ListType, TupleType)):
        if kinds == {collection, structure}:
            merged = _as_collection([type for type in distinct if isinstance(type, structure)], collection)
            if merged:
                result = unify(merged if isinstance(type, structure) else type for type in distinct)
                if isinstance(result, collection):
                    return result
    if ObjectType in kinds and TupleType in kinds:
        return None
    return next((type for type in _by_preference(distinct) if _accepts_all(type, distinct)), None)


def _accepts_all(wanted: Type, types: list[Type]) -> bool:
    return not any(mismatch(type, wanted) for type in types)


def _as_collection(types: list[Type], kind: type[CollectionType]) -> Type | None:
    element = unify(inner for type in types for inner in inner_types(type))
    return kind(element) if element and _accepts_all(kind(element), types) else None


def _unify_one_kind(types: list[Type]) -> Type | None:
    first = types[0]
    if isinstance(first, CollectionType):
        return _as_collection(types, first.__class__)
    members = [_members(type) for type in types]
    if all(other.keys() == members[0].keys() for other in members):
        unified: dict[str, Type] = {}
        for key in members[0]:
            if not (inner := unify(other[key] for other in members)):
                return None
            unified[key] = inner
        result = ObjectType(unified) if isinstance(first, ObjectType) else TupleType(tuple(unified.values()))
        if _accepts_all(result, types):
            return result
    return _as_collection(types, MapType if isinstance(first, ObjectType) else ListType)


def _members(type: Type) -> dict[str, Type]:
    if isinstance(type, ObjectType):
        return dict(type.attributes)
    return {str(n): inner for n, inner in enumerate(inner_types(type))}


# Where kinds differ, the one that loses least comes first.
_KIND_RANKS: dict[type, int] = {ListType: 0, TupleType: 1, SetType: 2, MapType: 0, ObjectType: 1}


def _by_preference(types: list[Type]) -> list[Type]:
    return sorted(types, key=_generality)


def _generality(type: Type) -> tuple[int, ...]:
    if isinstance(type, Primitive):
        return (9,) if type is DYNAMIC else (0,) if type is STRING else (1,)
    return (
        _KIND_RANKS[type.__class__],
        *(rank for inner in _sorted_inner(type) for rank in _generality(inner)),
    )


def _sorted_inner(type: Type) -> Iterable[Type]:
    if isinstance(type, ObjectType):
        return [type.attributes[name] for name in sorted(type.attributes)]
    return inner_types(type)
