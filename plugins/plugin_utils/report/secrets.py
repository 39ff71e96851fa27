"""Hides secrets by their value, since a provider can hand one back without its mark."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote as url_quote

from ..lang.numbers import Real, format_number
from ..lang.text import quote
from ..lang.values import Keyed, Marked, Sequential, Value, children, has_marks

if TYPE_CHECKING:
    from ..engine.plan import Plan

HIDDEN = "(sensitive value)"

# From this length a secret is hidden wherever it occurs. A shorter one occurs by chance, and hiding it
# would both shred the text and give it away.
_LONG = 6
# From this length a short one is hidden where it is a word, and below it only where it is a whole value.
_WORD = 4
_SHORT_VALUE = re.compile(
    rf'(?<=")[^"\n]{{1,{_LONG - 1}}}(?=")|(?<![\w-])[\w-]{{{_WORD},{_LONG - 1}}}(?![\w-])'
)
# Up to this many, searching for each secret is faster than one pass over the text in Python.
_FEW = 100
_GO_JSON = {ord(character): f"\\u{ord(character):04x}" for character in "<>&"}


class Secrets:
    def __init__(self) -> None:
        self._texts: set[str] = set()
        self._has_short = False
        # The lengths of the long texts, by their first characters.
        self._lengths: dict[str, set[int]] = {}
        # Instances share their collections, which are read once. Holding them keeps the ids valid.
        self._read: dict[tuple[int, bool], Value] = {}

    def learn(self, value: Value | None, *, sensitive: bool = False) -> None:
        """Take what lies under a mark or, with `sensitive`, all of it."""
        if isinstance(value, Marked):
            self.learn(value.value, sensitive=True)
        elif isinstance(value, Keyed | Sequential):
            if (sensitive or has_marks(value)) and (id(value), sensitive) not in self._read:
                self._read[id(value), sensitive] = value
                for _, item in children(value):
                    self.learn(item, sensitive=sensitive)
        elif sensitive and (text := _text_of(value)):
            self.learn_text(text)

    def learn_plan(self, plan: Plan) -> None:
        for value in plan.variables.values():
            self.learn(value)
        for change in (*plan.changes, *plan.drift):
            self.learn(change.before)
            self.learn(change.after)
        for output in plan.outputs.values():
            self.learn(output.before, sensitive=output.before_sensitive)
            self.learn(output.after, sensitive=output.after_sensitive)

    def learn_text(self, text: str) -> None:
        if text in self._texts or not text.strip():
            return
        lines = [line for line in map(str.strip, text.splitlines()) if len(line) >= _LONG]
        for form in {form for part in {text, text.strip(), *lines} for form in _spellings(part)}:
            self._texts.add(form)
            if len(form) >= _LONG:
                self._lengths.setdefault(form[:_LONG], set()).add(len(form))
            else:
                self._has_short = True

    def holds_secret(self, value: Value) -> bool:
        """Whether any of it is marked, is a secret or contains a long one."""
        if isinstance(value, str):
            return value in self._texts or (
                len(value) > _LONG and bool(self._lengths) and any(self._spans(value))
            )
        if isinstance(value, Marked):
            return True
        if isinstance(value, Keyed | Sequential):
            return any(
                self.holds_secret(item) or (isinstance(key, str) and any(self._spans(key)))
                for key, item in children(value)
            )
        return bool(self._texts) and _text_of(value) in self._texts

    def redact(self, text: str) -> str:
        if not self._texts:
            return text
        if text in self._texts:
            return HIDDEN
        spans = list(self._spans(text))
        if self._has_short:
            spans += [match.span() for match in _SHORT_VALUE.finditer(text) if match[0] in self._texts]
        parts, done = [], 0
        for start, end in sorted(spans):
            if start >= done:
                parts += [text[done:start], HIDDEN]
            done = max(done, end)
        return "".join([*parts, text[done:]])

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        for start in self._starts(text):
            for length in self._lengths[text[start : start + _LONG]]:
                if text[start : start + length] in self._texts:
                    yield start, start + length

    def _starts(self, text: str) -> Iterator[int]:
        heads = self._lengths
        if len(heads) > min(_FEW, len(text)):
            yield from (at for at in range(len(text) - _LONG + 1) if text[at : at + _LONG] in heads)
            return
        for head in heads:
            at = text.find(head)
            while at >= 0:
                yield at
                at = text.find(head, at + 1)


def _text_of(value: Value | None) -> str | None:
    """Booleans and small numbers are too common to be told by their value."""
    if isinstance(value, str):
        return value
    if isinstance(value, int | Real) and not isinstance(value, bool):
        text = format_number(value)
        return text if len(text) >= _WORD else None
    return None


def _spellings(text: str) -> set[str]:
    if text.isascii() and text.isalnum():
        return {text}
    as_json = json.dumps(text, ensure_ascii=False)[1:-1]
    once = {as_json, as_json.translate(_GO_JSON), json.dumps(text)[1:-1], quote(text)[1:-1]}
    return {
        text,
        *once,
        # A JSON document inside a quoted string.
        *(quote(form)[1:-1] for form in once),
        as_json.replace("${", "$${").replace("%{", "%%{"),
        repr(text)[1:-1],
        url_quote(text, safe="", errors="replace"),
    }
