"""Functions that change a value's type or marks."""

from __future__ import annotations

from functools import partial

from ..convert import ConversionError, convert, type_name, unify
from ..text import quote
from ..types import BOOL, DYNAMIC, NUMBER, STRING, ListType, MapType, SetType, Type
from ..values import (
    EPHEMERAL,
    SENSITIVE,
    Null,
    Unknown,
    Value,
    has_marks,
    map_children,
    mark,
    type_of,
    unmark,
)
from .function import FunctionError, Parameter, anything, converted, function, kind_of

_ADVICE: dict[Type, str] = {
    BOOL: 'only the strings "true" or "false" are allowed',
    NUMBER: "given string must be a decimal representation of a number",
}


def _to(wanted: Type, value: Value) -> Value:
    try:
        result = convert(value, wanted)
    except ConversionError:
        bare = unmark(value)[0]
        if isinstance(bare, str) and wanted in _ADVICE:
            message = f"cannot convert {{}} to {type_name(wanted)}; {_ADVICE[wanted]}"
            raise FunctionError(message, 0, quote(bare)) from None
        raise FunctionError(f"cannot convert {kind_of(value)} to {type_name(wanted)}", 0) from None
    bare, marks = unmark(value)
    return mark(Unknown(wanted), marks) if isinstance(bare, Unknown) else result


_TARGETS: dict[str, Type] = {
    "tobool": BOOL,
    "tonumber": NUMBER,
    "tostring": STRING,
    "tolist": ListType(DYNAMIC),
    "toset": SetType(DYNAMIC),
    "tomap": MapType(DYNAMIC),
}
for _name, _wanted in _TARGETS.items():
    function(_name, anything("v", marked=True), returns=_wanted, nullable=True)(partial(_to, _wanted))


@function(
    "convert",
    anything("value"),
    Parameter("type", null=True, marked=True, syntax="type"),
    returns=DYNAMIC,
    nullable=True,
)
def convert_(value: Value, constraint: Null) -> Value:
    return converted(Unknown() if isinstance(value, Unknown) else value, constraint.type, 0)


@function("coalesce", variadic=anything("vals"), returns=DYNAMIC)
def coalesce(*candidates: Value) -> Value:
    common = unify([type_of(candidate) for candidate in candidates]) if candidates else None
    if common is None:
        raise FunctionError("all arguments must have the same type")
    for candidate in candidates:
        try:
            candidate = convert(candidate, common)
        except ConversionError:
            # Terraform passes over what it cannot convert, as if it were null.
            continue
        if isinstance(candidate, Unknown):
            return Unknown(common)
        if not isinstance(candidate, Null) and (common is not STRING or candidate != ""):
            return candidate
    raise FunctionError("no non-null, non-empty-string arguments")


_VALUE = anything("value", marked=True)


@function("sensitive", _VALUE, returns=type_of, nullable=True)
def sensitive(value: Value) -> Value:
    return mark(value, SENSITIVE)


@function("nonsensitive", _VALUE, returns=type_of, nullable=True)
def nonsensitive(value: Value) -> Value:
    value, marks = unmark(value)
    return mark(value, marks - SENSITIVE)


@function("issensitive", _VALUE, returns=BOOL, nullable=True)
def issensitive(value: Value) -> Value:
    value, marks = unmark(value)
    return marks >= SENSITIVE or (Unknown(BOOL) if isinstance(value, Unknown) else False)


@function("ephemeralasnull", _VALUE, returns=type_of, nullable=True)
def ephemeralasnull(value: Value) -> Value:
    if not has_marks(value):
        return value
    bare, marks = unmark(value)
    if marks >= EPHEMERAL:
        return mark(Null(type_of(bare)), marks - EPHEMERAL)
    return mark(map_children(bare, ephemeralasnull), marks)
