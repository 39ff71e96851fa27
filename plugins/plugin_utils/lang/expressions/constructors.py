"""Tuples and objects written out item by item."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..convert import ConversionError, convert
from ..diagnostics import Span
from ..static import keyword, traversal
from ..syntax.tree import JsonString, Node, ObjectOf, Traversal, TupleOf
from ..types import STRING
from ..values import NO_MARKS, UNKNOWN, Null, Object, Tuple, Value, mark, unmark
from .code import Code, Frame, constant, failure, needs_of, optimized

if TYPE_CHECKING:
    from .compiler import Compiler


def compile_tuple(compiler: Compiler, node: TupleOf) -> Code:
    items = list(map(compiler.compile, node.items))
    runs = [item.run for item in items]
    return optimized(lambda frame: Tuple([run(frame) for run in runs]), needs_of(items))


def compile_object(compiler: Compiler, node: ObjectOf) -> Code:
    pairs = [(_compile_key(compiler, key), compiler.compile(value)) for key, value in node.items]
    needs = needs_of(code for pair in pairs for code in pair)
    named = {key.value: value.run for key, value in pairs if isinstance(key.value, str)}
    if len(named) == len(pairs):
        return optimized(lambda frame: Object({name: run(frame) for name, run in named.items()}), needs)

    def run(frame: Frame) -> Value:
        items: dict[str, Value] = {}
        marks, known = NO_MARKS, True
        for (key, value), (key_node, _) in zip(pairs, node.items, strict=True):
            name, key_marks = unmark(key.run(frame))
            name, item = _as_key(frame, name, key_node.span), value.run(frame)
            marks |= key_marks
            if not isinstance(name, str):
                known = False
            elif node.unique and name in items:
                frame.fail(
                    "Duplicate object attribute", "This object already has that attribute.", key_node.span
                )
            else:
                items[name] = item
        return mark(Object(items), marks) if known else UNKNOWN

    return optimized(run, needs)


def _compile_key(compiler: Compiler, node: Node) -> Code:
    if not isinstance(node, JsonString) and (name := keyword(node)):
        return constant(name)
    code = compiler.compile(node)
    if isinstance(node, Traversal) and traversal(node):
        detail = (
            "If this is a reference, wrap it in parentheses. If it is a name with dots, put it in quotes."
        )
        return failure("Ambiguous attribute key", detail, node.span)
    return code


def _as_key(frame: Frame, key: Value, span: Span) -> Value:
    if isinstance(key, Null):
        return frame.fail("Null value as key", "Can't use a null value as a key.", span)
    try:
        return convert(key, STRING)
    except ConversionError as problem:
        return frame.fail("Incorrect key type", f"Can't use this value as a key: {problem}.", span)
