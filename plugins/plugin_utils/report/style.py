"""Colours, and other people's text made safe for a terminal."""

from __future__ import annotations

import re
import unicodedata

from ..lang.text import quote

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "90", "31", "32", "33", "36"

# Control characters but tab and newline, lone surrogates, and what reorders or breaks a line.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def paint(text: str, code: str, color: bool) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if color else text


def harmless(text: str) -> str:
    """With whatever a terminal would obey spelled out. Tabs and newlines stay."""
    return text if text.isprintable() else _UNSAFE.sub(lambda match: quote(match[0])[1:-1], text)


def one_line(text: str) -> str:
    return harmless(text).replace("\n", "\\n")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def width_of(text: str) -> int:
    """In columns of a fixed-width font."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text
    )
