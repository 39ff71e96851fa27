"""YAML in Terraform's exact layout, since a changed byte in user data can replace a machine.

PyYAML's emitter folds long lines and escapes characters differently from one version to the next.
"""

from __future__ import annotations

import re

from ..numbers import format_number
from ..values import Keyed, Marked, Null, Sequential, Unknown, Value

_WIDTH = 80
_LONGEST_SIMPLE_KEY = 128
_BREAKS = "\n\r\x85\u2028\u2029"
_UNPRINTABLE = r"[^\n\x20-\x7e\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]"
_NEEDS_ESCAPE = re.compile(rf'{_UNPRINTABLE}|["\\{_BREAKS}]')
_ANY_CHARACTER = re.compile(".", re.DOTALL)
_UNFIT_FOR_BLOCK = re.compile(rf"{_UNPRINTABLE}| [{_BREAKS}]| \Z")
_LINE = re.compile(f"[^{_BREAKS}]+")
_SHORT_ESCAPES = dict(zip('\0\a\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029', '0abtnvfre"\\N_LP', strict=True))
_LONE_OR_FIRST_SPACE = re.compile(r"(?<=[^ ]) (?=.)")


def _escape(found: re.Match[str]) -> str:
    if found[0] in _SHORT_ESCAPES:
        return "\\" + _SHORT_ESCAPES[found[0]]
    code = ord(found[0])
    return f"\\x{code:02X}" if code < 0x100 else f"\\u{code:04X}" if code < 0x10000 else f"\\U{code:08X}"


def _quoted(text: str, column: int | None = None, indent: int = 0) -> str:
    """Given the column where it starts, the text is folded at the first space past the width."""
    # After a leading byte order mark, Terraform escapes every character.
    text = (_ANY_CHARACTER if text.startswith("\ufeff") else _NEEDS_ESCAPE).sub(_escape, text)
    if column is None or column + len(text) <= _WIDTH:
        return f'"{text}"'
    first, *words = _LONE_OR_FIRST_SPACE.split(text)
    pieces = [first]
    column += 1 + len(first)
    for word in words:
        if column > _WIDTH:
            # A line's leading spaces count only after a backslash.
            line = " " * indent + ("\\" if word.startswith(" ") else "") + word
            pieces.append("\n" + line)
            column = len(line)
        else:
            pieces.append(" " + word)
            column += 1 + len(word)
    return f'"{"".join(pieces)}"'


def _fits_block(text: str) -> bool:
    return "\n" in text and not _UNFIT_FOR_BLOCK.search(text)


def _keeps_breaks(text: str) -> bool:
    return not text[-2:].strip(_BREAKS)


def _string(text: str, column: int, indent: int) -> str:
    if not _fits_block(text):
        return _quoted(text, column, indent) + "\n"
    lines = _LINE.sub(lambda line: " " * indent + line[0], text)
    header = "|2" if text[0] in " " + _BREAKS else "|"
    if text[-1] not in _BREAKS:
        return f"{header}-\n{lines}\n"
    return f"{header}{'+' if _keeps_breaks(text) else ''}\n{lines}"


def _node(value: Value, column: int, indent: int) -> str:
    """A value that starts at `column` and goes on at `indent`, up to and including its last line break."""
    assert not isinstance(value, Unknown | Marked)
    if isinstance(value, str):
        return _string(value, column, indent or 2)
    if isinstance(value, Sequential):
        entries = [f"- {_node(item, indent + 2, indent + 2)}" for item in value.items]
        return (" " * indent).join(entries) or "[]\n"
    if isinstance(value, Keyed):
        entries = [_entry(key, value.items[key], indent) for key in sorted(value.items)]
        return (" " * indent).join(entries) or "{}\n"
    if isinstance(value, Null):
        return "null\n"
    return f"{str(value).lower() if isinstance(value, bool) else format_number(value)}\n"


def _entry(key: str, value: Value, indent: int) -> str:
    margin, inner = " " * indent, indent + 2
    if len(key.encode()) > _LONGEST_SIMPLE_KEY or any(character in key for character in _BREAKS):
        return f"? {_node(key, inner, inner)}{margin}: {_node(value, inner, inner)}"
    label = _quoted(key)
    if isinstance(value, Sequential) and value.items:
        return f"{label}:\n{margin}{_node(value, indent, indent)}"
    if isinstance(value, Keyed) and value.items:
        return f"{label}:\n{margin}  {_node(value, inner, inner)}"
    return f"{label}: {_node(value, inner + len(label), inner)}"


def write(value: Value) -> str:
    text = _node(value, 0, 0)
    # A bare word might go on, so the document is ended in so many words.
    return text if isinstance(value, str | Sequential | Keyed) else text + "...\n"
