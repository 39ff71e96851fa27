"""hashicorp/null."""

from __future__ import annotations

import secrets

from ..interface import Operation, Provider, Surroundings
from ..native import NativeDataSource, Record, body, computed, optional, optional_computed
from .framework import STRING_MAP, Kept


class NullResource(Kept):
    watched = "triggers"
    schema = body(id=computed(), triggers=optional(STRING_MAP))

    def generate(self, planned: Record) -> Record:
        return {"id": str(secrets.randbits(63))}


class NullDataSource(NativeDataSource):
    blocking = False
    schema = body(
        id=computed(deprecated="It is always the same."),
        inputs=optional(STRING_MAP),
        outputs=computed(STRING_MAP),
        random=computed(),
        has_computed_default=optional_computed(),
    )

    def read_record(self, config: Record, operation: Operation) -> Record:
        return {
            "id": "static",
            "outputs": config["inputs"],
            "random": str(secrets.randbits(63)),
            "has_computed_default": config["has_computed_default"] or "default",
        }


class NullProvider(Provider):
    version = "3.3.0"

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self.resources = {"null_resource": NullResource()}
        self.data_sources = {"null_data_source": NullDataSource()}
