"""Unary and binary operators."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import numbers
from ..convert import ConversionError, convert
from ..diagnostics import Span
from ..equality import UNKNOWN_BOOL, equals
from ..numbers import INFINITY, NEGATIVE_INFINITY, WHOLE, Number, SizedInt
from ..static import Attr, traversal
from ..syntax.tree import Literal, Node, Operation, Unary, Wrapped, between
from ..types import BOOL, DYNAMIC, NUMBER, Type
from ..values import Marked, Null, Refinements, Unknown, Value, mark, unmark
from .code import SCOPE, Code, Frame, Run, needs_of, optimized

if TYPE_CHECKING:
    from .compiler import Compiler

_FAILED = "Operation failed"
_NULL_OPERAND = "Error during operation: argument must not be null."
_UNKNOWN_NUMBER = Unknown(NUMBER, Refinements(not_null=True))


def _bounds(value: Any) -> tuple[Number, Number]:
    """The least and the most that a number, known or not, can be."""
    if not isinstance(value, Unknown):
        return value, value
    _, _, least, most = value.refinements
    return NEGATIVE_INFINITY if least is None else least, INFINITY if most is None else most


def _not(value: Value) -> Value:
    if isinstance(value, Marked):
        return Marked(_not(value.value), value.marks)
    return UNKNOWN_BOOL if isinstance(value, Unknown) else not value


def _less(a: Value, b: Value) -> Value:
    (a_least, a_most), (b_least, b_most) = _bounds(a), _bounds(b)
    if a_most < b_least:
        return True
    return UNKNOWN_BOOL if a_least <= b_most and (isinstance(a, Unknown) or isinstance(b, Unknown)) else False


def _less_or_equal(a: Value, b: Value) -> Value:
    less, equal = _less(a, b), equals(a, b)
    if less is True or equal is True:
        return True
    return False if less is False and equal is False else UNKNOWN_BOOL


def _arithmetic(compute: Callable[[Number, Number], Number]) -> Callable[[Any, Any], Value]:
    return lambda a, b: _UNKNOWN_NUMBER if isinstance(a, Unknown) or isinstance(b, Unknown) else compute(a, b)


class _Operator(NamedTuple):
    operand: Type
    result: Type
    # For operands of the right type, which may be unknown.
    general: Callable[[Any, Any], Value]
    # For two known operands of one class that is in `plain`, or for any two whole numbers if `int` is.
    quick: Callable[[Any, Any], Value]
    plain: tuple[type, ...] = (int,)
    # The operand that settles a logical operator, whatever the other is.
    decisive: bool | None = None


_OPERATORS = {
    "+": _Operator(NUMBER, NUMBER, _arithmetic(numbers.add), numbers.add),
    "-": _Operator(NUMBER, NUMBER, _arithmetic(numbers.subtract), numbers.subtract),
    "*": _Operator(NUMBER, NUMBER, _arithmetic(numbers.multiply), numbers.multiply),
    "/": _Operator(NUMBER, NUMBER, _arithmetic(numbers.divide), numbers.divide),
    "%": _Operator(NUMBER, NUMBER, _arithmetic(numbers.modulo), numbers.modulo),
    "<": _Operator(NUMBER, BOOL, _less, operator.lt),
    ">": _Operator(NUMBER, BOOL, lambda a, b: _less(b, a), operator.gt),
    "<=": _Operator(NUMBER, BOOL, _less_or_equal, operator.le),
    ">=": _Operator(NUMBER, BOOL, lambda a, b: _less_or_equal(b, a), operator.ge),
    "==": _Operator(DYNAMIC, BOOL, equals, operator.eq, (int, str, bool)),
    "!=": _Operator(DYNAMIC, BOOL, lambda a, b: _not(equals(a, b)), operator.ne, (int, str, bool)),
    "&&": _Operator(BOOL, BOOL, operator.and_, operator.and_, (bool,), False),
    "||": _Operator(BOOL, BOOL, operator.or_, operator.or_, (bool,), True),
}


class _Link(NamedTuple):
    """One operator in a chain, and its right operand."""

    operator: _Operator
    run: Run
    left_span: Span
    right_span: Span
    span: Span


def _shows_precision(node: Operation) -> bool:
    """A literal gives a result its full precision, and a remainder only passes on that of its left side."""
    return any(symbol in ("+", "-", "*", "/") and type(right) is not Literal for symbol, right in node.rest)


def _is_instance_count(node: Node) -> bool:
    if isinstance(node, Wrapped):
        return _is_instance_count(node.inner)
    if isinstance(node, Operation):
        return _is_instance_count(node.first) and all(symbol == "%" for symbol, _ in node.rest)
    return traversal(node) == ("count", (Attr("index"),))


def _compile_operand(compiler: Compiler, node: Node) -> Code:
    """`count.index` is a count. Only arithmetic can tell, so everywhere else it stays a plain number."""
    code = compiler.compile(node)
    if not _is_instance_count(node):
        return code
    run = code.run
    return Code(lambda frame: SizedInt(n) if type(n := run(frame)) is int else n, code.needs)


def compile_operation(compiler: Compiler, node: Operation) -> Code:
    compile_operand = _compile_operand if _shows_precision(node) else type(compiler).compile
    operands = [compile_operand(compiler, node.first)]
    links: list[_Link] = []
    span = node.first.span
    for symbol, right in node.rest:
        operands.append(compile_operand(compiler, right))
        links.append(_Link(_OPERATORS[symbol], operands[-1].run, span, right.span, between(span, right.span)))
        span = links[-1].span
    # In `local.a == local.b && count.index > 0` the comparison is the same for every instance.
    shared = 0
    while shared < len(links) and (operands[0].needs | operands[shared + 1].needs) <= SCOPE:
        shared += 1
    first = operands[0]
    if 0 < shared < len(links):
        first, links = (
            optimized(_chain(first.run, links[:shared]), needs_of(operands[: shared + 1])),
            links[shared:],
        )
    return optimized(_chain(first.run, links), needs_of(operands))


def _chain(first: Run, links: list[_Link]) -> Run:
    steps = [(link.run, link.operator.plain, link.operator.quick, link) for link in links]

    def run(frame: Frame) -> Value:
        problems = frame.problems
        start = len(problems)
        left = first(frame)
        for run_right, plain, quick, link in steps:
            middle = len(problems)
            right = run_right(frame)
            try:
                if len(problems) == start and (
                    (type(left) is type(right) and type(left) in plain)
                    or (type(left) in WHOLE and type(right) in WHOLE and int in plain)
                ):
                    left = quick(left, right)
                else:
                    left = _apply(frame, link, left, right, start, middle)
            except ValueError as problem:
                frame.fail(_FAILED, f"Error during operation: {problem}.", link.span)
                left = Unknown(link.operator.result)
        return left

    return run


def _operand(frame: Frame, value: Value, wanted: Type, side: str, span: Span) -> Value | None:
    try:
        return convert(value, wanted)
    except ConversionError as problem:
        hint = ' To join strings, write "${a}${b}".' if wanted is NUMBER and isinstance(value, str) else ""
        frame.fail("Invalid operand", f"Unsuitable value for {side} operand: {problem}.{hint}", span)
        return None


def _apply(frame: Frame, link: _Link, left: Value, right: Value, start: int, middle: int) -> Value:
    """The left operand's problems begin at `start`, and the right one's at `middle`."""
    rule = link.operator
    a = _operand(frame, left, rule.operand, "left", link.left_span)
    b = _operand(frame, right, rule.operand, "right", link.right_span)
    if a is None or b is None:
        return Unknown(rule.result)
    (a, a_marks), (b, b_marks) = unmark(a), unmark(b)
    result = None if rule.decisive is None else _short_circuit(frame, rule.decisive, a, b, start, middle)
    if result is None:
        if len(frame.problems) == start and rule.operand is not DYNAMIC and Null in (type(a), type(b)):
            frame.fail(_FAILED, _NULL_OPERAND, link.span)
            return Unknown(rule.result)
        result = Unknown(rule.result) if len(frame.problems) > start else rule.general(a, b)
    return mark(result, a_marks | b_marks)


def _short_circuit(frame: Frame, decisive: bool, a: Value, b: Value, start: int, middle: int) -> Value | None:
    """Either operand can settle the result, and then the other's problems go. Null acts as false."""
    a_known, b_known = not isinstance(a, Unknown), not isinstance(b, Unknown)
    result: Value
    if a_known and (a is True) is decisive:
        result, keep_left = decisive, True
    elif b_known and (b is True) is decisive:
        result, keep_left = decisive, False
    elif (a_known and b_known) or (not a_known and not b_known and middle > start):
        return None
    else:
        result, keep_left = UNKNOWN_BOOL, not a_known
    del frame.problems[slice(middle, None) if keep_left else slice(start, middle)]
    return result


def compile_unary(compiler: Compiler, node: Unary) -> Code:
    operand = compiler.compile(node.operand)
    wanted = NUMBER if node.operator == "-" else BOOL

    def run(frame: Frame) -> Value:
        before = len(frame.problems)
        given = operand.run(frame)
        value: Any = _operand(frame, given, wanted, "unary", node.operand.span)
        value, marks = unmark(value)
        if isinstance(value, Null):
            frame.fail(_FAILED, _NULL_OPERAND, node.span)
        if len(frame.problems) > before:
            return Unknown(wanted)
        if wanted is BOOL:
            return mark(_not(value), marks)
        return mark(_UNKNOWN_NUMBER if isinstance(value, Unknown) else numbers.negate(value), marks)

    return optimized(run, operand.needs)
