"""Routers, their gateways and their interfaces."""

from ipaddress import ip_network
from typing import ClassVar

from ...messages import Response
from .. import checks
from ..call import Call, checked
from ..cloud import Cloud
from ..errors import ApiError, reply
from ..model import Account, Item
from .collection import Collection
from .networks import NETWORKS
from .ports import FIXED_IPS, PORTS, add_service_port
from .subnets import ROUTES, SUBNETS, holds

_GATEWAY = "external_gateway_info"
_INTERFACE = "network:router_interface"
_GATEWAY_INFO = checks.record(
    {"network_id": checks.uuid, "enable_snat": checks.boolean, "external_fixed_ips": FIXED_IPS},
    ["network_id"],
)


class Routers(Collection):
    kind = "router"
    title = "Router"
    fixed: ClassVar = {"availability_zone_hints": checks.list_of(checks.string)}
    editable: ClassVar = {
        "name": checks.string,
        "admin_state_up": checks.boolean,
        _GATEWAY: lambda value: _GATEWAY_INFO(value) if value else None,
        "routes": lambda value: ROUTES(value or []),
    }
    defaults: ClassVar = {
        "name": "",
        "status": "ACTIVE",
        "admin_state_up": True,
        _GATEWAY: None,
        "routes": [],
        "availability_zone_hints": [],
        "availability_zones": [],
        "flavor_id": None,
    }

    def complete(self, cloud: Cloud, account: Account, item: Item) -> None:
        if item["routes"]:
            raise ApiError(400, "Attribute 'routes' not allowed in POST")
        item[_GATEWAY] = _set_gateway(cloud, account, item["id"], None, item[_GATEWAY])

    def review(self, cloud: Cloud, account: Account, item: Item, changes: Item) -> None:
        connected = _subnets_of(cloud, cloud.where("port", device_id=item["id"]))
        for route in changes.get("routes", []):
            if not any(holds(subnet, route["nexthop"]) for subnet in connected):
                message = f"Invalid format for routes: {route}, the nexthop is not connected with router"
                raise ApiError(400, message, "InvalidRoutes")
        if _GATEWAY in changes:
            changes[_GATEWAY] = _set_gateway(cloud, account, item["id"], item[_GATEWAY], changes[_GATEWAY])

    def release(self, cloud: Cloud, item: Item) -> None:
        if ports := _interfaces(cloud, item):
            attached = ", ".join(port["id"] for port in ports)
            raise ApiError(409, f"Router {item['id']} has ports still attached: {attached}", "RouterInUse")
        _set_gateway(cloud, cloud.admin, item["id"], item[_GATEWAY], None)


ROUTERS = Routers()
routes = ROUTERS.routes()


def router_between(cloud: Cloud, subnet_id: str, external_id: str) -> Item | None:
    for router in cloud.where("router"):
        is_uplink = router[_GATEWAY] and router[_GATEWAY]["network_id"] == external_id
        if is_uplink and any(
            subnet["id"] == subnet_id for subnet in _subnets_of(cloud, _interfaces(cloud, router))
        ):
            return router
    return None


@routes.on("PUT", "/routers/{}/add_router_interface")
def add_interface(call: Call, router_id: str) -> Response:
    cloud, router, wanted = call.cloud, ROUTERS.own(call, router_id), _interface_request(call)
    if len(wanted) > 1:
        raise _bad_request("Cannot specify both subnet-id and port-id")
    if "port_id" in wanted:
        port = PORTS.find(cloud, call.account, wanted["port_id"])
        if port["device_id"]:
            message = f"Port {port['id']} already has an attached device {port['device_id']}."
            raise ApiError(409, message, "PortInUse")
        if not port["fixed_ips"]:
            raise _bad_request("Router port must have at least one fixed IP")
        _require_new(cloud, router, _subnets_of(cloud, [port])[0])
        port.update(device_id=router_id, device_owner=_INTERFACE)
    else:
        subnet = SUBNETS.find(cloud, call.account, wanted["subnet_id"])
        if not subnet["gateway_ip"]:
            raise _bad_request("Subnet for router interface must have a gateway IP")
        _require_new(cloud, router, subnet)
        fixed = [{"subnet_id": subnet["id"], "ip_address": subnet["gateway_ip"]}]
        port = add_service_port(
            cloud, subnet["network_id"], "router_interface", router_id, fixed, router["project_id"]
        )
    return _interface_reply(router, port)


