"""Numbers as Terraform has them: a Python int when whole, otherwise a binary fraction of 512 bits.

What Terraform counts has only 64 bits, and what it gets from floating point has 53. Arithmetic keeps the
larger precision of its operands, so such numbers are subclasses that remember theirs.

Negative zero and the two infinities are constants of type `Real` that compare correctly with every other
number, so only arithmetic and printing need to know of them. Failures are `ValueError`s.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

from .limits import MAX_EXPONENT

Real: TypeAlias = Fraction
Number: TypeAlias = int | Real

PRECISION = 512
_FLOAT_PRECISION = 53
# Below this, a quotient is never rounded up to the next whole number.
_SMALL = 1 << (_FLOAT_PRECISION - 1)
_MAX_BINARY_EXPONENT = math.ceil(MAX_EXPONENT * math.log2(10)) + 1
_OUT_OF_RANGE = f"numbers must lie between 1e-{MAX_EXPONENT} and 1e{MAX_EXPONENT}"

INFINITY = Fraction(1 << (_MAX_BINARY_EXPONENT + 8))
NEGATIVE_INFINITY = -INFINITY
NEGATIVE_ZERO = Fraction(0)

_NUMBER = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*+)(?:\.([0-9]*+))?(?:([eEpP])([+-]?[0-9]++))?")
# Digits beyond these lie far below the last of the 512 bits.
_SIGNIFICANT_DIGITS = 800


class SizedInt(int):
    """A whole number whose precision is not the usual one. `SizedInt(n)` is a length or a position."""

    bits = 64


class _SizedReal(Fraction):
    """The same for a fraction. It prints, and so compares, with only as many digits as its bits hold."""

    bits: int

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fraction) and format_number(self) == format_number(other)

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(parse_number(format_number(self)))

    def __reduce__(self) -> tuple[object, ...]:
        return _rounded, (self.numerator, self.denominator, self.bits)


# For quick paths, which test the exact class so as to leave out `bool`.
WHOLE = (int, SizedInt)


def is_infinite(number: Number) -> bool:
    return number.numerator.bit_length() > _MAX_BINARY_EXPONENT + 4


def _is_negative(number: Number) -> bool:
    return number.numerator < 0 or number is NEGATIVE_ZERO


def _precision(number: Number) -> int:
    return getattr(number, "bits", PRECISION)


def _whole(number: int, bits: int) -> int:
    if bits == PRECISION:
        return number
    sized = SizedInt(number)
    if bits != sized.bits:
        sized.bits = bits
    return sized


def _sized_like(small: int, a: Number, b: Number) -> int:
    """A result that is exact at any precision, with the larger of its operands'."""
    return _whole(small, max(_precision(a), _precision(b)))


def _rounded(numerator: int, denominator: int, bits: int = PRECISION) -> Number:
    """The nearest number with that many significant bits; a tie goes to the even one."""
    if not numerator:
        return _whole(0, bits)
    size = abs(numerator)
    exponent = size.bit_length() - denominator.bit_length()
    if abs(exponent) > _MAX_BINARY_EXPONENT:
        raise ValueError(_OUT_OF_RANGE)
    shift = bits - exponent
    size, denominator = (size << shift, denominator) if shift >= 0 else (size, denominator << -shift)
    if size >= denominator << bits:
        denominator <<= 1
        shift -= 1
    mantissa, rest = divmod(size, denominator)
    if rest * 2 + (mantissa & 1) > denominator:
        mantissa += 1
    zeros = (mantissa & -mantissa).bit_length() - 1
    mantissa = (mantissa if numerator > 0 else -mantissa) >> zeros
    shift -= zeros
    if shift <= 0:
        return _whole(mantissa << -shift, bits)
    if bits == PRECISION:
        return Fraction(mantissa, 1 << shift)
    sized = _SizedReal(mantissa, 1 << shift)
    sized.bits = bits
    return sized


def from_fraction(exact: Fraction | int) -> Number:
    return _rounded(exact.numerator, exact.denominator)


def from_integer(exact: int) -> int:
    """With as many bits as it takes to lose none."""
    return _whole(exact, max(exact.bit_length(), SizedInt.bits))


