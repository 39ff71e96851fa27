"""From an evaluation's problems to diagnostics that show the values involved, but never a secret."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..diagnostics import Diagnostic, GroundworkError, Span
from ..numbers import format_number
from ..scope import Scope
from ..static import Attr, Step
from ..text import quote
from ..types import DYNAMIC, type_name
from ..values import Keyed, Marked, Null, Object, Sequential, Unknown, Value, type_of
from .access import get_attr, get_index
from .code import Frame, Problem, Run, distinct

_MAX_SHOWN_CHARACTERS = 200
_MAX_SHOWN_VALUES = 12


class Mention(NamedTuple):
    """A name in the source: how to get its value again, and the constant steps that follow it."""

    name: str
    run: Run
    steps: tuple[Step, ...]
    span: Span


def report(problems: list[Problem], mentions: Sequence[Mention], scope: Scope) -> GroundworkError:
    return GroundworkError(
        *(
            Diagnostic(
                problem.summary,
                problem.text(),
                problem.span,
                values=tuple(sorted(set(_statements(problem, mentions, scope)))[:_MAX_SHOWN_VALUES]),
            )
            for problem in distinct(problems)
        )
    )


def _statements(problem: Problem, mentions: Sequence[Mention], scope: Scope) -> Iterator[str]:
    start, end = problem.context[1:3], problem.context[3:5]
    for mention in mentions:
        if start <= mention.span[1:3] < end:
            frame = Frame(scope)
            frame.locals = problem.locals
            # KeyError: a loop variable that is secret, or belongs to a loop inside the failed part.
            with suppress(KeyError, GroundworkError):
                name, value = _follow(mention, frame)
                if not (isinstance(value, Unknown) and value.type is DYNAMIC):
                    yield f"{name} {describe(value)}"


def _follow(mention: Mention, frame: Frame) -> tuple[str, Value]:
    """Go as far along the steps as they lead."""
    name, value, span = mention.name, mention.run(frame), mention.span
    for step in mention.steps:
        if isinstance(step, Attr):
            text, inner = f".{step.name}", get_attr(frame, value, step.name, span, span)
        else:
            text = f"[{quote(step.key) if isinstance(step.key, str) else format_number(step.key)}]"
            inner = get_index(frame, value, step.key, span, span)
        if frame.problems:
            break
        name, value = name + text, inner
    return name, value


def describe(value: Value) -> str:
    """The rest of a sentence whose subject is the value."""
    if isinstance(value, Marked):
        return "has a sensitive value" if "sensitive" in value.marks else "has an ephemeral value"
    if isinstance(value, Unknown):
        return f"is a {type_name(value.type)}, known only after apply"
    if isinstance(value, Null):
        return "is null"
    if isinstance(value, bool):
        return "is true" if value else "is false"
    if isinstance(value, Sequential | Keyed):
        size, kind = len(value.items), type_name(type_of(value))
        if isinstance(value, Object):
            return f"is object with {size or 'no'} attribute{'s' * (size != 1)}"
        return f"is {kind} with {size} element{'s' * (size != 1)}" if size else f"is empty {kind}"
    text = quote(value) if isinstance(value, str) else format_number(value)
    return f"is {text[:_MAX_SHOWN_CHARACTERS]}{'...' * (len(text) > _MAX_SHOWN_CHARACTERS)}"
