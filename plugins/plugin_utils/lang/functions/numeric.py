"""Functions over numbers."""

from __future__ import annotations

import math
import re
import string
from collections.abc import Callable
from functools import partial, reduce
from typing import cast

from ..convert import ConversionError, convert
from ..limits import MAX_EXPONENT
from ..numbers import (
    NEGATIVE_ZERO,
    Number,
    SizedInt,
    add,
    from_float,
    from_integer,
    is_infinite,
    negate,
    to_float,
    to_whole,
)
from ..text import quote
from ..types import NUMBER, STRING, ListType, Type
from ..values import Keyed, List, Null, Sequential, Unknown, Value, is_wholly_known, type_of
from .function import FunctionError, Parameter, function, kind_of, whole

MAX_RANGE = 1024
_POSITIONS = list(map(SizedInt, range(MAX_RANGE)))
_NUM = Parameter("num", NUMBER)
_DIGITS = string.digits + string.ascii_lowercase + string.ascii_uppercase
_INTEGER = re.compile(r"([+-]?)([0-9A-Za-z]+)")


@function("abs", _NUM, returns=NUMBER)
def absolute(number: Number) -> Number:
    return negate(number) if number < 0 or number is NEGATIVE_ZERO else number


function("ceil", _NUM, returns=NUMBER)(partial(to_whole, math.ceil))
function("floor", _NUM, returns=NUMBER)(partial(to_whole, math.floor))


def _extreme(choose: Callable[[tuple[Number, ...]], Number], *numbers: Number) -> Number:
    if not numbers:
        raise FunctionError("must pass at least one number")
    return choose(numbers)


function("max", variadic=Parameter("numbers", NUMBER), returns=NUMBER)(partial(_extreme, max))
function("min", variadic=Parameter("numbers", NUMBER), returns=NUMBER)(partial(_extreme, min))


@function("signum", _NUM, returns=NUMBER)
def signum(number: Number) -> int:
    return SizedInt((whole(number) > 0) - (number < 0))


def _float(number: Number) -> float:
    result = to_float(number)
    if math.isinf(result) and not is_infinite(number):
        raise FunctionError("value must be between -1.8e308 and 1.8e308")
    return result


def _number(result: float) -> Number:
    if math.isnan(result):
        raise FunctionError("result is not a number")
    return from_float(result)


@function("log", _NUM, Parameter("base", NUMBER), returns=NUMBER)
def log(number: Number, base: Number) -> Number:
    from . import floats

    return _number(floats.divide(floats.log(_float(number)), floats.log(_float(base))))


@function("pow", _NUM, Parameter("power", NUMBER), returns=NUMBER)
def power(number: Number, exponent: Number) -> Number:
    from . import floats

    return _number(floats.power(_float(number), _float(exponent)))


def _parseint_type(text: Value, _: Value) -> Type:
    if type_of(text) is not STRING:
        raise FunctionError(f"first argument must be a string, not {kind_of(text)}", 0)
    return NUMBER


@function("parseint", Parameter("number"), Parameter("base", NUMBER), returns=_parseint_type)
def parseint(text: str, base: Number) -> int:
    _parseint_type(text, base)
    radix = whole(base, 1)
    if not 2 <= radix <= len(_DIGITS):
        raise FunctionError("base must be a whole number between 2 and 62 inclusive", 1)
    parts = _INTEGER.fullmatch(text)
    # Capitals are digits of their own only once the small letters run out.
    digits = [_DIGITS.index(digit.lower() if radix <= 36 else digit) for digit in parts[2]] if parts else []
    if not parts or max(digits) >= radix:
        raise FunctionError("cannot parse {} as a base {} integer", 0, quote(text), radix)
    if len(parts[2].lstrip("0")) * math.log10(radix) > MAX_EXPONENT:
        raise FunctionError(f"numbers must be less than 1e{MAX_EXPONENT}", 0)
    size = reduce(lambda total, digit: total * radix + digit, digits, 0)
    return from_integer(-size if parts[1] == "-" else size)


@function("range", variadic=Parameter("params", NUMBER), returns=ListType(NUMBER))
def range_(*given: Number) -> Value:
    if not 1 <= len(given) <= 3:
        raise FunctionError("must have one, two, or three arguments")
    start, end = (from_float(0.0), given[0]) if len(given) == 1 else given[:2]
    step = given[2] if len(given) == 3 else SizedInt(-1 if end < start else 1)
    if step < 0 and end > start:
        raise FunctionError("end must be less than start when step is negative", 1)
    if step >= 0 and end < start:
        raise FunctionError("end must be greater than start when step is positive", 1)
    if step == 0 and end != start:
        raise FunctionError("step must not be zero")
    if len(given) == 1 and isinstance(end, int) and 0 < end <= MAX_RANGE:
        return List(NUMBER, [start, *_POSITIONS[1:end]])
    numbers: list[Value] = []
    while start != end and (start > end if step < 0 else start < end):
        if len(numbers) == MAX_RANGE:
            raise FunctionError(
                f"more than {MAX_RANGE} values were generated; narrow the range or widen the step"
            )
        numbers.append(start)
        start = _sum(start, step)
    return List(NUMBER, numbers)


def _sum(a: Number, b: Number) -> Number:
    try:
        return add(a, b)
    except ValueError as problem:
        raise FunctionError(str(problem)) from None


@function("sum", Parameter("list"), returns=NUMBER)
def sum_(terms: Value) -> Value:
    if not isinstance(terms, Sequential | Keyed):
        raise FunctionError("cannot sum noniterable", 0)
    if not terms.items:
        raise FunctionError("cannot sum an empty list", 0)
    if isinstance(terms, Keyed):
        raise FunctionError(f"argument must be list, set, or tuple. Received {kind_of(terms)}", 0)
    if not is_wholly_known(terms):
        return Unknown(NUMBER)
    try:
        numbers = [convert(term, NUMBER) for term in terms.items]
        if Null not in map(type, numbers):
            return reduce(_sum, cast(list[Number], numbers))
    except ConversionError:
        pass
    raise FunctionError("argument must be list, set, or tuple of number values", 0)
