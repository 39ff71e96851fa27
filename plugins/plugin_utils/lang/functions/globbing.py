"""The patterns of `fileset`: `*`, `**`, `?`, `[classes]`, `{alternatives}` and backslash escapes."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from .function import FunctionError

_MEMBER = r"(\\.|[^\\\]-])(?:-(\\.|[^\\\]-]))?"
_TOKEN = re.compile(rf"\[\^?+(?:{_MEMBER})+\]|\\.|[^\[\\]", re.DOTALL)
_SPECIAL = re.compile(r"[*?\[{\\]")


def _malformed() -> FunctionError:
    return FunctionError("failed to glob pattern: syntax error in pattern")


def _character_class(token: str) -> str:
    negated = token.startswith("[^")
    ranges = "".join(
        rf"\x{{{ord(low[-1]):x}}}-\x{{{ord((high or low)[-1]):x}}}"
        for low, high in re.findall(_MEMBER, token[1 + negated : -1], re.DOTALL)
        if low[-1] <= (high or low)[-1]
    )
    return f"[{'^' * negated}{ranges}]" if ranges else (r"." if negated else r"[^\s\S]")


def _matcher(component: str) -> Callable[[bytes], object]:
    from .patterns import compiled

    parts = []
    depth = position = 0
    while position < len(component):
        found = _TOKEN.match(component, position)
        if not found:
            raise _malformed()
        token, position = found[0], found.end()
        if token in ("*", "?"):
            parts.append(".*" if token == "*" else ".")
        elif token == "{" or (depth and token in (",", "}")):
            depth += {"{": 1, ",": 0, "}": -1}[token]
            parts.append({"{": "(?:", ",": "|", "}": ")"}[token])
        elif token.startswith("["):
            parts.append(_character_class(token))
        else:
            parts.append(rf"\x{{{ord(token[-1]):x}}}")
    if depth:
        raise _malformed()
    matches: Callable[[bytes], object] = compiled("(?s)" + "".join(parts)).fullmatch
    return matches


def _entries(folder: Path) -> list[Path]:
    try:
        return list(folder.iterdir())
    except OSError:
        return []


def _below(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Everything under a folder. Links are followed, but not round a loop."""
    real = folder.resolve()
    if real not in ancestors:
        for entry in _entries(folder):
            yield entry
            if os.path.isdir(entry):  # noqa: PTH112 - Path.is_dir raises where access is denied
                yield from _below(entry, ancestors | {real})


def glob(start: Path, pattern: str) -> list[Path]:
    """What the pattern matches, folders included. Hidden names are matched like any other."""
    components = [component for component in pattern.split("/") if component]
    found = [start]
    for position, component in enumerate(components, 1):
        if component == "**":
            below = [entry for folder in found for entry in _below(folder)]
            found = list(dict.fromkeys(below if position == len(components) else found + below))
        elif _SPECIAL.search(component):
            entries = [entry for folder in found for entry in _entries(folder)]
            if entries:
                matches = _matcher(component)
                entries = [entry for entry in entries if matches(os.fsencode(entry.name))]
            found = entries
        else:
            found = [folder / component for folder in found if os.path.lexists(folder / component)]
    return found
