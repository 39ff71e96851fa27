"""Attaching volumes to servers. Device names go by the order of the requests, whatever name is asked for."""

from ...messages import Response, Routes
from .. import checks, cinder, guests
from ..call import Call
from ..cloud import Cloud
from ..errors import ApiError, reply
from ..model import Attachment, Item, Server, fine_stamp
from .common import find_server, require_state

routes = Routes()

_STATES = ("active", "paused", "stopped", "resized", "shelved_offloaded")
_UNITS = range(1, 26)


def require_attachable(call: Call, volume: Item) -> None:
    if volume["multiattach"] and call.version < 60:
        raise ApiError(400, "Multiattach volumes are only supported starting with compute API version 2.60.")
    if volume["status"] != "available" and not (volume["multiattach"] and volume["status"] == "in-use"):
        raise ApiError(
            400,
            f"Invalid volume: Volume {volume['id']} status must be available to reserve, "
            f"not {volume['status']}.",
        )


def free_unit(server: Server) -> int:
    if free := set(_UNITS) - {attachment.unit for attachment in server.attachments}:
        return min(free)
    raise ApiError(403, f"The maximum allowed number of disk devices ({_UNITS.stop}) has been exceeded.")


def reserve(server: Server, attachment: Attachment) -> None:
    server.attachments.append(attachment)
    cinder.set_status(attachment.volume, "reserved")


def confirm(server: Server, attachment: Attachment) -> None:
    """Tells cinder that the guest has the volume."""
    volume = attachment.volume
    volume["attachments"].append(
        {
            "id": volume["id"],
            "volume_id": volume["id"],
            "attachment_id": attachment.id,
            "server_id": server.id,
            "host_name": None,
            "device": attachment.device,
            "attached_at": fine_stamp(),
        }
    )
    cinder.set_status(volume, "in-use")


def release(server: Server, attachment: Attachment) -> None:
    volume = attachment.volume
    server.attachments.remove(attachment)
    volume["attachments"] = [item for item in volume["attachments"] if item["attachment_id"] != attachment.id]
    cinder.set_status(volume, "in-use" if volume["attachments"] else "available")


@routes.on("POST", "/servers/{}/os-volume_attachments")
def attach(call: Call, server_id: str) -> Response:
    allowed = {
        "volumeId": checks.uuid,
        "device": checks.nullable(checks.text(pattern="/dev/x?[a-z]?d?[a-z]+[0-9]*")),
        **call.since(49, {"tag": checks.text(1, 60)}),
        **call.since(79, {"delete_on_termination": checks.boolean}),
    }
    fields = call.body("volumeAttachment", allowed, ["volumeId"])
    cloud, server = call.cloud, find_server(call, server_id)
    require_state(call, server, "attach_volume", _STATES)
    volume = cinder.find(cloud, call.account, fields["volumeId"])
    if any(attachment.volume is volume for attachment in server.attachments):
        raise ApiError(
            400, f"Invalid volume: volume {volume['id']} is already attached to instances: {server_id}"
        )
    require_attachable(call, volume)
    attachment = Attachment(
        volume, free_unit(server), fields.get("delete_on_termination", False), fields.get("tag")
    )
    reserve(server, attachment)

    def work() -> None:
        _set_plugged(cloud, server, attachment, True)
        confirm(server, attachment)

    # An attachment that fails just disappears, and the volume is available again.
    cloud.jobs.add("attach", server_id, volume["name"], work, lambda _: release(server, attachment))
    return reply(200, {"volumeAttachment": _view(call, server, attachment) | {"id": volume["id"]}})


@routes.on("GET", "/servers/{}/os-volume_attachments")
def list_attachments(call: Call, server_id: str) -> Response:
    server = find_server(call, server_id)
    attachments = sorted(server.attachments, key=lambda attachment: attachment.id)
    return reply(200, {"volumeAttachments": [_view(call, server, attachment) for attachment in attachments]})


@routes.on("GET", "/servers/{}/os-volume_attachments/{}")
def show(call: Call, server_id: str, volume_id: str) -> Response:
    server = find_server(call, server_id)
    return reply(200, {"volumeAttachment": _view(call, server, _find(server, volume_id))})


@routes.on("DELETE", "/servers/{}/os-volume_attachments/{}")
def detach(call: Call, server_id: str, volume_id: str) -> Response:
    cloud, server = call.cloud, find_server(call, server_id)
    attachment = _find(server, volume_id)
    volume = attachment.volume
    if attachment.unit == 0:
        raise ApiError(400, "Cannot detach a root device volume")
    require_state(call, server, "detach_volume", _STATES)
    if volume["status"] != "in-use":
        raise ApiError(400, "Invalid volume: Unable to detach volume. Volume status must be 'in-use'.")
    cinder.set_status(volume, "detaching")

    def work() -> None:
        _set_plugged(cloud, server, attachment, False)
        release(server, attachment)

    cloud.jobs.add("detach", server_id, volume["name"], work, lambda _: cinder.set_status(volume, "in-use"))
    return reply(202)


def _set_plugged(cloud: Cloud, server: Server, attachment: Attachment, plugged: bool) -> None:
    attachment.plugged = plugged
    try:
        guests.sync_disks(cloud, server)
    except Exception:
        attachment.plugged = not plugged
        raise


def _find(server: Server, volume_id: str) -> Attachment:
    for attachment in server.attachments:
        if attachment.volume["id"] == volume_id:
            return attachment
    raise ApiError(404, f"Instance {server.id} is not attached to volume {volume_id}")


def _view(call: Call, server: Server, attachment: Attachment) -> Item:
    return {
        "serverId": server.id,
        "volumeId": attachment.volume["id"],
        "device": attachment.device,
        **call.until(88, {"id": attachment.volume["id"]}),
        **call.since(70, {"tag": attachment.tag}),
        **call.since(79, {"delete_on_termination": attachment.delete_on_termination}),
        **call.since(89, {"attachment_id": attachment.id, "bdm_uuid": attachment.id}),
    }
