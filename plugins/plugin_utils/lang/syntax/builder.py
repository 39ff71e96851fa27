"""One method per grammar rule. Lark calls each as it completes a branch, so depth costs no recursion."""

from __future__ import annotations

from typing import Any

from ..diagnostics import Diagnostic, GroundworkError, error
from ..numbers import Number, parse_number
from ..text import normalize
from ..values import NULL, Value
from .postlexer import Lexeme
from .templates import Sequence, build_template
from .tree import (
    Access,
    Attribute,
    Block,
    Body,
    Call,
    Conditional,
    For,
    GetAttr,
    GetIndex,
    Literal,
    Node,
    ObjectOf,
    Operation,
    Splat,
    Traversal,
    TupleOf,
    Unary,
    Variable,
    Wrapped,
    between,
)

_CONSTANTS: dict[str, Value] = {"true": True, "false": False, "null": NULL}


def _nodes(children: list[Any]) -> list[Any]:
    return [child for child in children if type(child) is not Lexeme]


def _has(children: list[Any], token: str) -> bool:
    return any(type(child) is Lexeme and child.type == token for child in children)


def _number(lexeme: Lexeme) -> Number:
    try:
        return parse_number(lexeme.value)
    except ValueError as problem:
        raise error("Invalid number literal", f"This cannot be read: {problem}.", lexeme.span) from None


def _label(child: Any) -> str:
    if type(child) not in (Lexeme, Literal):
        raise error("Invalid string literal", "A block label cannot hold a template sequence.", child.span)
    return str(child.value)


def _accessed(source: Node, step: Access) -> Traversal:
    if isinstance(source, Traversal):
        source.steps.append(step)
        return Traversal(source.source, source.steps, between(source.span, step.span))
    return Traversal(source, [step], between(source.span, step.span))


