"""Flavors."""

from __future__ import annotations

from ....lang.numbers import to_fraction
from ....lang.types import BOOL, NUMBER
from ...native import Record, computed, optional, optional_computed
from ..api.client import Client, only
from ..api.collections import FLAVORS
from ..fields import (
    TEXT_MAP,
    differs,
    fixed,
    fixed_computed,
    fixed_required,
    is_set,
    resource,
    same,
    source,
    text_map,
    texts,
)
from ..kinds import Lookup, RestResource

_FIELDS = same(
    "name description ram vcpus disk swap",
    flavor_id="id",
    rx_tx_factor="rxtx_factor",
    is_public="os-flavor-access:is_public",
)
# To an administrator, nova lists only the public ones unless told this.
_ALL = {"is_public": "None"}


def flavor_named(client: Client, name: str) -> Record:
    found = [flavor for flavor in client.remembered(FLAVORS, **_ALL) if flavor["name"] == name]
    return only(found, FLAVORS, f'the name "{name}"')


def _extra_specs(client: Client, flavor: Record) -> Record:
    answer = client.call("GET", FLAVORS, FLAVORS.at(flavor["id"], "os-extra_specs"))
    return {"extra_specs": answer["extra_specs"]}


class Flavor(RestResource):
    collection = FLAVORS
    schema = resource(
        **texts("ram vcpus disk", fixed_required(NUMBER)),
        **texts("swap ephemeral", fixed(NUMBER)),
        flavor_id=fixed_computed(),
        name=fixed_required(),
        description=optional(),
        rx_tx_factor=fixed(NUMBER, 1),
        is_public=fixed(BOOL),
        extra_specs=optional_computed(TEXT_MAP),
    )
    fields = _FIELDS | {"ephemeral": "OS-FLV-EXT-DATA:ephemeral"}
    marked = None

    def lookalikes(self, client: Client, planned: Record) -> list[Record]:
        return [
            flavor for flavor in client.search(self.collection, **_ALL) if flavor["name"] == planned["name"]
        ]

    def creation(self, client: Client, planned: Record) -> Record:
        # Nova's default is public, and the real provider's is not.
        exact = {
            "is_public": bool(planned["is_public"]),
            "rx_tx_factor": float(to_fraction(planned["rx_tx_factor"])),
        }
        return super().creation(client, planned | exact)

    def finish(self, client: Client, found: Record, planned: Record) -> Record:
        if specs := text_map(planned["extra_specs"]):
            client.call("POST", FLAVORS, FLAVORS.at(found["id"], "os-extra_specs"), {"extra_specs": specs})
        return found

    def modify(self, client: Client, prior: Record, planned: Record) -> Record:
        if differs(prior, planned, "extra_specs"):
            for key in text_map(prior["extra_specs"]).keys() - text_map(planned["extra_specs"]).keys():
                client.delete(FLAVORS, prior["id"], "os-extra_specs", key)
            self.finish(client, prior, planned)
        return super().modify(client, prior, planned)

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        return super().decode(client, found, known) | _extra_specs(client, found)


class FlavorLookup(Lookup):
    collection = FLAVORS
    schema = source(
        **texts("flavor_id name description", optional_computed()),
        **texts("ram vcpus disk swap rx_tx_factor", optional_computed(NUMBER)),
        **texts("min_ram min_disk", optional(NUMBER)),
        is_public=optional_computed(BOOL),
        extra_specs=computed(TEXT_MAP),
    )
    fields = _FIELDS

    def candidates(self, client: Client, config: Record) -> list[Record]:
        if config["flavor_id"]:
            flavors = list(filter(None, [client.get(FLAVORS, config["flavor_id"])]))
        else:
            flavors = client.remembered(FLAVORS, **_ALL)
        wanted = {key: config[name] for name, key in _FIELDS.items() if is_set(config[name])}
        if "rxtx_factor" in wanted:
            wanted["rxtx_factor"] = float(to_fraction(wanted["rxtx_factor"]))
        return [
            flavor
            for flavor in flavors
            if all((flavor.get(key) or None) == (value or None) for key, value in wanted.items())
            and flavor["ram"] >= (config["min_ram"] or 0)
            and flavor["disk"] >= (config["min_disk"] or 0)
        ]

    def decode(self, client: Client, found: Record, config: Record) -> Record:
        return super().decode(client, found, config) | _extra_specs(client, found)
