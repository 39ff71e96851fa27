"""Neutron's data sources."""

from __future__ import annotations

from ....lang.types import BOOL, NUMBER, STRING, ListType, SetType
from ...native import Record, computed, optional, optional_computed
from ..api.client import Client
from ..api.collections import FLOATING_IPS, NETWORKS, PORTS, ROUTERS, SECURITY_GROUPS, SUBNETS
from ..fields import TAGGED, TEXT_LIST, TEXT_MAP, TEXT_SET, same, source, table, texts
from ..kinds import Lookup
from .floating_ips import network_name, pool_id
from .networks import SEGMENT, segments_of
from .ports import BINDING, details_of
from .routers import gateway_of

# An argument to filter by, which is filled in from the object.
_FILTER = optional_computed()
_SWITCH = optional_computed(BOOL)
_COMMON = {**TAGGED, **texts("description tenant_id", _FILTER)}
_ROUTES = table(destination_cidr=STRING, next_hop=STRING)


def _routes(routes: list[Record] | None) -> list[Record]:
    return [
        {"destination_cidr": route["destination"], "next_hop": route["nexthop"]} for route in routes or ()
    ]


class NetworkLookup(Lookup):
    collection = NETWORKS
    schema = source(
        **_COMMON,
        **texts("network_id status matching_subnet_cidr", optional()),
        **texts("admin_state_up shared dns_domain", computed()),
        **texts("availability_zone_hints subnets", computed(TEXT_LIST)),
        name=_FILTER,
        external=_SWITCH,
        transparent_vlan=_SWITCH,
        mtu=optional_computed(NUMBER),
        segments=computed(SetType(SEGMENT.type)),
    )
    _both = same(
        "name description tenant_id mtu", external="router:external", transparent_vlan="vlan_transparent"
    )
    filters = _both | same("status", network_id="id")
    fields = _both | same("admin_state_up shared dns_domain availability_zone_hints subnets")

    def candidates(self, client: Client, config: Record) -> list[Record]:
        networks = super().candidates(client, config)
        if not config["matching_subnet_cidr"]:
            return networks
        matching = {
            subnet["network_id"] for subnet in client.search(SUBNETS, cidr=config["matching_subnet_cidr"])
        }
        return [network for network in networks if network["id"] in matching]

    def decode(self, client: Client, found: Record, config: Record) -> Record:
        return super().decode(client, found, config) | {"segments": segments_of(found)}


class SubnetLookup(Lookup):
    collection = SUBNETS
    _texts = "name network_id gateway_ip cidr ipv6_address_mode ipv6_ra_mode segment_id subnetpool_id"
    schema = source(
        **_COMMON,
        **texts(f"{_texts} subnet_id", _FILTER),
        **texts("dhcp_enabled dhcp_disabled dns_publish_fixed_ip", optional(BOOL)),
        **texts("dns_nameservers service_types", computed(TEXT_SET)),
        ip_version=optional_computed(NUMBER),
        enable_dhcp=computed(BOOL),
        allocation_pools=table(start=STRING, end=STRING),
        host_routes=_ROUTES,
    )
    _both = same(f"{_texts} description tenant_id ip_version dns_publish_fixed_ip", subnet_id="id")
    filters = _both | {"dhcp_enabled": "enable_dhcp"}
    fields = _both | same("enable_dhcp dns_nameservers service_types allocation_pools")

    def query(self, client: Client, config: Record) -> Record:
        return super().query(client, config) | ({"enable_dhcp": False} if config["dhcp_disabled"] else {})

    def decode(self, client: Client, found: Record, config: Record) -> Record:
        return super().decode(client, found, config) | {"host_routes": _routes(found["host_routes"])}


class RouterLookup(Lookup):
    collection = ROUTERS
    schema = source(
        **_COMMON,
        **texts("name status", _FILTER),
        **texts("admin_state_up distributed enable_snat", _SWITCH),
        **texts("external_network_id external_qos_policy_id", computed()),
        router_id=optional(),
        availability_zone_hints=computed(TEXT_LIST),
        external_fixed_ip=table(subnet_id=STRING, ip_address=STRING),
        routes=_ROUTES,
    )
    _both = same("name description tenant_id status admin_state_up distributed")
    filters = _both | {"router_id": "id"}
    fields = _both | same("availability_zone_hints")

    def candidates(self, client: Client, config: Record) -> list[Record]:
        routers = super().candidates(client, config)
        return [
            router for router in routers if config["enable_snat"] in (None, gateway_of(router)["enable_snat"])
        ]

    def decode(self, client: Client, found: Record, config: Record) -> Record:
        return (
            super().decode(client, found, config)
            | gateway_of(found)
            | {"routes": _routes(found.get("routes"))}
        )


class SecurityGroupLookup(Lookup):
    collection = SECURITY_GROUPS
    schema = source(**_COMMON, name=_FILTER, secgroup_id=optional(), stateful=_SWITCH)
    fields = same("name description tenant_id stateful")
    filters = fields | {"secgroup_id": "id"}


class PortLookup(Lookup):
    collection = PORTS
    _texts = "name network_id project_id device_owner mac_address device_id status dns_name"
    schema = source(
        **_COMMON,
        **texts(f"{_texts} port_id", _FILTER),
        fixed_ip=optional(),
        admin_state_up=_SWITCH,
        security_group_ids=optional(TEXT_SET),
        allowed_address_pairs=table(SetType, ip_address=STRING, mac_address=STRING),
        all_fixed_ips=computed(TEXT_LIST),
        all_security_group_ids=computed(TEXT_SET),
        extra_dhcp_option=table(name=STRING, value=STRING, ip_version=NUMBER),
        binding=computed(ListType(BINDING.type)),
        dns_assignment=computed(ListType(TEXT_MAP)),
    )
    filters = same(f"{_texts} description tenant_id admin_state_up", port_id="id")
    fields = filters | same("allowed_address_pairs dns_assignment", all_security_group_ids="security_groups")

    def query(self, client: Client, config: Record) -> Record:
        address = config["fixed_ip"]
        return super().query(client, config) | {"fixed_ips": address and f"ip_address={address}"}

    def candidates(self, client: Client, config: Record) -> list[Record]:
        groups = set(config["security_group_ids"] or ())
        ports = super().candidates(client, config)
        return [port for port in ports if not groups or groups.intersection(port["security_groups"])]

    def decode(self, client: Client, found: Record, config: Record) -> Record:
        return super().decode(client, found, config) | details_of(found)


class FloatingIpLookup(Lookup):
    collection = FLOATING_IPS
    schema = source(
        **_COMMON,
        **texts("address pool port_id fixed_ip status", _FILTER),
        **texts("dns_name dns_domain", computed()),
    )
    filters = same(
        "description tenant_id port_id status", address="floating_ip_address", fixed_ip="fixed_ip_address"
    )
    fields = filters | same("dns_name dns_domain")

    def query(self, client: Client, config: Record) -> Record:
        return super().query(client, config) | {
            "floating_network_id": config["pool"] and pool_id(client, config["pool"])
        }

    def decode(self, client: Client, found: Record, config: Record) -> Record:
        pool = config["pool"] or network_name(client, found["floating_network_id"])
        return super().decode(client, found, config) | {"pool": pool}
