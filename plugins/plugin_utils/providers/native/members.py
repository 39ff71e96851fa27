"""Short ways to spell a schema."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, TypeAlias, TypedDict, Unpack

from ...lang.types import STRING, Type
from ...lang.values import Value
from ..schema import Attribute, Body, NestedBlock
from .planning import loosely_equal

Check: TypeAlias = Callable[[Value], str | None]


class Traits(TypedDict, total=False):
    sensitive: bool
    deprecated: str
    forces_replacement: bool
    check: Check


def required(type: Type = STRING, **traits: Unpack[Traits]) -> Attribute:
    return Attribute(type, required=True, **traits)


def optional(type: Type = STRING, default: Value | None = None, **traits: Unpack[Traits]) -> Attribute:
    return Attribute(type, optional=True, default=default, **traits)


def optional_computed(type: Type = STRING, **traits: Unpack[Traits]) -> Attribute:
    return Attribute(type, optional=True, computed=True, **traits)


def computed(type: Type = STRING, **traits: Unpack[Traits]) -> Attribute:
    return Attribute(type, computed=True, **traits)


def unsupported(attribute: Attribute, advice: str = "") -> Attribute:
    """An argument that exists so that state is interchangeable. Asking for anything by it is an error."""

    def check(value: Value) -> str | None:
        if loosely_equal(value, "" if attribute.default is None else attribute.default):
            return None
        return f"is not supported by the built-in provider. {advice}".strip().removesuffix(".")

    return replace(attribute, check=check)


def body(**members: Attribute | NestedBlock) -> Body:
    return Body(
        {name: member for name, member in members.items() if isinstance(member, Attribute)},
        {name: member for name, member in members.items() if isinstance(member, NestedBlock)},
    )


def blocks(
    content: Body,
    nesting: Literal["single", "list", "set"] = "list",
    *,
    min_items: int = 0,
    max_items: int | None = None,
    computed: bool = False,
    forces_replacement: bool = False,
) -> NestedBlock:
    return NestedBlock(content, nesting, min_items, max_items, computed, forces_replacement)


def one_of(*choices: str, ignore_case: bool = False) -> Check:
    fold = str.lower if ignore_case else str
    allowed = {fold(choice) for choice in choices}
    listed = ", ".join(f'"{choice}"' for choice in choices if choice)
    return lambda value: None if fold(str(value)) in allowed else f"must be one of {listed}"


def between(low: int, high: int | None = None) -> Check:
    """Whole numbers only."""
    span = f"of at least {low}" if high is None else f"from {low} to {high}"

    def check(value: Value) -> str | None:
        fits = isinstance(value, int) and low <= value and (high is None or value <= high)
        return None if fits else f"must be a whole number {span}"

    return check
