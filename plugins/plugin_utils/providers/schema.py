"""The shape of a resource's, data source's or provider's arguments and attributes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ..lang.types import ListType, ObjectType, SetType, Type
from ..lang.values import Object, Sequential, Value, ValuePath


@dataclass(frozen=True)
class Attribute:
    type: Type
    required: bool = False
    optional: bool = False
    # With `optional`: the provider supplies the value when the configuration does not.
    computed: bool = False
    sensitive: bool = False
    deprecated: str = ""
    # The rest is read only by the code that native providers share.
    default: Value | None = None
    forces_replacement: bool = False
    # Given a known, non-null value, says what is wrong with it.
    check: Callable[[Value], str | None] | None = None


@dataclass(frozen=True)
class NestedBlock:
    body: Body
    nesting: Literal["single", "list", "set"] = "list"
    min_items: int = 0
    max_items: int | None = None
    # The provider supplies the blocks when the configuration has none.
    computed: bool = False
    forces_replacement: bool = False

    @cached_property
    def type(self) -> Type:
        if self.nesting == "single":
            return self.body.type
        return ListType(self.body.type) if self.nesting == "list" else SetType(self.body.type)


@dataclass(frozen=True)
class Body:
    attributes: Mapping[str, Attribute] = field(default_factory=dict)
    blocks: Mapping[str, NestedBlock] = field(default_factory=dict)

    @cached_property
    def type(self) -> ObjectType:
        members: dict[str, Attribute | NestedBlock] = {**self.attributes, **self.blocks}
        return ObjectType({name: member.type for name, member in members.items()})

    @cached_property
    def has_secrets(self) -> bool:
        return any(attribute.sensitive for attribute in self.attributes.values()) or any(
            block.body.has_secrets for block in self.blocks.values()
        )

    def sensitive_paths(self, value: Value) -> Iterator[ValuePath]:
        """Where an unmarked value of this shape holds what the schema calls sensitive."""
        if not self.has_secrets or not isinstance(value, Object):
            return
        yield from ((name,) for name, attribute in self.attributes.items() if attribute.sensitive)
        for name, block in self.blocks.items():
            nested = value.items[name]
            if isinstance(nested, Sequential):
                for position, item in enumerate(nested.items):
                    yield from ((name, position, *path) for path in block.body.sensitive_paths(item))
            else:
                yield from ((name, *path) for path in block.body.sensitive_paths(nested))
