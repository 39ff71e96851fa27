"""Servers that exist: lists, names, metadata, tags and deletion."""

import re

from ...messages import Response, Routes
from .. import checks, cinder, guests
from ..call import TAG_FILTERS, Call, checked, has_tags
from ..cloud import Cloud
from ..errors import ApiError, reply
from ..model import STATUSES, Item, Server, now, parse_time
from . import interfaces, views, volumes
from .common import break_down, find_server, require_state, require_unlocked, settle

routes = Routes()

TAGS = checks.list_of(checks.text(1, 60, "[^,/]+"), 50)
_LIST_PARAMETERS = {
    "name",
    "status",
    "flavor",
    "image",
    "uuid",
    "changes-since",
    "all_tenants",
    "limit",
    "marker",
    *TAG_FILTERS,
}
_SETTLED = ("active", "paused", "stopped")
_ATTRIBUTES = {"accessIPv4": "access_ipv4", "accessIPv6": "access_ipv6", "OS-DCF:diskConfig": "disk_config"}


def editable_fields(call: Call) -> Item:
    return {
        "name": checks.name,
        "accessIPv4": checks.address,
        "accessIPv6": checks.address,
        "OS-DCF:diskConfig": checks.one_of("AUTO", "MANUAL"),
        **call.since(19, {"description": checks.nullable(checks.string)}),
        **call.since(90, {"hostname": checks.text(1, 63, "[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?")}),
    }


def edit(call: Call, server: Server, fields: Item) -> None:
    for name in editable_fields(call).keys() & fields.keys():
        setattr(server, _ATTRIBUTES.get(name, name), fields[name])
    server.updated = now()


@routes.on("GET", "/servers")
@routes.on("GET", "/servers/detail")
def list_servers(call: Call) -> Response:
    """Filters that nova does not know, or keeps for administrators, are mostly ignored without a word."""
    cloud = call.cloud
    if unknown := sorted(call.since(75, call.query).keys() - _LIST_PARAMETERS):
        raise ApiError(400, f"'{unknown[0]}' is not a known query parameter")
    if call.version >= 38 and call.query.get("status", "ACTIVE").upper() not in STATUSES:
        raise ApiError(400, "Invalid status value")
    servers = list(cloud.servers.values())
    # A page's last server may be deleted before the next page is asked for.
    marker, since = call.query.get("marker"), call.parameter("changes-since", parse_time)
    servers += [server for server in cloud.deleted_servers if since or server.id == marker]
    if call.parameter("all_tenants", lambda value: checks.boolean(value or True)):
        call.require_admin("os_compute_api:servers:detail:get_all_tenants")
    else:
        servers = [server for server in servers if server.owner is call.account]
    chosen = {
        server.id: server
        for server in sorted(servers, key=lambda server: server.created, reverse=True)
        if server.id == marker or (_passes(call, server) and (not since or server.updated >= since))
    }
    page, following = call.page({"id": server.id, "name": server.name} for server in chosen.values())
    if "/detail" in call.request.path:
        shown = [views.detailed(call, chosen[entry["id"]], listed=True) for entry in page]
    else:
        shown = [views.brief(call, chosen[entry["id"]]) for entry in page]
    return reply(200, {"servers": shown, **call.next_links("servers", following)})


@routes.on("GET", "/servers/{}")
def show(call: Call, server_id: str) -> Response:
    return reply(200, {"server": views.detailed(call, find_server(call, server_id))})


@routes.on("PUT", "/servers/{}")
def update(call: Call, server_id: str) -> Response:
    edit(call, find_server(call, server_id), call.body("server", editable_fields(call)))
    return show(call, server_id)


@routes.on("DELETE", "/servers/{}")
def delete(call: Call, server_id: str) -> Response:
    cloud, server = call.cloud, find_server(call, server_id)
    require_unlocked(call, server)

    def fail(message: str) -> None:
        server.task_state = None
        break_down(server, message)

    if server.task_state != "deleting":
        server.task_state = "deleting"
        cloud.jobs.hurry(server_id)
        cloud.jobs.add("delete", server_id, server.name, lambda: _remove(cloud, server), fail)
    return reply(204)


@routes.on("GET", "/servers/{}/metadata")
def show_metadata(call: Call, server_id: str) -> Response:
    return reply(200, {"metadata": find_server(call, server_id).metadata})


@routes.on("PUT", "/servers/{}/metadata")
@routes.on("POST", "/servers/{}/metadata")
def set_metadata(call: Call, server_id: str) -> Response:
    given = checked("metadata", checks.metadata, call.document.get("metadata"))
    server = find_server(call, server_id)
    require_state(call, server, "update metadata", _SETTLED)
    server.metadata = (server.metadata if call.request.method == "POST" else {}) | given
    return show_metadata(call, server_id)


@routes.on("DELETE", "/servers/{}/metadata/{}")
def delete_metadata(call: Call, server_id: str, key: str) -> Response:
    server = find_server(call, server_id)
    require_state(call, server, "delete metadata", _SETTLED)
    if server.metadata.pop(key, None) is None:
        raise ApiError(404, "Metadata item was not found")
    return reply(204)


@routes.on("GET", "/servers/{}/tags")
@routes.on("PUT", "/servers/{}/tags")
@routes.on("DELETE", "/servers/{}/tags")
def tags(call: Call, server_id: str) -> Response:
    call.require_version(26)
    server, method = find_server(call, server_id), call.request.method
    if method != "GET" and server.vm_state not in _SETTLED:
        raise ApiError(
            409, f"Cannot 'update tag' instance {server_id} while it is in vm_state {server.vm_state}"
        )
    if method == "DELETE":
        server.tags = []
        return reply(204)
    if method == "PUT":
        server.tags = sorted(set(checked("tags", TAGS, call.document.get("tags"))))
    return reply(200, {"tags": server.tags})


def _passes(call: Call, server: Server) -> bool:
    exact = {"status": server.status, "flavor": server.flavor["id"], "image": server.image_id}
    if any(call.query[name].lower() != value.lower() for name, value in exact.items() if name in call.query):
        return False
    try:
        is_named = re.search(call.query.get("name", ""), server.name, re.IGNORECASE)
    except re.error:
        raise ApiError(400, "Invalid input for query parameters name: it is not a 'regex'") from None
    return bool(is_named) and (call.version < 26 or has_tags(call, server.tags))


def _remove(cloud: Cloud, server: Server) -> None:
    guests.destroy(cloud, server)
    interfaces.unplug_all(cloud, server)
    doomed = [attachment.volume for attachment in server.attachments if attachment.delete_on_termination]
    for attachment in server.attachments.copy():
        volumes.release(server, attachment)
    doomed = [volume for volume in doomed if not volume["attachments"]]
    for volume in doomed:
        cinder.set_status(volume, "deleting")
    for volume in doomed:
        cinder.remove_volume(cloud, volume)
    server.task_state = None
    settle(server, "deleted")
    cloud.deleted_servers.append(cloud.servers.pop(server.id))
