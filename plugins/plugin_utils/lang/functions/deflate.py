"""Gzip (RFC 1951 and 1952) that gives the very bytes that Terraform's does.

zlib's output is as valid but different, and `base64gzip` mostly feeds user data, where any difference from
what Terraform stored would replace the machine. So every choice that the format leaves open is made as
Terraform makes it: how far to search for a match, where a block ends, and how Huffman ties are broken.
"""

from __future__ import annotations

import struct
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate, groupby
from typing import NamedTuple
from zlib import crc32

_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_WINDOW = 32768
_SHORTEST, _LONGEST = 4, 258
# A match this long is taken without trying the next position; one of the second length ends the search.
_GOOD_ENOUGH, _BEST_WANTED = 16, 128
_CANDIDATES = 128
_FARTHEST_SHORT_MATCH = 4096
_BLOCK_TOKENS = 16384
_LARGEST_STORED = 65535
_END_OF_BLOCK = 256

_LENGTH_BITS = [*(max(0, code // 4 - 1) for code in range(28)), 0]
_LENGTH_BASES = [*accumulate((1 << bits for bits in _LENGTH_BITS[:27]), initial=3), _LONGEST]
_DISTANCE_BITS = [max(0, code // 2 - 1) for code in range(30)]
_DISTANCE_BASES = list(accumulate((1 << bits for bits in _DISTANCE_BITS[:29]), initial=1))
# Distance codes are numbered after all others, so that one table serves both alphabets.
_DISTANCES = 288
_FIXED = dict(enumerate([8] * 144 + [9] * 112 + [7] * 24 + [8] * 8 + [5] * 30))
_HEADER_ORDER = (16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15)


class _Symbol(NamedTuple):
    code: int
    # The bits that follow the code, in the order in which they are sent.
    extra: str = ""


def _bits(number: int, count: int) -> str:
    return f"{number:0{count}b}"[::-1] if count else ""


class _Matcher:
    """Finds earlier occurrences through chains of positions whose next four bytes hash alike."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        latest: dict[int, int] = {}
        self._earlier = [-1] * len(data)
        for position in range(len(data) - _SHORTEST + 1):
            key = (int.from_bytes(data[position : position + _SHORTEST]) * 0x1E35A7BD & 0xFFFFFFFF) >> 15
            self._earlier[position] = latest.get(key, -1)
            latest[key] = position

    def floor(self, position: int) -> int:
        """The oldest byte at hand: input is held in two windows, and the older is dropped near the end."""
        slides = (position + _SHORTEST + _LONGEST - 1) // _WINDOW - 1
        return max(0, min(slides, (len(self._data) - 1) // _WINDOW - 1)) * _WINDOW

    def longest(self, position: int) -> tuple[int, int]:
        """Length and distance; both zero if there is no match."""
        data, candidate = self._data, self._earlier[position]
        oldest = max(position - _WINDOW, self.floor(position))
        wanted = data[position : position + _LONGEST]
        best, distance = _SHORTEST - 1, 0
        for _ in range(_CANDIDATES):
            if candidate < oldest:
                break
            if data.startswith(wanted[: best + 1], candidate):
                differing = int.from_bytes(wanted) ^ int.from_bytes(data[candidate : candidate + len(wanted)])
                length = len(wanted) - (differing.bit_length() + 7) // 8
                if length > best and (length > _SHORTEST or position - candidate <= _FARTHEST_SHORT_MATCH):
                    best, distance = length, position - candidate
                    if length >= min(len(wanted), _BEST_WANTED):
                        break
            candidate = self._earlier[candidate]
        return (best, distance) if distance else (0, 0)


def _ranged(first_code: int, bases: list[int], bits: list[int], number: int) -> _Symbol:
    code = bisect_right(bases, number) - 1
    return _Symbol(first_code + code, _bits(number - bases[code], bits[code]))


def _blocks(data: bytes) -> Iterator[tuple[list[_Symbol], bytes | None]]:
    """Each block's symbols, and its raw bytes if storing them is an option."""
    matcher = _Matcher(data)
    symbols: list[_Symbol] = []
    start = position = tokens = 0
    ahead: tuple[int, int] | None = None
    while position < len(data):
        length, distance = ahead or matcher.longest(position)
        ahead = matcher.longest(position + 1) if 0 < length < _GOOD_ENOUGH else None
        floor = matcher.floor(position + 1)
        if length and not (ahead and ahead[0] > length):
            symbols.append(_ranged(_END_OF_BLOCK + 1, _LENGTH_BASES, _LENGTH_BITS, length))
            symbols.append(_ranged(_DISTANCES, _DISTANCE_BASES, _DISTANCE_BITS, distance))
            position, ahead = position + length, None
        else:
            symbols.append(_Symbol(data[position]))
            position += 1
        tokens += 1
        if tokens == _BLOCK_TOKENS or position == len(data):
            storable = start >= floor and position - start <= _LARGEST_STORED
            yield [*symbols, _Symbol(_END_OF_BLOCK)], data[start:position] if storable else None
            symbols, start, tokens = [], position, 0


def _code_lengths(counts: Mapping[int, int], limit: int) -> dict[int, int]:
    """Package-merge. On a tie a package goes before a symbol, and a lower symbol gets the longer code."""
    if len(counts) <= 2:
        return dict.fromkeys(counts, 1)
    leaves = sorted((count, True, [symbol]) for symbol, count in counts.items())
    row = leaves
    for _ in range(min(limit, len(counts) - 1) - 1):
        packages = [(a[0] + b[0], False, a[2] + b[2]) for a, b in zip(row[::2], row[1::2], strict=False)]
        row = sorted(leaves + packages, key=lambda item: item[:2])
    return Counter(symbol for item in row[: 2 * len(counts) - 2] for symbol in item[2])


def _encode(symbols: list[_Symbol], lengths: Mapping[int, int]) -> str:
    codes = {}
    for alphabet in ([s for s in lengths if s < _DISTANCES], [s for s in lengths if s >= _DISTANCES]):
        code = previous = 0
        for length, symbol in sorted((lengths[symbol], symbol) for symbol in alphabet):
            code <<= length - previous
            codes[symbol] = f"{code:0{length}b}"
            code, previous = code + 1, length
    return "".join([codes[code] + extra for code, extra in symbols])


def _run_lengths(lengths: list[int]) -> Iterator[_Symbol]:
    for length, run in groupby(lengths):
        count = len(list(run))
        if length:
            yield _Symbol(length)
            count -= 1
        for code, least, bits in ((16, 3, 2),) if length else ((18, 11, 7), (17, 3, 3)):
            while count >= least:
                taken = min(count, least + (1 << bits) - 1)
                yield _Symbol(code, _bits(taken - least, bits))
                count -= taken
        yield from [_Symbol(length)] * count


def _table(lengths: Mapping[int, int]) -> str:
    """How a block tells the decoder its own code."""
    literals = max(symbol for symbol in lengths if symbol < _DISTANCES) + 1
    distances = range(_DISTANCES, max(lengths) + 1)
    runs = list(_run_lengths([lengths.get(symbol, 0) for symbol in (*range(literals), *distances)]))
    run_lengths = _code_lengths(Counter(run.code for run in runs), 7)
    listed = max(4, *(_HEADER_ORDER.index(code) + 1 for code in run_lengths))
    return (
        _bits(literals - 257, 5)
        + _bits(len(distances) - 1, 5)
        + _bits(listed - 4, 4)
        + "".join(_bits(run_lengths.get(code, 0), 3) for code in _HEADER_ORDER[:listed])
        + _encode(runs, run_lengths)
    )


def _compressed(symbols: list[_Symbol]) -> tuple[str, int]:
    """The cheaper of the fixed code and the block's own, and the size that Terraform reckons for it."""
    counts = Counter(symbol.code for symbol in symbols)
    # A code needs one distance at least, and its cost is counted although it is never sent.
    unused = int(max(counts) < _DISTANCES)
    counts[_DISTANCES] += unused
    lengths = {
        **_code_lengths({code: n for code, n in counts.items() if code < _DISTANCES}, 15),
        **_code_lengths({code: n for code, n in counts.items() if code >= _DISTANCES and n}, 15),
    }
    fixed, own = "010" + _encode(symbols, _FIXED), "001" + _table(lengths) + _encode(symbols, lengths)
    return min((fixed, len(fixed) + 5 * unused), (own, len(own) + unused), key=lambda option: option[1])


def _packed(bits: str) -> bytes:
    return int(bits[::-1] or "0", 2).to_bytes((len(bits) + 7) // 8, "little")


def _stored(pending: str, data: bytes) -> bytes:
    return _packed(pending) + struct.pack("<HH", len(data), len(data) ^ 0xFFFF) + data


def gzip(data: bytes, *, flushed: bool = True) -> bytes:
    output = bytearray(_HEADER)
    pending = ""
    for symbols, raw in _blocks(data):
        bits, size = _compressed(symbols)
        if raw is not None and (len(raw) + 5) * 8 < size:
            output += _stored(pending + "000", raw)
            pending = ""
        else:
            pending += bits
            whole = len(pending) // 8 * 8
            output += _packed(pending[:whole])
            pending = pending[whole:]
    # Go's flush and its close each add an empty block. base64gzip does both, cloudinit_config only closes.
    if flushed:
        output += _stored(pending + "000", b"")
        pending = ""
    output += _stored(pending + "100", b"")
    return bytes(output + struct.pack("<II", crc32(data), len(data)))
