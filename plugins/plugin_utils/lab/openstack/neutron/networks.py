"""Networks, and what neutron says of itself."""

from typing import ClassVar

from ...messages import Response
from .. import checks
from ..call import Call
from ..cloud import Cloud
from ..errors import ApiError, reply
from ..model import Item
from .collection import Collection

_EXTENSIONS = (
    "allowed-address-pairs",
    "binding",
    "ext-gw-mode",
    "external-net",
    "extra_dhcp_opt",
    "extraroute",
    "filter-validation",
    "fip-port-details",
    "net-mtu",
    "net-mtu-writable",
    "pagination",
    "port-security",
    "project-id",
    "revision-if-match",
    "router",
    "security-group",
    "sorting",
    "standard-attr-description",
    "standard-attr-revisions",
    "standard-attr-tag",
    "standard-attr-timestamp",
    "stateful-security-group",
)


class Networks(Collection):
    kind = "network"
    title = "Network"
    fixed: ClassVar = {"availability_zone_hints": checks.list_of(checks.string)}
    editable: ClassVar = {
        "name": checks.string,
        "admin_state_up": checks.boolean,
        "shared": checks.boolean,
        "router:external": checks.boolean,
        "port_security_enabled": checks.boolean,
        "mtu": checks.integer(68, 1450),
    }
    admin_only = ("shared", "router:external")
    defaults: ClassVar = {
        "name": "",
        "status": "ACTIVE",
        "admin_state_up": True,
        "shared": False,
        "router:external": False,
        "port_security_enabled": True,
        "is_default": False,
        "mtu": 1450,
        "subnets": [],
        "availability_zone_hints": [],
        "availability_zones": [],
        "ipv4_address_scope": None,
        "ipv6_address_scope": None,
    }

    def is_public(self, cloud: Cloud, item: Item) -> bool:
        return bool(item["shared"] or item["router:external"])

    def release(self, cloud: Cloud, item: Item) -> None:
        if ports := cloud.where("port", network_id=item["id"]):
            raise ApiError(
                409,
                f"Unable to complete operation on network {item['id']}. There are one or more ports still in "
                f"use on the network, id for these ports is: {','.join(port['id'] for port in ports)}.",
                "NetworkInUse",
            )
        for subnet_id in item["subnets"]:
            del cloud.items["subnet"][subnet_id]


NETWORKS = Networks()
routes = NETWORKS.routes()


@routes.on("GET", "/extensions")
def list_extensions(call: Call) -> Response:
    return reply(200, {"extensions": [{"alias": alias, "name": alias} for alias in _EXTENSIONS]})


@routes.on("GET", "/availability_zones")
def list_zones(call: Call) -> Response:
    return reply(200, {"availability_zones": []})