def to_whole(direction: Callable[[Number], int], number: Number) -> Number:
    """Rounded in that direction. The precision stays, and so does an infinity."""
    if isinstance(number, int) or is_infinite(number):
        return number
    return _whole(direction(number), _precision(number))


def from_float(number: float) -> Number:
    """The exact value of a float. For a decimal that a person wrote, parse its text instead."""
    if math.isnan(number):
        raise ValueError("the result is not a number")
    if math.isinf(number):
        return INFINITY if number > 0 else NEGATIVE_INFINITY
    if number == 0 and math.copysign(1, number) < 0:
        return NEGATIVE_ZERO
    return _rounded(*number.as_integer_ratio(), _FLOAT_PRECISION)


def to_fraction(number: Number) -> Fraction:
    return Fraction(number.numerator, number.denominator)


def to_float(number: Number) -> float:
    try:
        return -0.0 if number is NEGATIVE_ZERO else number.numerator / number.denominator
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def parse_number(text: str) -> Number:
    if len(text) < 100 and text.isascii() and text.isdigit():
        return int(text)
    match = _NUMBER.fullmatch(text)
    if not match:
        if text in ("Inf", "inf", "+Inf", "+inf", "-Inf", "-inf"):
            return NEGATIVE_INFINITY if text[0] == "-" else INFINITY
        raise ValueError("a number is required")
    sign, whole, fraction, marker, power = match.groups("")
    digits = (whole + fraction).lstrip("0")
    if not digits:
        return NEGATIVE_ZERO if sign == "-" else 0
    power_digits = power.lstrip("+-").lstrip("0") or "0"
    if len(power_digits) > 9:
        raise ValueError(_OUT_OF_RANGE)
    exponent = -int(power_digits) if power.startswith("-") else int(power_digits)
    twos, tens = (exponent, 0) if marker in ("p", "P") else (0, exponent)
    tens += max(len(digits) - _SIGNIFICANT_DIGITS, 0) - len(fraction)
    digits = digits[:_SIGNIFICANT_DIGITS]
    if abs(tens + len(digits) - 1) > MAX_EXPONENT or abs(twos) > _MAX_BINARY_EXPONENT:
        raise ValueError(_OUT_OF_RANGE)
    return _rounded(
        int(sign + digits) * 10 ** max(tens, 0) << max(twos, 0), 10 ** max(-tens, 0) << max(-twos, 0)
    )


def format_number(number: Number) -> str:
    """The shortest decimal that reads back as this number, without an exponent."""
    if isinstance(number, int) and number.bit_length() <= _precision(number):
        return str(number)
    sign = "-" if _is_negative(number) else ""
    if not number:
        return sign + "0"
    if is_infinite(number):
        return (sign or "+") + "Inf"
    return sign + _shortest(abs(number.numerator), number.denominator, _precision(number))


@lru_cache(maxsize=1024)
def _shortest(numerator: int, denominator: int, bits: int) -> str:
    """Cut the exact digits at the first place where they differ from a neighbour half a step away."""
    # One bit more than the precision, so that adding or taking 1 moves by half a step.
    shift = bits + 1 - numerator.bit_length()
    mantissa = numerator << shift if shift >= 0 else numerator >> -shift
    places = shift + denominator.bit_length() - 1
    scale = 5**places if places >= 0 else 1 << -places
    # Decimal, because `str` refuses very long integers.
    lower, digits, upper = (str(Decimal((mantissa + step) * scale)) for step in (-1, 0, 1))
    point = len(digits) - max(places, 0)
    lower, digits, upper = lower.rstrip("0"), digits.rstrip("0"), upper.rstrip("0")
    ends_count = not mantissa & 2
    for kept, digit in enumerate(digits[:-1], 1):
        below, above = lower[kept - 1 : kept] or "0", upper[kept - 1 : kept] or "0"
        down = below != digit or (ends_count and kept == len(lower))
        up = above != digit and (ends_count or int(digit) + 1 < int(above) or kept < len(upper))
        if down and up:
            up = digits[kept:] > "5" or (digits[kept:] == "5" and digit in "13579")
        elif not down and not up:
            continue
        digits = str(int(digits[:kept]) + up)
        point += len(digits) - kept
        break
    digits = digits.rstrip("0")
    if point >= len(digits):
        return digits.ljust(point, "0")
    return f"{digits[:point]}.{digits[point:]}" if point > 0 else f"0.{'0' * -point}{digits}"


