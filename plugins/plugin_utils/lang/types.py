"""Terraform's types. They are immutable and compare by structure."""

from __future__ import annotations

from collections.abc import Mapping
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
    # Only a type constraint has these two; the type of a value never does.
    optional: frozenset[str] = frozenset()
    defaults: Mapping[str, Value] = field(default_factory=dict, compare=False)

    def __hash__(self) -> int:
        return hash(frozenset(self.attributes.items()))


Type: TypeAlias = Primitive | ListType | SetType | MapType | TupleType | ObjectType
