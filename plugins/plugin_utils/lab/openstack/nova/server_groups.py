"""Server groups, and the scheduler that obeys them."""

from collections import Counter

from ...messages import Response, Routes
from .. import checks
from ..call import Call
from ..cloud import Cloud
from ..errors import ApiError, reply
from ..faults import NO_VALID_HOST
from ..model import Item, Server, new_id
from .common import require_quota

routes = Routes()

_ONE_POLICY = 64


def find(call: Call, group_id: str, status: int = 404) -> Item:
    group = call.cloud.items["server_group"].get(group_id)
    if group is None or not call.account.owns(group["project_id"]):
        raise ApiError(status, f"Instance group {group_id} could not be found.")
    return group


def choose_host(cloud: Cloud, server: Server) -> str:
    group, hosts = server.group, cloud.hosts
    peers = Counter(other.host for other in cloud.servers.values() if other.group is group and other.host)
    if group and group["policy"] == "anti-affinity":
        hosts = [host for host in hosts if peers[host] < group["rules"].get("max_server_per_host", 1)]
    elif group and group["policy"] in ("affinity", "soft-affinity") and peers:
        hosts = [host for host in hosts if peers[host]]
    if not hosts:
        raise ApiError(500, NO_VALID_HOST)
    return min(hosts, key=peers.__getitem__)


@routes.on("POST", "/os-server-groups")
def create(call: Call) -> Response:
    soft = ("soft-affinity", "soft-anti-affinity") if call.version >= 15 else ()
    policy = checks.one_of("affinity", "anti-affinity", *soft)
    if call.version >= _ONE_POLICY:
        rules = checks.record({"max_server_per_host": checks.integer(1)})
        fields = call.body(
            "server_group", {"name": checks.name, "policy": policy, "rules": rules}, ["name", "policy"]
        )
    else:
        fields = call.body(
            "server_group", {"name": checks.name, "policies": checks.list_of(policy, 1)}, ["name", "policies"]
        )
        fields["policy"] = next(iter(fields.pop("policies")), None)
    if fields["policy"] is None or (fields.get("rules") and fields["policy"] != "anti-affinity"):
        raise ApiError(400, "A group needs one policy, and only anti-affinity supports rules.")
    owner = {"project_id": call.account.project_id, "user_id": call.account.user_id}
    require_quota(call.cloud, "server_groups", len(call.cloud.where("server_group", **owner)))
    group = call.cloud.add("server_group", {"id": new_id(), "rules": {}, **fields, **owner})
    return reply(200, {"server_group": _view(call, group)})


@routes.on("GET", "/os-server-groups")
def list_groups(call: Call) -> Response:
    """This list is paged by offset, and has no link to say that there is more."""
    groups = call.cloud.where("server_group", project_id=call.account.project_id)
    page, _ = call.page(groups[call.parameter("offset", checks.integer(), 0) :])
    return reply(200, {"server_groups": [_view(call, group) for group in page]})


@routes.on("GET", "/os-server-groups/{}")
def show(call: Call, group_id: str) -> Response:
    return reply(200, {"server_group": _view(call, find(call, group_id))})


@routes.on("DELETE", "/os-server-groups/{}")
def delete(call: Call, group_id: str) -> Response:
    group = call.cloud.items["server_group"].pop(find(call, group_id)["id"])
    for server in call.cloud.servers.values():
        if server.group is group:
            server.group = None
    return reply(204)


def _view(call: Call, group: Item) -> Item:
    return {
        "id": group["id"],
        "name": group["name"],
        "members": [server.id for server in call.cloud.servers.values() if server.group is group],
        **call.until(_ONE_POLICY - 1, {"policies": [group["policy"]], "metadata": {}}),
        **call.since(_ONE_POLICY, {"policy": group["policy"], "rules": group["rules"]}),
        **call.since(13, {"project_id": group["project_id"], "user_id": group["user_id"]}),
    }
