"""A picture as an SVG image, which needs no other program to draw."""

from __future__ import annotations

from collections.abc import Iterator
from html import escape
from itertools import pairwise

from ...engine.plan import Action
from ..plan_text import ACTIONS
from ..style import width_of
from .layout import CHARACTER, PADDING, Frame, Layout, Point
from .picture import COLOURS, ORDER_COLOUR, Arrow, Box, Group, Picture

_ARROW_COLOUR = "#616161"
_LEGEND_ROW = 20
# XML has no way to write these.
_NOT_XML = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


def render(picture: Picture) -> str:
    layout = Layout(picture)
    used = {box.action for box in picture.root.all_boxes()}
    legend = {action: f"{words.sign} {words.legend}" for action, words in ACTIONS.items() if action in used}
    width = max([layout.root.width, *(width_of(text) * CHARACTER + 4 * PADDING for text in legend.values())])
    height = layout.root.height + (len(legend) * _LEGEND_ROW + PADDING if legend else 0)
    routes = [(arrow, layout.route(arrow)) for arrow in picture.arrows]
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" '
        'font-family="DejaVu Sans Mono, Menlo, monospace" font-size="12">',
        _rectangle((0, 0), width, height, "#fff", "none"),
        *(_module(frame, frame.content) for frame in layout.frames[1:] if isinstance(frame.content, Group)),
        *(_arrow(arrow, points) for arrow, points in routes),
        *(_box(frame, frame.content) for frame in layout.frames if isinstance(frame.content, Box)),
        *_legend(legend, layout.root.height),
        "</svg>\n",
    ]
    return "\n".join(lines)


def _rectangle(corner: Point, width: float, height: float, fill: str, outline: str) -> str:
    place = f'x="{corner[0]:.1f}" y="{corner[1]:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {place} rx="4" fill="{fill}" stroke="{outline}"/>'


def _text(x: float, y: float, text: str, look: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}"{look}>{escape(text.translate(_NOT_XML))}</text>'


def _module(frame: Frame, group: Group) -> str:
    x, y = frame.origin()
    outline = _rectangle((x, y), frame.width, frame.height, "#fafbfd", "#a9b4c2")
    return outline + _text(x + PADDING, y + 20, group.label, ' font-weight="bold" fill="#44505f"')


def _box(frame: Frame, box: Box) -> str:
    x, y = frame.origin()
    if not box.label:
        return _rectangle((x, y), frame.width, frame.height, _ARROW_COLOUR, "none")
    outline = _rectangle((x, y), frame.width, frame.height, *COLOURS[box.action])
    return outline + _text(x + PADDING, y + frame.height / 2 + 4, box.label)


def _arrow(arrow: Arrow, points: list[Point]) -> str:
    colour = ORDER_COLOUR if arrow.why else _ARROW_COLOUR
    path = "M{:.1f},{:.1f}".format(*points[0])
    for (x, y), (next_x, next_y) in pairwise(points):
        # Between two modules of one column it has to swing out on both sides.
        bend = (x - next_x) / 2 if x >= next_x else 40
        path += f" C{x - bend:.1f},{y:.1f} {next_x + bend:.1f},{next_y:.1f} {next_x:.1f},{next_y:.1f}"
    look = ' stroke-width="2" stroke-dasharray="6 3"' if arrow.why else ""
    drawn = f'<path d="{path}" fill="none" stroke="{colour}"{look}/>'
    drawn += f'<path d="M{points[-1][0]:.1f},{points[-1][1]:.1f} l9,-4 v8 z" fill="{colour}"/>'
    if not arrow.why:
        return drawn
    (x, y), (next_x, next_y) = points[1:3]
    look = f' font-size="10" text-anchor="middle" fill="{colour}"'
    return drawn + _text((x + next_x) / 2, (y + next_y) / 2 - 6, arrow.why, look)


def _legend(entries: dict[Action, str], top: float) -> Iterator[str]:
    for row, (action, text) in enumerate(entries.items()):
        y = top + row * _LEGEND_ROW
        yield _rectangle((PADDING, y), 14, 14, *COLOURS[action]) + _text(PADDING + 22, y + 11, text)
