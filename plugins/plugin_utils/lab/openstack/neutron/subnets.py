"""Subnets, and the handing out of their addresses."""

from collections.abc import Iterator
from ipaddress import ip_address, ip_network
from itertools import islice, pairwise
from typing import ClassVar

from .. import checks
from ..cloud import Cloud
from ..errors import ApiError, not_simulated
from ..model import Account, Item
from .collection import Collection, invalid
from .networks import NETWORKS

ROUTES = checks.list_of(
    checks.record({"destination": checks.cidr, "nexthop": checks.address}, ["destination", "nexthop"])
)
_POOL = checks.record({"start": checks.address, "end": checks.address}, ["start", "end"])
_IPV6_MODE = checks.one_of("slaac", "dhcpv6-stateful", "dhcpv6-stateless")


def _name_servers(value: object) -> list[str]:
    servers: list[str] = checks.list_of(checks.address, 5)(value or [])
    if len(set(servers)) < len(servers):
        raise ValueError("Duplicate nameserver")
    return servers


class Subnets(Collection):
    kind = "subnet"
    title = "Subnet"
    fixed: ClassVar = {
        "network_id": checks.uuid,
        "cidr": checks.cidr,
        "ip_version": lambda value: checks.one_of(4, 6)(checks.integer()(value)),
        "ipv6_address_mode": _IPV6_MODE,
        "ipv6_ra_mode": _IPV6_MODE,
        "subnetpool_id": checks.nullable(checks.string),
        "prefixlen": checks.integer(),
    }
    editable: ClassVar = {
        "name": checks.string,
        "gateway_ip": checks.nullable(checks.address),
        "enable_dhcp": checks.boolean,
        "allocation_pools": checks.list_of(_POOL),
        "dns_nameservers": _name_servers,
        "host_routes": ROUTES,
        "service_types": checks.list_of(checks.string),
    }
    required = ("network_id", "ip_version")
    defaults: ClassVar = {
        "name": "",
        "enable_dhcp": True,
        "dns_nameservers": [],
        "host_routes": [],
        "service_types": [],
        "ipv6_address_mode": None,
        "ipv6_ra_mode": None,
        "subnetpool_id": None,
    }
    extra_filters = ("cidr", "gateway_ip", "shared")

    def is_public(self, cloud: Cloud, item: Item) -> bool:
        """The subnets of an external network are hidden, unless it is shared too."""
        return bool(cloud.items["network"][item["network_id"]]["shared"])

    def matches(self, cloud: Cloud, item: Item, name: str, values: list[str]) -> bool:
        subject = cloud.items["network"][item["network_id"]] if name == "shared" else item
        return super().matches(cloud, subject, name, values)

    def complete(self, cloud: Cloud, account: Account, item: Item) -> None:
        network = NETWORKS.find(cloud, account, item["network_id"])
        if not account.owns(network["project_id"]):
            raise ApiError(403, "rule:create_subnet is disallowed by policy", "PolicyNotAuthorized")
        if item["subnetpool_id"] or "prefixlen" in item:
            raise not_simulated("subnet pools")
        if "/" not in item.get("cidr", ""):
            raise ApiError(
                400, "Bad subnets request: a subnetpool must be specified in the absence of a cidr."
            )
        block = ip_network(item["cidr"], strict=False)
        if block.version != item["ip_version"]:
            raise invalid(f"Cidr {block} does not match the IP version {item['ip_version']}")
        if block.num_addresses < 4:
            raise invalid("Subnet has a prefix length that is incompatible with DHCP service enabled")
        if any(
            block.overlaps(ip_network(cloud.items["subnet"][other]["cidr"])) for other in network["subnets"]
        ):
            raise invalid(
                f"Requested subnet with cidr: {block} for network: {network['id']} "
                "overlaps with another subnet"
            )
        item["cidr"] = str(block)
        item.setdefault("gateway_ip", str(block[1 if block.version == 4 else 0]))
        item.setdefault("allocation_pools", _default_pools(item))
        _check_pools(item)
        network["subnets"].append(item["id"])

    def review(self, cloud: Cloud, account: Account, item: Item, changes: Item) -> None:
        gateway = item["gateway_ip"]
        if changes.get("gateway_ip", gateway) != gateway and gateway in used_addresses(cloud, item):
            raise ApiError(409, f"Current gateway ip {gateway} already in use by a port.", "GatewayIpInUse")
        _check_pools(item | changes)

    def release(self, cloud: Cloud, item: Item) -> None:
        if used_addresses(cloud, item):
            raise ApiError(
                409,
                f"Unable to complete operation on subnet {item['id']}: "
                "One or more ports have an IP allocation from this subnet.",
                "SubnetInUse",
            )
        cloud.items["network"][item["network_id"]]["subnets"].remove(item["id"])


SUBNETS = Subnets()
routes = SUBNETS.routes()


def used_addresses(cloud: Cloud, subnet: Item) -> set[str]:
    ports = cloud.where("port", network_id=subnet["network_id"])
    return {ip["ip_address"] for port in ports for ip in port["fixed_ips"] if ip["subnet_id"] == subnet["id"]}


def holds(subnet: Item, address: str) -> bool:
    block, wanted = ip_network(subnet["cidr"]), ip_address(address)
    return wanted in block and (block.version == 6 or wanted not in (block[0], block[-1]))


def free_address(cloud: Cloud, subnet: Item, taken: set[str]) -> str | None:
    """Neutron too draws from the start of the pools at random, so nobody can count on an order."""
    used = used_addresses(cloud, subnet) | taken
    choices = list(islice((address for address in _pooled(subnet) if address not in used), 100))
    return cloud.random.choice(choices) if choices else None


def _pooled(subnet: Item) -> Iterator[str]:
    for pool in subnet["allocation_pools"]:
        first = ip_address(pool["start"])
        for offset in range(int(ip_address(pool["end"])) - int(first) + 1):
            yield str(first + offset)


def _default_pools(subnet: Item) -> list[Item]:
    block = ip_network(subnet["cidr"])
    last = block.num_addresses - (2 if block.version == 4 else 1)
    gateway = int(ip_address(subnet["gateway_ip"])) - int(block[0]) if subnet["gateway_ip"] else 0
    spans = [(1, gateway - 1), (gateway + 1, last)] if 1 <= gateway <= last else [(1, last)]
    return [{"start": str(block[start]), "end": str(block[end])} for start, end in spans if start <= end]


def _check_pools(subnet: Item) -> None:
    spans = []
    for pool in subnet["allocation_pools"]:
        named = f"{pool['start']}-{pool['end']}"
        if not (holds(subnet, pool["start"]) and holds(subnet, pool["end"])):
            message = f"The allocation pool {named} spans beyond the subnet cidr {subnet['cidr']}."
            raise ApiError(400, message, "OutOfBoundsAllocationPool")
        start, end = int(ip_address(pool["start"])), int(ip_address(pool["end"]))
        if start > end:
            raise ApiError(400, f"The allocation pool {named} is not valid.", "InvalidAllocationPool")
        if (gateway := subnet["gateway_ip"]) and start <= int(ip_address(gateway)) <= end:
            message = f"Gateway ip {gateway} conflicts with allocation pool {named}."
            raise ApiError(409, message, "GatewayConflictWithAllocationPools")
        spans.append((start, end))
    if any(one[1] >= other[0] for one, other in pairwise(sorted(spans))):
        message = f"Found overlapping allocation pools for subnet {subnet['cidr']}."
        raise ApiError(409, message, "OverlappingAllocationPools")
