"""Terraform counts text in grapheme clusters: the characters that a reader sees."""

from __future__ import annotations

from collections.abc import Sequence


def graphemes(text: str) -> Sequence[str]:
    # In ASCII, only CR LF is one cluster made of two characters.
    if text.isascii() and "\r\n" not in text:
        return text
    import regex

    # Terraform follows Unicode 15.0, in which an Indic conjunct is still two clusters.
    parts = regex.split(r"(?<=[\p{InCB=Linker}\p{InCB=Extend}])(?=\p{InCB=Consonant})", text)
    return [cluster for part in parts for cluster in regex.findall(r"\X", part)]


def certain_prefix(text: str) -> str:
    """The part of `text` that nothing appended to it can change, as a combining accent would."""
    if text and text[-1] in "-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'":
        return text
    return "".join(graphemes(text)[:-1])
