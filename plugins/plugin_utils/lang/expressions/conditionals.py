"""`condition ? a : b`. Both results are evaluated, since together they decide the type."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..convert import ConversionError, convert
from ..diagnostics import Span
from ..numbers import WHOLE, Number
from ..syntax.tree import Conditional, between
from ..text import quote
from ..types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    CollectionType,
    ListType,
    MapType,
    ObjectType,
    TupleType,
    Type,
    inner_types,
    kind_name,
    type_name,
)
from ..unification import mixed_elements, unify
from ..values import (
    NULL,
    Keyed,
    Null,
    Object,
    Refinements,
    Sequential,
    Set,
    Tuple,
    Unknown,
    Value,
    has_marks,
    is_wholly_known,
    mark,
    refined,
    type_of,
    unmark,
)
from .code import Code, Frame, Run, needs_of, optimized

if TYPE_CHECKING:
    from .compiler import Compiler

_INCONSISTENT = "Inconsistent conditional result types"
_PLAIN = (str, int, bool)


def compile_conditional(compiler: Compiler, node: Conditional) -> Code:
    # Compiled in the order written, so that references are listed in that order.
    codes = [(compiler.compile(test), compiler.compile(then)) for test, then in reversed(node.branches)]
    otherwise = compiler.compile(node.otherwise)
    last = otherwise.run
    branches = [
        _Branch(test.run, then.run, test_node.span, between(then_node.span, node.otherwise.span))
        for (test, then), (test_node, then_node) in zip(reversed(codes), node.branches, strict=True)
    ]

    def run(frame: Frame) -> Value:
        problems = frame.problems
        start = len(problems)
        result = last(frame)
        for branch in branches:
            middle = len(problems)
            then = branch.then(frame)
            end = len(problems)
            test = branch.test(frame)
            if (
                type(test) is bool
                and end == start
                and (
                    (type(then) is type(result) and type(then) in _PLAIN)
                    or (type(then) in WHOLE and type(result) in WHOLE)
                )
            ):
                result = then if test else result
                continue
            test_problems, then_problems = frame.take_problems(end), frame.take_problems(middle)
            else_problems = frame.take_problems(start)
            problems += test_problems
            result, taken = branch.choose(frame, test, then, result)
            if taken is not None:
                problems += then_problems if taken else else_problems
        return result

    return optimized(run, needs_of(code for pair in codes for code in pair) | otherwise.needs)


class _Branch:
    __slots__ = ("_unified", "results_span", "test", "test_span", "then")

    def __init__(self, test: Run, then: Run, test_span: Span, results_span: Span) -> None:
        self.test = test
        self.then = then
        self.test_span = test_span
        self.results_span = results_span
        # The latest two types and their common one: every instance may bring the same large tuple.
        self._unified: tuple[Type, Type, Type | None] = (DYNAMIC, DYNAMIC, DYNAMIC)

    def choose(self, frame: Frame, test: Value, a: Value, b: Value) -> tuple[Value, bool | None]:
        """The result, and which side was taken, if one was."""
        wanted = self._result_type(a, b)
        if wanted is None:
            secret = frame.secret or has_marks(a) or has_marks(b)
            types = type_of(a), type_of(b)
            detail = "The true and false result expressions must have consistent types."
            explained = detail if secret else lambda: f"{detail} {_difference(*types)}."
            return frame.fail(_INCONSISTENT, explained, self.results_span), None
        (test, marks), (a, a_marks), (b, b_marks) = unmark(test), unmark(a), unmark(b)
        marks |= a_marks | b_marks
        if isinstance(test, Unknown):
            return mark(_either(a, b, wanted), marks), None
        if isinstance(test, Null):
            frame.fail(
                "Null condition", "The condition value is null. It must be true or false.", self.test_span
            )
            return Unknown(wanted), None
        try:
            taken = convert(test, BOOL) is True
        except ConversionError:
            frame.fail(
                "Incorrect condition type", "The condition expression must be of type bool.", self.test_span
            )
            return Unknown(wanted), None
        try:
            chosen, other = (a, b) if taken else (b, a)
            _require_alike(chosen, type_of(other), wanted)
            return mark(convert(chosen, wanted), marks), taken
        except ConversionError as problem:
            reason = problem.reason if marks or frame.secret else problem
            detail = f"The {str(taken).lower()} result value has the wrong type: {reason}."
            frame.fail(_INCONSISTENT, detail, self.results_span)
            return Unknown(wanted), taken

    def _result_type(self, a: Value, b: Value) -> Type | None:
        a_type, b_type = type_of(a), type_of(b)
        if a_type is DYNAMIC or b_type is DYNAMIC:
            # An untyped null takes the other side's type, but an untyped unknown could be anything.
            return b_type if a == NULL else a_type if b == NULL else DYNAMIC
        unified = self._unified
        if unified[0] is not a_type or unified[1] is not b_type:
            unified = self._unified = (a_type, b_type, unify((a_type, b_type)))
        return unified[2]


def _require_alike(chosen: Value, other: Type, wanted: Type) -> None:
    """Beside a list or map that leaves their type open, Terraform does not convert items to a common one."""
    if (
        isinstance(chosen, Tuple | Object)
        and isinstance(wanted, ListType | MapType)
        and wanted.element is DYNAMIC
        and type(other) is type(wanted)
        and len(set(inner_types(type_of(chosen))) - {DYNAMIC}) > 1
    ):
        raise ConversionError(mixed_elements(wanted))


def _either(a: Value, b: Value, wanted: Type) -> Value:
    """What is certain of a value that will be one of the two."""
    if isinstance(a, Null) and isinstance(b, Null):
        return Null(wanted)
    if wanted is DYNAMIC:
        return Unknown()
    not_null = all(
        v.refinements.not_null if isinstance(v, Unknown) else not isinstance(v, Null) for v in (a, b)
    )
    if type_of(a) != type_of(b) or not (wanted is NUMBER or isinstance(wanted, CollectionType)):
        return Unknown(wanted, Refinements(not_null))
    (a_least, a_most), (b_least, b_most) = _extent(a), _extent(b)
    least = None if a_least is None or b_least is None else min(a_least, b_least)
    most = None if a_most is None or b_most is None else max(a_most, b_most)
    return refined(wanted, Refinements(not_null, "", least, most))


def _extent(value: Value) -> tuple[Number | None, Number | None]:
    """The bounds of a number, or of a collection's length."""
    if isinstance(value, Unknown):
        return value.refinements[2:]
    if isinstance(value, Sequential | Keyed):
        size = len(value.items)
        return (1 if isinstance(value, Set) and not is_wholly_known(value) else size), size
    return (value, value) if isinstance(value, Number) else (None, None)


