"""Floating IPs, and the two resource types that only associate one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from ....lang.diagnostics import Diagnostic, error
from ....lang.types import BOOL
from ....lang.values import UNKNOWN
from ...interface import Operation
from ...native import Record, optional, optional_computed, required
from ..api.client import Client, only
from ..api.collections import FLOATING_IPS, NETWORKS, PORTS, SERVERS
from ..api.errors import tolerating
from ..fields import (
    NEUTRON,
    TEXT_LIST,
    altered_by,
    conflicts,
    differs,
    fixed,
    fixed_computed,
    fixed_required,
    resource,
    same,
    to_api,
)
from ..kinds import Resource
from .networks import NeutronResource
from .routers import first_with_room


def network_named(client: Client, name: str) -> Record:
    return only(client.remembered(NETWORKS, name=name), NETWORKS, f'the name "{name}"')


def network_name(client: Client, identifier: str) -> str:
    return next((network["name"] for network in client.remembered(NETWORKS, id=identifier)), "")


def pool_id(client: Client, pool: str) -> str:
    """A pool is an external network, by name or by id."""
    external = client.remembered(NETWORKS, **{"router:external": "True"})
    found = [network for network in external if pool in (network["name"], network["id"])]
    return str(only(found, NETWORKS, f'the pool "{pool}" among the external ones')["id"])


class FloatingIp(NeutronResource):
    collection = FLOATING_IPS
    schema = resource(
        "create delete",
        **NEUTRON,
        description=optional(),
        address=fixed_computed(),
        pool=fixed_required(),
        port_id=optional_computed(),
        fixed_ip=optional_computed(),
        subnet_id=optional_computed(),
        subnet_ids=optional(TEXT_LIST),
        dns_name=fixed_computed(),
        dns_domain=fixed_computed(),
    )
    fields = same(
        "description tenant_id port_id dns_name dns_domain",
        address="floating_ip_address",
        fixed_ip="fixed_ip_address",
    )
    follows = altered_by(fixed_ip="port_id")

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return conflicts(config, ("subnet_ids", "subnet_id"))

    def creation(self, client: Client, planned: Record) -> Record:
        placed: Record = to_api(
            {"floating_network_id": pool_id(client, planned["pool"]), "subnet_id": planned["subnet_id"]}
        )
        return super().creation(client, planned) | placed

    def post(self, client: Client, planned: Record, request: Record) -> Record:
        post = partial(super().post, client, planned)
        if planned["subnet_ids"]:
            return first_with_room(
                planned["subnet_ids"], lambda subnet: post(request | {"subnet_id": subnet})
            )
        return post(request)

    def changes(self, client: Client, prior: Record, planned: Record) -> Record:
        request = super().changes(client, prior, planned)
        return request | ({"port_id": planned["port_id"]} if "fixed_ip_address" in request else {})

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        # An address cannot leave its pool, so renaming the network must not replace it.
        pool = known["pool"] or network_name(client, found["floating_network_id"])
        return super().decode(client, found, known) | {"pool": pool}


def _by_address(client: Client, address: str, *, shared: bool = False) -> Record | None:
    if shared:
        for found in client.listed(FLOATING_IPS).values():
            if found["floating_ip_address"] == address:
                return found
    return next(iter(client.search(FLOATING_IPS, floating_ip_address=address)), None)


def _associate(client: Client, address: str, port: str, fixed_ip: str | None) -> Record:
    found = _by_address(client, address)
    if found is None:
        raise error("No such floating IP", f"The project has none with the address {address}.")
    return client.put(FLOATING_IPS, found["id"], to_api({"port_id": port, "fixed_ip_address": fixed_ip}))


def _release(client: Client, found: Record) -> None:
    with tolerating(404):
        client.put(FLOATING_IPS, found["id"], {"port_id": None})


class PortAssociation(Resource):
    """Its id is the floating IP's."""

    schema = resource(floating_ip=fixed_required(), port_id=required(), fixed_ip=optional_computed())

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        if prior and not config["fixed_ip"] and differs(prior, planned, "port_id"):
            planned["fixed_ip"] = UNKNOWN

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        client = self.client(state, operation)
        found = client.refreshed(FLOATING_IPS, state["id"])
        return found and _association(client, found)

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        return self.update_record(planned, planned, operation)

    def update_record(self, prior: Record, planned: Record, operation: Operation) -> Record:
        client = self.client(planned, operation)
        return _association(
            client, _associate(client, planned["floating_ip"], planned["port_id"], planned["fixed_ip"])
        )

    def delete_record(self, prior: Record, operation: Operation) -> None:
        client = self.client(prior, operation)
        found = client.get(FLOATING_IPS, prior["id"])
        # It may have moved on to another port.
        if found and found["port_id"] and found["port_id"] == prior["port_id"]:
            _release(client, found)

    def find_record(self, planned: Record, operation: Operation) -> Record | None:
        """No proof is needed: creating it again would come to the same."""
        client = self.client(planned, operation)
        found = _by_address(client, planned["floating_ip"])
        return _association(client, found) if found and found["port_id"] == planned["port_id"] else None


