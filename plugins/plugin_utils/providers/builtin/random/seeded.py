"""The numbers that Go's math/rand gives for a seed, so that a seeded resource has Terraform's result.

It is an additive lagged Fibonacci generator: x[n] = x[n - 607] + x[n - 273], modulo 2**64.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

_LAG, _TAP = 607, 273
_MASK = 2**64 - 1
_MODULUS = 2**31 - 1
# Go mixes each seed with the state that the generator has after this many steps.
_WARM_UP = 7_800_000_000_000
# Room for a sum of 607 products of two 64-bit numbers.
_SLOT_BYTES = 18


class SeededRandom:
    def __init__(self, seed: str) -> None:
        checksum = _crc64(seed.encode())
        signed = checksum - (checksum >> 63 << 64)
        register = _register(signed % _MODULUS or 89482311, 20)
        self._numbers = _sequence([a ^ b for a, b in zip(register, _warmed_register(), strict=True)])

    def randrange(self, stop: int) -> int:
        bits = 31 if stop < 2**31 else 63
        fair = 2**bits - 2**bits % stop
        while (number := (next(self._numbers) & 2**63 - 1) >> 63 - bits) >= fair:
            pass
        return number % stop


def _crc64(data: bytes) -> int:
    """With the ISO polynomial."""
    crc = _MASK
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xD8 << 56 if crc & 1 else 0)
    return crc ^ _MASK


def _register(seed: int, shift: int) -> list[int]:
    seed = seed * pow(48271, 20, _MODULUS)
    words = []
    for _ in range(_LAG):
        word = 0
        for _ in range(3):
            seed = seed * 48271 % _MODULUS
            word = word << shift ^ seed
        words.append(word & _MASK)
    return words


def _position(step: int) -> int:
    """Where in Go's register that step's number lies."""
    return (_LAG - _TAP - 1 - step) % _LAG


def _sequence(register: list[int]) -> Iterator[int]:
    step = 0
    while True:
        place = _position(step)
        register[place] = register[place] + register[_position(step - _TAP)] & _MASK
        yield register[place]
        step += 1


@cache
def _warmed_register() -> list[int]:
    """Jumps ahead, with the coefficients of x ** steps modulo the recurrence's polynomial."""
    weights = [1]
    for bit in f"{_WARM_UP:b}":
        weights = [0] * int(bit) + _product(weights, weights)
        while len(weights) > _LAG:
            top = weights.pop()
            weights[-_TAP] = weights[-_TAP] + top & _MASK
            weights[-_LAG] = weights[-_LAG] + top & _MASK
    register = _register(1, 10)
    history = [register[_position(step)] for step in range(_LAG)]
    for _ in range(_LAG - 1):
        history.append(history[-_LAG] + history[-_TAP] & _MASK)
    jumped = _product(weights[::-1], history)[_LAG - 1 :]
    for step in range(_LAG):
        register[_position(_WARM_UP + step)] = jumped[step]
    return register


def _product(left: list[int], right: list[int]) -> list[int]:
    """Of two polynomials, done as one multiplication of long integers."""
    a, b = (
        int.from_bytes(b"".join(term.to_bytes(_SLOT_BYTES, "little") for term in terms), "little")
        for terms in (left, right)
    )
    packed = (a * b).to_bytes((len(left) + len(right) - 1) * _SLOT_BYTES, "little")
    return [int.from_bytes(packed[at : at + 8], "little") for at in range(0, len(packed), _SLOT_BYTES)]
