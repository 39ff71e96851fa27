"""A state's live resources by type, with sensitive values blanked before anything can copy them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from ..config.addresses import MANAGED, Address
from ..lang.values import ValuePath
from ..state.model import Json, State, StoredObject


class Resource(NamedTuple):
    address: Address
    # Null wherever state has a sensitive mark.
    attributes: Mapping[str, Json]
    # With its secrets. For joining resources, never for showing.
    stored: StoredObject


class Resources:
    def __init__(self, state: State) -> None:
        self._by_type: dict[str, list[tuple[Address, StoredObject]]] = defaultdict(list)
        for (address, deposed), stored in state.objects.items():
            if address.mode == MANAGED and not deposed:
                self._by_type[address.type].append((address, stored))

    def of_type(self, *types: str) -> list[Resource]:
        found = []
        for name in types:
            for address, stored in self._by_type.get(name, ()):
                attributes = stored.attributes
                for path in stored.sensitive:
                    attributes = _blanked(attributes, path)
                found.append(Resource(address, attributes or {}, stored))
        return found


def _blanked(value: Json, path: ValuePath) -> Json:
    if path:
        step = path[0]
        if isinstance(value, dict):
            return {**value, step: _blanked(value[step], path[1:])} if step in value else value
        if isinstance(value, list) and isinstance(step, int):
            return [_blanked(item, path[1:]) if index == step else item for index, item in enumerate(value)]
    # A path into a set cannot say which member is meant, so it hides them all.
    return None
