"""count and for_each."""

from __future__ import annotations

from ...config.addresses import Key
from ...config.model import Repetition
from ...lang.convert import ConversionError, convert, type_name
from ...lang.diagnostics import GroundworkError, error
from ...lang.expressions import Expression
from ...lang.types import DYNAMIC, NUMBER, STRING, MapType, ObjectType, SetType
from ...lang.values import (
    EPHEMERAL,
    UNKNOWN,
    Keyed,
    Null,
    Sequential,
    Set,
    Unknown,
    Value,
    is_wholly_known,
    type_of,
    unmark,
)
from .scope import Scope, Shape

MAX_INSTANCES = 200_000
# Of every kind, with a module's counted for each instance of it.
MAX_EVALUATED_BLOCKS = 1_000_000
_NOT_YET = (
    "depends on values that are known only after apply, so the instances cannot be planned. "
    "Apply what it depends on first, with a target."
)


def expand(repetition: Repetition, scope: Scope, allow_unknown: bool) -> tuple[Shape, dict[Key, Value]]:
    """Each instance's key, with its `each.value`."""
    if repetition.count:
        count = _count(repetition.count, scope, allow_unknown)
        if count is not None:
            return "count", dict.fromkeys(range(count), UNKNOWN)
    elif repetition.for_each:
        items = for_each_items(repetition.for_each, scope, allow_unknown)
        if items is not None:
            return "for_each", items
    else:
        return "single", {None: UNKNOWN}
    return "unknown", {}


def _count(expression: Expression, scope: Scope, allow_unknown: bool) -> int | None:
    def refuse(detail: str) -> GroundworkError:
        return error("Invalid count argument", f"The count {detail}", expression.span)

    value, marks = unmark(expression.evaluate(scope))
    if marks >= EPHEMERAL:
        raise refuse("is ephemeral, and could differ between plan and apply.")
    try:
        value = convert(value, NUMBER)
    except ConversionError as problem:
        raise refuse(f"is unsuitable: {problem}.") from None
    if isinstance(value, Unknown):
        if allow_unknown:
            return None
        raise refuse(_NOT_YET)
    if not isinstance(value, int) or value < 0:
        raise refuse("is null." if isinstance(value, Null) else "must be a whole number, zero or more.")
    if value > MAX_INSTANCES:
        raise refuse(f"is over the limit of {MAX_INSTANCES:,} instances.")
    return value


def for_each_items(
    expression: Expression, scope: Scope, allow_unknown: bool, *, sequences: bool = False
) -> dict[Key, Value] | None:
    """None while the keys are unknown. An import block also takes lists and tuples."""

    def refuse(detail: str) -> GroundworkError:
        return error("Invalid for_each argument", f"The for_each value {detail}", expression.span)

    value, marks = unmark(expression.evaluate(scope))
    if marks:
        raise refuse(f"is {min(marks)}, and its keys would appear in addresses.")
    if isinstance(value, Null):
        raise refuse("is null, but must be a map or a set of strings.")
    if isinstance(value, Keyed):
        return dict(sorted(value.items.items(), key=lambda item: item[0]))
    if sequences and isinstance(value, Sequential) and not isinstance(value, Set):
        return dict(enumerate(value.items))
    found = type_of(value)
    if found is not DYNAMIC and not isinstance(found, MapType | ObjectType | SetType):
        raise refuse(
            f"must be a map or a set of strings, not {type_name(found)}. toset() turns a list into a set."
        )
    if not isinstance(value, Set) or not is_wholly_known(value):
        if allow_unknown:
            return None
        raise refuse(_NOT_YET)
    if value.items and value.element is not STRING:
        raise refuse(f"must be a map or a set of strings, not {type_name(found)}.")
    if any(isinstance(item, Null) for item in value.items):
        raise refuse("is a set that holds null.")
    return {str(item): item for item in value.items}
