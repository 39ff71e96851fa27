"""HCL's JSON syntax. Which properties are blocks cannot be seen in the file, so the reader has to say."""

from __future__ import annotations

import json
import re
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import GroundworkError, Span, error
from ..limits import MAX_NESTING, too_deep
from ..numbers import parse_number
from ..text import normalize
from ..values import NULL, Null, Value
from .characters import check_encoding, invalid_character
from .files import decode_source, read_source
from .tree import Attribute, Block, Body, JsonString, Literal, Node, ObjectOf, TupleOf, between

_WRONG_TYPE = "Incorrect JSON value type"


class JsonBody(NamedTuple):
    node: Node
    span: Span

    def content(self, blocks: Mapping[str, int], *, literal: Container[str] = ()) -> Body:
        """One level, given each block type's label count. Strings in `literal` attributes are just text."""
        body = Body({}, [], self.span)
        for key, value in _properties(self.node, "arguments and blocks"):
            name = key.text
            if name in blocks:
                body.blocks.extend(_blocks(name, (), blocks[name], value, key.span))
            elif name in body.attributes:
                detail = f'The argument "{name}" was already set at {body.attributes[name].span}.'
                raise error("Duplicate argument", detail, key.span)
            elif name != "//":
                expression = _as_text(value) if name in literal else value
                body.attributes[name] = Attribute(name, expression, between(key.span, value.span))
        return body


def _is_null(node: Node) -> bool:
    return isinstance(node, Literal) and isinstance(node.value, Null)


def _properties(node: Node, purpose: str) -> Iterator[tuple[JsonString, Node]]:
    """An array of objects counts as one object, so that an order can be given."""
    for part in () if _is_null(node) else node.items if isinstance(node, TupleOf) else [node]:
        if not isinstance(part, ObjectOf):
            raise error(_WRONG_TYPE, f"A JSON object is required here, to give {purpose}.", part.span)
        yield from ((key, value) for key, value in part.items if isinstance(key, JsonString))


def _blocks(type: str, labels: tuple[str, ...], missing: int, node: Node, header: Span) -> Iterator[Block]:
    if missing:
        labelled = list(_properties(node, f"the labels of {type} blocks"))
        if not labelled:
            raise error(
                "Missing block label", f"A property is required here, to label a {type} block.", node.span
            )
        for key, value in labelled:
            yield from _blocks(type, (*labels, key.text), missing - 1, value, key.span)
    elif isinstance(node, TupleOf):
        for item in node.items:
            start = item.span._replace(end_line=item.span.line, end_column=item.span.column + 1)
            yield Block(type, labels, JsonBody(item, item.span), start)
    elif isinstance(node, ObjectOf):
        yield Block(type, labels, JsonBody(node, node.span), header)
    elif not _is_null(node):
        raise error(_WRONG_TYPE, f"A {type} block is a JSON object, or an array of them.", node.span)


def _as_text(node: Node) -> Node:
    if isinstance(node, TupleOf):
        return node._replace(items=[_as_text(item) for item in node.items])
    if isinstance(node, ObjectOf):
        return node._replace(items=[(_as_text(key), _as_text(value)) for key, value in node.items])
    return node._replace(literal=True) if isinstance(node, JsonString) else node


def parse_json_file(path: Path, name: str) -> JsonBody:
    return parse_json(decode_source(read_source(path, name)), name)


def parse_json(text: str, name: str) -> JsonBody:
    reader = _Reader(text, name)
    root = reader.value(0)
    if reader.token:
        raise reader.unexpected(
            "Extraneous data after value", "Extra characters appear after the JSON value."
        )
    if not isinstance(root, ObjectOf | TupleOf):
        raise error(
            "Root value must be object", "The file must hold a JSON object, or an array of them.", root.span
        )
    return JsonBody(root, root.span)


_TOKEN = re.compile(r'([ \t\r\n]*+)("(?>(?:[^"\\\n]++|\\.)*)"?|[0-9A-Za-z_+.-]++|.|\Z)')
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_KEYWORDS: dict[str, Value] = {"true": True, "false": False, "null": NULL}


