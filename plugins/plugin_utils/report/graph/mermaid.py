"""A picture as a Mermaid flowchart."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import count

from .picture import COLOURS, ORDER_COLOUR, Group, Picture

# Mermaid reads HTML, Markdown and its own directives inside a label, so only plain characters go as they are.
_SPECIAL = re.compile(r"[^\w .,/+\[\]()-]|(?<![^\W_])_|_(?![^\W_])|\A[+-]|\](?=\()")


def render(picture: Picture) -> str:
    boxes = list(picture.root.all_boxes())
    names = {box.name: f"n{number}" for number, box in enumerate(boxes)}
    lines = list(_group(picture.root, names, count()))
    for tail, head, why in picture.arrows:
        lines.append(f"{names[tail]} {f'-.->|{_label(why)}|' if why else '-->'} {names[head]}")
    if orders := [str(number) for number, arrow in enumerate(picture.arrows) if arrow.why]:
        lines.append(f"linkStyle {','.join(orders)} stroke:{ORDER_COLOUR},stroke-width:2px")
    for action in sorted({box.action for box in boxes}):
        fill, outline = COLOURS[action]
        lines.append(f"classDef {action.name} fill:{fill},stroke:{outline},color:#000")
    return "\n  ".join(["flowchart RL", *lines]) + "\n"


def _group(group: Group, names: dict[str, str], numbers: Iterator[int]) -> Iterator[str]:
    for box in group.boxes:
        shape = f"({_label(box.label)})" if box.label else '((" "))'
        yield f"{names[box.name]}{shape}:::{box.action.name}"
    for inner in group.groups:
        yield f"subgraph m{next(numbers)}[{_label(inner.label)}]"
        yield from (f"  {line}" for line in _group(inner, names, numbers))
        yield "end"


def _label(text: str) -> str:
    return '"' + _SPECIAL.sub(lambda match: f"#{ord(match[0])};", text) + '"'