@routes.on("PUT", "/routers/{}/remove_router_interface")
def remove_interface(call: Call, router_id: str) -> Response:
    cloud, router, wanted = call.cloud, ROUTERS.own(call, router_id), _interface_request(call)
    for port in _interfaces(cloud, router):
        subnet = _subnets_of(cloud, [port])[0]
        if wanted.items() <= {"port_id": port["id"], "subnet_id": subnet["id"]}.items():
            break
    else:
        kind = "RouterInterfaceNotFound" if "port_id" in wanted else "RouterInterfaceNotFoundForSubnet"
        raise ApiError(404, f"Router {router_id} has no interface with {' and '.join(wanted.values())}", kind)
    needed = (
        f"Router interface for subnet {subnet['id']} on router {router_id} cannot be deleted, "
        "as it is required by"
    )
    if any(
        holds(subnet, item["fixed_ip_address"]) for item in cloud.where("floatingip", router_id=router_id)
    ):
        raise ApiError(409, f"{needed} one or more floating IPs.", "RouterInterfaceInUseByFloatingIP")
    if any(holds(subnet, route["nexthop"]) for route in router["routes"]):
        raise ApiError(409, f"{needed} one or more routes.", "RouterInterfaceInUseByRoute")
    del cloud.items["port"][port["id"]]
    return _interface_reply(router, port)


def _set_gateway(
    cloud: Cloud, account: Account, router_id: str, old: Item | None, new: Item | None
) -> Item | None:
    if new:
        if not account.is_admin and new.keys() - {"network_id"}:
            rule = f"rule:create_router:{_GATEWAY}:{max(new.keys() - {'network_id'})}"
            raise ApiError(403, f"({rule}) is disallowed by policy", "PolicyNotAuthorized")
        if not NETWORKS.find(cloud, account, new["network_id"])["router:external"]:
            raise _bad_request(f"Network {new['network_id']} is not an external network")
        if old and old["network_id"] == new["network_id"] and "external_fixed_ips" not in new:
            return old | new
    if old and cloud.where("floatingip", router_id=router_id):
        raise ApiError(
            409,
            f"Gateway cannot be updated for router {router_id}, since a gateway to external network "
            f"{old['network_id']} is required by one or more floating IPs.",
            "RouterExternalGatewayInUseByFloatingIp",
        )
    replaced = cloud.where("port", device_id=router_id, device_owner="network:router_gateway")
    for port in replaced:
        del cloud.items["port"][port["id"]]
    if not new:
        return None
    try:
        port = add_service_port(
            cloud, new["network_id"], "router_gateway", router_id, new.get("external_fixed_ips")
        )
    except ApiError:
        for port in replaced:
            cloud.add("port", port)
        raise
    return {"enable_snat": True, **new, "external_fixed_ips": port["fixed_ips"]}


def _interfaces(cloud: Cloud, router: Item) -> list[Item]:
    return cloud.where("port", device_id=router["id"], device_owner=_INTERFACE)


def _subnets_of(cloud: Cloud, ports: list[Item]) -> list[Item]:
    return [cloud.items["subnet"][ip["subnet_id"]] for port in ports for ip in port["fixed_ips"]]


def _require_new(cloud: Cloud, router: Item, subnet: Item) -> None:
    for other in _subnets_of(cloud, _interfaces(cloud, router)):
        if other is subnet:
            raise _bad_request(f"Router already has a port on subnet {subnet['id']}")
        if ip_network(other["cidr"]).overlaps(ip_network(subnet["cidr"])):
            raise _bad_request(
                f"Cidr {subnet['cidr']} of subnet {subnet['id']} overlaps with cidr {other['cidr']}"
            )


def _interface_request(call: Call) -> Item:
    wanted: Item = {
        name: checked(name, checks.uuid, call.document[name])
        for name in ("subnet_id", "port_id")
        if name in call.document
    }
    if not wanted:
        raise _bad_request("Either subnet_id or port_id must be specified")
    return wanted


def _interface_reply(router: Item, port: Item) -> Response:
    subnet_ids = [ip["subnet_id"] for ip in port["fixed_ips"]]
    place = {"network_id": port["network_id"], "subnet_id": subnet_ids[0], "subnet_ids": subnet_ids}
    return reply(200, {"id": router["id"], "tenant_id": router["tenant_id"], "port_id": port["id"], **place})


def _bad_request(reason: str) -> ApiError:
    return ApiError(400, f"Bad router request: {reason}.", "BadRequest")
