"""Places a picture's boxes in columns, with what is waited for on the left. A module is placed as one box."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeAlias

import networkx

from ..style import width_of
from .picture import Arrow, Box, Group, Picture

CHARACTER, SMALL_CHARACTER = 7.3, 6.1
PADDING, TITLE = 12.0, 20.0
_BOX_HEIGHT, _JUNCTION, _ROW_GAP, _COLUMN_GAP = 28.0, 8.0, 12.0, 48.0

Point: TypeAlias = tuple[float, float]


@dataclass(eq=False)
class Frame:
    """A box, a module or, with no content, the lane that an arrow takes through a column."""

    content: Box | Group | None
    parent: Frame | None
    width: float = 0
    height: float = 0
    # Within its parent.
    x: float = 0
    y: float = 0
    # The empty space to its right, as far as its column reaches.
    slack: float = 0
    members: list[Frame] = field(default_factory=list)

    def origin(self) -> Point:
        left, top = self.parent.origin() if self.parent else (0, 0)
        return left + self.x, top + self.y

    def lineage(self) -> list[Frame]:
        return [*(self.parent.lineage() if self.parent else ()), self]


class Layout:
    def __init__(self, picture: Picture) -> None:
        # Outer ones first.
        self.frames: list[Frame] = []
        self._boxes: dict[str, Frame] = {}
        self.root = self._frame(picture.root, None)
        # In each module, the arrows between two of its members.
        self._links: dict[Frame, dict[tuple[Frame, Frame], str]] = defaultdict(dict)
        self._lanes: dict[tuple[Frame, Frame], list[Frame]] = {}
        for arrow in picture.arrows:
            tail, head = self._lifted(arrow)
            links = self._links[tail.parent or self.root]
            links[tail, head] = max(links.get((tail, head), ""), arrow.why, key=len)
        for frame in reversed(self.frames):
            if isinstance(frame.content, Group):
                self._arrange(frame, frame.content.label)

    def _frame(self, group: Group, parent: Frame | None) -> Frame:
        self.frames.append(frame := Frame(group, parent))
        for box in group.boxes:
            size = (
                (width_of(box.label) * CHARACTER + 2 * PADDING, _BOX_HEIGHT)
                if box.label
                else (_JUNCTION, _JUNCTION)
            )
            frame.members.append(self._boxes.setdefault(box.name, Frame(box, frame, *size)))
        self.frames += frame.members
        frame.members += [self._frame(inner, frame) for inner in group.groups]
        return frame

    def _lifted(self, arrow: Arrow) -> tuple[Frame, Frame]:
        """The two members of one module that hold the arrow's ends."""
        ends = zip(self._boxes[arrow.tail].lineage(), self._boxes[arrow.head].lineage(), strict=False)
        return next((tail, head) for tail, head in ends if tail is not head)

    def _arrange(self, frame: Frame, title: str) -> None:
        links = self._links[frame]
        ranks = _ranks(frame.members, list(links))
        gaps: dict[int, float] = defaultdict(float)
        leftwards: dict[Frame, list[Frame]] = defaultdict(list)
        for (tail, head), why in links.items():
            passed = range(ranks[tail] - 1, ranks[head], -1)
            lanes = self._lanes[tail, head] = [Frame(None, frame) for _ in passed]
            ranks.update(zip(lanes, passed, strict=True))
            gaps[ranks[tail]] = max(gaps[ranks[tail]], width_of(why) * SMALL_CHARACTER)
            for right, left in pairwise([tail, *lanes, head]):
                if ranks[left] < ranks[right]:
                    leftwards[right].append(left)
        columns: dict[int, list[Frame]] = defaultdict(list)
        for member, rank in ranks.items():
            columns[rank].append(member)
        top, right_edge = PADDING + (TITLE if title else 0), PADDING - _COLUMN_GAP
        for rank, column in sorted(columns.items()):
            _stack(column, leftwards, top)
            x, widest = right_edge + _COLUMN_GAP + gaps[rank], max(member.width for member in column)
            for member in column:
                member.x, member.slack = x, widest - member.width
            right_edge = x + widest
        frame.width = max(right_edge, PADDING + width_of(title) * CHARACTER) + PADDING
        frame.height = max((member.y + member.height for member in ranks), default=top) + PADDING

    def route(self, arrow: Arrow) -> list[Point]:
        """From the left of the tail to the right of the head. It turns only in the gaps between columns."""
        tail, head = self._boxes[arrow.tail], self._boxes[arrow.head]
        outer_tail, outer_head = self._lifted(arrow)
        start_y, end_y = (frame.origin()[1] + frame.height / 2 for frame in (tail, head))
        points = [(tail.origin()[0], start_y), (outer_tail.origin()[0], start_y)]
        for lane in self._lanes[outer_tail, outer_head]:
            x, y = lane.origin()
            points += [(x + lane.slack, y), (x, y)]
        column_edge = outer_head.origin()[0] + outer_head.width + outer_head.slack
        return [*points, (column_edge, end_y), (head.origin()[0] + head.width, end_y)]


def _ranks(members: list[Frame], links: list[tuple[Frame, Frame]]) -> dict[Frame, int]:
    """Modules may wait for each other. Those that do share a column."""
    graph: networkx.DiGraph[Frame] = networkx.DiGraph()
    graph.add_nodes_from(members)
    graph.add_edges_from((head, tail) for tail, head in links)
    knots = networkx.condensation(graph)
    ranks = {
        knot: rank for rank, layer in enumerate(networkx.topological_generations(knots)) for knot in layer
    }
    return {member: ranks[knots.graph["mapping"][member]] for member in members}


def _stack(column: list[Frame], leftwards: dict[Frame, list[Frame]], top: float) -> None:
    """Each as nearly level with what it waits for as those above it allow."""
    wanted = {
        member: sum(other.y + other.height / 2 for other in leftwards[member])
        / max(len(leftwards[member]), 1)
        for member in column
    }
    for member in sorted(column, key=wanted.__getitem__):
        member.y = max(top, wanted[member] - member.height / 2)
        top = member.y + member.height + _ROW_GAP
