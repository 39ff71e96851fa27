"""The narrow way in which expressions get at the values that they refer to."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, Protocol

from .diagnostics import Span
from .values import Value

if TYPE_CHECKING:
    from .expressions import Expression
    from .functions.context import FunctionContext
    from .static import Step
    from .syntax.tree import Node


class Reference(NamedTuple):
    """One mention of something outside an expression."""

    # What is referred to: ("var", "x"), ("data", "type", "name"), ("type", "name") for a resource, ...
    names: tuple[str, ...]
    # The constant steps that follow the names.
    steps: tuple[Step, ...]
    span: Span
    # Set when just one instance is wanted: `x.y[selector]`, or `element(x.y[*].id, selector)`, which wraps.
    selector: Expression | None = None
    wraps: bool = False


class Scope(Protocol):
    """A `GroundworkError` from either method ends the evaluation; `try` does not catch it."""

    @property
    def bindings(self) -> Mapping[str, Value]:
        """The values of the names that the expression was told are bound."""

    @property
    def context(self) -> FunctionContext: ...

    @property
    def invariants(self) -> dict[object, Value]:
        """Where results that are the same for all instances of a block are kept."""

    def resolve(self, reference: Reference) -> Value:
        """The value of the reference's names."""

    def select(self, reference: Reference, key: Value) -> Value | None:
        """The instance that the selector's value picks, or None to have `resolve` and indexing decide."""


def evaluate_constant(node: Node, context: FunctionContext | None = None) -> Value:
    """Evaluate what may refer to nothing. Without a context, calls are errors and JSON strings are text."""
    from .expressions import evaluate_alone

    return evaluate_alone(node, context)
