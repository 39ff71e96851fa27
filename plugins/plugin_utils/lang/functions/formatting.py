"""`format` and `formatlist`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal, localcontext
from functools import lru_cache
from typing import NamedTuple, cast

from ..convert import ConversionError, convert
from ..numbers import NEGATIVE_ZERO, Number, Real, format_number, is_infinite
from ..text import normalize, quote
from ..types import BOOL, DYNAMIC, NUMBER, STRING, ListType, SetType, TupleType
from ..values import List, Null, Refinements, Sequential, Unknown, Value, is_wholly_known
from .function import FunctionError, Parameter, anything, check_text_size, function
from .graphemes import certain_prefix, graphemes
from .lists import has_known_length

MAX_WIDTH = 1_000_000
_FORMAT = Parameter("format", STRING)
_VERB = re.compile(r"%([-+#0 ]*+)([1-9][0-9]*+)?(?:\.([0-9]*+))?(?:\[([1-9][0-9]*+)\])?(.?)", re.DOTALL)
_INTEGER_PREFIXES = {"b": "0b", "d": "", "o": "0", "x": "0x", "X": "0X"}
_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


class _Verb(NamedTuple):
    text: str
    offset: int
    flags: str
    width: int
    precision: int | None
    # Counts from 1.
    argument: int
    letter: str


def _count(digits: str) -> int:
    digits = digits.lstrip("0")
    if len(digits) > len(str(MAX_WIDTH)) or int(digits or 0) > MAX_WIDTH:
        raise FunctionError(f"a width, precision or index is more than the limit of {MAX_WIDTH}")
    return int(digits or 0)


@lru_cache(maxsize=512)
def _parse(layout: str) -> tuple[list[str | _Verb], int]:
    """The literal text and verbs, and how many arguments they use."""
    parts: list[str | _Verb] = []
    position = argument = used = 0
    for found in _VERB.finditer(layout):
        parts.append(layout[position : found.start()])
        position = found.end()
        flags, width, precision, chosen, letter = found.groups()
        if found[0] == "%%":
            parts.append("%")
            continue
        if not letter or letter not in "vtbdoxXeEfgGsq":
            raise FunctionError(
                "unsupported format verb {} at offset {}", None, quote(found[0]), found.start()
            )
        argument = _count(chosen) if chosen else argument + 1
        used = max(used, argument)
        digits = None if precision is None else _count(precision)
        parts.append(_Verb(found[0], found.start(), flags, _count(width or ""), digits, argument, letter))
    return [part for part in (*parts, layout[position:]) if part], used


def _pad_text(verb: _Verb, text: str) -> str:
    if not verb.width:
        return text
    padding = ("0" if "0" in verb.flags else " ") * (verb.width - len(graphemes(text)))
    return text + padding if "-" in verb.flags else padding + text


def _sign(verb: _Verb, negative: bool) -> str:
    return "-" if negative else "+" if "+" in verb.flags else " " if " " in verb.flags else ""


def _pad_number(verb: _Verb, lead: str, digits: str, zeros: bool) -> str:
    if zeros:
        return lead + digits.rjust(verb.width - len(lead), "0")
    return (lead + digits).ljust(verb.width) if "-" in verb.flags else (lead + digits).rjust(verb.width)


def _integer(verb: _Verb, number: Number) -> str:
    if number.denominator != 1 or is_infinite(number):
        raise ConversionError("an integer is required")
    if not number and verb.precision == 0:
        return ""
    digits = format(abs(number.numerator), verb.letter).zfill(verb.precision or 0)
    lead = _sign(verb, number < 0) + (_INTEGER_PREFIXES[verb.letter] if "#" in verb.flags else "")
    zeros = "0" in verb.flags and "-" not in verb.flags and verb.precision is None
    return _pad_number(verb, lead, digits, zeros)


def _scientific(size: Decimal, places: int) -> str:
    digits, _, exponent = f"{size:.{places}e}".partition("e")
    return f"{digits}e{int(exponent) if size else 0:+03}"


def _general(size: Decimal, precision: int | None) -> str:
    """The shorter of the two notations, without trailing zeros."""
    if precision is not None:
        precision = precision or 1
        size = Decimal(_scientific(size, precision - 1))
    size = size.normalize()
    if -4 <= size.adjusted() < (precision or 6):
        return f"{size:f}"
    return _scientific(size, len(size.as_tuple().digits) - 1)


def _magnitude(number: Number, letter: str, precision: int | None) -> str:
    with localcontext(_EXACT):
        if letter in "gG" and precision is None:
            text = _general(abs(Decimal(format_number(number))), None)
        else:
            # The denominator is a power of two, so the decimal expansion ends.
            twos = number.denominator.bit_length() - 1
            size = Decimal(abs(number.numerator) * 5**twos).scaleb(-twos)
            places = 6 if precision is None else precision
            if letter in "gG":
                text = _general(size, places)
            else:
                text = f"{size:.{places}f}" if letter == "f" else _scientific(size, places)
    return text.upper() if letter.isupper() else text


def _real(verb: _Verb, number: Number) -> str:
    sign = _sign(verb, number < 0 or number is NEGATIVE_ZERO)
    if is_infinite(number):
        return _pad_number(verb, " " if " " in verb.flags and number > 0 else sign or "+", "Inf", False)
    return _pad_number(verb, sign, _magnitude(number, verb.letter, verb.precision), "0" in verb.flags)


def _json(value: Value) -> str:
    from .json_format import encode

    return encode(value)


def _as_is(verb: _Verb, value: Value) -> str:
    if "#" not in verb.flags:
        if isinstance(value, str):
            return value
        if isinstance(value, int | Real) and not isinstance(value, bool):
            return _real(verb._replace(flags="", width=0, precision=None, letter="g"), value)
    return _json(value)


def _apply(verb: _Verb, value: Value) -> str:
    letter = verb.letter
    if letter == "v":
        return _pad_text(verb, _as_is(verb, value))
    if isinstance(value, Null):
        raise ConversionError("null value cannot be formatted")
    if letter in "sq":
        text = cast(str, convert(value, STRING))
        if verb.precision:
            text = "".join(graphemes(text)[: verb.precision])
        return _pad_text(verb, text if letter == "s" else _json(text))
    if letter == "t":
        return "true" if convert(value, BOOL) else "false"
    number = cast(Number, convert(value, NUMBER))
    return _integer(verb, number) if letter in _INTEGER_PREFIXES else _real(verb, number)


def _format(layout: str, values: Sequence[Value]) -> str:
    parts, used = _parse(layout)
    if used > len(values):
        raise FunctionError(f"not enough arguments: the format uses {used} but has {len(values)}")
    if used < len(values):
        raise FunctionError(f"too many arguments; only {used} used by format string", used + 1)
    text = ""
    for part in parts:
        if isinstance(part, str):
            text += part
            continue
        try:
            text += _apply(part, values[part.argument - 1])
        except ConversionError as problem:
            message = "unsupported value for {} at {}: " + problem.reason
            raise FunctionError(message, None, quote(part.text), part.offset) from None
        check_text_size(len(text))
    return text


@function("format", _FORMAT, variadic=anything("args"), returns=STRING)
def format_(layout: str, *values: Value) -> Value:
    if all(map(is_wholly_known, values)):
        return _format(layout, values)
    return Unknown(STRING, Refinements(prefix=certain_prefix(layout[: max(0, layout.find("%"))])))


def _may_be_sequence(value: Value) -> bool:
    return isinstance(value, Sequential) or (
        isinstance(value, Unknown)
        and (value.type is DYNAMIC or isinstance(value.type, ListType | SetType | TupleType))
    )


def _common_length(values: Sequence[Value]) -> int | None:
    """Of those arguments that are sequences of a known length."""
    common = None
    for position, value in enumerate(values, 1):
        if isinstance(value, Sequential) and has_known_length(value):
            length = len(value.items)
        elif isinstance(value, Unknown) and isinstance(value.type, TupleType):
            length = len(value.type.elements)
        else:
            continue
        if common not in (None, length):
            message = f"argument {position} has length {length}, but an earlier one has {common}"
            raise FunctionError(message, position)
        common = length
    return common


@function("formatlist", _FORMAT, variadic=anything("args"), returns=ListType(STRING))
def formatlist(layout: str, *values: Value) -> Value:
    length = _common_length(values)
    if any(_may_be_sequence(value) and not has_known_length(value) for value in values):
        return Unknown(ListType(STRING))
    texts: list[Value] = []
    size = 0
    for n in range(1 if length is None else length):
        row = [value.items[n] if isinstance(value, Sequential) else value for value in values]
        if not all(map(is_wholly_known, row)):
            texts.append(Unknown(STRING, Refinements(not_null=True)))
            continue
        try:
            text = _format(layout, row)
        except FunctionError as problem:
            raise problem.within(f"error on format iteration {n}") from None
        size += len(text)
        check_text_size(size)
        texts.append(normalize(text))
    return List(STRING, texts)
