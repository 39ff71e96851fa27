"""Comma-separated values. Python's csv module lets through stray quotes that Terraform refuses."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..text import normalize, quote
from ..types import DYNAMIC, STRING, ObjectType
from ..values import List, Object, Value
from .function import FunctionError, function, strings

_FIELD = re.compile(r'(?:"((?>(?:[^"]++|"")*))"|([^",\n]*+))(,|\n|\Z)')


def _problem(text: str, position: int, reason: str) -> FunctionError:
    line = text.count("\n", 0, position) + 1
    return FunctionError(f"CSV parse error on line {line}: {reason}")


def _records(text: str) -> Iterator[tuple[int, list[str]]]:
    """Each record, after the position where it starts. Blank lines are skipped."""
    position = 0
    while position < len(text):
        if text[position] == "\n":
            position += 1
            continue
        start, fields, ending = position, [], ","
        while ending == ",":
            field = _FIELD.match(text, position)
            if not field:
                quoting = text[position] == '"'
                reason = (
                    'extraneous or missing " in quoted-field' if quoting else 'bare " in non-quoted-field'
                )
                raise _problem(text, position, reason)
            fields.append(normalize(field[2] if field[1] is None else field[1].replace('""', '"')))
            position, ending = field.end(), field[3]
        yield start, fields


@function("csvdecode", *strings("str"), returns=DYNAMIC)
def csvdecode(text: str) -> Value:
    text = text.removesuffix("\r").replace("\r\n", "\n")
    records = _records(text)
    _, columns = next(records, (0, None))
    if columns is None:
        raise FunctionError("missing header line")
    attributes = {}
    for column in columns:
        if column in attributes:
            raise FunctionError("duplicate column name {}", None, quote(column))
        attributes[column] = STRING
    rows: list[Value] = []
    for position, fields in records:
        if len(fields) != len(columns):
            raise _problem(text, position, "wrong number of fields")
        rows.append(Object(dict(zip(columns, fields, strict=True))))
    return List(ObjectType(attributes), rows)
