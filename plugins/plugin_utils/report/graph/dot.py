"""A picture in Graphviz's language."""

from __future__ import annotations

from collections.abc import Iterator

from .picture import COLOURS, ORDER_COLOUR, Group, Picture


def render(picture: Picture) -> str:
    lines = [
        'rankdir = "RL";',
        'node [shape = rect, style = "filled,rounded", fontname = "sans-serif"];',
        'edge [fontname = "sans-serif", fontsize = 10];',
        *_group(picture.root),
    ]
    for tail, head, why in picture.arrows:
        look = (
            f' [label={_label(why)}, color="{ORDER_COLOUR}", fontcolor="{ORDER_COLOUR}", style="bold,dashed"]'
        )
        lines.append(f"{_quoted(tail)} -> {_quoted(head)}{look if why else ''};")
    return "\n  ".join(["digraph G {", *lines]) + "\n}\n"


def _group(group: Group) -> Iterator[str]:
    for box in group.boxes:
        fill, outline = COLOURS[box.action]
        look = (
            f'label={_label(box.label)}, fillcolor="{fill}", color="{outline}"'
            if box.label
            else "shape=point"
        )
        yield f"{_quoted(box.name)} [{look}];"
    for inner in group.groups:
        yield f"subgraph {_quoted(f'cluster_{inner.name}')} {{"
        yield f"  label = {_label(inner.label)};"
        yield '  fontname = "sans-serif";'
        yield from (f"  {line}" for line in _group(inner))
        yield "}"


def _label(text: str) -> str:
    # Graphviz reads entities in labels.
    return _quoted(text.replace("&", "&amp;"))


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
