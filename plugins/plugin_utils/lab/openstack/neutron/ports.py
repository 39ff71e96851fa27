"""Ports. Routers, floating IPs and servers take their addresses through ports too."""

from typing import ClassVar

from .. import checks, guests
from ..cloud import Cloud
from ..errors import ApiError
from ..model import Account, Item
from . import subnets
from .collection import Collection, invalid
from .networks import NETWORKS
from .security_groups import GROUPS

FIXED_IPS = checks.list_of(checks.record({"subnet_id": checks.uuid, "ip_address": checks.address}))
UNASSOCIATED = {"port_id": None, "fixed_ip_address": None, "router_id": None}
_MAC = checks.text(pattern="([0-9a-fA-F]{2}:){5}[0-9a-fA-F]{2}")
_PAIR = checks.record({"ip_address": checks.cidr, "mac_address": _MAC}, ["ip_address"])
_DHCP_OPTION = checks.record(
    {
        "opt_name": checks.string,
        "opt_value": checks.nullable(checks.string),
        "ip_version": checks.integer(4, 6),
    },
    ["opt_name", "opt_value"],
)


class Ports(Collection):
    kind = "port"
    title = "Port"
    fixed: ClassVar = {"network_id": checks.uuid, "mac_address": _MAC}
    editable: ClassVar = {
        "name": checks.string,
        "admin_state_up": checks.boolean,
        "device_id": checks.string,
        "device_owner": checks.string,
        "fixed_ips": FIXED_IPS,
        "security_groups": lambda value: sorted(set(checks.list_of(checks.uuid)(value or []))),
        "port_security_enabled": checks.boolean,
        "allowed_address_pairs": lambda value: checks.list_of(_PAIR, 10)(value or []),
        "extra_dhcp_opts": checks.list_of(_DHCP_OPTION),
        "binding:vnic_type": checks.one_of("normal", "direct", "macvtap", "baremetal", "direct-physical"),
        "binding:host_id": checks.nullable(checks.string),
        "binding:profile": checks.nullable(checks.mapping),
    }
    required = ("network_id",)
    admin_only = ("binding:host_id", "binding:profile")
    defaults: ClassVar = {
        "name": "",
        "status": "DOWN",
        "admin_state_up": True,
        "device_id": "",
        "device_owner": "",
        "allowed_address_pairs": [],
        "extra_dhcp_opts": [],
        "binding:vnic_type": "normal",
    }
    extra_filters = ("mac_address", "fixed_ips", "security_groups", "port_security_enabled")
    not_filters = ("binding:vnic_type",)

    def complete(self, cloud: Cloud, account: Account, item: Item) -> None:
        network = NETWORKS.find(cloud, account, item["network_id"])
        if not (account.owns(network["project_id"]) or network["shared"]):
            message = f"Tenant {account.project_id} not allowed to create port on this network"
            raise ApiError(403, message, "HTTPForbidden")
        mac = item.setdefault("mac_address", f"fa:16:3e:{cloud.random.randbytes(3).hex(':')}")
        if cloud.where("port", network_id=network["id"], mac_address=mac):
            message = (
                f"Unable to complete operation for network {network['id']}. The mac address {mac} is in use."
            )
            raise ApiError(409, message, "MacAddressInUse")
        is_trusted = item["device_owner"].startswith("network:")
        secured = item.setdefault(
            "port_security_enabled", network["port_security_enabled"] and not is_trusted
        )
        if "security_groups" not in item:
            item["security_groups"] = [GROUPS.default(cloud, item["project_id"])["id"]] if secured else []
        item.update(_settings(cloud, account, item, []))
        item["fixed_ips"] = _allocate(cloud, network, item.get("fixed_ips"), [])

    def review(self, cloud: Cloud, account: Account, item: Item, changes: Item) -> None:
        if (
            changes.get("port_security_enabled") is False
            and item["security_groups"]
            and "security_groups" not in changes
        ):
            message = "Port has security group associated. Cannot disable port security or IP address."
            raise ApiError(409, message, "PortSecurityPortHasSecurityGroup")
        changes.update(_settings(cloud, account, item | changes, item["extra_dhcp_opts"]))
        if "fixed_ips" in changes:
            network = cloud.items["network"][item["network_id"]]
            changes["fixed_ips"] = _allocate(cloud, network, changes["fixed_ips"], item["fixed_ips"])

    def release(self, cloud: Cloud, item: Item) -> None:
        if item["device_id"] in cloud.items["router"] or item["device_id"] in cloud.items["floatingip"]:
            raise ApiError(
                409,
                f"Port {item['id']} cannot be deleted directly via the port API: "
                f"has device owner {item['device_owner']}.",
                "ServicePortInUse",
            )
        for floating in cloud.where("floatingip", port_id=item["id"]):
            floating.update(UNASSOCIATED)
            guests.follow_addresses(cloud, item["id"])

    def matches(self, cloud: Cloud, item: Item, name: str, values: list[str]) -> bool:
        if name == "security_groups":
            return bool(set(values) & set(item[name]))
        if name == "fixed_ips":
            wanted = [value.partition("=")[::2] for value in values]
            return any(
                all(
                    value in ip["ip_address"] if key == "ip_address_substr" else ip.get(key) == value
                    for key, value in wanted
                )
                for ip in item[name]
            )
        return super().matches(cloud, item, name, values)


