"""The walk over an expression's tree, and the names that are in scope along the way."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from ..diagnostics import Span
from ..limits import MAX_NESTING, too_deep
from ..scope import Reference
from ..syntax import tree
from ..syntax.files import parse_template
from . import calls, conditionals, constructors, loops, operators, references, templates
from .code import Code, constant
from .explain import Mention


class Roots(Enum):
    """What a name means when no loop binds it."""

    REFERENCES = auto()
    TEMPLATE_VARIABLES = auto()
    FORBIDDEN = auto()


class Compiler:
    def __init__(self, roots: Roots, bound: frozenset[str] = frozenset(), *, calls: bool = True) -> None:
        self.bound = bound
        self.allows_calls = calls
        self.allows_references = roots is Roots.REFERENCES
        self.binds_all = roots is Roots.TEMPLATE_VARIABLES
        self.references: list[Reference] = []
        self.mentions: list[Mention] = []
        # Each use of a name whose value comes from the scope's bindings.
        self.bindings: list[tuple[str, Span]] = []
        # A loop variable's slot is its position here.
        self.locals: list[str | None] = []
        self._depth = 0

    def compile(self, node: tree.Node) -> Code:
        if isinstance(node, tree.Literal):
            return constant(node.value)
        self.descend(node.span)
        code = _COMPILERS[type(node)](self, node)
        self.ascend()
        return code

    def descend(self, span: Span) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise too_deep(span)

    def ascend(self) -> None:
        self._depth -= 1

    def slot_of(self, name: str) -> int | None:
        return next((n for n in reversed(range(len(self.locals))) if self.locals[n] == name), None)


def _wrapped(compiler: Compiler, node: tree.Wrapped) -> Code:
    return compiler.compile(node.inner)


def _json_string(compiler: Compiler, node: tree.JsonString) -> Code:
    if node.literal or not compiler.allows_calls or "{" not in node.text:
        return constant(node.text)
    return compiler.compile(parse_template(node.text, node.span.file, node.span.line, node.span.column + 1))


_COMPILERS: dict[type, Callable[[Compiler, Any], Code]] = {
    tree.Variable: references.compile_variable,
    tree.Traversal: references.compile_traversal,
    tree.Template: templates.compile_template,
    tree.TemplateLoop: templates.compile_template_loop,
    tree.Wrapped: _wrapped,
    tree.JsonString: _json_string,
    tree.TupleOf: constructors.compile_tuple,
    tree.ObjectOf: constructors.compile_object,
    tree.For: loops.compile_for,
    tree.Call: calls.compile_call,
    tree.Unary: operators.compile_unary,
    tree.Operation: operators.compile_operation,
    tree.Conditional: conditionals.compile_conditional,
}
