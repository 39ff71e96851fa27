"""Terraform's own provider, with terraform_data."""

from __future__ import annotations

import uuid

from ...lang.types import DYNAMIC, STRING
from ...lang.values import NULL, Null, Object, Refinements, Unknown, is_wholly_known, same, type_of
from ..interface import Operation, Planned, Provider, ResourceType, Surroundings
from ..schema import Attribute, Body

_NEW_ID = Unknown(STRING, Refinements(not_null=True))


class TerraformData(ResourceType):
    blocking = False
    holds_data = False
    schema = Body(
        {
            "id": Attribute(STRING, computed=True),
            "input": Attribute(DYNAMIC, optional=True),
            "output": Attribute(DYNAMIC, computed=True),
            "triggers_replace": Attribute(DYNAMIC, optional=True),
        }
    )

    def plan(self, prior: Object | None, config: Object) -> Planned:
        given = config.items["input"]
        if prior is None:
            output = NULL if isinstance(given, Null) else Unknown(type_of(given))
            return Planned(Object({**config.items, "id": _NEW_ID, "output": output}))
        if not same(prior.items["triggers_replace"], config.items["triggers_replace"]):
            return Planned(self.plan(None, config).value, (("triggers_replace",),))
        if same(prior.items["input"], given):
            return Planned(prior)
        return Planned(Object({**prior.items, "input": given, "output": Unknown(type_of(given))}))

    def create(self, planned: Object, operation: Operation) -> Object:
        return _with_output(Object({**planned.items, "id": str(uuid.uuid4())}))

    def update(self, prior: Object, planned: Object, operation: Operation) -> Object:
        return _with_output(planned)

    def delete(self, prior: Object, operation: Operation) -> None:
        """It exists only in state."""

    def import_(self, identifier: str, operation: Operation) -> Object:
        return Object({"id": identifier, "input": NULL, "output": NULL, "triggers_replace": NULL})


def _with_output(planned: Object) -> Object:
    if is_wholly_known(planned.items["output"]):
        return planned
    return Object({**planned.items, "output": planned.items["input"]})


class TerraformProvider(Provider):
    version = ""

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self.resources = {"terraform_data": TerraformData()}
