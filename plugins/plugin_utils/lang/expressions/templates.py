"""String templates."""

from __future__ import annotations

import unicodedata
from typing import TYPE_CHECKING

from ..convert import ConversionError, convert
from ..diagnostics import Span
from ..numbers import SizedInt
from ..syntax.tree import Template, TemplateLoop
from ..text import normalize
from ..types import STRING
from ..values import NO_MARKS, Null, Refinements, Tuple, Unknown, Value, mark, unmark
from .code import LONG_TEXT, Code, Frame, needs_of, optimized

if TYPE_CHECKING:
    from .compiler import Compiler

_INVALID = "Invalid template interpolation value"
_MAX_PREFIX_BYTES = 128
# Characters that are taken never to combine with whatever follows them.
_DELIMITERS = frozenset("-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'")


def compile_template(compiler: Compiler, node: Template) -> Code:
    parts = list(map(compiler.compile, node.parts))
    runs = [part.run for part in parts]
    spans = [part.span for part in node.parts]

    def run(frame: Frame) -> Value:
        values = [part(frame) for part in runs]
        texts: list[str] = []
        for value in values:
            if type(value) is str:
                texts.append(value)
            elif (type(value) is int or type(value) is SizedInt) and value.bit_length() < 50:
                texts.append(str(value))
            else:
                return _joined(frame, values, spans, node.span)
        text = "".join(texts)
        if len(text) > LONG_TEXT:
            frame.spend_text(len(text), node.span)
        return text if text.isascii() else normalize(text)

    return optimized(run, needs_of(parts))


def _joined(frame: Frame, values: list[Value], spans: list[Span], whole: Span) -> Value:
    texts: list[str] = []
    marks, known = NO_MARKS, True
    for value, span in zip(values, spans, strict=True):
        value, own = unmark(value)
        if isinstance(value, Null):
            frame.fail(
                _INVALID, "The expression result is null. Cannot include a null value in a string.", span
            )
            continue
        marks |= own
        if isinstance(value, Unknown):
            known = False
        else:
            try:
                text = convert(value, STRING)
            except ConversionError as problem:
                frame.fail(_INVALID, f"Cannot include the given value in a string template: {problem}.", span)
                continue
            if known:
                texts.append(str(text))
    frame.spend_text(sum(map(len, texts)), whole)
    text = normalize("".join(texts))
    return mark(text if known else Unknown(STRING, Refinements(True, _certain_prefix(text))), marks)


def _certain_prefix(text: str) -> str:
    """Without its last character, which the unknown part might combine with."""
    text = text.encode(errors="replace")[:_MAX_PREFIX_BYTES].decode(errors="ignore")
    if text[-1:] in _DELIMITERS:
        return text
    while text and unicodedata.category(text[-1]).startswith("M"):
        text = text[:-1]
    return text[:-1]


def compile_template_loop(compiler: Compiler, node: TemplateLoop) -> Code:
    loop = compiler.compile(node.loop)

    def run(frame: Frame) -> Value:
        results, marks = unmark(loop.run(frame))
        if not isinstance(results, Tuple):
            return Unknown(STRING)
        return mark(_joined(frame, results.items, [node.span] * len(results.items), node.span), marks)

    return optimized(run, loop.needs)
