"""HCL's `==`."""

from __future__ import annotations

from .types import BOOL, DYNAMIC, conforms, has_dynamic
from .values import (
    Keyed,
    Marked,
    Null,
    Refinements,
    Sequential,
    Set,
    Unknown,
    Value,
    children,
    has_marks,
    is_wholly_known,
    mark,
    type_of,
    unmark_deep,
)

UNKNOWN_BOOL = Unknown(BOOL, Refinements(not_null=True))


def equals(a: Value, b: Value) -> Value:
    """True, false or unknown, with the marks found anywhere in either operand. Nothing is converted."""
    if type(a) is str and type(b) is str:
        return a == b
    if has_marks(a) or has_marks(b):
        (a, a_marks), (b, b_marks) = unmark_deep(a), unmark_deep(b)
        return mark(equals(a, b), a_marks | b_marks)
    answer = _decide(a, b)
    return UNKNOWN_BOOL if answer is None else answer


def _decide(a: Value, b: Value) -> bool | None:
    if isinstance(a, Unknown):
        return None if isinstance(b, Unknown) or _might_become(a, b) else False
    if isinstance(b, Unknown):
        return None if _might_become(b, a) else False
    if isinstance(a, Null) or isinstance(b, Null):
        return isinstance(a, Null) and isinstance(b, Null)
    if not isinstance(a, Sequential | Keyed) or not isinstance(b, Sequential | Keyed):
        return a == b and isinstance(a, bool) is isinstance(b, bool)
    a_type, b_type = type_of(a), type_of(b)
    if _has_undecided_type(a) or _has_undecided_type(b):
        return None if conforms(a_type, b_type) or conforms(b_type, a_type) else False
    if a_type != b_type:
        return False
    if is_wholly_known(a) and is_wholly_known(b):
        return a is b or a == b
    if isinstance(a, Set):
        return None
    ours, theirs = dict(children(a)), dict(children(b))
    if ours.keys() != theirs.keys():
        return False
    for key in sorted(ours):
        if not (answer := _decide(ours[key], theirs[key])):
            return answer
    return True


def _has_undecided_type(value: Value) -> bool:
    if isinstance(value, Unknown):
        return has_dynamic(value.type)
    return not is_wholly_known(value) and any(_has_undecided_type(item) for _, item in children(value))


def _might_become(unknown: Unknown, known: Value) -> bool:
    facts = unknown.refinements
    if isinstance(known, Null):
        return not facts.not_null
    if unknown.type is DYNAMIC:
        return True
    if not conforms(type_of(known), unknown.type):
        return False
    if isinstance(known, str):
        return known.startswith(facts.prefix)
    if isinstance(known, Unknown | Marked) or (isinstance(known, Set) and not is_wholly_known(known)):
        return True
    size = len(known.items) if isinstance(known, Sequential | Keyed) else known
    return (facts.minimum is None or size >= facts.minimum) and (
        facts.maximum is None or size <= facts.maximum
    )
