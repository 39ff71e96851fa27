"""The lines of source that a diagnostic may show. It works on text, since the file may not parse."""

from __future__ import annotations

import re
from bisect import bisect_right
from codecs import BOM_UTF8
from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from ..lang.diagnostics import Span

_LABEL = r'(?:[ \t]*"[^"]*"|[ \t]+[\w-]+)'
_HEADER = re.compile(
    rf"[ \t]*((?:resource|data|ephemeral){_LABEL}{{2}}|(?:module|variable|output|provider|check){_LABEL}"
    r"|locals|terraform|moved|removed|import)[ \t]*(?:\{|$)"
)
_SENSITIVE = re.compile(r'\b(?:sensitive|ephemeral)"?\s*[=:](?!\s*"?false\b)')
_DEFAULT = re.compile(r"\bdefault\b")
_OTHER_ARGUMENT = re.compile(
    r"\s*(?:(?:condition|error_message|nullable|sensitive|ephemeral)\s*=|validation\s*\{)"
)


class Excerpt(NamedTuple):
    # The header of the enclosing block, such as `resource "vcd_vm" "web"`.
    block: str = ""
    # Empty when the source is not at hand or may hold a secret.
    lines: tuple[str, ...] = ()


class _Block(NamedTuple):
    header: str
    # Positions in the file's lines. It is taken to last until the next block.
    start: int
    end: int

    @property
    def variable(self) -> str | None:
        name = self.header.removeprefix("variable")
        return name.strip(' \t"') if name != self.header else None


class _File:
    def __init__(self, content: bytes) -> None:
        raw = content.removeprefix(BOM_UTF8).split(b"\n")
        self.starts = list(
            accumulate((len(line) + 1 for line in raw), initial=3 * content.startswith(BOM_UTF8))
        )
        self.lines = [line.decode(errors="surrogateescape").removesuffix("\r") for line in raw]
        headers = [(at, match[1]) for at, line in enumerate(self.lines) if (match := _HEADER.match(line))]
        ends = [*(at for at, _ in headers[1:]), len(self.lines)]
        self.blocks = [_Block(header, at, end) for (at, header), end in zip(headers, ends, strict=False)]

    def text(self, block: _Block | None = None) -> str:
        return "\n".join(self.lines[block.start : block.end] if block else self.lines)


class Excerpts:
    def __init__(self, sources: Mapping[str, bytes]) -> None:
        self._sources = sources
        self._files: dict[str, _File] = {}

    def _file(self, name: str) -> _File:
        if name not in self._files:
            self._files[name] = _File(self._sources[name])
        return self._files[name]

    def at(self, span: Span) -> Excerpt:
        # Any other file holds variables or backend settings.
        if span.file not in self._sources or not span.file.endswith((".tf", ".tf.json")):
            return Excerpt()
        file = self._file(span.file)
        last = max(span.line, span.end_line - (span.end_column == 1))
        lines = tuple(file.lines[span.line - 1 : last])
        if span.file.endswith(".json"):
            risky = self._sensitive_variables and b'"default"' in self._sources[span.file]
            return Excerpt("", () if risky else lines)
        first, final = (bisect_right(file.blocks, n - 1, key=lambda b: b.start) for n in (span.line, last))
        touched = file.blocks[max(first - 1, 0) : final]
        if any(self._may_show_default(file, block, lines) for block in touched):
            lines = ()
        return Excerpt(file.blocks[first - 1].header if first else "", lines)

    def _may_show_default(self, file: _File, block: _Block, lines: tuple[str, ...]) -> bool:
        if block.variable is None or not self._sensitive_variables & {block.variable, None}:
            return False
        return bool(_DEFAULT.search(file.text(block))) and any(
            _DEFAULT.search(line) or not (_OTHER_ARGUMENT.match(line) or _HEADER.match(line))
            for line in lines
        )

    @cached_property
    def _sensitive_variables(self) -> set[str | None]:
        """From every file, since an override may give the default. None stands for any of a JSON file's."""
        names: set[str | None] = set()
        for name, content in self._sources.items():
            if b"variable" not in content:
                continue
            file = self._file(name)
            if name.endswith(".json") and _SENSITIVE.search(file.text()):
                names.add(None)
            names.update(b.variable for b in file.blocks if b.variable and _SENSITIVE.search(file.text(b)))
        return names

    def offset(self, name: str, line: int, column: int) -> int:
        """In bytes from the start of the file; 0 when that is not at hand."""
        if name not in self._sources:
            return 0
        file = self._file(name)
        at = min(line, len(file.lines)) - 1
        return file.starts[at] + len(file.lines[at][: column - 1].encode(errors="surrogateescape"))
