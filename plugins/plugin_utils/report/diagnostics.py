"""Errors and warnings, as text and as `validate -json` gives them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ..lang.diagnostics import Diagnostic, Span
from .excerpts import Excerpt, Excerpts
from .style import BOLD, DIM, RED, YELLOW, harmless, one_line, paint, width_of

_MAX_LINES = 6
_MAX_LINE_LENGTH = 300
_MAX_ADDRESSES = 5


def render_diagnostics(
    diagnostics: Iterable[Diagnostic], sources: Mapping[str, bytes], *, color: bool = False
) -> str:
    """Nothing is wrapped or cut, so that secrets can still be redacted from the result."""
    excerpts = Excerpts(sources)
    repeats: dict[object, list[Diagnostic]] = {}
    for item in dict.fromkeys(diagnostics):
        repeats.setdefault((item.warning, item.summary, item.detail, item.span), []).append(item)
    return "\n".join(_framed(group, excerpts, color) for group in repeats.values())


def _framed(group: list[Diagnostic], excerpts: Excerpts, color: bool) -> str:
    first = group[0]
    tint = YELLOW if first.warning else RED
    label = paint("Warning:" if first.warning else "Error:", f"{BOLD};{tint}", color)
    place = [f"  with {one_line(first.address)},"] if first.address else []
    if first.span:
        place += _source(first.span, excerpts.at(first.span), tint, color)
    if first.values:
        place.append(paint("    ├────────────────", DIM, color))
        place += [f"    {paint('│', DIM, color)} {one_line(value)}" for value in first.values]
    paragraphs = [
        f"{label} {paint(harmless(first.summary), BOLD, color)}",
        "\n".join(place),
        harmless(first.detail.replace("\r\n", "\n")).rstrip(),
        _others(group[1:]),
    ]
    text = "\n\n".join(filter(None, paragraphs))
    if not color:
        return f"\n{text}"
    bar = paint("│", tint, color)
    return "\n".join(
        [paint("╷", tint, color), *(f"{bar} {line}" for line in text.split("\n")), paint("╵", tint, color)]
    )


def _others(repeats: list[Diagnostic]) -> str:
    if not repeats:
        return ""
    names = [one_line(item.address) for item in repeats[:_MAX_ADDRESSES] if item.address]
    listed = f": {', '.join(names)}{', ...' if len(repeats) > len(names) else ''}" if names else ""
    return f"(and {len(repeats)} more like this{listed})"


def _source(span: Span, excerpt: Excerpt, tint: str, color: bool) -> list[str]:
    context = f", in {excerpt.block}" if excerpt.block else ""
    shown = excerpt.lines[:_MAX_LINES]
    if not shown or any(len(line) > _MAX_LINE_LENGTH for line in shown):
        return [one_line(f"  on {span.file} line {span.line}, column {span.column}{context}")]
    lines = [one_line(f"  on {span.file} line {span.line}{context}:")]
    for number, line in enumerate(shown, span.line):
        lines.append(f"{number:4}: {harmless(line)}")
    if len(excerpt.lines) == 1:
        start, line = span.column - 1, shown[0]
        marked = line[start : span.end_column - 1 if span.end_line == span.line else None]
        margin = _blanks(f"{span.line:4}: {harmless(line[:start])}")
        lines.append(margin + paint("^" * max(1, len(_blanks(harmless(marked)))), tint, color))
    elif len(excerpt.lines) > len(shown):
        lines.append("      ...")
    return lines


def _blanks(text: str) -> str:
    """White space as wide as the text."""
    return "\t".join(" " * width_of(part) for part in text.split("\t"))


def diagnostics_json(diagnostics: Iterable[Diagnostic], sources: Mapping[str, bytes]) -> dict[str, Any]:
    excerpts = Excerpts(sources)
    found = list(dict.fromkeys(diagnostics))
    warnings = sum(item.warning for item in found)
    return {
        "format_version": "1.0",
        "valid": warnings == len(found),
        "error_count": len(found) - warnings,
        "warning_count": warnings,
        "diagnostics": [_as_json(item, excerpts) for item in found],
    }


def _as_json(item: Diagnostic, excerpts: Excerpts) -> dict[str, Any]:
    document: dict[str, Any] = {
        "severity": "warning" if item.warning else "error",
        "summary": item.summary,
        "detail": item.detail,
    }
    if item.address:
        document["address"] = item.address
    if not (span := item.span):
        return document
    ends = {"start": (span.line, span.column), "end": (span.end_line, span.end_column)}
    document["range"] = {"filename": span.file} | {
        name: {"line": line, "column": column, "byte": excerpts.offset(span.file, line, column)}
        for name, (line, column) in ends.items()
    }
    excerpt = excerpts.at(span)
    if excerpt.lines:
        line_start = excerpts.offset(span.file, span.line, 1)
        statements = (value.partition(" is ") for value in item.values)
        document["snippet"] = {
            "context": excerpt.block or None,
            "code": "\n".join(excerpt.lines).encode(errors="replace").decode(),
            "start_line": span.line,
            "highlight_start_offset": document["range"]["start"]["byte"] - line_start,
            "highlight_end_offset": document["range"]["end"]["byte"] - line_start,
            "values": [
                {"traversal": name, "statement": (verb + rest).strip()} for name, verb, rest in statements
            ],
        }
    return document