def negate(a: Number) -> Number:
    if not a:
        return 0 if a is NEGATIVE_ZERO else NEGATIVE_ZERO
    return -a if _precision(a) == PRECISION else _rounded(-a.numerator, a.denominator, _precision(a))


def add(a: Number, b: Number) -> Number:
    if isinstance(a, int) and isinstance(b, int) and (total := a + b).bit_length() < _FLOAT_PRECISION:
        return total if type(b) is int or type(a) is int else _sized_like(total, a, b)
    if is_infinite(a) or is_infinite(b):
        if a == -b:
            raise ValueError("can't compute sum of opposing infinities")
        return a if is_infinite(a) else b
    if a is NEGATIVE_ZERO and b is NEGATIVE_ZERO:
        return a
    numerator = a.numerator * b.denominator + b.numerator * a.denominator
    return _rounded(numerator, a.denominator * b.denominator, max(_precision(a), _precision(b)))


def subtract(a: Number, b: Number) -> Number:
    if isinstance(a, int) and isinstance(b, int) and (rest := a - b).bit_length() < _FLOAT_PRECISION:
        return rest if type(b) is int or type(a) is int else _sized_like(rest, a, b)
    if is_infinite(a) and a == b:
        raise ValueError("can't subtract infinity from itself")
    return add(a, negate(b))


def _signed(size: Number, a: Number, b: Number) -> Number:
    """Zero or infinity, as the product or quotient of the two."""
    size = size or _sized_like(0, a, b)
    return size if _is_negative(a) == _is_negative(b) else negate(size)


def multiply(a: Number, b: Number) -> Number:
    if isinstance(a, int) and isinstance(b, int) and 0 < (product := a * b).bit_length() < _FLOAT_PRECISION:
        return product if type(b) is int or type(a) is int else _sized_like(product, a, b)
    if is_infinite(a) or is_infinite(b):
        if not a or not b:
            raise ValueError("can't multiply zero by infinity")
        return _signed(INFINITY, a, b)
    if not a or not b:
        return _signed(0, a, b)
    result = _rounded(a.numerator * b.numerator, a.denominator * b.denominator)
    # A product gains the bits that it needs.
    size = abs(result.numerator)
    needed = (size // (size & -size)).bit_length()
    bits = max(_precision(a), _precision(b), needed)
    return result if bits == PRECISION else _rounded(result.numerator, result.denominator, bits)


def divide(a: Number, b: Number) -> Number:
    if (not a and not b) or (is_infinite(a) and is_infinite(b)):
        raise ValueError("can't divide zero by zero or infinity by infinity")
    if not b or is_infinite(a):
        return _signed(INFINITY, a, b)
    if not a or is_infinite(b):
        return _signed(0, a, b)
    numerator, denominator = a.numerator * b.denominator, a.denominator * abs(b.numerator)
    return _rounded(-numerator if b < 0 else numerator, denominator, max(_precision(a), _precision(b)))


def modulo(a: Number, b: Number) -> Number:
    """The remainder takes the sign of `a`, and `a % 0` is `a`."""
    if isinstance(a, int) and isinstance(b, int) and 0 <= a < _SMALL and b > 0:
        return a % b if type(a) is int else _whole(a % b, _precision(a))
    if not b:
        return a
    if is_infinite(a) or is_infinite(b):
        raise ValueError("can't use modulo with zero and infinity")
    times = math.trunc(divide(a, b))
    if (bits := _precision(a)) == PRECISION:
        return subtract(a, multiply(b, times))
    # Every step is rounded as `a` is.
    rest = to_fraction(a) - _rounded(b.numerator * _rounded(times, 1, bits).numerator, b.denominator, bits)
    return _rounded(rest.numerator, rest.denominator, bits)
