"""Errors for characters that HCL has no use for, above all those pasted from a web page or a document."""

from __future__ import annotations

import unicodedata

from ..diagnostics import GroundworkError, Span, error

_INVALID = "Invalid character"
_UNSUPPORTED = "Unsupported operator"
_EXPLANATIONS = {
    "“”„‟‘’‚«»″": (_INVALID, 'Curly quotes ({}) are not valid. Write the straight double quote (") instead.'),  # noqa: RUF001
    "…": (_INVALID, "An ellipsis ({}) is not valid. Write three dots (...), or fill in what was left out."),
    "—": (_INVALID, "An em dash ({}) is not valid. Write a hyphen (-) instead."),
    "\u2013": (_INVALID, "An en dash ({}) is not valid. Write a hyphen (-) instead."),
    "\xa0\u202f": (_INVALID, "A no-break space is not valid. Write an ordinary space instead."),
    "\r": (_INVALID, "A carriage return is valid only before a line feed."),
    "'": (_INVALID, 'Single quotes are not valid. Use double quotes (") to enclose strings.'),
    "`": (_INVALID, 'Backticks are not valid. For a string of several lines, use a heredoc: "<<EOT".'),
    ";": (_INVALID, "Semicolons are not valid. Newlines separate arguments, and commas separate items."),
    "&": (_UNSUPPORTED, 'Bitwise operators are not supported. Did you mean boolean AND ("&&")?'),
    "|": (_UNSUPPORTED, 'Bitwise operators are not supported. Did you mean boolean OR ("||")?'),
    "~": (_UNSUPPORTED, 'Bitwise operators are not supported. Did you mean boolean NOT ("!")?'),
    "^": (_UNSUPPORTED, "Bitwise operators are not supported."),
}


def invalid_character(character: str, span: Span) -> GroundworkError:
    for characters, (summary, detail) in _EXPLANATIONS.items():
        if character in characters:
            return error(summary, detail.format(character), span)
    name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()
    return error(_INVALID, f"This character ({name}) is not used within the language.", span)


def check_encoding(text: str, span: Span) -> None:
    """Refuse text, found at `span`, that was not valid UTF-8 in its file."""
    try:
        text.encode()
    except UnicodeEncodeError as problem:
        if lines := text.count("\n", 0, problem.start):
            span = Span(span.file, span.line + lines, 1, span.line + lines, 1)
        raise error("Invalid character encoding", "All input files must be UTF-8 encoded.", span) from None
