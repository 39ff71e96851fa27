"""A provider over a dictionary, for testing the engine where a real one cannot be made to misbehave."""

import itertools

from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.program import program, requirements
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.walk import walk
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers import catalog, native
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.interface import Provider
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.native import (
    body,
    computed,
    optional,
    required,
)


class ToyCloud:
    """`toy_box` has `name`, `size` (forces replacement) and `note`. `hooks[verb, name]` runs mid-call."""

    def __init__(self, monkeypatch):
        self.boxes = {}
        self.log = []
        self.hooks = {}
        self.settings = []
        self._numbers = itertools.count(1)
        cloud = self

        class Box(native.NativeResource):
            schema = body(
                id=computed(), name=required(), size=optional(forces_replacement=True), note=optional()
            )

            def read_record(self, state, operation):
                return cloud.boxes.get(state["id"])

            def create_record(self, planned, operation, created):
                cloud.step("create", planned, operation)
                box = planned | {"id": f"box-{next(cloud._numbers)}"}
                cloud.boxes[box["id"]] = box
                cloud.hooks.get(("created", box["name"]), lambda *_: None)(lambda: created(box))
                return box

            def update_record(self, prior, planned, operation):
                cloud.step("update", planned, operation)
                cloud.boxes[prior["id"]] = planned
                return planned

            def delete_record(self, prior, operation):
                cloud.step("delete", prior, operation)
                del cloud.boxes[prior["id"]]

        class Toy(Provider):
            version = "1.0.0"
            schema = body(region=optional())

            def __init__(self, surroundings):
                self.resources = {"toy_box": Box()}

            def configure(self, config):
                cloud.settings.append(config.items["region"])

        def find(source):
            return Toy if source.endswith("/toy") else catalog.provider_class(source)

        for module in (program, requirements, walk):
            monkeypatch.setattr(module, "provider_class", find)

    def step(self, verb, box, operation):
        self.hooks.get((verb, box["name"]), lambda _: None)(operation)
        self.log.append(f"{verb} {box['name']}")


def box(label, name=None, *lines):
    name = name or f'"{label}"'
    return "\n".join([f'resource "toy_box" "{label}" {{', f"  name = {name}", *lines, "}", ""])
