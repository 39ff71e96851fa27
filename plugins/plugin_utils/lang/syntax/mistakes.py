"""Why the parser stopped, in the terms that Terraform uses, judged by the brackets that were open."""

from __future__ import annotations

import re

from lark import UnexpectedInput

from ..diagnostics import GroundworkError, Span, did_you_mean, error
from .characters import invalid_character
from .postlexer import END, NEWLINE, Bracket, Inside, Lexeme, PostLexer

_TOKEN = re.compile(r'<<-?[^\W\d][\w-]*(?=\r?\n)|/\*|~\}|&&|\|\||[\w\-+*/%=<>!?:.,(){}\[\]"]')
_FOR = "Invalid 'for' expression"
_UNCLOSED_SEQUENCE = "Unclosed template interpolation sequence"
_BLOCK_OR_ARGUMENT = "Argument or block definition required"

_UNCLOSED = {
    Inside.BODY: "Unclosed configuration block",
    Inside.SHORT_BODY: "Unclosed configuration block",
    Inside.OBJECT: "Unterminated object constructor expression",
    Inside.TUPLE: "Unterminated tuple constructor expression",
    Inside.CALL: "Unterminated function call",
    Inside.STRING: "Unterminated template string",
    Inside.INTERPOLATION: _UNCLOSED_SEQUENCE,
}
_AFTER_OPERAND = {
    Inside.BODY: ("Missing newline after argument", "An argument definition must end with a newline."),
    Inside.SHORT_BODY: (
        "Invalid single-argument block definition",
        "A block on one line holds one argument and then its closing brace. Give more a line each.",
    ),
    Inside.OBJECT: ("Missing attribute separator", "Expected a newline or comma before the next attribute."),
    Inside.TUPLE: ("Missing item separator", "Expected a comma to mark the beginning of the next item."),
    Inside.INDEX: (
        "Missing close bracket on index",
        'The index operator must end with a closing bracket ("]").',
    ),
    Inside.CALL: ("Missing argument separator", "A comma is required between function arguments."),
    Inside.PARENTHESES: ("Unbalanced parentheses", "Expected a closing parenthesis to end the expression."),
    Inside.FOR: (
        _FOR,
        "Expected [for x in list : value] or {for k, v in map : key => value}, then any `if`.",
    ),
    Inside.INTERPOLATION: (
        "Extra characters after interpolation expression",
        "Expected a closing brace. If this is meant for another language, such as a shell, write $${ for ${.",
    ),
    Inside.EXPRESSION: ("Extra characters after expression", "The expression ends here, but more follows."),
}


def explain(problem: UnexpectedInput, postlexer: PostLexer) -> GroundworkError:
    token = getattr(problem, "token", None)
    bracket = postlexer.brackets[-1]
    if isinstance(token, Lexeme):
        found = token
    else:
        # The lexer stopped, having no token that could stand here.
        position = problem.pos_in_stream or 0
        line, column = problem.line, problem.column
        span = postlexer.span(line, column, line, column + 1)
        match = _TOKEN.match(postlexer.text, position)
        if bracket.kind is Inside.STRING:
            found = Lexeme(NEWLINE, "", span)
        elif not match:
            return invalid_character(postlexer.text[position], span)
        else:
            found = Lexeme("OTHER", match[0], span)
    return error(*_diagnose(found, bracket, postlexer))