class _Reader:
    """The `json` module gives no positions and hides repeated names, and both are needed."""

    def __init__(self, text: str, name: str) -> None:
        self._matches = _TOKEN.finditer(text)
        self._line_start = 0
        self.token = ""
        self.span = Span(name, 1, 1, 1, 1)
        self._advance()

    def _advance(self) -> Span:
        """Move to the next token, and return the place of the one left behind."""
        left, match = self.span, next(self._matches)
        space, self.token = match.groups()
        line = left.line
        if "\n" in space:
            line += space.count("\n")
            self._line_start = match.start() + space.rindex("\n") + 1
        column = match.start(2) - self._line_start + 1
        self.span = Span(left.file, line, column, line, column + len(self.token))
        return left

    def unexpected(self, summary: str, detail: str) -> GroundworkError:
        if not self.token[:1].isascii():
            return invalid_character(self.token[0], self.span)
        return error(summary, detail, self.span)

    def value(self, depth: int) -> Node:
        token = self.token
        if token.startswith('"'):
            return self._string()
        if token in ("{", "["):
            if depth >= MAX_NESTING:
                raise too_deep(self.span)
            return self._object(depth + 1) if token == "{" else self._array(depth + 1)
        if token in _KEYWORDS:
            return Literal(_KEYWORDS[token], self._advance())
        if _NUMBER.fullmatch(token):
            try:
                return Literal(parse_number(token), self._advance())
            except ValueError as problem:
                raise self.unexpected("Invalid JSON number", f"This cannot be read: {problem}.") from None
        if token[:1].isalpha():
            raise self.unexpected(
                "Invalid JSON keyword", "The keywords are true, false and null; text needs quotes."
            )
        if token[:1].isdigit() or token[:1] in ("-", "+", "."):
            raise self.unexpected("Invalid JSON number", "There is a syntax error in this number.")
        summary = "Missing JSON value" if token in ("", "}", "]") else "Invalid start of value"
        raise self.unexpected(summary, "A JSON value starts with a brace, bracket, quote, digit or keyword.")

    def _string(self) -> JsonString:
        check_encoding(self.token, self.span)
        try:
            text = json.loads(self.token)
        except json.JSONDecodeError as problem:
            raise self.unexpected("Invalid JSON string", f"{problem.msg.removesuffix(' at')} here.") from None
        if not text.isascii():
            text = normalize(_SURROGATE.sub("\ufffd", text))
        return JsonString(text, self._advance())

    def _items(self, noun: str, closer: str) -> Iterator[None]:
        """Stop before each item of the object or array that opens here, and end on its closer."""
        opener = self._advance()
        while self.token != closer:
            if not self.token:
                raise error(f"Unclosed {noun}", f'No closing "{closer}" was found for this {noun}.', opener)
            yield
            if self.token == ",":
                comma = self._advance()
                if self.token == closer:
                    raise error(
                        f"Trailing comma in {noun}", "JSON allows no comma after the last item.", comma
                    )
            elif self.token not in (closer, ""):
                raise self.unexpected("Missing attribute separator comma", f'Expected a comma or "{closer}".')

    def _array(self, depth: int) -> TupleOf:
        opener = self.span
        items = [self.value(depth) for _ in self._items("array", "]")]
        return TupleOf(items, between(opener, self._advance()))

    def _object(self, depth: int) -> ObjectOf:
        opener = self.span
        items: list[tuple[Node, Node]] = []
        for _ in self._items("object", "}"):
            if not self.token.startswith('"'):
                raise self.unexpected(
                    "Invalid object property name", "A property name is a string in double quotes."
                )
            key = self._string()
            if self.token != ":":
                raise self.unexpected(
                    "Missing property value colon", "A colon must follow a property's name."
                )
            self._advance()
            items.append((key, self.value(depth)))
        return ObjectOf(items, between(opener, self._advance()), unique=True)
