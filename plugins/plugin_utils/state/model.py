"""State in memory. Attributes stay JSON until a provider's schema gives them types."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from ..config.addresses import Address
from ..lang.values import ValuePath

Json: TypeAlias = Any


class Slot(NamedTuple):
    """An instance's current object or, with a key, one that was deposed and awaits deletion."""

    address: Address
    deposed: str = ""

    def __str__(self) -> str:
        return f"{self.address} (deposed object {self.deposed})" if self.deposed else str(self.address)


class MapKey(str):
    """A step of a sensitive path that indexes a map. State spells it differently from an attribute."""

    __slots__ = ()


class StoredObject(NamedTuple):
    # As state spells it: provider["registry.terraform.io/vmware/vcd"].alias
    provider: str
    attributes: Mapping[str, Json]
    schema_version: int = 0
    sensitive: tuple[ValuePath, ...] = ()
    dependencies: tuple[str, ...] = ()
    tainted: bool = False
    create_before_destroy: bool = False
    # Fields that other programs wrote, kept as they are.
    extra: Mapping[str, Json] = {}


class StoredOutput(NamedTuple):
    value: Json
    type: Json
    sensitive: bool = False


class Intent(NamedTuple):
    """A create that was about to be sent, and whose result was never recorded."""

    token: str
    # The planned object, with null for what was unknown.
    planned: StoredObject
    # Its slot or name was seen free just before the request.
    claimed: bool = False


@dataclass
class State:
    # Empty until the state is first written.
    lineage: str = ""
    serial: int = 0
    objects: dict[Slot, StoredObject] = field(default_factory=dict)
    outputs: dict[str, StoredOutput] = field(default_factory=dict)
    intents: dict[Address, Intent] = field(default_factory=dict)
    # Fields that other programs wrote, at the top and on resources (by their keyless address).
    extra: dict[str, Json] = field(default_factory=dict)
    resource_extra: dict[Address, dict[str, Json]] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        return not (self.objects or self.outputs or self.intents)

    def put(self, slot: Slot, stored: StoredObject) -> None:
        """Record an object. A current one settles the intent to create it."""
        self.objects[slot] = stored
        if not slot.deposed:
            self.intents.pop(slot.address, None)

    def copy(self) -> State:
        return State(
            self.lineage,
            self.serial,
            dict(self.objects),
            dict(self.outputs),
            dict(self.intents),
            self.extra,
            self.resource_extra,
        )
