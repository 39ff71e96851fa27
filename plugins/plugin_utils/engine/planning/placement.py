"""What follows from where providers say that objects sit: slots, replacements and order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

from ...config.addresses import MANAGED, Address
from ...lang.diagnostics import Diagnostic, Problems
from ...lang.values import Unknown, Value
from ...providers.interface import Placement, ResourceType
from .. import objects
from ..plan import CREATING, DELETING, Action, Casualty, Change, Order, Step
from .chains import Link, linked_in_order
from .walk import PlanWalk

Key: TypeAlias = tuple[Hashable, ...]
# Stands in a key for a part that may equal any other.
_ANY = object()


class _Pending(NamedTuple):
    """An unknown part of a key, by the instance and attribute that it comes from."""

    origin: Any


class _Placed(NamedTuple):
    change: Change
    identity: Key | None
    parent: Key | None
    rank: tuple[int, ...] | None
    slot: str | None

    @property
    def title(self) -> str:
        return self.slot or str(self.change.slot)


class Placements:
    def __init__(self, walk: PlanWalk) -> None:
        self._walk = walk
        # Objects as they are, and as they will be.
        self._old: list[_Placed] = []
        self._new: list[_Placed] = []
        for change in walk.changes.values():
            if change.slot.address.mode != MANAGED:
                continue
            kind = walk.provider(change.provider).value.resources[change.slot.address.type]
            if type(kind).placement is not ResourceType.placement:
                self._old += _placed(change, change.before, kind)
                self._new += _placed(change, change.after, kind)

    def lost_with_their_parent(self) -> dict[Address, Address]:
        """Objects that the plan keeps although it deletes what they are in, each with that parent."""
        deleted = self._deleted()
        return {
            item.change.slot.address: deleted[item.parent].slot.address
            for item in self._old
            if item.parent in deleted and item.change.action in (Action.NO_OP, Action.UPDATE)
        }

    def _deleted(self) -> dict[Key, Change]:
        return {
            item.identity: item.change
            for item in self._old
            if item.identity and item.change.action in DELETING
        }

    def casualties(self) -> list[Casualty]:
        """What is inside a deleted object, and was forgotten or left out by the targets."""
        deleted = self._deleted()
        spared = [item for item in self._old if item.change.action == Action.FORGET]
        spared += [
            item for item in self._stored(deleted.values()) if item.change.slot not in self._walk.changes
        ]
        found: list[Casualty] = []
        while lost := [item for item in spared if item.parent in deleted]:
            spared = [item for item in spared if item.parent not in deleted]
            for item in lost:
                if item.change.holds_data:
                    found.append(Casualty(item.change.slot.address, deleted[item.parent or ()].slot.address))
                if item.identity:
                    deleted[item.identity] = item.change
        return sorted(found, key=lambda casualty: casualty.address.order())

    def impostors(self, drift: Sequence[Change]) -> list[Change]:
        """Objects found in a parent that is gone. They belong to a stranger who has taken its name."""
        gone = [change for change in drift if change.action == Action.DELETE]
        kinds = (self._walk.provider(c.provider).value.resources[c.slot.address.type] for c in gone)
        vanished = {
            item.identity: change
            for change, kind in zip(gone, kinds, strict=True)
            for item in _placed(change, change.before, kind)
            if item.identity
        }
        stored = list(self._stored(vanished.values()))
        missing = vanished.keys() - {item.identity for item in stored}
        return [item.change for item in stored if item.parent in missing]

    def _stored(self, beside: Iterable[Change]) -> Iterator[_Placed]:
        """What state holds of these changes' providers. Each is placed by a configured one of its source."""
        providers = {change.provider.source: change.provider for change in beside}
        for slot, stored in self._walk.state.objects.items() if providers else ():
            if slot.address.mode != MANAGED:
                continue
            provider = providers.get(self._walk.refresher.provider_of(slot, stored).source)
            kind = provider and self._walk.provider(provider).value.resources.get(slot.address.type)
            if provider and kind:
                before = objects.decode(slot, stored, kind)
                change = Change(slot, Action.NO_OP, provider, before, before, holds_data=kind.holds_data)
                yield from _placed(change, before, kind)

    def orders(self, changes: Sequence[Change], warnings: list[Diagnostic]) -> list[Order]:
        self._refuse_shared_slots()
        chains = [*self._parent_chains(), *self._successions(), *self._rank_chains()]
        return linked_in_order(chains, changes, self._walk, warnings) if chains else []

    def _refuse_shared_slots(self) -> None:
        problems = Problems()
        holders: dict[tuple[Key, str], Change] = {}
        for item in sorted(self._new, key=lambda item: item.change.slot.address.order()):
            if item.parent and item.slot and _Pending(None) not in item.parent:
                holder = holders.setdefault((item.parent, item.slot), item.change)
                if holder is not item.change:
                    detail = (
                        f"{holder.slot} and {item.change.slot} are both at {item.slot} of the same machine."
                    )
                    span = self._walk.program.resources[item.change.slot.address.block].span
                    problems.add("A slot is used twice", detail, span)
        problems.check()

    def _parent_chains(self) -> Iterator[list[Link]]:
        for items, actions, deletes in ((self._new, CREATING, False), (self._old, DELETING, True)):
            changing = [item for item in items if item.change.action in actions]
            parents = {item.identity: item for item in changing if item.identity}
            for item in changing:
                if parent := parents.get(item.parent or ()):
                    pair = [Link(Step(each.change.slot, deletes), "") for each in (parent, item)]
                    yield pair[::-1] if deletes else pair

    def _successions(self) -> Iterator[list[Link]]:
        """A name is given up before another block takes it."""
        deleted = self._deleted()
        for item in self._new:
            former = deleted.get(item.identity or ())
            if former and former is not item.change and item.change.action in CREATING:
                yield [Link(Step(former.slot, True), ""), Link(Step(item.change.slot), "")]

    def _rank_chains(self) -> Iterator[list[Link]]:
        """In each parent: deletions from the highest rank down, which frees slots, then creates going up."""
        ranked = [(item, True) for item in self._old if item.change.action in DELETING]
        ranked += [(item, False) for item in self._new if item.change.action in CREATING]
        ranked = [(item, deletes) for item, deletes in ranked if item.parent and item.rank is not None]
        group_of = _groups({_group_key(item) for item, _ in ranked})
        groups: dict[Key, list[tuple[_Placed, bool]]] = defaultdict(list)
        for item, deletes in ranked:
            groups[group_of[_group_key(item)]].append((item, deletes))
        for members in groups.values():
            members.sort(key=lambda member: (member[0].rank, member[0].change.slot.address.order()))
            chain = [
                Link(Step(item.change.slot, True), item.title)
                for item, deletes in reversed(members)
                if deletes
            ]
            chain += [Link(Step(item.change.slot), item.title) for item, deletes in members if not deletes]
            if len(chain) > 1:
                yield chain


