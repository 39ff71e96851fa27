"""ignore_changes and replace_triggered_by."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ...config.addresses import Address, Key
from ...config.model import Lifecycle, Trigger
from ...lang.diagnostics import error
from ...lang.values import Keyed, List, Map, Null, Object, Tuple, Value, ValuePath, same, type_of
from ...providers.schema import Body
from ...state.model import Slot
from ..objects import plain, value_at
from ..plan import REPLACING, Action, Change
from ..walk.scope import Expansion, Scope


def with_ignored_changes(lifecycle: Lifecycle, schema: Body, prior: Object, config: Object) -> Object:
    """The configuration, with the prior object's values wherever changes are ignored."""
    paths: list[ValuePath] = [path for path, _ in lifecycle.ignore_changes]
    if lifecycle.ignore_all:
        paths = [(name,) for name in config.items]
    result: Value = config
    for path in paths:
        attribute = schema.attributes.get(str(path[0]))
        if attribute is None or attribute.optional or attribute.required:
            result = _restored(result, prior, path)
    assert isinstance(result, Object)
    return result


def _restored(config: Value, prior: Value, path: ValuePath) -> Value:
    if not path:
        return prior
    step, rest = path[0], path[1:]
    # A map's key is ignored even when it is added or removed.
    if not rest and (isinstance(config, Map) or (isinstance(prior, Map) and isinstance(config, Null))):
        items = dict(config.items) if isinstance(config, Map) else {}
        if isinstance(prior, Map) and str(step) in prior.items:
            items[str(step)] = prior.items[str(step)]
            return prior.rebuilt(items) if type_of(prior) == type_of(config) else config
        items.pop(str(step), None)
        return config.rebuilt(items) if isinstance(config, Map) else config
    if (
        isinstance(config, Keyed)
        and isinstance(prior, Keyed)
        and step in config.items
        and step in prior.items
    ):
        key = str(step)
        return config.rebuilt({**config.items, key: _restored(config.items[key], prior.items[key], rest)})
    if isinstance(config, List | Tuple) and isinstance(prior, List | Tuple) and isinstance(step, int):
        return config.rebuilt(
            [
                _restored(item, prior.items[step], rest) if position == step < len(prior.items) else item
                for position, item in enumerate(config.items)
            ]
        )
    return config


def triggering(trigger: Trigger, scope: Scope, changes: Mapping[Slot, Change]) -> Address | None:
    """The instance whose planned change fires a trigger."""
    reference = trigger.reference
    expansion: Expansion = scope.module.cells[reference.names].value
    keys: Iterable[Key] = expansion.members
    if reference.selector:
        keys = [expansion.pick(reference, reference.selector.evaluate(scope))]
        if keys == [None]:
            raise error(
                "Invalid replace_triggered_by expression", "It names no existing instance.", reference.span
            )
    for key in keys:
        address = Address(scope.module.address, "managed", reference.names[0], reference.names[1], key)
        change = changes.get(Slot(address))
        if change and (change.action == Action.UPDATE or change.action in REPLACING):
            before, after = (value_at(plain(value), trigger.path) for value in (change.before, change.after))
            if not trigger.path or not same(before, after):
                return address
    return None