def _association(client: Client, found: Record) -> Record:
    return {
        "id": found["id"],
        "region": client.region,
        "floating_ip": found["floating_ip_address"],
        "port_id": found["port_id"] or "",
        "fixed_ip": found["fixed_ip_address"] or "",
    }


class ServerAssociation(Resource):
    """Done through neutron, since nova dropped its call for this in microversion 2.44."""

    schema = resource(
        "create",
        floating_ip=fixed_required(),
        instance_id=fixed_required(),
        fixed_ip=fixed(),
        wait_until_associated=fixed(BOOL),
    )

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        client = self.client(state, operation)
        held = _held(client, state, shared=True) or _held(client, state)
        return held and _identity(client, state)

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        client = self.client(planned, operation, "create")
        server, address = planned["instance_id"], planned["floating_ip"]
        choices = [
            (port["id"], entry["ip_address"])
            for port in client.search(PORTS, device_id=server)
            for entry in port["fixed_ips"]
            if ":" not in entry["ip_address"]
            and (planned["fixed_ip"] or entry["ip_address"]) == entry["ip_address"]
        ]
        if not choices:
            raise error(
                "No such fixed IP",
                f"The server {server} has no IPv4 address {planned['fixed_ip'] or 'at all'}.",
            )
        if len(choices) > 1:
            # Nova lists them in the order of the server's interfaces, and would take the first.
            order = _addresses(client.require(SERVERS, server))
            choices.sort(key=lambda choice: [*order, choice[1]].index(choice[1]))
        _associate(client, address, *choices[0])
        if planned["wait_until_associated"]:
            created(_identity(client, planned))
            client.wait(SERVERS, server, f"showing {address}", lambda now: address in _addresses(now))
        return _identity(client, planned)

    def update_record(self, prior: Record, planned: Record, operation: Operation) -> Record:
        return {}

    def delete_record(self, prior: Record, operation: Operation) -> None:
        client = self.client(prior, operation)
        if found := _held(client, prior):
            _release(client, found)

    def import_record(self, identifier: str, operation: Operation) -> Record:
        parts = identifier.split("/")
        if len(parts) not in (2, 3) or not all(parts[:2]):
            raise error(
                "Invalid import id", "Expected floating_ip/instance_id/fixed_ip. The last may be empty."
            )
        return dict(zip(("floating_ip", "instance_id", "fixed_ip"), parts, strict=False))

    def find_record(self, planned: Record, operation: Operation) -> Record | None:
        return self.read_record(planned, operation)


def _addresses(server: Record) -> list[str]:
    return [entry["addr"] for entries in server["addresses"].values() for entry in entries]


def _held(client: Client, record: Record, *, shared: bool = False) -> Record | None:
    """The floating IP, if it leads to the server."""
    found = _by_address(client, record["floating_ip"], shared=shared)
    if not found or not found["port_id"]:
        return None
    port = found.get("port_details") or (client.refreshed if shared else client.get)(PORTS, found["port_id"])
    return found if port and port["device_id"] == record["instance_id"] else None


def _identity(client: Client, record: Record) -> Record:
    identifier = "/".join(record[name] or "" for name in ("floating_ip", "instance_id", "fixed_ip"))
    return {"id": identifier, "region": client.region}
