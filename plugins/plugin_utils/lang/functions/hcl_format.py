"""The functions of the built-in `terraform` provider: values to and from HCL's own syntax."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from ..diagnostics import GroundworkError
from ..numbers import format_number
from ..scope import evaluate_constant
from ..syntax.files import parse_body
from ..text import quote
from ..types import DYNAMIC, STRING
from ..values import Keyed, Marked, Null, Object, Sequential, Unknown, Value, is_wholly_known
from .function import FunctionError, Parameter, function, strings
from .graphemes import graphemes
from .json_format import unknown_encoding

_VALUE = Parameter("value", unknown=True, untyped=True)
_STRING = re.compile(r'"(?>(?:[^"\\]|\\.)*)"')
_NAME = re.compile(rf'(?:{_STRING.pattern}|[^ "]+)(?= = )')
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": r"\\"}


def is_identifier(name: str) -> bool:
    return not name.startswith("-") and name.replace("-", "_").isidentifier()


def _escaped(character: str) -> str:
    if character.isprintable() or character in _ESCAPES:
        return _ESCAPES.get(character, character)
    return f"\\u{ord(character):04x}" if ord(character) < 0x10000 else f"\\U{ord(character):08x}"


def _string(text: str) -> str:
    return '"' + "".join(map(_escaped, text)).replace("${", "$${").replace("%{", "%%{") + '"'


def _attributes(items: dict[str, Value]) -> str:
    return "".join(
        f"{key if is_identifier(key) else _string(key)} = {_source(items[key])}\n" for key in sorted(items)
    )


def _source(value: Value) -> str:
    assert not isinstance(value, Unknown | Marked)
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, Sequential):
        return f"[{', '.join(map(_source, value.items))}]"
    if isinstance(value, Keyed):
        return f"{{\n{_attributes(value.items)}}}" if value.items else "{}"
    if isinstance(value, Null):
        return "null"
    return str(value).lower() if isinstance(value, bool) else format_number(value)


def _opened(line: str) -> int:
    """How many more brackets the line opens than it closes."""
    bare = _STRING.sub("", line)
    return bare.count("[") + bare.count("{") - bare.count("]") - bare.count("}")


def _aligned(lines: list[str]) -> Iterator[str]:
    """Neighbouring attributes that each fit on a line have their equals signs in one column."""
    names = [None if _opened(line) else _NAME.match(line) for line in lines]
    for _, run in groupby(zip(lines, names, strict=True), key=lambda pair: bool(pair[1])):
        rows = [(line, name.end() if name else 0) for line, name in run]
        widest = max(len(graphemes(line[:end])) for line, end in rows)
        for line, end in rows:
            yield line[:end] + " " * (widest - len(graphemes(line[:end]))) + line[end:]


def _formatted(source: str) -> str:
    """As `terraform fmt` would have it: a line that opens brackets, however many, indents by one step."""
    steps: list[int] = []
    lines = []
    depth = 0
    for line in _aligned(source.split("\n")):
        opened = _opened(line)
        while steps and steps[-1] >= depth + opened:
            steps.pop()
        lines.append("  " * len(steps) + line)
        if opened > 0:
            steps.append(depth)
        depth += opened
    return "\n".join(lines)


@function("provider::terraform::encode_expr", _VALUE, returns=STRING)
def encode_expr(value: Value) -> Value:
    return _formatted(_source(value)) if is_wholly_known(value) else unknown_encoding(value)


@function("provider::terraform::encode_tfvars", _VALUE, returns=STRING)
def encode_tfvars(value: Value) -> Value:
    if not is_wholly_known(value):
        return Unknown(STRING)
    if not isinstance(value, Keyed):
        raise FunctionError("must be an object, whose attribute names become the variables' names", 0)
    for name in value.items:
        if not is_identifier(name):
            raise FunctionError("invalid variable name {}: it must be an identifier", 0, quote(name))
    return _formatted(_attributes(value.items))


@function("provider::terraform::decode_tfvars", *strings("src"), returns=DYNAMIC, nullable=True)
def decode_tfvars(text: str) -> Value:
    try:
        body = parse_body(text, "<decode_tfvars argument>")
        if body.blocks:
            raise FunctionError("invalid tfvars content: blocks are not allowed here")
        return Object({name: evaluate_constant(found.expression) for name, found in body.attributes.items()})
    except GroundworkError as problem:
        raise FunctionError("invalid tfvars content: {}", None, problem) from None
