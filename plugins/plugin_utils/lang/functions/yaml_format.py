"""YAML."""

from __future__ import annotations

from ..types import DYNAMIC, STRING
from ..values import Unknown, Value, is_wholly_known
from .function import Parameter, function, strings


@function("yamldecode", *strings("src"), returns=DYNAMIC, nullable=True)
def yamldecode(text: str) -> Value:
    from .yaml_reader import read

    return read(text)


@function("yamlencode", Parameter("value", null=True, untyped=True), returns=STRING, nullable=True)
def yamlencode(value: Value) -> Value:
    from .yaml_writer import write

    return write(value) if is_wholly_known(value) else Unknown(STRING)
