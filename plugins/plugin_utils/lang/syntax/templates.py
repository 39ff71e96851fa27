"""From a template's text and sequences to its tree: escapes, stripping, indentation and directives."""

from __future__ import annotations

import re
from typing import NamedTuple, TypeAlias

from ..diagnostics import Span, error
from ..text import SPACES, normalize
from .postlexer import Lexeme
from .tree import Conditional, For, Literal, Node, Template, TemplateLoop, Wrapped, between

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_ESCAPE = re.compile(r"\$\$\{|%%\{|\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)")
_SIMPLE_ESCAPES = {"$${": "${", "%%{": "%{", "\\n": "\n", "\\r": "\r", "\\t": "\t", '\\"': '"', "\\\\": "\\"}


class Sequence(NamedTuple):
    """`${expression}`, for which `keyword` is empty, or a directive."""

    keyword: str
    expression: Node | None
    names: list[str]
    strips_before: bool
    span: Span


_Piece: TypeAlias = str | Sequence


def build_template(parts: list[Lexeme | Sequence], span: Span, *, dedent: bool = False) -> Node:
    """`parts` are text, sequences, and after each sequence its closing brace."""
    pieces = _pieces(parts)
    if len(pieces) == 1 and isinstance(only := pieces[0], Sequence) and not only.keyword and only.expression:
        return Wrapped(only.expression, span)
    return _nested(_dedented(pieces) if dedent else pieces, span)


def _pieces(parts: list[Lexeme | Sequence]) -> list[_Piece]:
    """Outside quotes each line is a piece of its own, and a strip marker reaches only one piece."""
    pieces: list[_Piece] = []
    strips_after = False
    for part in parts:
        last = pieces[-1] if pieces else None
        if isinstance(part, Sequence):
            if part.strips_before and isinstance(last, str):
                pieces[-1] = last.rstrip(SPACES)
            pieces.append(part)
        elif part.type == "RBRACE":
            assert isinstance(last, Sequence)
            pieces[-1] = last._replace(span=between(last.span, part.span))
            strips_after = part.value == "~}"
        else:
            if part.type == "STRING_CHARS":
                lines = [_unescaped(part)]
            else:
                lines = _LINE.findall(part.value.replace("$${", "${").replace("%%{", "%{"))
            if strips_after:
                lines[0] = lines[0].lstrip(SPACES)
            pieces += lines
    return pieces


def _unescaped(text: Lexeme) -> str:
    def character(match: re.Match[str]) -> str:
        escape = match[0]
        if escape in _SIMPLE_ESCAPES:
            return _SIMPLE_ESCAPES[escape]
        if len(escape) > 2:
            code = int(escape[2:], 16)
            if code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
                return chr(code)
            detail = "This is not a Unicode character."
        elif escape[1] in "uU":
            detail = (
                f"{escape} must be followed by {'four' if escape[1] == 'u' else 'eight'} hexadecimal digits."
            )
        elif escape[1] in "$%":
            detail = f'For a literal "{escape[1]}{{", double the symbol: "{escape[1] * 2}{{".'
        else:
            detail = f'The symbol "{escape[1]}" is not a valid escape. For a backslash itself, write two.'
        column = text.span.column + match.start()
        raise error(
            "Invalid escape sequence",
            detail,
            text.span._replace(column=column, end_column=column + len(escape)),
        )

    return _ESCAPE.sub(character, text.value)


def _dedented(pieces: list[_Piece]) -> list[_Piece]:
    """Take the smallest indentation off every line. Blank lines neither count nor change."""
    indents: dict[int, int] = {}
    starts_line = True
    for position, piece in enumerate(pieces):
        if isinstance(piece, Sequence):
            if starts_line:
                return pieces
            continue
        rest = piece.lstrip(SPACES)
        if starts_line and (rest or not piece.endswith("\n")):
            indents[position] = len(piece) - len(rest)
        starts_line = piece.endswith("\n")
    least = min(indents.values(), default=0)
    return [
        piece[least:] if isinstance(piece, str) and n in indents else piece for n, piece in enumerate(pieces)
    ]


class _Open:
    """A directive that awaits its end, and the parts around it."""

    __slots__ = ("directive", "outer", "then")

    def __init__(self, directive: Sequence, outer: list[str | Node]) -> None:
        self.directive = directive
        self.outer = outer
        # An `if` directive's first half, once `else` has passed.
        self.then: list[str | Node] | None = None


def _nested(pieces: list[_Piece], span: Span) -> Node:
    parts: list[str | Node] = []
    pending: list[_Open] = []
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(piece)
        elif piece.keyword in ("if", "for"):
            pending.append(_Open(piece, parts))
            parts = []
        elif piece.expression:
            parts.append(piece.expression)
        elif piece.keyword == "else" and pending and pending[-1].directive.keyword == "if":
            if pending[-1].then is not None:
                raise error("Unexpected else directive", "This if directive already has an else.", piece.span)
            pending[-1].then, parts = parts, []
        elif pending and piece.keyword == f"end{pending[-1].directive.keyword}":
            ended = pending.pop()
            ended.outer.append(_directive(ended, parts, between(ended.directive.span, piece.span)))
            parts = ended.outer
        else:
            detail = (
                f"Expected end{pending[-1].directive.keyword}." if pending else "No directive is open here."
            )
            raise error(f"Unexpected {piece.keyword} directive", detail, piece.span)
    if pending:
        keyword, line = pending[-1].directive.keyword, pending[-1].directive.span.line
        raise error(
            "Unexpected end of template",
            f"The {keyword} directive on line {line} is missing its end{keyword}.",
            span._replace(line=span.end_line, column=max(span.end_column - 1, 1)),
        )
    return _joined(parts, span)


def _directive(ended: _Open, parts: list[str | Node], span: Span) -> Node:
    keyword, subject, names = ended.directive[:3]
    assert subject
    if keyword == "for":
        key_name = names[0] if len(names) == 2 else None
        return TemplateLoop(
            For(key_name, names[-1], subject, None, _joined(parts, span), None, False, span), span
        )
    then, otherwise = (parts, []) if ended.then is None else (ended.then, parts)
    return Conditional([(subject, _joined(then, span))], _joined(otherwise, span), span)


def _joined(parts: list[str | Node], span: Span) -> Node:
    nodes: list[Node] = []
    text: list[str] = []
    for part in parts:
        if isinstance(part, str):
            text.append(part)
            continue
        if text:
            nodes.append(Literal(normalize("".join(text)), span))
            text = []
        nodes.append(part)
    last = Literal(normalize("".join(text)), span)
    return Template([*nodes, last] if text else nodes, span) if nodes else last
