"""ansible/ansible: hosts and groups that exist in state, for the inventory to read."""

from __future__ import annotations

from collections.abc import Callable

from ..interface import Operation, Provider, Surroundings
from ..native import NativeResource, Record, body, optional, optional_computed, required
from .framework import STRING_LIST, STRING_MAP


class InventoryEntry(NativeResource):
    blocking = False
    holds_data = False

    def __init__(self, relatives: str) -> None:
        self.schema = body(
            id=optional_computed(),
            name=required(),
            variables=optional(STRING_MAP),
            **{relatives: optional(STRING_LIST)},
        )

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        return {"id": planned["name"]}

    def update_record(self, prior: Record, planned: Record, operation: Operation) -> Record:
        """The id stays the first name."""
        return {}

    def delete_record(self, prior: Record, operation: Operation) -> None:
        """There is nothing outside state."""


class AnsibleProvider(Provider):
    version = "1.3.0"

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self.resources = {
            "ansible_group": InventoryEntry("children"),
            "ansible_host": InventoryEntry("groups"),
        }
