"""An expression that is ready to evaluate."""

from __future__ import annotations

from collections.abc import Sequence

from ..diagnostics import error
from ..limits import too_deep
from ..scope import Reference, Scope
from ..syntax.tree import Node
from ..values import Value, check_limits
from .code import Code, Frame
from .compiler import Compiler, Roots
from .explain import Mention, report


class Expression:
    """`bound` are the names whose values the scope's bindings hold, such as a dynamic block's iterator."""

    __slots__ = ("_mentions", "_run", "_value", "node", "references", "span")

    def __init__(self, node: Node, bound: frozenset[str] = frozenset()) -> None:
        self._compile(node, Compiler(Roots.REFERENCES, bound))

    @classmethod
    def compiled_by(cls, compiler: Compiler, node: Node) -> Expression:
        expression = cls.__new__(cls)
        expression._compile(node, compiler)
        return expression

    @classmethod
    def from_code(
        cls, node: Node, code: Code, references: Sequence[Reference], mentions: Sequence[Mention]
    ) -> Expression:
        """A part of a larger expression, to be evaluated alone as well."""
        expression = cls.__new__(cls)
        expression._adopt(node, code, references, mentions)
        return expression

    def _compile(self, node: Node, compiler: Compiler) -> None:
        try:
            code = compiler.compile(node)
        except RecursionError:
            raise too_deep(node.span) from None
        self._adopt(node, code, compiler.references, compiler.mentions)

    def _adopt(
        self, node: Node, code: Code, references: Sequence[Reference], mentions: Sequence[Mention]
    ) -> None:
        self.node = node
        self.span = node.span
        self.references = tuple(references)
        self._run = code.run
        self._value = code.value
        self._mentions = mentions

    def evaluate(self, scope: Scope) -> Value:
        if self._value is not None:
            return self._value
        frame = Frame(scope)
        try:
            value = self._run(frame)
            if type(value) is not str:
                check_limits(value, self.span)
        except MemoryError:
            raise error(
                "Out of memory", "This expression needs more memory than there is.", self.span
            ) from None
        except RecursionError:
            detail = "The values or templates that this expression uses lie too deeply inside one another."
            raise error("Nesting is too deep", detail, self.span) from None
        if frame.problems:
            raise report(frame.problems, self._mentions, scope)
        return value

    def __repr__(self) -> str:
        return f"Expression({self.span})"
