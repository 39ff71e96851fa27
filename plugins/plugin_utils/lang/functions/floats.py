"""Logarithms and powers that round as Terraform's do.

The C library is more accurate, but a different last digit can be a different result: `ceil(log(n, 2))`.
"""

from __future__ import annotations

import math
from fractions import Fraction
from functools import reduce

_LN2_HIGH = 6.93147180369123816490e-01
_LN2_LOW = 1.90821492927058770002e-10
# The classic minimax polynomial for log((1 + s) / (1 - s)), by odd and even terms, highest first.
_LOG_ODD = (
    1.479819860511658591e-01,
    1.818357216161805012e-01,
    2.857142874366239149e-01,
    6.666666666666735130e-01,
)
_LOG_EVEN = (1.531383769920937332e-01, 2.222219843214978396e-01, 3.999999999940941908e-01)
_EXP_LN2_HIGH = 0.69314718055966295651160180568695068359375
_EXP_LN2_LOW = 0.28235290563031577122588448175013436025525412068e-12
_EXP_TERMS = tuple(1 / math.factorial(n) for n in range(8, 0, -1))


def divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _polynomial(terms: tuple[float, ...], x: float) -> float:
    return reduce(lambda total, term: total * x + term, terms)


def log(x: float) -> float:
    if x <= 0 or x == math.inf:
        return -math.inf if x == 0 else x if x > 0 else math.nan
    fraction, exponent = math.frexp(x)
    if fraction <= math.sqrt(0.5):
        fraction, exponent = fraction * 2, exponent - 1
    f = fraction - 1
    s = f / (2 + f)
    square = s * s
    fourth = square * square
    tail = square * _polynomial(_LOG_ODD, fourth) + fourth * _polynomial(_LOG_EVEN, fourth)
    half = 0.5 * f * f
    return exponent * _LN2_HIGH - ((half - (s * (half + tail) + exponent * _LN2_LOW)) - f)


def _fused(a: float, b: float, c: float) -> float:
    """a * b + c, rounded once."""
    return float(Fraction(a) * Fraction(b) + Fraction(c))


def _exp(x: float) -> float:
    """A Taylor series on a sixteenth of what is left after whole powers of two, squared back four times."""
    twos = round(x * math.log2(math.e))
    small = _fused(-twos, _EXP_LN2_LOW, _fused(-twos, _EXP_LN2_HIGH, x)) / 16
    excess = small * reduce(lambda total, term: _fused(total, small, term), _EXP_TERMS)
    for _ in range(3):
        excess *= excess + 2
    return math.ldexp(_fused(excess, excess + 2, 1), twos)


def _special_power(x: float, y: float) -> float:
    try:
        return math.pow(x, y)
    except ValueError:
        return math.copysign(math.inf, x if y % 2 == 1 else 1) if x == 0 else math.nan


def power(x: float, y: float) -> float:
    if x in (0, 1) or y in (0, 1) or math.isinf(x) or math.isinf(y) or (x < 0 and y % 1):
        return _special_power(x, y)
    if abs(y) == 0.5:
        return math.sqrt(x) if y > 0 else 1 / math.sqrt(x)
    times, rest = divmod(abs(y), 1)
    if rest > 0.5:
        times, rest = times + 1, rest - 1
    result, twos = _exp(rest * log(x)) if rest else 1.0, 0
    # Repeated squaring, with the exponent kept apart so that nothing overflows on the way.
    factor, factor_twos = math.frexp(x)
    for bit in reversed(f"{int(times):b}"):
        if bit == "1":
            result, twos = result * factor, twos + factor_twos
        factor, carried = math.frexp(factor * factor)
        factor_twos = factor_twos * 2 + carried
    if y < 0:
        result, twos = 1 / result, -twos
    try:
        return math.ldexp(result, twos)
    except OverflowError:
        return math.copysign(math.inf, result)