def _placed(change: Change, value: Value | None, kind: ResourceType) -> list[_Placed]:
    placement: Placement | None = None if value is None else kind.placement(objects.plain(value))
    if placement is None:
        return []
    source = change.provider.source
    identity, parent = (parts and (source, *map(_part, parts)) for parts in placement[:2])
    return [_Placed(change, identity, parent, *placement[2:])]


def _part(part: Hashable) -> Hashable:
    return _Pending(part.origin) if isinstance(part, Unknown) else part


def _group_key(item: _Placed) -> Key:
    """Unknown parts of different origins may yet be equal, so they count only when nothing else does."""
    parent = item.parent or ()
    name = parent[-1]
    if isinstance(name, _Pending) and name.origin and name.origin[0] != item.change.slot.address:
        return (*(_ANY if isinstance(part, _Pending) else part for part in parent[:-1]), name)
    return tuple(_ANY if isinstance(part, _Pending) else part for part in parent)


def _groups(keys: set[Key]) -> dict[Key, Key]:
    """Joins the keys that may turn out equal. Ordering too much costs only time."""
    from networkx.utils import UnionFind

    groups = UnionFind(keys)
    for blurred in {tuple(part is _ANY for part in key) for key in keys if _ANY in key}:
        for key in keys:
            projected = tuple(_ANY if hidden else part for part, hidden in zip(key, blurred, strict=False))
            if len(key) == len(blurred) and projected in keys:
                groups.union(key, projected)
    return {key: groups[key] for key in keys}
