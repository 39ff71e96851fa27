"""Floating IPs, which reach a port only through a router between its subnet and their network."""

from typing import ClassVar

from .. import checks, guests
from ..cloud import Cloud
from ..errors import ApiError
from ..model import Account, Item
from .collection import Collection
from .networks import NETWORKS
from .ports import PORTS, UNASSOCIATED, add_service_port
from .routers import router_between

_PORT_DETAILS = ("name", "network_id", "mac_address", "admin_state_up", "status", "device_id", "device_owner")


class FloatingIps(Collection):
    kind = "floatingip"
    title = "Floating IP"
    fixed: ClassVar = {
        "floating_network_id": checks.uuid,
        "floating_ip_address": checks.nullable(checks.address),
        "subnet_id": checks.nullable(checks.uuid),
    }
    editable: ClassVar = {
        "port_id": checks.nullable(checks.uuid),
        "fixed_ip_address": checks.nullable(checks.address),
    }
    required = ("floating_network_id",)
    admin_only = ("floating_ip_address",)
    # With no agent to report back, the status never changes. Clients must not wait for ACTIVE.
    defaults: ClassVar = {"status": "DOWN", "floating_ip_address": None, **UNASSOCIATED}
    allows_bulk = False

    def complete(self, cloud: Cloud, account: Account, item: Item) -> None:
        network = NETWORKS.find(cloud, account, item["floating_network_id"])
        if not (network["router:external"] and network["subnets"]):
            raise _bad_request(f"Network {network['id']} is not a valid external network")
        item.update(_association(cloud, account, item))
        asked = {"subnet_id": item.pop("subnet_id", None), "ip_address": item["floating_ip_address"]}
        wanted = {name: value for name, value in asked.items() if value}
        port = add_service_port(cloud, network["id"], "floatingip", item["id"], [wanted] if wanted else None)
        item["floating_ip_address"] = port["fixed_ips"][0]["ip_address"]
        guests.follow_addresses(cloud, item["port_id"])

    def review(self, cloud: Cloud, account: Account, item: Item, changes: Item) -> None:
        # An empty update disassociates, and one that changes only the description does not.
        if changes.keys() != {"description"}:
            changes.update(_association(cloud, account, item | UNASSOCIATED | changes))
            guests.follow_addresses(cloud, item["port_id"])
            guests.follow_addresses(cloud, changes["port_id"])

    def release(self, cloud: Cloud, item: Item) -> None:
        for port in cloud.where("port", device_id=item["id"]):
            del cloud.items["port"][port["id"]]
        guests.follow_addresses(cloud, item["port_id"])

    def view(self, cloud: Cloud, item: Item) -> Item:
        port = cloud.items["port"].get(item["port_id"])
        return {**item, "port_details": port and {name: port[name] for name in _PORT_DETAILS}}


FLOATING_IPS = FloatingIps()
routes = FLOATING_IPS.routes()


def _association(cloud: Cloud, account: Account, floating: Item) -> Item:
    address, external = floating["fixed_ip_address"], floating["floating_network_id"]
    if floating["port_id"] is None:
        if address:
            raise _bad_request("fixed_ip_address cannot be specified without a port_id")
        return UNASSOCIATED
    port = PORTS.find(cloud, account, floating["port_id"])
    choices = [
        ip for ip in port["fixed_ips"] if "." in ip["ip_address"] and address in (None, ip["ip_address"])
    ]
    if not choices:
        raise _bad_request(f"Port {port['id']} does not have fixed ip {address or 'of version 4'}")
    if len(choices) > 1:
        raise _bad_request(
            f"Port {port['id']} has multiple fixed IPv4 addresses.  Must provide a specific IPv4 address"
        )
    subnet_id, address = choices[0]["subnet_id"], choices[0]["ip_address"]
    if (router := router_between(cloud, subnet_id, external)) is None:
        raise ApiError(
            404,
            f"External network {external} is not reachable from subnet {subnet_id}.  "
            f"Therefore, cannot associate Port {port['id']} with a Floating IP.",
            "ExternalGatewayForFloatingIPNotFound",
        )
    association = {"port_id": port["id"], "fixed_ip_address": address, "router_id": router["id"]}
    if any(other["id"] != floating["id"] for other in cloud.where("floatingip", **association)):
        raise ApiError(
            409,
            f"Cannot associate floating IP {floating['id']} with port {port['id']} using fixed IP {address}, "
            f"as that fixed IP already has a floating IP on external network {external}.",
            "FloatingIPPortAlreadyAssociated",
        )
    return association


def _bad_request(reason: str) -> ApiError:
    return ApiError(400, f"Bad floatingip request: {reason}.", "BadRequest")
