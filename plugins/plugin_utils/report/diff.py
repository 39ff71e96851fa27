"""The difference between two values, laid out as in Terraform's plan. Equal values give a plain listing."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

from ..lang import codec
from ..lang.numbers import Real, format_number
from ..lang.text import quote
from ..lang.values import (
    Keyed,
    Map,
    Marked,
    Object,
    Sequential,
    Set,
    Unknown,
    Value,
    ValuePath,
    is_null,
    same,
    unmark,
    unmark_deep,
)
from ..providers.schema import Body
from .alignment import aligned
from .secrets import HIDDEN, Secrets
from .style import CYAN, DIM, GREEN, RED, YELLOW, counted, harmless, paint

# None where there is nothing.
Side: TypeAlias = Value | None
Pair: TypeAlias = tuple[Side, Side]

UNKNOWN_TEXT = "(known after apply)"
_KEPT = " "
_TINTS = {"+": GREEN, "-": RED, "~": YELLOW, "<=": CYAN}
# Shown even when unchanged, because they tell which object this is.
_IDENTIFYING = ("id", "name", "tags")
_IDENTIFIER = re.compile(r"[^\W\d][\w-]*")
_CONTAINERS = (Keyed, Sequential)
_INDENT = "    "
_MAX_JSON_DEPTH = 40


def symbol(sign: str, color: bool) -> str:
    """A sign such as `+` or `-/+`, three columns wide."""
    parts = [paint(part, _TINTS[part], color) if part in _TINTS else part for part in sign.split("/")]
    return " " * (3 - len(sign)) + "/".join(parts)


class _At(NamedTuple):
    depth: int
    # The paths from here whose change forces replacement.
    forcing: Collection[ValuePath] = ()
    # Whether what is unchanged is listed too.
    whole: bool = False

    def inside(self, step: str | int | None, whole: bool = False) -> _At:
        forcing = self.forcing and [path[1:] for path in self.forcing if path and path[0] == step]
        return _At(self.depth + 1, forcing, self.whole or whole)


class Differ:
    def __init__(self, secrets: Secrets, color: bool = False, *, signs: bool = True) -> None:
        self._secrets = secrets
        self._color = color
        self._symbols = {sign: f"{symbol(sign, color)} " if signs else "" for sign in ("+", "-", "~", _KEPT)}
        self._arrow = paint(" -> ", YELLOW, color)
        self._to_null = paint(" -> null", DIM, color)
        self._forces = paint(" # forces replacement", RED, color)

    def resource(
        self,
        before: Side,
        after: Side,
        schema: Body,
        forcing: Collection[ValuePath] = (),
        whole: bool = False,
    ) -> str:
        """From the opening brace to the closing one."""
        return self._block(before, after, schema, _At(0, forcing, whole))

    def assignment(self, name: str, before: Side, after: Side, whole: bool = False) -> str:
        return self._line(f"{name} = ", before, after, _At(0, (), whole), to_null=True)

    def _line(self, label: str, before: Side, after: Side, at: _At, to_null: bool = False) -> str:
        sign = _sign(before, after)
        text = self._value(before, after, at, self._to_null if to_null and sign == "-" else "")
        return f"{_INDENT * at.depth}{self._symbols[sign]}{label}{text}"

    def _remark(self, text: str, at: _At) -> str:
        return f"{_INDENT * (at.depth + 1)}{self._symbols[_KEPT]}{paint(f'# {text}', DIM, self._color)}"

    def _hidden(self, count: int, noun: str, at: _At) -> list[str]:
        return [self._remark(f"({counted(count, f'unchanged {noun}')} hidden)", at)] if count else []

    def _enclosed(self, opener: str, lines: Sequence[str], closer: str, at: _At, suffix: str = "") -> str:
        forces = self._forces if () in at.forcing else ""
        if not lines:
            return f"{opener}{closer}{suffix}{forces}"
        return "\n".join(
            [opener + forces, *lines, f"{_INDENT * at.depth}{self._symbols[_KEPT]}{closer}{suffix}"]
        )

    def _is_secret(self, value: Side) -> bool:
        return value is not None and not isinstance(value, _CONTAINERS) and self._secrets.holds_secret(value)

    def _value(self, before: Side, after: Side, at: _At, suffix: str = "") -> str:
        forces = self._forces if at.forcing else ""
        if before is None or after is None:
            # Most of a large plan is this case.
            value = after if before is None else before
            if type(value) is int or type(value) is bool or (type(value) is str and _is_plain(value)):
                return (HIDDEN if self._secrets.holds_secret(value) else _scalar(value)) + suffix + forces
        if self._is_secret(after) or (self._is_secret(before) and not isinstance(after, Unknown)):
            return HIDDEN + suffix + forces
        if isinstance(after, Unknown) and (before is None or isinstance(before, Unknown)):
            return UNKNOWN_TEXT + forces
        if before is not None and after is not None and _shape(before) is not _shape(after):
            inner = _At(at.depth, (), at.whole)
            return self._value(before, None, inner) + self._arrow + self._value(None, after, inner) + forces
        either = before if after is None else after
        if isinstance(either, Keyed):
            return self._enclosed("{", self._entries(before, after, at), "}", at, suffix)
        if isinstance(either, Sequential):
            return self._enclosed("[", self._elements(before, after, at), "]", at, suffix)
        if isinstance(either, str) and (text := self._document(before, after, at, suffix)):
            return text
        if before is None or after is None or same(before, after):
            return _scalar(either) + suffix + forces
        return _scalar(before) + self._arrow + _scalar(after) + forces

    def _document(self, before: Side, after: Side, at: _At, suffix: str) -> str | None:
        """Strings that hold JSON or several lines are compared part by part."""
        old, new = (side if isinstance(side, str) else None for side in (before, after))
        texts = [text for text in (old, new) if text is not None]
        old_data, new_data = _decoded(old), _decoded(new)
        if (old is None) == (old_data is None) and (new is None) == (new_data is None):
            return self._json(old_data, new_data, at, suffix, differs=old != new)
        if not any("\n" in text for text in texts):
            return None
        split = [text.removesuffix("\n").split("\n") for text in texts]
        if len(split) == 2 and old != new and split[0] == split[1]:
            split = [text.split("\n") for text in texts]
        lines = [
            f"{_INDENT * (at.depth + 1)}{self._symbols[_sign(was, now)]}{harmless(was or now or '')}".rstrip(
                " "
            )
            for was, now in aligned(split[0], split[-1])
        ]
        return self._enclosed("<<-EOT", lines, "EOT", at, suffix)

    def _json(self, before: Side, after: Side, at: _At, suffix: str, differs: bool) -> str:
        sign = _sign(before, after)
        only_spacing = differs and sign == _KEPT
        text = self._value(before, after, _At(at.depth + 1, (), at.whole or only_spacing))
        if "\n" not in text and not only_spacing:
            return f"jsonencode({text}){suffix}{self._forces if at.forcing else ''}"
        line = f"{_INDENT * (at.depth + 1)}{self._symbols['~' if sign == '~' else _KEPT]}{text}"
        opener = "jsonencode( # whitespace changes" if only_spacing else "jsonencode("
        return self._enclosed(opener, [line], ")", at, suffix)

    def _entries(self, before: Side, after: Side, at: _At) -> list[str]:
        is_map = isinstance(before if after is None else after, Map)
        old, new = _items(before), _items(after)
        pairs = {key: (old.get(key), new.get(key)) for key in sorted(old.keys() | new.keys())}
        labels = {key: self._label(key, is_map) for key in pairs}
        return self._assignments(pairs, labels, at, is_map, to_null=is_map and after is not None)

    def _assignments(
        self, pairs: dict[str, Pair], labels: dict[str, str], at: _At, is_map: bool, to_null: bool
    ) -> list[str]:
        width = max(map(len, labels.values()), default=0)
        lines: list[str] = []
        hidden = 0
        for key, (was, now) in pairs.items():
            inner = at.inside(key, whole=key in _IDENTIFYING and not is_map)
            if not (inner.whole or inner.forcing) and _sign(was, now) == _KEPT:
                hidden += 1
                continue
            if was is not None and now is not None and isinstance(was, Marked) != isinstance(now, Marked):
                lines.append(self._remark(_change_of_mark(was, now), at))
            lines.append(self._line(f"{labels[key]:{width}} = ", was, now, inner, to_null))
        return lines + self._hidden(hidden, "element" if is_map else "attribute", at)

    def _label(self, key: str, is_map: bool) -> str:
        if self._secrets.holds_secret(key):
            return HIDDEN
        return key if not is_map and _IDENTIFIER.fullmatch(key) else quote(key)

    def _elements(self, before: Side, after: Side, at: _At) -> list[str]:
        pairs = _paired(before, after)
        if (before is None or after is None) and not at.forcing:
            inner = at.inside(None)
            return [self._line("", was, now, inner) + "," for was, now in pairs]
        changed = [_sign(*pair) != _KEPT for pair in pairs]
        # In a list, a neighbour on each side shows where the change is.
        reach = 0 if isinstance(before if after is None else after, Set) else 1
        lines: list[str] = []
        hidden = 0
        for position, (was, now) in enumerate(pairs):
            if not at.whole and not any(changed[max(position - reach, 0) : position + reach + 1]):
                hidden += 1
                continue
            if reach:
                lines += self._hidden(hidden, "element", at)
                hidden = 0
            lines.append(self._line("", was, now, at.inside(position, whole=not changed[position])) + ",")
        return lines + self._hidden(hidden, "element", at)

    def _block(self, before: Side, after: Side, schema: Body, at: _At) -> str:
        if isinstance(before, Marked) or isinstance(after, Marked):
            return self._enclosed(
                "{", [self._remark("This block holds a sensitive value, and is not shown.", at)], "}", at
            )
        if isinstance(after, Unknown):
            return UNKNOWN_TEXT + (self._forces if at.forcing else "")
        old, new = _items(before), _items(after)
        pairs = {name: _present(old.get(name), new.get(name)) for name in sorted(old.keys() | new.keys())}
        attributes = {n: pair for n, pair in pairs.items() if pair != (None, None) and n not in schema.blocks}
        lines = self._assignments(
            attributes, {name: name for name in attributes}, at, is_map=False, to_null=True
        )
        hidden = 0
        for name in sorted(schema.blocks.keys() & pairs.keys()):
            gap = [""] if lines else []
            for was, now, inner in _blocks(*pairs[name], at.inside(name)):
                sign = _sign(was, now)
                if sign == _KEPT and not at.whole:
                    hidden += 1
                    continue
                body = self._block(was, now, schema.blocks[name].body, inner)
                lines += [*gap, f"{_INDENT * inner.depth}{self._symbols[sign]}{name} {body}"]
                gap = []
        return self._enclosed(
            "{", lines + ([""] if hidden and lines else []) + self._hidden(hidden, "block", at), "}", at
        )


def _sign(before: Side, after: Side) -> str:
    if before is None or after is None:
        return "+" if before is None else "-"
    return _KEPT if same(before, after) and not isinstance(after, Unknown) else "~"


def _present(before: Side, after: Side) -> Pair:
    """A null attribute is one that is not there."""
    return (
        None if before is None or is_null(before) else before,
        None if after is None or is_null(after) else after,
    )


def _items(value: Side) -> dict[str, Value]:
    return value.items if isinstance(value, Keyed) else {}


def _shape(value: Value) -> type:
    """Values of one shape can be compared part by part."""
    if isinstance(value, Keyed | Sequential):
        return Keyed if isinstance(value, Keyed) else Sequential
    return int if isinstance(value, Real) else type(value)


def _is_plain(text: str) -> bool:
    return "\n" not in text and not text.startswith(("{", "["))


def _scalar(value: Side) -> str:
    if isinstance(value, str):
        return quote(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return format_number(value) if isinstance(value, int | Real) else "null"


def _change_of_mark(before: Value, after: Value) -> str:
    becomes = "will be" if isinstance(after, Marked) else "will no longer be"
    unchanged = same(unmark_deep(before)[0], unmark_deep(after)[0])
    return f"This value {becomes} marked as sensitive.{' The value is unchanged.' if unchanged else ''}"


def _decoded(text: str | None) -> Value | None:
    if text is None or not text.startswith(("{", "[")):
        return None
    try:
        data = codec.loads(text)
        return codec.from_python(data) if _is_shallow(data, _MAX_JSON_DEPTH) else None
    except (ValueError, RecursionError):
        return None


def _is_shallow(data: object, levels: int) -> bool:
    inner = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return levels > 0 and all(_is_shallow(item, levels - 1) for item in inner)


def _paired(before: Side, after: Side) -> list[Pair]:
    old, new = (side.items if isinstance(side, Sequential) else [] for side in (before, after))
    if not old or not new:
        return list(zip_longest(old, new))
    if isinstance(after, Set):
        was, stays = set(old), set(new)
        return [(item, None) for item in old if item not in stays] + [
            (item if item in was else None, item) for item in new
        ]
    if len(old) == len(new):
        return list(zip(old, new, strict=True))
    pairs: list[Pair] = []
    for was_item, item in aligned(old, new):
        # An object that gives way to another reads better as one object that changes.
        if (
            was_item is None
            and isinstance(item, Object)
            and pairs
            and pairs[-1][1] is None
            and isinstance(pairs[-1][0], Object)
        ):
            was_item = pairs.pop()[0]
        pairs.append((was_item, item))
    return pairs


def _blocks(before: Side, after: Side, at: _At) -> Iterable[tuple[Side, Side, _At]]:
    """The blocks of one type. Those of a list are compared by position, as providers do."""
    sides = [side for side in (before, after) if side is not None]
    if not all(isinstance(side, Sequential) for side in sides):
        contents = [unmark(side)[0] for side in sides]
        empty = all(isinstance(content, Sequential) and not content.items for content in contents)
        return [] if empty else [(before, after, at)]
    old, new = (side.items if isinstance(side, Sequential) else [] for side in (before, after))
    pairs = _paired(before, after) if isinstance(after, Set) else zip_longest(old, new)
    everything = [()] if () in at.forcing else []
    return [
        (was, now, _At(at.depth, [*everything, *at.inside(position).forcing], at.whole))
        for position, (was, now) in enumerate(pairs)
    ]
