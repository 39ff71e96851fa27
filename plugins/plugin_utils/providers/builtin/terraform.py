"""Terraform's own provider, with terraform_data and terraform_remote_state."""

from __future__ import annotations

import uuid
from collections.abc import Iterator

from ...lang.codec import to_python
from ...lang.diagnostics import Diagnostic, error
from ...lang.types import DYNAMIC, STRING
from ...lang.values import NULL, Keyed, Null, Object, Refinements, Unknown, is_wholly_known, same, type_of
from ..interface import DataSource, Operation, Planned, Provider, ResourceType, Surroundings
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


class RemoteState(DataSource):
    schema = Body(
        {
            "backend": Attribute(STRING, required=True),
            "config": Attribute(DYNAMIC, optional=True),
            "defaults": Attribute(DYNAMIC, optional=True),
            "outputs": Attribute(DYNAMIC, computed=True),
            "workspace": Attribute(STRING, optional=True),
        }
    )

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings

    def validate(self, config: Object) -> Iterator[Diagnostic]:
        for name, summary in (
            ("config", "Invalid backend configuration"),
            ("defaults", "Invalid default values"),
        ):
            if not isinstance(config.items[name], Keyed | Null | Unknown):
                yield Diagnostic(summary, f'"{name}" must be an object.', attribute=(name,))

    def read(self, config: Object, operation: Operation) -> Object:
        backend, settings, workspace = (
            to_python(config.items[name]) for name in ("backend", "config", "workspace")
        )
        outputs = self._surroundings.remote_outputs(backend, settings or {}, workspace or "default")
        if outputs is None:
            detail = "No stored state was found for the given workspace in the given backend."
            raise error("Unable to find remote state", detail, attribute=("workspace",))
        defaults = config.items["defaults"]
        merged = {**(defaults.items if isinstance(defaults, Keyed) else {}), **outputs}
        return Object({**config.items, "outputs": Object(merged)})


class TerraformProvider(Provider):
    version = ""

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self.resources = {"terraform_data": TerraformData()}
        self.data_sources = {"terraform_remote_state": RemoteState(surroundings)}
