"""Function calls, and `try` and `can`, which evaluate their own arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from .. import functions
from ..diagnostics import GroundworkError, did_you_mean
from ..equality import UNKNOWN_BOOL
from ..functions import Function, FunctionError
from ..static import type_constraint
from ..syntax.tree import Call, Node, Traversal, Variable
from ..types import DYNAMIC, ListType, SetType, TupleType
from ..values import UNKNOWN, Null, Sequential, Value, is_wholly_known, mark, type_of, unmark
from .code import (
    INSTANCE,
    LONG_TEXT,
    SCOPE,
    Code,
    Frame,
    Problem,
    Run,
    constant,
    distinct,
    failure,
    needs_of,
    optimized,
)
from .references import compile_element, element_of_instances

if TYPE_CHECKING:
    from .compiler import Compiler

# A template can call an impure function without its caller showing it.
_RENDERING = {"templatefile", "templatestring"}


def compile_call(compiler: Compiler, node: Call) -> Code:
    if not compiler.allows_calls:
        return failure("Function calls not allowed", "Functions may not be called here.", node.span)
    name = node.name.removeprefix("core::")
    function = None if name in _SPECIAL_FORMS else functions.lookup(node.name)
    if function is None:
        arguments = list(map(compiler.compile, node.arguments))
        if name not in _SPECIAL_FORMS:
            return _unknown_function(node)
        return optimized(_SPECIAL_FORMS[name](node, [a.run for a in arguments]), SCOPE | needs_of(arguments))

    if splat := element_of_instances(compiler, node):
        arguments, shortcut = compile_element(compiler, splat, node.arguments[1])
        call = _caller(function, node, arguments)
        return optimized(
            lambda frame: call(frame) if (value := shortcut(frame)) is None else value, needs_of(arguments)
        )
    arguments = [_compile_argument(compiler, function, n, item) for n, item in enumerate(node.arguments)]
    needs = SCOPE | INSTANCE if function.impure or name in _RENDERING else SCOPE
    return optimized(_caller(function, node, arguments), needs | needs_of(arguments))


def _unknown_function(node: Call) -> Code:
    detail = f'There is no function named "{node.name}".'
    detail += did_you_mean(node.name, [*functions.names(), *_SPECIAL_FORMS])
    summary = (
        "Unknown provider function" if node.name.startswith("provider::") else "Call to unknown function"
    )
    return failure(summary, detail, node.name_span)


def _compile_argument(compiler: Compiler, function: Function, position: int, node: Node) -> Code:
    parameter = function.parameter(position)
    if parameter and parameter.syntax == "type":
        try:
            return constant(Null(type_constraint(node)))
        except GroundworkError as problem:
            return failure(problem.diagnostics[0].summary, problem.diagnostics[0].detail, node.span)
    code = compiler.compile(node)
    root = node.source if isinstance(node, Traversal) else node
    if parameter and parameter.syntax == "reference" and not isinstance(root, Variable):
        reason = "it must be a direct reference to a string that is defined elsewhere"
        return failure(*function.explain(FunctionError(reason, position)), node.span)
    return code


def _caller(function: Function, node: Call, arguments: list[Code]) -> Run:
    runs = [argument.run for argument in arguments]
    call, expands = function.call, node.expands

    def run(frame: Frame) -> Value:
        before = len(frame.problems)
        values = [argument(frame) for argument in runs]
        if expands:
            items = _expanded(frame, values.pop(), node)
            if items is None:
                return UNKNOWN
            values += items
        if len(frame.problems) > before:
            return UNKNOWN
        try:
            result = call(values, frame.scope.context)
        except FunctionError as problem:
            summary, detail = function.explain(problem.without_values() if frame.secret else problem)
            if problem.argument is None or not node.arguments:
                return frame.fail(summary, detail, node.span)
            culprit = node.arguments[min(problem.argument, len(node.arguments) - 1)]
            return frame.fail(summary, detail, culprit.span, node.span)
        if type(result) is str and len(result) > LONG_TEXT:
            frame.spend_text(len(result), node.span)
        return result

    return run


def _expanded(frame: Frame, value: Value, node: Call) -> list[Value] | None:
    """The arguments that `value...` stands for, if they can be told."""
    value, marks = unmark(value)
    if isinstance(value, Sequential):
        return [mark(item, marks) for item in value.items] if marks else value.items
    kind = type_of(value)
    if isinstance(value, Null) or not (kind is DYNAMIC or isinstance(kind, ListType | SetType | TupleType)):
        detail = "The argument before ... must be a tuple, list or set, and not null."
        frame.fail("Invalid expanding argument value", detail, node.arguments[-1].span)
    return None


def _candidates(frame: Frame, node: Call, runs: list[Run]) -> list[Run] | None:
    if not node.expands:
        return runs
    items = _expanded(frame, runs[-1](frame), node)
    return None if items is None else [*runs[:-1], *(constant(item).run for item in items)]


def _try(node: Call, runs: list[Run]) -> Run:
    def run(frame: Frame) -> Value:
        candidates = _candidates(frame, node, runs)
        if candidates is None:
            return UNKNOWN
        before = len(frame.problems)
        dropped: list[Problem] = []
        for candidate in candidates:
            value = candidate(frame)
            if len(frame.problems) == before:
                # An unknown part might still fail once it is known.
                return value if is_wholly_known(value) else UNKNOWN
            dropped += frame.take_problems(before)
        return frame.fail("Error in function call", lambda: "\n".join(_why_try_failed(dropped)), node.span)

    return run


def _why_try_failed(problems: list[Problem]) -> Iterator[str]:
    reason = "no expression succeeded:" if problems else "at least one argument is required."
    yield f'Call to function "try" failed: {reason}'
    for problem in distinct(problems):
        yield f"- {problem.summary} (at {problem.span}): {problem.text()}"


def _can(node: Call, runs: list[Run]) -> Run:
    def run(frame: Frame) -> Value:
        candidates = _candidates(frame, node, runs)
        if candidates is None:
            return UNKNOWN
        if len(candidates) != 1:
            summary = f"{'Too many' if candidates else 'Not enough'} function arguments"
            return frame.fail(summary, 'Function "can" expects 1 argument.', node.span)
        before = len(frame.problems)
        value = candidates[0](frame)
        if frame.take_problems(before):
            return False
        return True if is_wholly_known(value) else UNKNOWN_BOOL

    return run


_SPECIAL_FORMS: dict[str, Callable[[Call, list[Run]], Run]] = {"try": _try, "can": _can}
