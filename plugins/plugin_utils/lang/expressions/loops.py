"""For-expressions."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ..convert import ConversionError, convert
from ..diagnostics import Span
from ..numbers import SizedInt
from ..syntax.tree import For
from ..text import quote
from ..types import BOOL, DYNAMIC, STRING, Primitive, Type, type_name
from ..values import (
    UNKNOWN,
    Keyed,
    Marked,
    Null,
    Object,
    Sequential,
    Set,
    Tuple,
    Unknown,
    Value,
    check_limits,
    is_null,
    mark,
    type_of,
    unmark,
)
from .code import SCOPE, Code, Frame, Run, distinct, local_bit, needs_of, optimized

if TYPE_CHECKING:
    from .compiler import Compiler

_INVALID_CONDITION = "Invalid 'for' condition"


def compile_for(compiler: Compiler, node: For) -> Code:
    collection = compiler.compile(node.collection)
    slot = len(compiler.locals)
    compiler.locals += (node.key_name, node.value_name)
    key = node.key and compiler.compile(node.key)
    value = compiler.compile(node.value)
    condition = node.condition and compiler.compile(node.condition)
    del compiler.locals[slot:]
    loop = _Loop(
        node, slot, collection.run, key.run if key else None, value.run, condition.run if condition else None
    )
    needs = needs_of(filter(None, (collection, key, value, condition))) & (local_bit(slot) - 1)
    # Never a constant: a loop can be costly, and reading a configuration should not run it.
    return optimized(loop.run, needs | SCOPE)


def _entries(collection: Sequential | Keyed, key_name: str | None) -> Iterable[tuple[Value, Value]]:
    if isinstance(collection, Keyed):
        items = collection.items
        return [(key, items[key]) for key in sorted(items)]
    if isinstance(collection, Set):
        return zip(collection.items, collection.items, strict=True)
    positions = range(len(collection.items))
    return zip(map(SizedInt, positions) if key_name else positions, collection.items, strict=True)


def _checked(
    frame: Frame, value: Value, wanted: Type, summary: str, span: Span, marks: set[str], known: bool = True
) -> Value:
    """A condition or a key as the type that it must have. Its marks go to the loop's result.

    Once an earlier item has made that result unknown, a wrong one is not reported.
    """
    if isinstance(value, Marked):
        marks |= value.marks
        value = value.value
    role = "'if' clause" if wanted is BOOL else "key"
    if isinstance(value, Null):
        return frame.fail(summary, f"The value of the {role} must not be null.", span) if known else UNKNOWN
    if isinstance(value, Unknown):
        return value
    try:
        return convert(value, wanted)
    except ConversionError as problem:
        return (
            frame.fail(summary, f"The value of the {role} is invalid: {problem}.", span) if known else UNKNOWN
        )


class _Loop:
    __slots__ = ("collection", "condition", "key", "node", "slot", "value")

    def __init__(
        self, node: For, slot: int, collection: Run, key: Run | None, value: Run, condition: Run | None
    ) -> None:
        self.node = node
        # The key's; the value is in the next one.
        self.slot = slot
        self.collection = collection
        self.key = key
        self.value = value
        self.condition = condition

    def run(self, frame: Frame) -> Value:
        collection, own_marks = unmark(self.collection(frame))
        span = self.node.collection.span
        if isinstance(collection, Null):
            return frame.fail("Iteration over null value", "A 'for' expression cannot go over null.", span)
        if not isinstance(collection, Sequential | Keyed) and isinstance(
            kind := type_of(collection), Primitive
        ):
            if kind is DYNAMIC:
                return UNKNOWN
            detail = (
                f"A value of type {type_name(kind)} cannot be used as the collection in a 'for' expression."
            )
            return frame.fail("Iteration over non-iterable value", detail, span)
        check_limits(collection, span)
        marks = set(own_marks)
        was_secret = frame.secret
        frame.secret = was_secret or bool(marks)
        result: Value = UNKNOWN
        known = isinstance(collection, Sequential | Keyed)
        if self._condition_is_sound(frame, set() if known else marks) and isinstance(
            collection, Sequential | Keyed
        ):
            frame.spend(len(collection.items), self.node.span)
            before = len(frame.problems)
            result = self._results(frame, collection, marks)
            check_limits(result, self.node.span)
            if len(frame.problems) > before:
                frame.problems += distinct(frame.take_problems(before))
        frame.secret = was_secret
        frame.locals.pop(self.slot, None)
        frame.locals.pop(self.slot + 1, None)
        return mark(result, frozenset(marks)) if marks else result

    def _condition_is_sound(self, frame: Frame, marks: set[str]) -> bool:
        """A condition that is wrong whatever the items is an error even when there are none."""
        if not self.condition or not self.node.condition:
            return True
        before = len(frame.problems)
        frame.locals[self.slot] = frame.locals[self.slot + 1] = UNKNOWN
        result = self.condition(frame)
        summary = "Condition is null" if is_null(result) else _INVALID_CONDITION
        _checked(frame, result, BOOL, summary, self.node.condition.span, marks)
        return len(frame.problems) == before

    def _results(self, frame: Frame, collection: Sequential | Keyed, marks: set[str]) -> Value:
        node, variables, key_slot, value_slot = self.node, frame.locals, self.slot, self.slot + 1
        condition, key, value = self.condition, self.key, self.value
        condition_span, key_span = (node.condition or node).span, (node.key or node).span
        known = True
        items: list[Value] = []
        groups: dict[str, list[Value]] = {}
        named: dict[str, Value] = {}
        for variables[key_slot], variables[value_slot] in _entries(collection, node.key_name):
            if condition and (wanted := condition(frame)) is not True:
                if wanted is not False:
                    wanted = _checked(frame, wanted, BOOL, _INVALID_CONDITION, condition_span, marks, known)
                if wanted is not True:
                    known = known and wanted is False
                    continue
            if not key:
                items.append(value(frame))
                continue
            if type(name := key(frame)) is not str:
                name = _checked(frame, name, STRING, "Invalid object key", key_span, marks, known)
            if not isinstance(name, str):
                known = False
            elif node.grouped:
                groups.setdefault(name, []).append(value(frame))
            elif name not in named:
                named[name] = value(frame)
            else:
                shown = "the same key" if marks or frame.secret else f"the key {quote(name)}"
                detail = f"Two different items produced {shown}. To group them, put ... after the value."
                frame.fail("Duplicate object key", detail, key_span)
        if not known:
            return UNKNOWN
        if node.grouped:
            return Object({name: Tuple(group) for name, group in groups.items()})
        return Object(named) if key else Tuple(items)