class Builder:
    def first(self, children: list[Any]) -> Any:
        return children[0]

    def children(self, children: list[Any]) -> list[Any]:
        return children

    start = lone_expression = binary_operator = first
    template = binary_term = arguments = children

    def body(self, children: list[Any]) -> tuple[dict[str, Attribute], list[Block]]:
        attributes: dict[str, Attribute] = {}
        blocks: list[Block] = []
        repeats: list[Diagnostic] = []
        for item in children[::2]:
            if isinstance(item, Block):
                blocks.append(item)
            elif (first := attributes.setdefault(item.name, item)) is not item:
                detail = f'The argument "{item.name}" was already set at {first.span}.'
                repeats.append(Diagnostic("Attribute redefined", detail, item.span))
        if repeats:
            raise GroundworkError(*repeats)
        return attributes, blocks

    def attribute(self, children: list[Any]) -> Attribute:
        name, _, expression = children
        return Attribute(name.value, expression, between(name.span, expression.span))

    def block(self, children: list[Any]) -> Block:
        brace = next(
            n for n, child in enumerate(children) if type(child) is Lexeme and child.type == "LBRACE"
        )
        inside = children[-2]
        span = between(children[brace].span, children[-1].span)
        if isinstance(inside, Attribute):
            body = Body({inside.name: inside}, [], span)
        else:
            body = Body({}, [], span) if isinstance(inside, Lexeme) else Body(inside[0], inside[1], span)
        header = between(children[0].span, children[brace - 1].span)
        return Block(children[0].value, tuple(map(_label, children[1:brace])), body, header)

    def identifier(self, children: list[Lexeme]) -> str:
        return str(children[0].value)

    def variable(self, children: list[Lexeme]) -> Node:
        _, name, span = children[0]
        return Literal(_CONSTANTS[name], span) if name in _CONSTANTS else Variable(name, span)

    def number(self, children: list[Lexeme]) -> Literal:
        return Literal(_number(children[0]), children[0].span)

    def plain_string(self, children: list[Lexeme]) -> Literal:
        return Literal(normalize(children[0].value[1:-1]), children[0].span)

    def string(self, children: list[Any]) -> Node:
        return build_template(children[1:-1], between(children[0].span, children[-1].span))

    def heredoc(self, children: list[Lexeme]) -> Any:
        return children[0].value

    def sequence(self, children: list[Any]) -> Sequence:
        opener, last = children[0], children[-1]
        return Sequence(
            children[1].value if opener.type == "DIRECTIVE_START" else "",
            None if isinstance(last, Lexeme) else last,
            [child for child in children if isinstance(child, str)],
            opener.value.endswith("~"),
            opener.span,
        )

    def parentheses(self, children: list[Any]) -> Wrapped:
        return Wrapped(children[1], between(children[0].span, children[2].span))

    def object_elem(self, children: list[Any]) -> tuple[Node, Node]:
        return children[0], children[2]

    def function_call(self, children: list[Any]) -> Call:
        given = children[-2] if isinstance(children[-2], list) else []
        name = children[: -3 if given else -2]
        return Call(
            "".join(part.value for part in name),
            _nodes(given),
            _has(given[-1:], "ELLIPSIS"),
            between(name[0].span, name[-1].span),
            between(name[0].span, children[-1].span),
        )

    def get_attr(self, children: list[Any]) -> Traversal:
        source, dot, name = children
        return _accessed(source, GetAttr(name.value, between(dot.span, name.span)))

    def short_index(self, children: list[Any]) -> Traversal:
        source, dot, digits = children
        if "." in digits.value:
            detail = "Two indexes in a row cannot both be written with dots. Write [0][1] instead of .0.1."
            raise error("Invalid legacy index syntax", detail, digits.span)
        key = Literal(_number(digits), digits.span)
        return _accessed(source, GetIndex(key, True, between(dot.span, digits.span)))

    def index(self, children: list[Any]) -> Traversal:
        source, opener, key, closer = children
        return _accessed(source, GetIndex(key, False, between(opener.span, closer.span)))

    def splat(self, children: list[Any]) -> Traversal:
        source = children[0]
        step = Splat(children[1].type == "DOT", between(children[1].span, children[-1].span))
        for earlier in reversed(source.steps) if step.dotted and isinstance(source, Traversal) else ():
            if isinstance(earlier, Splat) and earlier.dotted:
                detail = "A .* splat cannot be used inside another. Write [*] instead."
                raise error("Nested splat expression not allowed", detail, step.span)
            if not isinstance(earlier, GetAttr) and not earlier.dotted:
                break
        return _accessed(source, step)

    def unary_op(self, children: list[Any]) -> Unary:
        operator, operand = children
        return Unary(operator.value, operand, between(operator.span, operand.span))

    def binary_op(self, children: list[Any]) -> Operation:
        left, (operator, right) = children
        first, rest = (left.first, left.rest) if isinstance(left, Operation) else (left, [])
        rest.append((operator.value, right))
        return Operation(first, rest, between(left.span, right.span))

    def conditional(self, children: list[Any]) -> Conditional:
        condition, _, then, _, last = children
        branches, otherwise = (last.branches, last.otherwise) if isinstance(last, Conditional) else ([], last)
        branches.append((condition, then))
        return Conditional(branches, otherwise, between(condition.span, last.span))

    def for_intro(self, children: list[Any]) -> list[Any]:
        return _nodes(children)

    def for_cond(self, children: list[Any]) -> list[Node]:
        return children[1:]

    def for_tuple_expr(self, children: list[Any]) -> For:
        (*names, collection), *results = _nodes(children)
        condition = results.pop()[0] if isinstance(results[-1], list) else None
        return For(
            names[0] if len(names) == 2 else None,
            names[-1],
            collection,
            results[0] if len(results) == 2 else None,
            results[-1],
            condition,
            _has(children, "ELLIPSIS"),
            between(children[0].span, children[-1].span),
        )

    for_object_expr = for_tuple_expr

    # These two come last because their names hide the built-in types from later annotations.
    def tuple(self, children: list[Any]) -> TupleOf:
        return TupleOf(children[1:-1:2], between(children[0].span, children[-1].span))

    def object(self, children: list[Any]) -> ObjectOf:
        return ObjectOf(children[1:-1:2], between(children[0].span, children[-1].span))
