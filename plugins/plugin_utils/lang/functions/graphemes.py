"""Terraform counts text in grapheme clusters: the characters that a reader sees."""

from __future__ import annotations

from collections.abc import Sequence


def graphemes(text: str) -> Sequence[str]:
    # In ASCII, only CR LF is one cluster made of two characters.
    if text.isascii() and "\r\n" not in text:
        return text
    import regex

    return regex.findall(r"\X", text)


def certain_prefix(text: str) -> str:
    """The part of `text` that nothing appended to it can change, as a combining accent would."""
    if text and text[-1] in "-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'":
        return text
    return "".join(graphemes(text)[:-1])
