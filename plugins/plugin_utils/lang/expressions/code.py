"""Compiled code, and the state of one evaluation.

A closure does not raise when an operand is wrong. It notes a problem and returns an unknown value of the
type that it would have had. That is how one run reports every mistake, and how the branch that a
conditional does not take can fail and still have a say in the result's type.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeAlias

from ..diagnostics import Span
from ..limits import MAX_TEXT, MAX_VALUES, TEXT_PER_VALUE, too_large
from ..scope import Scope
from ..values import UNKNOWN, Value

# Shorter text is not worth the time that counting it would take.
LONG_TEXT = 256


class Problem(NamedTuple):
    summary: str
    # A function when the text is costly, since `try` and conditionals drop most problems unread.
    detail: str | Callable[[], str]
    span: Span
    # The stretch of source whose references are worth showing.
    context: Span
    # The loop variables at the time; empty if they may be secret.
    locals: dict[int, Value]

    def text(self) -> str:
        return self.detail if isinstance(self.detail, str) else self.detail()


class Frame:
    __slots__ = ("locals", "problems", "scope", "secret", "spent")

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.problems: list[Problem] = []
        self.locals: dict[int, Value] = {}
        # Whether a loop is going over a sensitive collection, whose items carry no marks of their own.
        self.secret = False
        self.spent = 0

    def spend(self, values: int, span: Span) -> None:
        """Count work towards the limit. Passing it ends the evaluation, even inside `try`."""
        self.spent += values
        if self.spent > MAX_VALUES:
            raise too_large(span)

    def spend_text(self, length: int, span: Span) -> None:
        if length > MAX_TEXT:
            raise too_large(span)
        self.spend(length // TEXT_PER_VALUE, span)

    def fail(
        self, summary: str, detail: str | Callable[[], str], span: Span, context: Span | None = None
    ) -> Value:
        shown = {} if self.secret else self.locals.copy()
        self.problems.append(Problem(summary, detail, span, context or span, shown))
        return UNKNOWN

    def take_problems(self, start: int) -> list[Problem]:
        """Remove and return the problems noted since there were `start` of them."""
        taken = self.problems[start:]
        del self.problems[start:]
        return taken


def distinct(problems: list[Problem]) -> Iterable[Problem]:
    """A loop makes the same mistake for every item. The first is enough."""
    first: dict[tuple[str, Span], Problem] = {}
    for problem in problems:
        first.setdefault((problem.summary, problem.span), problem)
    return first.values()


Run: TypeAlias = Callable[[Frame], Value]

# What a piece of code depends on, as bits. With none set it is a constant.
SCOPE = 1
INSTANCE = 2


def local_bit(slot: int) -> int:
    return 4 << slot


class Code(NamedTuple):
    run: Run
    needs: int
    # Set for a constant.
    value: Value | None = None


def constant(value: Value) -> Code:
    return Code(lambda frame: value, 0, value)


def needs_of(parts: Iterable[Code]) -> int:
    needs = 0
    for part in parts:
        needs |= part.needs
    return needs


def failure(summary: str, detail: str, span: Span) -> Code:
    """A mistake that counts only if it is reached, and that `try` can catch."""
    return Code(lambda frame: frame.fail(summary, detail, span), SCOPE)


_NO_SCOPE: Any = None


def optimized(run: Run, needs: int) -> Code:
    """Evaluate now what needs nothing, and once per block what is the same for all its instances."""
    if not needs:
        frame = Frame(_NO_SCOPE)
        value = run(frame)
        return Code(run, SCOPE) if frame.problems else constant(value)
    if needs != SCOPE:
        return Code(run, needs)

    def shared(frame: Frame) -> Value:
        invariants = frame.scope.invariants
        value = invariants.get(run)
        if value is None:
            before = len(frame.problems)
            value = run(frame)
            if len(frame.problems) == before:
                invariants[run] = value
        return value

    return Code(shared, needs)
