"""Validation rules, preconditions, postconditions and assertions."""

from __future__ import annotations

from collections.abc import Iterable

from ...config.model import Condition
from ...lang.convert import ConversionError, convert
from ...lang.diagnostics import Problems, Span, error
from ...lang.expressions import Expression
from ...lang.types import BOOL, STRING, Type
from ...lang.values import Null, Unknown, Value, unmark
from ..program.nodes import ResourceNode
from .scope import Scope


def enforce(rules: Iterable[Condition], scope: Scope, summary: str | None, span: Span | None = None) -> None:
    """Raise the message of every rule that is known to be broken. With no summary, only try them out."""
    problems = Problems()
    for rule in rules:
        with problems:
            holds, _ = unmark(_evaluate(rule.condition, scope, BOOL, "Invalid condition result"))
            if holds is True and summary:
                continue
            message, marks = unmark(_evaluate(rule.message, scope, STRING, "Invalid error message"))
            if holds is False and summary:
                if marks:
                    message = f"The error message is {min(marks)}, so it is not shown."
                elif isinstance(message, Unknown):
                    message = "The error message is not known yet."
                origin = f"\n\nThis was checked by the rule at {rule.span}." if span else ""
                problems.add(summary, f"{str(message).strip()}{origin}", span or rule.condition.span)
    problems.check()


def _evaluate(expression: Expression, scope: Scope, wanted: Type, summary: str) -> Value:
    try:
        value = convert(expression.evaluate(scope), wanted)
    except ConversionError as problem:
        raise error(summary, f"The value is unsuitable: {problem}.", expression.span) from None
    if isinstance(unmark(value)[0], Null):
        raise error(summary, "The value must not be null.", expression.span)
    return value


def before_change(node: ResourceNode, scope: Scope) -> None:
    if node.block.lifecycle.preconditions:
        enforce(node.block.lifecycle.preconditions, scope, "Resource precondition failed")


def after_change(node: ResourceNode, scope: Scope, value: Value) -> Value:
    if node.block.lifecycle.postconditions:
        inside = scope.with_self(node.names, value)
        enforce(node.block.lifecycle.postconditions, inside, "Resource postcondition failed")
    return value