def _diagnose(found: Lexeme, bracket: Bracket, postlexer: PostLexer) -> tuple[str, str, Span]:
    inside, previous, span = bracket.kind, postlexer.previous, found.span
    text = found.value if isinstance(found.value, str) else ""
    in_header = inside in (Inside.BODY, Inside.SHORT_BODY) and not bracket.assigned
    if found.type == "OTHER" and text.startswith("<<") and not in_header and not postlexer.after_operand:
        marker = text.lstrip("<-")
        detail = f"The heredoc on line {span.line} needs a line with just {marker}, and a newline after that."
        return "Unterminated template string", detail, postlexer.end().span
    if text == "/*":
        return "Unterminated comment", 'There is no "*/" before the end of the file.', span
    could_close = postlexer.after_operand or inside is Inside.STRING or previous.type in (NEWLINE, "LBRACE")
    if found.type == END and could_close and inside in _UNCLOSED and len(postlexer.brackets) > 1:
        detail = "This is not closed before the end of the file. The cause may be wrong nesting further on."
        return _UNCLOSED[inside], detail, bracket.span
    if inside is Inside.STRING:
        detail = (
            'A quoted string must close on its own line. Write \\n for a newline, or use a heredoc: "<<EOT".'
        )
        return "Invalid multi-line string", detail, span
    if in_header:
        return _in_header(found, text, bracket, previous)
    if previous.type == "DOT":
        return "Invalid attribute name", "An attribute name is required after a dot.", span
    if previous.type == "COLONS":
        return "Missing function name", 'A function name must follow "::".', span
    if previous.type == "DIRECTIVE_START":
        hint = did_you_mean(text, ("if", "else", "endif", "for", "endfor"))
        summary = "Invalid template control keyword" if found.type == "NAME" else "Invalid template directive"
        return (
            summary,
            f'Expected if, else, endif, for or endfor. For a literal "%{{", write "%%{{".{hint}',
            span,
        )
    if inside is Inside.DIRECTIVE and not bracket.questions:
        if bracket.keyword == "for" and not bracket.assigned:
            return "Invalid 'for' directive", "Expected `for x in list` or `for k, v in map`.", span
        if postlexer.after_operand or bracket.keyword not in ("if", "for"):
            return f"Extra characters in {bracket.keyword} marker", "Expected a closing brace.", span
    if inside is Inside.FOR and previous.type in ("FOR", "COMMA"):
        detail = "A variable name must come here. For an attribute called for, put the name in quotes."
        return _FOR, detail, span
    if inside is Inside.INDEX and previous.type == "ASTERISK" and not bracket.words:
        return (
            "Missing close bracket on splat index",
            'The star must be followed by a closing bracket ("]").',
            span,
        )
    if not postlexer.after_operand:
        if found.type == END or (found.type == NEWLINE and not text):
            return (
                "Missing expression",
                "Expected the start of an expression, but found the end of the file.",
                span,
            )
        what = "the end of the line" if found.type == NEWLINE else "something else"
        return "Invalid expression", f"Expected the start of an expression, but found {what}.", span
    return _after_operand(found, text, bracket, previous)


def _in_header(found: Lexeme, text: str, bracket: Bracket, previous: Lexeme) -> tuple[str, str, Span]:
    if previous.type == "RBRACE":
        return (
            "Missing newline after block definition",
            "A block definition must end with a newline.",
            found.span,
        )
    if not bracket.words:
        if text.startswith('"'):
            return "Invalid argument name", "Argument names must not be quoted.", found.span
        return _BLOCK_OR_ARGUMENT, "An argument or block definition is required here.", found.span
    if bracket.kind is Inside.SHORT_BODY and text[:1] in ('"', "{"):
        return (
            "Argument definition required",
            "A block on one line can hold only one argument.",
            previous.span,
        )
    if bracket.words == 1:
        return (
            _BLOCK_OR_ARGUMENT,
            'To set an argument, put the equals sign "=" before its value.',
            previous.span,
        )
    if text == "=":
        return "Invalid block definition", 'A block takes no equals sign "=" before its "{".', found.span
    return "Invalid block definition", 'Expected a label or "{", on the same line as the header.', found.span


def _after_operand(found: Lexeme, text: str, bracket: Bracket, previous: Lexeme) -> tuple[str, str, Span]:
    inside, span = bracket.kind, found.span
    if bracket.questions:
        detail = 'The conditional operator (...?...:...) needs a ":" and a result for false.'
        return "Missing false expression in conditional", detail, span
    if inside is Inside.OBJECT and not bracket.assigned:
        summary = (
            "Missing attribute value"
            if found.type == NEWLINE or text == ","
            else "Missing key/value separator"
        )
        return summary, 'Expected an equals sign ("=") and then the attribute\'s value.', span
    if inside is Inside.BODY and text == ",":
        return "Unexpected comma after argument", "Arguments are separated by newlines, not commas.", span
    if inside is Inside.CALL and previous.type == "ELLIPSIS":
        return "Missing closing parenthesis", 'Only the last argument can be expanded with "...".', span
    if inside is Inside.INTERPOLATION and text.startswith('"'):
        return _UNCLOSED_SEQUENCE, "There is no closing brace before the end of the string.", bracket.span
    return *_AFTER_OPERAND[inside], span
