"""Derives a plan from a schema, by the rules of Terraform's plugin SDK version 2.

That SDK cannot tell null from "", 0, false or an empty collection, so state that a real provider wrote holds
either, and neither is a difference.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeAlias

from ...lang.sets import make_set
from ...lang.values import Keyed, List, Map, Null, Object, Sequential, Set, Unknown, Value, ValuePath
from ..schema import Attribute, Body, NestedBlock

# Given the names that lead to an attribute, and its known prior and configured values.
Equivalence: TypeAlias = Callable[[tuple[str, ...], Value, Value], bool]


def is_empty(value: Value) -> bool:
    if isinstance(value, Sequential | Keyed):
        return not value.items
    return isinstance(value, Null) or (isinstance(value, str | int) and not value)


def loosely_equal(a: Value, b: Value) -> bool:
    """An unknown value equals nothing."""
    if isinstance(a, Unknown) or isinstance(b, Unknown):
        return False
    if isinstance(a, Keyed) and isinstance(b, Keyed):
        left, right = _entries(a), _entries(b)
        return left.keys() == right.keys() and all(loosely_equal(v, right[k]) for k, v in left.items())
    if isinstance(a, Sequential) and isinstance(b, Sequential):
        if len(a.items) != len(b.items):
            return False
        if all(map(loosely_equal, a.items, b.items)):
            return True
        # Null and "" sort differently, so equal sets of objects can be in different orders.
        return isinstance(a, Set) and _covers(a, b) and _covers(b, a)
    return a == b or (is_empty(a) and is_empty(b))


def _entries(value: Keyed) -> dict[str, Value]:
    if isinstance(value, Map):
        return {key: item for key, item in value.items.items() if not isinstance(item, Null)}
    return value.items


def _covers(a: Sequential, b: Sequential) -> bool:
    return all(any(loosely_equal(x, y) for y in b.items) for x in a.items)


def propose(
    schema: Body, prior: Object | None, config: Object, equivalent: Equivalence, names: tuple[str, ...] = ()
) -> Object:
    """The configuration with defaults and computed values filled in. Unchanged parts are `prior`'s own."""
    items: dict[str, Value] = {}
    for name, attribute in schema.attributes.items():
        old = prior.items[name] if prior else None
        items[name] = _attribute(attribute, old, config.items[name], equivalent, (*names, name))
    for name, block in schema.blocks.items():
        old = prior.items[name] if prior else None
        items[name] = _block(block, old, config.items[name], equivalent, (*names, name))
    if prior and all(item is prior.items[name] for name, item in items.items()):
        return prior
    return Object(items)


def _attribute(
    attribute: Attribute, old: Value | None, wanted: Value, equivalent: Equivalence, names: tuple[str, ...]
) -> Value:
    if isinstance(wanted, Null) and attribute.default is not None:
        wanted = attribute.default
    elif attribute.computed and (isinstance(wanted, Null) or wanted == ""):
        return Unknown(attribute.type) if old is None else old
    if old is None or isinstance(wanted, Unknown):
        return wanted
    return old if loosely_equal(old, wanted) or equivalent(names, old, wanted) else wanted


def _block(
    block: NestedBlock, old: Value | None, wanted: Value, equivalent: Equivalence, names: tuple[str, ...]
) -> Value:
    if block.computed and is_empty(wanted):
        return Unknown(block.type) if old is None else old
    if old is not None and is_empty(old) and is_empty(wanted):
        return old

    def item(prior: Value | None, config: Value) -> Value:
        if not isinstance(config, Object):
            return config
        return propose(block.body, prior if isinstance(prior, Object) else None, config, equivalent, names)

    if not isinstance(wanted, Sequential):
        return item(old, wanted)
    before = old.items if isinstance(old, Sequential) else []
    if block.nesting == "list":
        after = [item(before[n] if n < len(before) else None, c) for n, c in enumerate(wanted.items)]
        result: Value = List(block.body.type, after)
    else:
        # An item of a set has no identity: it is either one of the prior items, unchanged, or new.
        after = [next((p for p in before if item(p, c) is p), None) or item(None, c) for c in wanted.items]
        result = make_set(block.body.type, after)
    unchanged = len(after) == len(before) and set(map(id, after)) == set(map(id, before))
    return old if old is not None and unchanged else result


def replacement_paths(
    schema: Body, prior: Value, planned: Value, path: ValuePath = ()
) -> Iterator[ValuePath]:
    """Where two objects differ in what cannot be updated. Either may be null: a block added or removed."""
    for name, attribute in schema.attributes.items():
        if attribute.forces_replacement and _differs(_member(prior, name), _member(planned, name)):
            yield (*path, name)
    for name, block in schema.blocks.items():
        old, new = _member(prior, name), _member(planned, name)
        if not _differs(old, new):
            continue
        if block.forces_replacement:
            yield (*path, name)
        elif block.nesting == "single":
            yield from replacement_paths(block.body, old, new, (*path, name))
        elif isinstance(new, Unknown):
            if any(replacement_paths(block.body, Null(), new)):
                yield (*path, name)
        elif block.nesting == "list":
            for n in range(max(len(_items(old)), len(_items(new)))):
                yield from replacement_paths(block.body, _at(old, n), _at(new, n), (*path, name, n))
        elif _has_unmatched(block.body, old, new) or _has_unmatched(block.body, new, old):
            yield (*path, name)


def _has_unmatched(schema: Body, these: Value, those: Value) -> bool:
    """Whether an item of one set could not be updated into any item of the other, nor be dropped."""
    return any(
        all(any(replacement_paths(schema, item, other)) for other in (Null(), *_items(those)))
        for item in _items(these)
    )


def _differs(a: Value, b: Value) -> bool:
    return a is not b and not loosely_equal(a, b)


def _member(value: Value, name: str) -> Value:
    return value.items[name] if isinstance(value, Object) else value


def _items(value: Value) -> list[Value]:
    return value.items if isinstance(value, Sequential) else []


def _at(value: Value, position: int) -> Value:
    items = _items(value)
    return items[position] if position < len(items) else Null()
