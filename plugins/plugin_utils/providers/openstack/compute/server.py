"""openstack_compute_instance_v2, as a resource type and as a data source."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ....lang.diagnostics import Diagnostic
from ....lang.types import STRING
from ....lang.values import UNKNOWN, Object
from ...interface import Operation, Planned
from ...native import Record, computed, is_known, optional_computed, problem, required, to_record
from ..api.client import Client
from ..api.collections import SERVERS
from ..creation import create_once, marker
from ..fields import TEXT_MAP, TEXT_SET, conflicts, differs, source, table, texts
from ..kinds import Resource, Source
from . import actions
from .boot import boot_request, has_image, wipes, with_ids
from .reading import access_addresses, attributes, digest, imported, in_planned_order
from .server_schema import NO_IMAGE, SCHEMA

_ACCESS = ("access_ip_v4", "access_ip_v6")
_MAX_USER_DATA = 65535


class Server(Resource):
    schema = SCHEMA
    holds_data = True
    minutes = 30

    def check(self, config: Record) -> Iterable[Diagnostic]:
        yield from conflicts(
            config, ("availability_zone_hints", "availability_zone"), ("network_mode", "network")
        )
        if not (config["flavor_id"] or config["flavor_name"]):
            yield problem("Missing required argument", 'Give "flavor_id" or "flavor_name".', "flavor_name")
        if isinstance(config["user_data"], str) and len(config["user_data"].encode()) > _MAX_USER_DATA:
            yield problem(
                "Invalid argument", f'"user_data" is over nova\'s {_MAX_USER_DATA} bytes.', "user_data"
            )
        for position, block in _known_blocks(config["network"]):
            if not (block["uuid"] or block["name"] or block["port"]):
                yield problem(
                    "Missing required argument", 'Give "uuid", "name" or "port".', "network", position
                )
        for position, block in _known_blocks(config["block_device"]):
            needed = ["uuid"] if block["source_type"] != "blank" else ["volume_size"]
            if (block["source_type"], block["destination_type"]) == ("image", "volume"):
                needed.append("volume_size")
            for name in needed:
                if not block[name]:
                    detail = f'This kind of block_device needs "{name}".'
                    yield problem("Missing required argument", detail, "block_device", position)

    def equivalent(self, names: tuple[str, ...], prior: Any, wanted: Any) -> bool:
        match names:
            case ("user_data",):
                # Some releases of the real provider store the digest of nothing.
                return bool(prior == digest(wanted or ""))
            case ("security_groups",) if wanted:
                # A condition may leave null or "" in the list. With nothing else, the cloud chooses.
                named = set(filter(None, wanted))
                return not named or named == set(filter(None, prior or ()))
            case ("tags",) if wanted:
                return set(wanted) - {None} == set(prior or ())
            case ("power_state",):
                return str(prior).lower() == str(wanted).lower()
            case ("image_id",):
                return bool(prior == NO_IMAGE)
            case ("availability_zone",):
                return bool(wanted) and wanted.partition(":")[0] == prior
            case ("network", "fixed_ip_v6"):
                return str(prior).strip("[]") == str(wanted).strip("[]")
        return False

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        if prior is None:
            return
        planned["updated"] = UNKNOWN
        for kind in ("flavor", "image") if has_image(prior) else ("flavor",):
            for one, other in ((f"{kind}_id", f"{kind}_name"), (f"{kind}_name", f"{kind}_id")):
                if config[one] and not config[other] and differs(prior, planned, one):
                    planned[other] = UNKNOWN
        for result, argument in (("all_metadata", "metadata"), ("all_tags", "tags")):
            if differs(prior, planned, argument):
                planned[result] = UNKNOWN
        if differs(prior, planned, "network"):
            planned |= {name: UNKNOWN for name in _ACCESS if not config[name]}

    def plan(self, prior: Object | None, config: Object) -> Planned:
        planned = super().plan(prior, config)
        if prior is None or planned.value is prior or planned.replace:
            return planned
        before, after = to_record(prior), to_record(planned.value)
        # It never booted, and a killed run could not taint it.
        if before["power_state"] == "error" and not (before["availability_zone"] or before["access_ip_v4"]):
            return Planned(planned.value, (("power_state",),))
        if differs(before, after, "personality") and not has_image(before):
            return Planned(planned.value, (("personality",),))
        return planned._replace(wipes=wipes(before, after))

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        client = self.client(state, operation)
        server = client.refreshed(SERVERS, state["id"])
        if server is None or server["status"] in ("DELETED", "SOFT_DELETED"):
            return None
        return attributes(client, server, state)

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        client = self.client(planned, operation, "create")
        planned = with_ids(client, planned)
        collection, request = boot_request(client, planned)

        def send() -> Record:
            made: Record = client.call("POST", collection, collection.path, request, once=True)["server"]
            return made

        identifier = create_once(client, send, partial(_with_marker, client, planned))["id"]
        created({"id": identifier, "region": client.region} | _stored_user_data(planned))
        server = actions.set_power(
            client, actions.settle(client, identifier, "booted"), planned["power_state"]
        )
        return _as_planned(attributes(client, server, planned), planned) | _stored_user_data(planned)

    def update_record(self, prior: Record, planned: Record, operation: Operation) -> Record:
        client = self.client(planned, operation, "update")
        planned = actions.update(client, prior, planned)
        return attributes(client, client.require(SERVERS, prior["id"]), planned)

    def delete_record(self, prior: Record, operation: Operation) -> None:
        actions.delete(self.client(prior, operation, "delete"), prior)

    def import_record(self, identifier: str, operation: Operation) -> Record:
        return {"id": identifier} | imported(self.client({}, operation), identifier)

    def find_record(self, planned: Record, operation: Operation) -> Record | None:
        client = self.client(planned, operation, "create")
        server = _with_marker(client, planned)
        if server is None:
            return None
        if not actions.at_rest(server):
            server = client.wait(SERVERS, server["id"], "booted", actions.at_rest)
        # Nova's ids stand, since a name may have come to mean something else.
        known: Record = planned | {"flavor_id": server["flavor"]["id"], "network": []}
        if server["image"]:
            known["image_id"] = server["image"]["id"]
        found = attributes(client, server, known)
        networks = in_planned_order(found["network"], planned["network"] or [])
        return found | {"network": networks} | access_addresses(networks, server) | _stored_user_data(planned)


def _as_planned(record: Record, planned: Record) -> Record:
    """Nova leaves the groups of an existing port alone. The next plan shows that, and adds them."""
    return record | ({"security_groups": planned["security_groups"]} if planned["security_groups"] else {})


def _known_blocks(blocks: object) -> list[tuple[int, Record]]:
    return (
        [(n, block) for n, block in enumerate(blocks) if is_known(block)] if isinstance(blocks, list) else []
    )


def _stored_user_data(planned: Record) -> Record:
    return {"user_data": planned["user_data"] and digest(planned["user_data"])}


def _with_marker(client: Client, planned: Record) -> Record | None:
    # The filter is a regular expression, in the dialect of the cloud's database.
    servers = client.search(SERVERS, name=re.sub(r"[^A-Za-z0-9-]+", ".*", planned["name"]))
    return next((server for server in servers if server.get("description") == marker(client.operation)), None)


class ServerLookup(Source):
    _network = ("uuid", "name", "port", "fixed_ip_v4", "fixed_ip_v6", "mac")
    schema = source(
        **texts("name image_id image_name flavor_id flavor_name availability_zone key_pair", computed()),
        **texts("access_ip_v4 access_ip_v6 power_state created updated", computed()),
        **texts("security_groups tags", computed(TEXT_SET)),
        id=required(),
        user_data=optional_computed(),
        metadata=computed(TEXT_MAP),
        network=table(**dict.fromkeys(_network, STRING)),
    )

    def answer(self, client: Client, config: Record) -> Record:
        found = attributes(
            client, client.require(SERVERS, config["id"]), dict.fromkeys(SCHEMA.type.attributes)
        )
        found |= {"metadata": found["all_metadata"], "tags": found["all_tags"]}
        return {name: value for name, value in found.items() if name in config}