def _difference(a: Type, b: Type) -> str:
    if isinstance(a, ObjectType) and isinstance(b, ObjectType):
        for name in sorted({*a.attributes, *b.attributes}):
            if name not in a.attributes or name not in b.attributes:
                has, lacks = ("true", "false") if name in a.attributes else ("false", "true")
                return f"The '{has}' value has attribute {quote(name)}, which the '{lacks}' value lacks"
            if a.attributes[name] != b.attributes[name]:
                inner = _difference(a.attributes[name], b.attributes[name])
                return f"Type mismatch for object attribute {quote(name)}: {inner}"
    if isinstance(a, TupleType) and isinstance(b, TupleType):
        if len(a.elements) != len(b.elements):
            return f"The 'true' tuple has length {len(a.elements)}, the 'false' one {len(b.elements)}"
        for position, (ours, theirs) in enumerate(zip(a.elements, b.elements, strict=True)):
            if ours != theirs:
                return f"Type mismatch for tuple element {position}: {_difference(ours, theirs)}"
    if isinstance(a, CollectionType) and isinstance(b, CollectionType) and type(a) is type(b):
        return f"Mismatched {kind_name(a)} element types: {_difference(a.element, b.element)}"
    return f"The 'true' value is {type_name(a)}, but the 'false' value is {type_name(b)}"
