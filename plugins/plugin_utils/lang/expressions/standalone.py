"""Evaluation outside any module: constants, and templates with their own variables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

from ..diagnostics import Span, did_you_mean, error
from ..scope import Reference
from ..syntax.tree import Literal, Node
from ..values import Value
from .compiler import Compiler, Roots
from .expression import Expression

if TYPE_CHECKING:
    from ..functions.context import FunctionContext

_MAX_KEPT_TEMPLATES = 256
# By the identity of the node, which the expression keeps alive. Each instance renders the same file.
_templates: dict[int, tuple[Expression, dict[str, Span]]] = {}


class _BareScope:
    def __init__(self, bindings: Mapping[str, Value], context: FunctionContext | None) -> None:
        self.bindings = bindings
        # Without a context no call is compiled.
        self.context = cast("FunctionContext", context)
        self.invariants: dict[object, Value] = {}

    def resolve(self, reference: Reference) -> Value:
        raise AssertionError("no reference is compiled for this scope")

    def select(self, reference: Reference, key: Value) -> None:
        return None


def evaluate_alone(node: Node, context: FunctionContext | None) -> Value:
    if isinstance(node, Literal):
        return node.value
    compiler = Compiler(Roots.FORBIDDEN, calls=context is not None)
    return Expression.compiled_by(compiler, node).evaluate(_BareScope({}, context))


def render_template(node: Node, variables: Mapping[str, Value], context: FunctionContext) -> Value:
    """Every name that the template mentions must be given, even in a branch that is not taken."""
    compiled = _templates.get(id(node))
    if compiled is None:
        compiler = Compiler(Roots.TEMPLATE_VARIABLES)
        compiled = Expression.compiled_by(compiler, node), dict(reversed(compiler.bindings))
        if len(_templates) >= _MAX_KEPT_TEMPLATES:
            _templates.clear()
        _templates[id(node)] = compiled
    expression, first_uses = compiled
    if missing := first_uses.keys() - variables.keys():
        name = min(missing, key=first_uses.__getitem__)
        detail = f'The vars map does not contain key "{name}".{did_you_mean(name, variables)}'
        raise error("Unknown variable", detail, first_uses[name])
    return expression.evaluate(_BareScope(variables, context))