PORTS = Ports()
routes = PORTS.routes()


def add_service_port(
    cloud: Cloud, network_id: str, owner: str, device_id: str, fixed_ips: list[Item] | None, project: str = ""
) -> Item:
    """A port that neutron makes for itself. One without a project is hidden from all but administrators."""
    fields = {"network_id": network_id, "device_owner": f"network:{owner}", "device_id": device_id}
    addresses = {"fixed_ips": fixed_ips} if fixed_ips else {}
    return PORTS.create(cloud, cloud.admin, {**fields, **addresses, "project_id": project})


def _settings(cloud: Cloud, account: Account, port: Item, old_options: list[Item]) -> Item:
    """Checks a port's security, and gives its address pairs and DHCP options as they are stored."""
    for group_id in port["security_groups"]:
        GROUPS.find(cloud, account, group_id)
    if not port["port_security_enabled"] and port["security_groups"]:
        message = (
            "Port security must be enabled and port must have an IP address in order to use security groups."
        )
        raise ApiError(400, message, "PortSecurityAndIPRequiredForSecurityGroups")
    if not port["port_security_enabled"] and port["allowed_address_pairs"]:
        message = "Port Security must be enabled in order to have allowed address pairs on a port."
        raise ApiError(409, message, "AddressPairAndPortSecurityRequired")
    # An update adds to the options, and removes one by giving it no value.
    options = {
        option["opt_name"]: {"ip_version": 4, **option} for option in (*old_options, *port["extra_dhcp_opts"])
    }
    return {
        "allowed_address_pairs": [
            {"mac_address": port["mac_address"], **pair} for pair in port["allowed_address_pairs"]
        ],
        "extra_dhcp_opts": [option for option in options.values() if option["opt_value"] is not None],
    }


def _allocate(cloud: Cloud, network: Item, requests: list[Item] | None, held: list[Item]) -> list[Item]:
    """With no requests, a port gets one address of each IP version that the network has."""
    available = [cloud.items["subnet"][subnet_id] for subnet_id in network["subnets"]]
    if requests is None:
        versions = sorted({subnet["ip_version"] for subnet in available})
        choices = [([s for s in available if s["ip_version"] == version], None) for version in versions]
    else:
        choices = [(_candidates(cloud, network, available, ip), ip.get("ip_address")) for ip in requests]
    granted: list[Item] = []
    for candidates, address in choices:
        taken = {ip["ip_address"] for ip in granted}
        if address:
            granted.append(_claim(cloud, candidates[0], address, taken, held))
        else:
            granted.append(_draw(cloud, candidates, taken, held))
    return granted


def _candidates(cloud: Cloud, network: Item, available: list[Item], request: Item) -> list[Item]:
    if subnet_id := request.get("subnet_id"):
        available = [subnets.SUBNETS.find(cloud, cloud.admin, subnet_id)]
        if subnet_id not in network["subnets"]:
            raise invalid(f"Subnet {subnet_id} in fixed_ips is not on network {network['id']}")
    elif "ip_address" not in request:
        raise invalid("IP allocation requires subnet_id or ip_address")
    if address := request.get("ip_address"):
        available = [subnet for subnet in available if subnets.holds(subnet, address)]
        if not available:
            place, kind = (
                ("the specified subnet", "Subnet")
                if subnet_id
                else ("any of the subnets on the specified network", "Network")
            )
            raise ApiError(400, f"IP address {address} is not a valid IP for {place}.", f"InvalidIpFor{kind}")
    return available


def _claim(cloud: Cloud, subnet: Item, address: str, taken: set[str], held: list[Item]) -> Item:
    fixed = {"subnet_id": subnet["id"], "ip_address": address}
    if address in taken or (fixed not in held and address in subnets.used_addresses(cloud, subnet)):
        message = f"IP address {address} already allocated in subnet {subnet['id']}"
        raise ApiError(409, message, "IpAddressAlreadyAllocated")
    return fixed


def _draw(cloud: Cloud, candidates: list[Item], taken: set[str], held: list[Item]) -> Item:
    for subnet in candidates:
        kept = (
            ip["ip_address"]
            for ip in held
            if ip["subnet_id"] == subnet["id"] and ip["ip_address"] not in taken
        )
        if address := next(kept, None) or subnets.free_address(cloud, subnet, taken):
            return {"subnet_id": subnet["id"], "ip_address": address}
    message = f"No more IP addresses available on network {candidates[0]['network_id']}."
    raise ApiError(409, message, "IpAddressGenerationFailure")
