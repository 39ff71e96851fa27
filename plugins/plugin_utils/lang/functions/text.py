"""Text as Terraform sees it: in composed form, and counted in grapheme clusters."""

from __future__ import annotations

from collections.abc import Sequence
from unicodedata import normalize

_SHOWN_LENGTH = 120


def composed(text: str) -> str:
    return text if text.isascii() else normalize("NFC", text)


def graphemes(text: str) -> Sequence[str]:
    """The characters that a reader sees. In ASCII, only CR LF is one made of two."""
    if text.isascii() and "\r\n" not in text:
        return text
    import regex

    return regex.findall(r"\X", text)


def quoted(text: str) -> str:
    """For a message: on one line, and cut short."""
    import json

    ending = "..." if len(text) > _SHOWN_LENGTH else ""
    return json.dumps(text[:_SHOWN_LENGTH], ensure_ascii=False) + ending


def certain_prefix(text: str) -> str:
    """The part of `text` that nothing appended to it can change, as a combining accent would."""
    if text and text[-1] in "-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'":
        return text
    return "".join(graphemes(text)[:-1])
