"""Terraform's types. They are immutable and compare by structure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from .values import Value


@dataclass(frozen=True, eq=False)
class Primitive:
    """Compared by identity: only the four constants below exist."""

    name: str

    def __reduce__(self) -> str:
        return self.name.upper()


STRING = Primitive("string")
NUMBER = Primitive("number")
BOOL = Primitive("bool")
# Written `any`: a type that is not decided yet.
DYNAMIC = Primitive("dynamic")


@dataclass(frozen=True)
class ListType:
    element: Type


@dataclass(frozen=True)
class SetType:
    element: Type


@dataclass(frozen=True)
class MapType:
    element: Type


@dataclass(frozen=True)
class TupleType:
    elements: tuple[Type, ...]


@dataclass(frozen=True)
class ObjectType:
    attributes: Mapping[str, Type]
    # Only a type constraint has these two, and a null that stands in for a map's missing element.
    optional: frozenset[str] = frozenset()
    defaults: Mapping[str, Value] = field(default_factory=dict, compare=False)

    def __hash__(self) -> int:
        return hash(frozenset(self.attributes.items()))


Type: TypeAlias = Primitive | ListType | SetType | MapType | TupleType | ObjectType
CollectionType: TypeAlias = ListType | SetType | MapType


def type_name(type: Type) -> str:
    """The name that error messages use."""
    if isinstance(type, Primitive):
        return type.name
    kind = kind_name(type)
    if isinstance(type, TupleType | ObjectType):
        return kind
    return f"{kind} of {'any single type' if type.element is DYNAMIC else type_name(type.element)}"


def kind_name(type: Type) -> str:
    """`list`, `object` and so on, without what is inside."""
    return type.name if isinstance(type, Primitive) else type.__class__.__name__.removesuffix("Type").lower()


def inner_types(type: Type) -> Iterable[Type]:
    if isinstance(type, Primitive):
        return ()
    if isinstance(type, ObjectType):
        return type.attributes.values()
    return type.elements if isinstance(type, TupleType) else (type.element,)


def has_dynamic(type: Type) -> bool:
    return type is DYNAMIC or any(map(has_dynamic, inner_types(type)))


def has_optional(type: Type) -> bool:
    return (isinstance(type, ObjectType) and bool(type.optional)) or any(map(has_optional, inner_types(type)))


def without_optional(type: Type) -> Type:
    """The type that a value has once it meets this constraint."""
    if isinstance(type, Primitive) or not has_optional(type):
        return type
    if isinstance(type, ObjectType):
        return ObjectType({name: without_optional(inner) for name, inner in type.attributes.items()})
    if isinstance(type, TupleType):
        return TupleType(tuple(map(without_optional, type.elements)))
    return type.__class__(without_optional(type.element))


def conforms(given: Type, wanted: Type) -> bool:
    """Whether the types are the same wherever `wanted` is decided."""
    if wanted is DYNAMIC or given is wanted:
        return True
    if isinstance(given, ObjectType) and isinstance(wanted, ObjectType):
        return given.attributes.keys() == wanted.attributes.keys() and all(
            conforms(inner, wanted.attributes[name]) for name, inner in given.attributes.items()
        )
    if isinstance(given, Primitive) or given.__class__ is not wanted.__class__:
        return False
    ours, theirs = tuple(inner_types(given)), tuple(inner_types(wanted))
    return len(ours) == len(theirs) and all(map(conforms, ours, theirs))
