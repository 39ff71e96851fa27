"""Routers and their interfaces."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from ipaddress import ip_address, ip_network

from ....lang.diagnostics import Diagnostic
from ....lang.types import BOOL
from ....lang.values import UNKNOWN
from ...interface import Operation
from ...native import Record, blocks, body, optional, optional_computed, problem
from ..api.client import Client
from ..api.collections import PORTS, ROUTERS, SUBNETS
from ..api.errors import ApiError, tolerating
from ..creation import create_claimed, find_claimed
from ..fields import (
    NAMED,
    NEUTRON,
    TEXT_LIST,
    conflicts,
    differs,
    fixed_computed,
    fixed_required,
    from_api,
    option,
    resource,
    same,
    to_api,
    vendor_options,
)
from ..kinds import Resource
from .networks import NeutronResource

_FIXED_IPS = blocks(body(subnet_id=optional_computed(), ip_address=optional_computed()), computed=True)
_NETWORK = ("external_network_id", "external_gateway")


def gateway_of(router: Record) -> Record:
    gateway = router.get("external_gateway_info") or {}
    return {
        "external_network_id": gateway.get("network_id") or "",
        "external_qos_policy_id": gateway.get("qos_policy_id") or "",
        "enable_snat": bool(gateway.get("enable_snat")),
        "external_fixed_ip": from_api(gateway.get("external_fixed_ips"), _FIXED_IPS.type),
    }


def first_with_room(subnets: list[str], attempt: Callable[[str], Record]) -> Record:
    for subnet in subnets[:-1]:
        try:
            return attempt(subnet)
        except ApiError as failure:
            if failure.status not in (400, 409) or "IP addresses" not in str(failure):
                raise
    return attempt(subnets[-1])


class Router(NeutronResource):
    collection = ROUTERS
    schema = resource(
        "create delete",
        **NAMED,
        **NEUTRON,
        admin_state_up=optional_computed(BOOL),
        distributed=fixed_computed(BOOL),
        external_network_id=optional_computed(),
        # Its name until 2.0.
        external_gateway=optional_computed(),
        external_qos_policy_id=optional_computed(),
        enable_snat=optional_computed(BOOL),
        external_fixed_ip=_FIXED_IPS,
        external_subnet_ids=optional(TEXT_LIST),
        availability_zone_hints=fixed_computed(TEXT_LIST),
        vendor_options=vendor_options("set_router_gateway_after_create"),
    )
    fields = same("name description tenant_id admin_state_up distributed availability_zone_hints")
    follows = dict.fromkeys((*_NETWORK, "enable_snat", "external_fixed_ip"), _NETWORK)
    # A router that still has interfaces will keep them.
    in_use = ()

    def check(self, config: Record) -> Iterable[Diagnostic]:
        yield from conflicts(config, _NETWORK, ("external_subnet_ids", "external_fixed_ip"))
        for name in ("enable_snat", "external_fixed_ip", "external_subnet_ids", "external_qos_policy_id"):
            if config[name] and not any(config[each] for each in _NETWORK):
                yield problem("Missing required argument", f'"{name}" needs "external_network_id".', name)

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        super().adjust(prior, planned, config)
        wanted = config["external_fixed_ip"]
        if (
            prior
            and wanted
            and isinstance(wanted, list)
            and differs(prior, planned, "external_fixed_ip", *_NETWORK)
        ):
            # What the configuration leaves open would otherwise stay that of the old subnet.
            planned["external_fixed_ip"] = [
                {name: value or UNKNOWN for name, value in ip.items()} for ip in wanted
            ]

    def post(self, client: Client, planned: Record, request: Record) -> Record:
        post = partial(super().post, client, planned)
        if option(planned, "set_router_gateway_after_create"):
            return post(request)
        return _with_gateway(planned, lambda gateway: post(request | gateway))

    def finish(self, client: Client, found: Record, planned: Record) -> Record:
        if _gateway(planned) and not found["external_gateway_info"]:
            found = _with_gateway(planned, partial(client.put, ROUTERS, found["id"]))
        return super().finish(client, found, planned)

    def changes(self, client: Client, prior: Record, planned: Record) -> Record:
        request = super().changes(client, prior, planned)
        if differs(prior, planned, *_NETWORK, "enable_snat", "external_fixed_ip", "external_qos_policy_id"):
            # Most policies let only an administrator name these, so they are left out where possible.
            implied: Record = {}
            if planned["enable_snat"] and prior["enable_snat"]:
                implied["enable_snat"] = None
            if not differs(prior, planned, "external_fixed_ip", *_NETWORK):
                implied["external_fixed_ip"] = None
            request["external_gateway_info"] = _gateway(planned | implied)
        return request

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        gateway = gateway_of(found)
        return (
            super().decode(client, found, known)
            | gateway
            | {"external_gateway": gateway["external_network_id"]}
        )


def _gateway(planned: Record) -> Record:
    gateway: Record = to_api(
        {
            "network_id": planned["external_network_id"] or planned["external_gateway"],
            "enable_snat": planned["enable_snat"],
            "external_fixed_ips": planned["external_fixed_ip"],
            "qos_policy_id": planned["external_qos_policy_id"],
        }
    )
    return gateway if "network_id" in gateway else {}


def _with_gateway(planned: Record, send: Callable[[Record], Record]) -> Record:
    gateway = _gateway(planned)
    if planned["external_subnet_ids"]:
        return first_with_room(
            planned["external_subnet_ids"],
            lambda subnet: send(
                {"external_gateway_info": gateway | {"external_fixed_ips": [{"subnet_id": subnet}]}}
            ),
        )
    return send({"external_gateway_info": gateway} if gateway else {})


class RouterInterface(Resource):
    """Its id is that of the port which joins the router to the subnet."""

    schema = resource(
        "create delete",
        router_id=fixed_required(),
        subnet_id=fixed_computed(),
        port_id=fixed_computed(),
        force_destroy=optional(BOOL, False),
    )

    def check(self, config: Record) -> Iterable[Diagnostic]:
        if not (config["subnet_id"] or config["port_id"]):
            yield problem("Missing required argument", 'Give "subnet_id" or "port_id".', "subnet_id")

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        client = self.client(state, operation)
        port = client.refreshed(PORTS, state["id"])
        return _interface(client, port, state) if port and "router" in port["device_owner"] else None

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        client = self.client(planned, operation, "create")
        side = "port_id" if planned["port_id"] else "subnet_id"

        def add() -> Record:
            path = ROUTERS.at(planned["router_id"], "add_router_interface")
            added = client.call("PUT", ROUTERS, path, {side: planned[side]}, once=True)
            return {"id": added["port_id"], "device_id": planned["router_id"], "fixed_ips": [added]}

        return _interface(client, create_claimed(client, add, partial(_ports, client, planned)), planned)

    def update_record(self, prior: Record, planned: Record, operation: Operation) -> Record:
        return {}

    def delete_record(self, prior: Record, operation: Operation) -> None:
        client = self.client(prior, operation, "delete")
        path = ROUTERS.at(prior["router_id"], "remove_router_interface")
        with tolerating(404):
            if prior["force_destroy"]:
                _drop_routes(client, prior)
            client.insist(lambda: client.call("PUT", ROUTERS, path, {"port_id": prior["id"]}), 409)

    def find_record(self, planned: Record, operation: Operation) -> Record | None:
        client = self.client(planned, operation)
        port = find_claimed(operation, _ports(client, planned))
        return port and _interface(client, port, planned)


def _subnets(port: Record) -> list[str]:
    return [address["subnet_id"] for address in port["fixed_ips"]]


def _ports(client: Client, planned: Record) -> list[Record]:
    ports = client.search(PORTS, device_id=planned["router_id"])
    return [
        port for port in ports if port["id"] == planned["port_id"] or planned["subnet_id"] in _subnets(port)
    ]


def _interface(client: Client, port: Record, known: Record) -> Record:
    subnets = _subnets(port) or [""]
    return {
        "id": port["id"],
        "port_id": port["id"],
        "router_id": port["device_id"],
        "subnet_id": known["subnet_id"] if known["subnet_id"] in subnets else subnets[0],
        "region": client.region,
    }


def _drop_routes(client: Client, interface: Record) -> None:
    """Those whose next hop is reached through the interface."""
    router, subnet = client.get(ROUTERS, interface["router_id"]), client.get(SUBNETS, interface["subnet_id"])
    if router and subnet:
        routes = router.get("routes") or []
        kept = [route for route in routes if ip_address(route["nexthop"]) not in ip_network(subnet["cidr"])]
        if kept != routes:
            client.put(ROUTERS, router["id"], {"routes": kept})
