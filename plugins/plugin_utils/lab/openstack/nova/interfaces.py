"""A server's ports: which ones a request asks for, and plugging them in and out."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...messages import Response, Routes
from ..call import Call
from ..cloud import Cloud
from ..errors import ApiError, not_simulated, reply
from ..model import ZONE, Item, Server
from ..neutron.networks import NETWORKS
from ..neutron.ports import PORTS
from ..neutron.security_groups import GROUPS
from ..neutron.subnets import used_addresses
from .common import find_server

routes = Routes()


@contextmanager
def neutron_refusals_as(status: int) -> Iterator[None]:
    """Nova passes neutron's words on, under a status of its own."""
    try:
        yield
    except ApiError as problem:
        raise ApiError(403 if problem.kind == "OverQuota" else status, problem.message) from None


def find_group(call: Call, reference: str, status: int) -> Item:
    groups = GROUPS.visible(call.cloud, call.account)
    own = [group for group in groups if group["project_id"] == call.account.project_id]
    found = [group for group in own if reference in (group["id"], group["name"])]
    if len(found) > 1:
        raise ApiError(
            409, f"Multiple security groups found matching '{reference}'. Use an ID to be more specific."
        )
    if not found:
        raise ApiError(status, f"Security group {reference} not found.")
    return found[0]


def requested_networks(call: Call, given: list[Item] | str | None) -> list[Item]:
    """Checks the `networks` of a new server. When none is named, the project's only one is meant."""
    if given == "none":
        return []
    if not isinstance(given, list) or not given:
        networks = NETWORKS.visible(call.cloud, call.account)
        usable = [
            item for item in networks if item["shared"] or item["project_id"] == call.account.project_id
        ]
        if len(usable) > 1:
            raise ApiError(409, "Multiple possible networks found, use a Network ID to be more specific.")
        if given == "auto" and not usable:
            raise ApiError(
                400, f"Unable to automatically allocate a network for project {call.account.project_id}"
            )
        given = [{"uuid": network["id"]} for network in usable]
    for request in given:
        if request.get("port"):
            _check_port(call, request)
        else:
            _check_network(call, request)
    return given


def plug(cloud: Cloud, server: Server, request: Item, group_ids: list[str]) -> None:
    if request.get("port"):
        port = PORTS.find(cloud, server.owner, request["port"])
        _require_free(port)
    else:
        fields: Item = {"network_id": request["uuid"]}
        if group_ids:
            fields["security_groups"] = sorted(set(group_ids))
        if request.get("fixed_ip"):
            fields["fixed_ips"] = [{"ip_address": request["fixed_ip"]}]
        port = PORTS.create(cloud, server.owner, fields)
        server.made_port_ids.add(port["id"])
    port.update(device_id=server.id, device_owner=f"compute:{ZONE}", status="ACTIVE")
    server.port_ids.append(port["id"])


def unplug_all(cloud: Cloud, server: Server) -> None:
    for port in cloud.ports_of(server):
        port.update(device_id="", device_owner="", status="DOWN")
        if port["id"] in server.made_port_ids:
            PORTS.delete(cloud, port)


@routes.on("GET", "/servers/{}/os-interface")
def list_interfaces(call: Call, server_id: str) -> Response:
    interfaces = [
        {
            "port_id": port["id"],
            "net_id": port["network_id"],
            "mac_addr": port["mac_address"],
            "port_state": port["status"],
            "fixed_ips": port["fixed_ips"],
            **call.since(70, {"tag": None}),
        }
        for port in call.cloud.ports_of(find_server(call, server_id))
    ]
    return reply(200, {"interfaceAttachments": interfaces})


@routes.on("POST", "/servers/{}/os-interface")
def add_interface(call: Call, server_id: str) -> Response:
    raise not_simulated("adding a port to a server that exists")


def _require_free(port: Item) -> None:
    if port["device_id"]:
        raise ApiError(409, f"Port {port['id']} is still in use.")


def _check_port(call: Call, request: Item) -> None:
    if request.get("fixed_ip"):
        raise ApiError(
            400, f"Specified Fixed IP '{request['fixed_ip']}' cannot be used with port '{request['port']}'."
        )
    with neutron_refusals_as(400):
        port = PORTS.find(call.cloud, call.account, request["port"])
    _require_free(port)
    if not port["fixed_ips"]:
        raise ApiError(400, f"Port {port['id']} requires a FixedIP in order to be used.")


def _check_network(call: Call, request: Item) -> None:
    if "uuid" not in request:
        raise ApiError(400, "Bad network format: missing 'uuid'")
    with neutron_refusals_as(400):
        network = NETWORKS.find(call.cloud, call.account, request["uuid"])
    if not network["subnets"]:
        raise ApiError(400, f"Network {network['id']} requires a subnet in order to boot instances on.")
    address = request.get("fixed_ip")
    if any(
        address in used_addresses(call.cloud, call.cloud.items["subnet"][key]) for key in network["subnets"]
    ):
        raise ApiError(400, f"Fixed IP address {address} is already in use.")
