"""Sets: which items count as the same, and the order in which Terraform visits them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .numbers import format_number, is_infinite, to_float
from .text import quote
from .types import Primitive, Type
from .values import (
    NO_MARKS,
    Keyed,
    Map,
    Marked,
    Null,
    Sequential,
    Set,
    Tuple,
    Unknown,
    Value,
    is_wholly_known,
    mark,
    unmark_deep,
)


def make_set(element: Type, items: Iterable[Value]) -> Value:
    """A set of items that already have the element type. Their marks move onto the set."""
    marks = NO_MARKS
    distinct: dict[Any, None] = {}
    # Items that hold an unknown may turn out different, so all of them stay.
    undecided: list[Value] = []
    unknowns: list[Value] = []
    nulls: list[Value] = []
    for item in items:
        if type(item) is not str:
            item, own = unmark_deep(item)
            marks |= own
            if isinstance(item, Null):
                nulls = [item]
                continue
            if not is_wholly_known(item):
                (unknowns if isinstance(item, Unknown) else undecided).append(item)
                continue
        distinct[item] = None
    known = sorted(distinct) if isinstance(element, Primitive) else sorted([*distinct, *undecided], key=_key)
    return mark(Set(element, known + unknowns + nulls), marks)


def _key(value: Value) -> str:
    """Terraform orders containers by this text, so that [10] comes before [9]."""
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, bool):
        return "T" if value else "F"
    if isinstance(value, Map):
        return "{" + "".join(f"{quote(k)}:{_key(value.items[k])};" for k in sorted(value.items)) + "}"
    if isinstance(value, Keyed):
        return "<" + "".join(f"{_key(value.items[name])};" for name in sorted(value.items)) + ">"
    if isinstance(value, Sequential):
        inside = "".join(f"{_key(item)};" for item in value.items)
        return f"<{inside}>" if isinstance(value, Tuple) else f"[{inside}]"
    if isinstance(value, Null | Unknown | Marked):
        return "~" if isinstance(value, Null) else "?"
    return format_number(value) if is_infinite(value) else f"{to_float(value):.10g}"
