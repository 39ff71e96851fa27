"""Lark's LALR parser over python-hcl2's grammar: lexer, then `postlexer`, then `builder`."""

from __future__ import annotations

import io
from collections.abc import Iterator
from functools import cache as once
from pathlib import Path
from typing import Any

from lark import Lark, Token, UnexpectedInput
from lark.lark import PostLex

from ..diagnostics import Span
from . import cache
from .builder import Builder
from .mistakes import explain
from .postlexer import Lexeme, PostLexer
from .templates import build_template
from .tree import Body, Node

# A heredoc inside another takes this much more of Python's stack than a bracket does.
_HEREDOC_LEVELS = 4


class _AlwaysLexed(PostLex):
    """Has names and newlines lexed in every state. The real post-lexer is made afresh for each parse."""

    always_accept = ("NAME", "NL_OR_COMMENT")

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


def _grammar() -> str:
    theirs = cache.package_file("hcl2", "hcl2.lark").read_text(encoding="utf-8")
    theirs = theirs.replace("new_line_or_comment?", "").replace("%ignore ", "// ")
    return theirs + Path(__file__).with_name("overrides.lark").read_text(encoding="utf-8")


@once
def _parser() -> Lark:
    key = cache.key_for(b"parser")
    if stored := cache.load(key):
        return Lark.load(io.BytesIO(stored))
    parser = Lark(
        _grammar(),
        parser="lalr",
        start=["start", "lone_expression", "template"],
        postlex=_AlwaysLexed(),
        transformer=Builder(),
        maybe_placeholders=False,
    )
    saved = io.BytesIO()
    parser.save(saved)
    cache.store(key, saved.getvalue())
    return parser


def parse(text: str, start: str, origin: Span) -> Body | Node:
    """Parse text that begins at `origin` as the grammar's rule `start`."""
    result, end = _run(text, start, origin, 0)
    span = Span(origin.file, origin.line, origin.column, end.end_line, end.end_column)
    if start == "start":
        return Body(result[0], result[1], span)
    node: Node = build_template(result, span) if start == "template" else result
    return node


def _run(text: str, start: str, origin: Span, depth: int) -> tuple[Any, Span]:
    session: Any = _parser().parse_interactive(text, start)
    state = session.parser_state
    postlexer = PostLexer(text, start, origin, depth)
    feed = state.feed_token
    try:
        for lexeme in postlexer.process(session.lexer_thread.lex(state)):
            if lexeme.type == "HEREDOC_TEMPLATE":
                lexeme = _with_parsed_heredoc(lexeme, postlexer.depth)
            feed(lexeme)
        end = postlexer.end()
        return feed(end, True), end.span
    except UnexpectedInput as problem:
        raise explain(problem, postlexer) from None


def _with_parsed_heredoc(lexeme: Lexeme, depth: int) -> Lexeme:
    text, span = lexeme.value, lexeme.span
    lines = text[text.index("\n") + 1 : text.rindex("\n") + 1]
    origin = Span(span.file, span.line + 1, 1, span.line + 1, 1)
    parts, _ = _run(lines, "template", origin, depth + _HEREDOC_LEVELS)
    return lexeme._replace(value=build_template(parts, span, dedent=text.startswith("<<-")))
