"""Networks and their subnets."""

from __future__ import annotations

from collections.abc import Iterable
from ipaddress import ip_network
from typing import Any

from ....lang.diagnostics import Diagnostic, error
from ....lang.types import BOOL, NUMBER
from ....lang.values import UNKNOWN
from ...native import Record, blocks, body, one_of, optional, optional_computed, required
from ..api.client import Client
from ..api.collections import NETWORKS, SUBNETS
from ..fields import (
    NAMED,
    NEUTRON,
    TEXT_LIST,
    TEXT_SET,
    altered_by,
    conflicts,
    differs,
    fixed,
    fixed_computed,
    fixed_required,
    from_api,
    resource,
    same,
    to_api,
)
from ..kinds import RestResource

SEGMENT = body(
    physical_network=optional(), network_type=optional(), segmentation_id=optional_computed(NUMBER)
)


class NeutronResource(RestResource):
    def finish(self, client: Client, found: Record, planned: Record) -> Record:
        """DOWN is as ready as ACTIVE: it only says that nothing is plugged in."""
        if found.get("status", "ACTIVE") not in ("ACTIVE", "DOWN", "N/A", "ERROR"):
            ended = ("ACTIVE", "DOWN", "ERROR")
            found = client.wait(self.collection, found["id"], "ready", lambda now: now["status"] in ended)
        if found.get("status") == "ERROR":
            raise error(
                f"The {self.collection.noun} is in ERROR", f"Neutron gives no reason for {found['id']}."
            )
        return found


def same_range(one: Any, other: Any) -> bool:
    try:
        return ip_network(one, strict=False) == ip_network(other, strict=False)
    except (TypeError, ValueError):
        return False


def segments_of(network: Record) -> list[Record]:
    """Only an administrator is shown them."""
    listed = network.get("segments") or ([network] if network.get("provider:network_type") else [])
    unprefixed = [{name: item.get(f"provider:{name}") for name in SEGMENT.attributes} for item in listed]
    return [from_api(item, SEGMENT.type) for item in unprefixed]


class Network(NeutronResource):
    collection = NETWORKS
    schema = resource(
        "create delete",
        **NAMED,
        **NEUTRON,
        admin_state_up=optional_computed(BOOL),
        shared=optional_computed(BOOL),
        external=optional_computed(BOOL),
        segments=blocks(SEGMENT, "set", computed=True),
        availability_zone_hints=fixed_computed(TEXT_SET),
        transparent_vlan=fixed_computed(BOOL),
        port_security_enabled=optional_computed(BOOL),
        mtu=optional_computed(NUMBER),
        dns_domain=optional_computed(),
        qos_policy_id=optional_computed(),
    )
    fields = same(
        "name description admin_state_up shared tenant_id availability_zone_hints port_security_enabled mtu "
        "dns_domain qos_policy_id",
        external="router:external",
        transparent_vlan="vlan_transparent",
    )

    def creation(self, client: Client, planned: Record) -> Record:
        # To name either of these at all takes a right or an extension.
        planned = planned | {name: planned[name] or None for name in ("external", "transparent_vlan")}
        return super().creation(client, planned) | _segments(planned)

    def changes(self, client: Client, prior: Record, planned: Record) -> Record:
        moved = _segments(planned) if differs(prior, planned, "segments") else {}
        return super().changes(client, prior, planned) | moved

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        return super().decode(client, found, known) | {"segments": segments_of(found) or known["segments"]}


def _segments(planned: Record) -> Record:
    segments = [
        {f"provider:{name}": value for name, value in segment.items() if value}
        for segment in planned["segments"] or ()
    ]
    return {"segments": segments} if len(segments) > 1 else segments[0] if segments else {}


_POOLS = blocks(body(start=required(), end=required()), "set", computed=True)
_IPV6_MODE = optional_computed(
    forces_replacement=True, check=one_of("", "slaac", "dhcpv6-stateful", "dhcpv6-stateless")
)


class Subnet(NeutronResource):
    collection = SUBNETS
    schema = resource(
        "create delete",
        **NAMED,
        **NEUTRON,
        network_id=fixed_required(),
        cidr=fixed_computed(),
        prefix_length=fixed(NUMBER),
        allocation_pool=_POOLS,
        # Its name until 2.0.
        allocation_pools=blocks(_POOLS.body, computed=True),
        host_routes=blocks(body(destination_cidr=required(), next_hop=required())),
        gateway_ip=optional_computed(),
        no_gateway=optional(BOOL, False),
        ip_version=fixed(NUMBER, 4, one_of("4", "6")),
        enable_dhcp=optional(BOOL, True),
        dns_nameservers=optional(TEXT_LIST),
        dns_publish_fixed_ip=optional(BOOL),
        ipv6_address_mode=_IPV6_MODE,
        ipv6_ra_mode=_IPV6_MODE,
        segment_id=optional(),
        subnetpool_id=fixed(),
        service_types=optional_computed(TEXT_LIST),
    )
    fields = same(
        "name description tenant_id network_id cidr gateway_ip ip_version enable_dhcp dns_nameservers "
        "dns_publish_fixed_ip ipv6_address_mode ipv6_ra_mode segment_id subnetpool_id service_types",
        allocation_pool="allocation_pools",
        allocation_pools="allocation_pools",
    )
    follows = altered_by(allocation_pool="allocation_pools", allocation_pools="allocation_pool")

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return conflicts(
            config,
            ("no_gateway", "gateway_ip"),
            ("cidr", "prefix_length"),
            ("allocation_pools", "allocation_pool"),
        )

    def equivalent(self, names: tuple[str, ...], prior: Any, wanted: Any) -> bool:
        return names == ("cidr",) and same_range(prior, wanted)

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        super().adjust(prior, planned, config)
        if prior and not config["gateway_ip"] and differs(prior, planned, "no_gateway"):
            planned["gateway_ip"] = UNKNOWN

    def creation(self, client: Client, planned: Record) -> Record:
        request = super().creation(
            client, planned | {"dns_publish_fixed_ip": planned["dns_publish_fixed_ip"] or None}
        )
        request |= to_api({"prefixlen": planned["prefix_length"] or None, "host_routes": _routes(planned)})
        return request | ({"gateway_ip": None} if planned["no_gateway"] else {})

    def changes(self, client: Client, prior: Record, planned: Record) -> Record:
        request = super().changes(client, prior, planned)
        if differs(prior, planned, "host_routes"):
            request["host_routes"] = _routes(planned)
        if differs(prior, planned, "no_gateway") and not planned["gateway_ip"]:
            request["gateway_ip"] = None if planned["no_gateway"] else str(ip_network(prior["cidr"])[1])
        return request

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        record: Record = super().decode(client, found, known) | {"no_gateway": not found["gateway_ip"]}
        # Routes that the configuration does not list may be another tool's.
        present = [
            {"destination_cidr": r["destination"], "next_hop": r["nexthop"]} for r in found["host_routes"]
        ]
        record["host_routes"] = [route for route in known["host_routes"] if route in present]
        # The older spelling is a list, and neutron keeps no order.
        listed = known["allocation_pools"] or []
        record["allocation_pools"].sort(key=lambda pool: [*listed, pool].index(pool))
        return record


def _routes(planned: Record) -> list[Record]:
    return [{"destination": r["destination_cidr"], "nexthop": r["next_hop"]} for r in planned["host_routes"]]
