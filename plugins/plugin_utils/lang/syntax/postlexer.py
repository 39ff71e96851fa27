"""Between Lark's lexer and its parser: what depends on the brackets that are open.

A newline matters only directly inside a body or an object, and a keyword is one only in its own place.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from ..diagnostics import Span
from ..limits import MAX_NESTING, too_deep
from ..text import normalize
from .characters import check_encoding, invalid_character

NEWLINE = "NL_OR_COMMENT"
END = "$END"


class Lexeme(NamedTuple):
    type: str
    value: Any
    span: Span


class Inside(Enum):
    BODY = auto()
    # A block with its one argument on the header's line.
    SHORT_BODY = auto()
    OBJECT = auto()
    TUPLE = auto()
    INDEX = auto()
    FOR = auto()
    CALL = auto()
    PARENTHESES = auto()
    STRING = auto()
    TEMPLATE = auto()
    INTERPOLATION = auto()
    DIRECTIVE = auto()
    EXPRESSION = auto()


class Bracket:
    __slots__ = ("assigned", "directives", "keyword", "kind", "questions", "span", "words")

    def __init__(self, kind: Inside, span: Span) -> None:
        self.kind = kind
        self.span = span
        # Of the current argument or item: whether its `=` or `in` has passed, how many names and labels
        # came before that, and how many `?` still lack their `:`.
        self.assigned = False
        self.words = 0
        self.questions = 0
        # In a template, the `if` and `for` directives that have not ended.
        self.directives = 0
        # In a directive, which one it is.
        self.keyword = ""


_STARTS = {"start": Inside.BODY, "template": Inside.TEMPLATE, "lone_expression": Inside.EXPRESSION}
_BODIES = (Inside.BODY, Inside.SHORT_BODY)
_SEQUENCES = (Inside.INTERPOLATION, Inside.DIRECTIVE)
_DIRECTIVES = {"if": "IF", "else": "ELSE", "endif": "ENDIF", "for": "FOR", "endfor": "ENDFOR"}
_WORDS = {"NAME", "IN", *_DIRECTIVES.values()}
_KEYWORDS = {"in", *_DIRECTIVES}
_OPERANDS = {"NAME", "PLAIN_STRING", "NUMBER", "HEREDOC_TEMPLATE"}
_OPENERS = {"LBRACE", "LSQB", "LPAR", "INTERP_START", "DIRECTIVE_START", "DBLQUOTE"}
_SIGNS = ("MINUS", "NOT")
_CLOSERS = {"RBRACE", "RSQB", "RPAR"}
_SURROGATE = re.compile("[\ud800-\udfff]")


class PostLexer:
    """Its state changes only once the parser takes a token, so after an error it says what came before."""

    def __init__(self, text: str, start: str, origin: Span, depth: int) -> None:
        self.text = text
        self.brackets = [Bracket(_STARTS[start], origin)]
        self.previous = Lexeme(NEWLINE, "", origin)
        self.after_operand = False
        self._signs = 0
        self._origin = origin
        self._outer_depth = depth

    @property
    def depth(self) -> int:
        return self._outer_depth + len(self.brackets) - 1

    def span(self, line: int, column: int, end_line: int, end_column: int) -> Span:
        """A place in the text, as a place in its file."""
        file, first_line, first_column = self._origin[:3]
        column += first_column - 1 if line == 1 else 0
        end_column += first_column - 1 if end_line == 1 else 0
        return Span(file, line + first_line - 1, column, end_line + first_line - 1, end_column)

    def end(self) -> Lexeme:
        line, column = self.text.count("\n") + 1, len(self.text) - self.text.rfind("\n")
        return Lexeme(END, "", self.span(line, column, line, column))

    def process(self, tokens: Iterable[Any]) -> Iterator[Lexeme]:
        file = self._origin.file
        shifted = self._origin[1:3] != (1, 1)
        damaged = not self.text.isascii() and _SURROGATE.search(self.text)
        # A named tuple's own constructor would take a tenth of the whole parse.
        new: Any = tuple.__new__
        for token in tokens:
            kind, text, line, column = token.type, token.value, token.line, token.column
            if kind == NEWLINE:
                if text[0] in "#/" or not self._newline_counts():
                    continue
                span = self.span(line, column, line, column + 1)
            elif shifted:
                span = self.span(line, column, token.end_line, token.end_column)
            else:
                span = new(Span, (file, line, column, token.end_line, token.end_column))
            if damaged:
                check_encoding(text, span)
            if kind in _WORDS:
                kind = self._keyword(text) if text in _KEYWORDS else "NAME"
                if not text.isascii():
                    text = _checked_name(text, span)
            elif text == "~}" and kind == "RBRACE" and self.brackets[-1].kind not in _SEQUENCES:
                # No rule takes this, so the parser stops on it.
                kind = "STRIP_MARKER"
            lexeme = new(Lexeme, (kind, text, span))
            yield lexeme
            self._advance(lexeme)
        if len(self.brackets) == 1 and self._newline_counts():
            lexeme = self.end()._replace(type=NEWLINE)
            yield lexeme
            self._advance(lexeme)

    def _newline_counts(self) -> bool:
        inside, previous = self.brackets[-1].kind, self.previous.type
        if inside is Inside.OBJECT:
            return previous not in (NEWLINE, "COMMA", "LBRACE")
        return previous != NEWLINE and (inside in _BODIES or inside is Inside.STRING)

    def _keyword(self, word: str) -> str:
        inside, previous = self.brackets[-1].kind, self.previous.type
        if previous == "DIRECTIVE_START":
            return _DIRECTIVES.get(word, "NAME")
        if word == "for" and previous in ("LSQB", "LBRACE") and inside in (Inside.TUPLE, Inside.OBJECT):
            return "FOR"
        if word in ("in", "if") and self.after_operand and inside in (Inside.FOR, Inside.DIRECTIVE):
            return word.upper()
        return "NAME"

    def _advance(self, lexeme: Lexeme) -> None:
        kind = lexeme.type
        bracket = self.brackets[-1]
        ends_operand = False
        if kind in _OPERANDS:
            bracket.words += 1
            ends_operand = True
        elif kind in ("EQ", "IN"):
            bracket.assigned = True
        elif kind in (NEWLINE, "COMMA"):
            if bracket.kind is Inside.SHORT_BODY and self.previous.type == "LBRACE":
                bracket.kind = Inside.BODY
            bracket.assigned = False
            bracket.words = 0
        elif kind in _CLOSERS or (kind == "DBLQUOTE" and bracket.kind is Inside.STRING):
            self.brackets.pop()
            self.brackets[-1].words += 1
            ends_operand = True
        elif kind in _OPENERS:
            self.brackets.append(Bracket(self._opened_by(kind, bracket), lexeme.span))
            self._check_depth(0, lexeme)
        elif self.previous.type == "DIRECTIVE_START":
            template = self.brackets[-2]
            template.directives += 1 if kind in ("IF", "FOR") else 0 if kind == "ELSE" else -1
            self._check_depth(template.directives, lexeme)
            bracket.keyword = lexeme.value
        elif kind == "FOR":
            bracket.kind = Inside.FOR
        elif kind == "QMARK":
            bracket.questions += 1
            self._check_depth(bracket.questions, lexeme)
        elif kind in _SIGNS:
            self._signs = self._signs + 1 if self.previous.type in _SIGNS else 0
            self._check_depth(self._signs, lexeme)
        elif kind == "COLON":
            if bracket.questions:
                bracket.questions -= 1
            else:
                bracket.assigned = True
        else:
            ends_operand = kind == "ELLIPSIS" or (kind == "ASTERISK" and self.previous.type == "DOT")
        self.previous = lexeme
        self.after_operand = ends_operand

    def _check_depth(self, more: int, lexeme: Lexeme) -> None:
        """Checked as tokens pass, so that a huge input is refused without being read to its end."""
        if self.depth + more > MAX_NESTING:
            raise too_deep(lexeme.span)

    def _opened_by(self, kind: str, outer: Bracket) -> Inside:
        if kind == "LBRACE":
            return Inside.SHORT_BODY if outer.kind is Inside.BODY and not outer.assigned else Inside.OBJECT
        if kind == "LSQB":
            return Inside.INDEX if self.after_operand else Inside.TUPLE
        if kind == "LPAR":
            return Inside.CALL if self.after_operand else Inside.PARENTHESES
        if kind == "DBLQUOTE":
            return Inside.STRING
        return Inside.INTERPOLATION if kind == "INTERP_START" else Inside.DIRECTIVE


def _checked_name(name: str, span: Span) -> str:
    for offset, character in enumerate(name):
        fits = character == "-" or (f"a{character}" if offset else character).isidentifier()
        if not fits or unicodedata.category(character) == "Cf":
            column = span.column + offset
            raise invalid_character(character, span._replace(column=column, end_column=column + 1))
    return normalize(name)
