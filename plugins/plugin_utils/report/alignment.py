"""Pairs the items of two sequences, in linear time."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def aligned(old: Sequence[T], new: Sequence[T]) -> Iterator[tuple[T | None, T | None]]:
    """Equal items side by side, and every other beside None. Where they differ, the nearer match is taken."""
    in_old, in_new = _positions(old), _positions(new)
    i = j = 0
    while i < len(old) or j < len(new):
        additions = in_new[old[i]][0] - j if i < len(old) and in_new[old[i]] else None
        removals = in_old[new[j]][0] - i if j < len(new) and in_old[new[j]] else None
        if additions == 0:
            takes_old = takes_new = True
        else:
            takes_old = i < len(old) and (
                additions is None or (removals is not None and removals <= additions)
            )
            takes_new = not takes_old
        yield old[i] if takes_old else None, new[j] if takes_new else None
        if takes_old:
            in_old[old[i]].popleft()
            i += 1
        if takes_new:
            in_new[new[j]].popleft()
            j += 1


def _positions(items: Sequence[T]) -> dict[T, deque[int]]:
    positions: dict[T, deque[int]] = defaultdict(deque)
    for position, item in enumerate(items):
        positions[item].append(position)
    return positions
