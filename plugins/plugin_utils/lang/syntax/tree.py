"""What a source file says, as plain picklable data. Nothing here is changed once parsing ends.

Chains (`a + b + c`, `a.b[c]`, `a ? b : c ? d : e`) are flat, so that their length costs no recursion.
"""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from ..diagnostics import Span

if TYPE_CHECKING:
    from ..values import Value
    from .json_body import JsonBody


class Literal(NamedTuple):
    """A number, `true`, `false`, `null`, or a string with nothing interpolated."""

    value: Value
    span: Span


class Variable(NamedTuple):
    name: str
    span: Span


class Template(NamedTuple):
    """Parts joined into a string. An `if` directive is a `Conditional` part."""

    parts: list[Node]
    span: Span


class TemplateLoop(NamedTuple):
    """A `for` directive: the loop's results, joined."""

    loop: For
    span: Span


class Wrapped(NamedTuple):
    """`(inner)` or `"${inner}"`: the same value, but no longer a bare name."""

    inner: Node
    span: Span


class JsonString(NamedTuple):
    """A string in a JSON file: a template, an expression or plain text, depending on who reads it."""

    text: str
    span: Span
    # Whether evaluating it gives the text as it stands.
    literal: bool = False


class TupleOf(NamedTuple):
    items: list[Node]
    span: Span


class ObjectOf(NamedTuple):
    items: list[tuple[Node, Node]]
    span: Span
    # JSON refuses a key given twice; in the native syntax the last one wins.
    unique: bool = False


class For(NamedTuple):
    key_name: str | None
    value_name: str
    collection: Node
    # Set when the result is an object.
    key: Node | None
    value: Node
    condition: Node | None
    grouped: bool
    span: Span


class Call(NamedTuple):
    name: str
    arguments: list[Node]
    # Whether `...` follows the last argument.
    expands: bool
    name_span: Span
    span: Span


class Unary(NamedTuple):
    operator: str
    operand: Node
    span: Span


class Operation(NamedTuple):
    """Binary operators, applied from left to right."""

    first: Node
    rest: list[tuple[str, Node]]
    span: Span


class Conditional(NamedTuple):
    """Pairs of condition and result, the innermost (the last one written) first."""

    branches: list[tuple[Node, Node]]
    otherwise: Node
    span: Span


class GetAttr(NamedTuple):
    name: str
    span: Span


class GetIndex(NamedTuple):
    key: Node
    # Written `.0`, which unlike `[0]` stays inside a `.*` splat.
    dotted: bool
    span: Span


class Splat(NamedTuple):
    """`[*]` applies all later steps to each item; `.*` only the dotted ones that follow it directly."""

    dotted: bool
    span: Span


Access: TypeAlias = GetAttr | GetIndex | Splat


class Traversal(NamedTuple):
    source: Node
    steps: list[Access]
    span: Span


Node: TypeAlias = (
    Literal
    | Variable
    | Template
    | TemplateLoop
    | Wrapped
    | JsonString
    | TupleOf
    | ObjectOf
    | For
    | Call
    | Unary
    | Operation
    | Conditional
    | Traversal
)


class Attribute(NamedTuple):
    name: str
    expression: Node
    span: Span


class Block(NamedTuple):
    type: str
    labels: tuple[str, ...]
    body: Body | JsonBody
    # The header: type and labels.
    span: Span


class Body(NamedTuple):
    attributes: dict[str, Attribute]
    blocks: list[Block]
    span: Span

    def content(self, blocks: Mapping[str, int], *, literal: Container[str] = ()) -> Body:
        """The native syntax needs no schema to tell blocks from attributes; see `JsonBody.content`."""
        return self


def between(first: Span, last: Span) -> Span:
    return Span(first.file, first.line, first.column, last.end_line, last.end_column)
