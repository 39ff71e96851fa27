"""A new server: what nova refuses at once, and what it finds out only while building."""

import base64
import re
import secrets
from typing import Any

from ...messages import Response, Routes
from .. import checks, cinder, guests
from ..call import Call, checked
from ..cloud import Cloud
from ..errors import ApiError, not_simulated, reply
from ..model import ZONE, Attachment, Item, Server, now
from . import flavors, interfaces, key_pairs, server_groups, servers, volumes
from .common import break_down, links, require_quota, settle

routes = Routes()


def user_data(value: Any) -> str:
    try:
        base64.b64decode(checks.text(0, 65535)(value), validate=True)
    except ValueError:
        raise ValueError("it is not base64 of at most 65535 characters") from None
    return str(value)


def find_image(cloud: Cloud, image_id: str) -> Item:
    if image := cloud.items["image"].get(image_id):
        return image
    raise ApiError(400, f"Image {image_id} could not be found.")


def require_room(call: Call, flavor: Item, replaced: Server | None = None) -> None:
    own = [s.flavor for s in call.cloud.servers.values() if s.owner is call.account and s is not replaced]
    require_quota(call.cloud, "instances", len(own))
    for resource, size in (("cores", "vcpus"), ("ram", "ram")):
        require_quota(call.cloud, resource, sum(other[size] for other in own), flavor[size])


@routes.on("POST", "/servers")
def create(call: Call) -> Response:
    cloud = call.cloud
    if unknown := call.document.keys() - {"server", "os:scheduler_hints", "OS-SCH-HNT:scheduler_hints"}:
        raise ApiError(400, f"Additional properties are not allowed ('{min(unknown)}' was unexpected)")
    fields = call.body(
        "server", _fields(call), ["name", "flavorRef", *(["networks"] if call.version >= 37 else [])]
    )
    if max(fields.get("min_count", 1), fields.get("max_count", 1)) > 1:
        raise not_simulated("several servers in one request")
    server = _draft(call, fields)
    networks = interfaces.requested_networks(call, fields.get("networks"))
    named = fields.get("security_groups", [])
    group_ids = [interfaces.find_group(call, group["name"], 400)["id"] for group in named]
    devices = _block_devices(call, server, fields.get("block_device_mapping_v2", []))
    require_room(call, server.flavor)

    cloud.servers[server.id] = server
    for device in devices:
        if device["source_type"] == "volume":
            _reserve(server, device, cloud.items["volume"][device["uuid"]])
    cloud.jobs.add(
        "boot",
        server.id,
        server.name,
        lambda: _build(cloud, server, networks, group_ids, devices),
        lambda message: _abort(cloud, server, message),
    )
    answer = {
        "id": server.id,
        "links": links(call, f"servers/{server.id}"),
        "OS-DCF:diskConfig": server.disk_config,
        "security_groups": named or [{"name": "default"}],
        "adminPass": fields.get("adminPass") or secrets.token_urlsafe(9),
    }
    return reply(202, {"server": answer})


def _fields(call: Call) -> Item:
    tag = {"tag": checks.text(1, 60)} if call.version >= 42 or 32 <= call.version <= 36 else {}
    network = checks.record(
        {"uuid": checks.uuid, "port": checks.nullable(checks.uuid), "fixed_ip": checks.address, **tag}
    )
    device = {
        "source_type": checks.one_of("volume", "image", "snapshot", "blank"),
        "destination_type": checks.one_of("volume", "local"),
        "boot_index": checks.nullable(checks.integer(-(2**31))),
        "volume_size": checks.integer(1),
        "delete_on_termination": checks.boolean,
        **dict.fromkeys(("uuid", "device_name", "device_type", "disk_bus", "guest_format"), checks.string),
        **tag,
        **call.since(67, {"volume_type": checks.nullable(checks.string)}),
    }
    words = ("auto", "none") if call.version >= 37 else ()
    return {
        **servers.editable_fields(call),
        "flavorRef": lambda value: checks.text(1)(str(value)).rpartition("/")[2],
        "imageRef": lambda value: value if value == "" else checks.uuid(value),
        "networks": lambda value: value if value in words else checks.list_of(network)(value),
        "security_groups": checks.list_of(checks.record({"name": checks.name}, ["name"])),
        "block_device_mapping_v2": checks.list_of(checks.record(device, ["source_type"]), 26),
        "key_name": checks.name,
        "availability_zone": checks.name,
        "metadata": checks.metadata,
        "user_data": user_data,
        "config_drive": checks.boolean,
        "adminPass": checks.string,
        "min_count": checks.integer(1),
        "max_count": checks.integer(1),
        **call.until(56, {"personality": checks.list_of(checks.mapping)}),
        **call.since(52, {"tags": servers.TAGS}),
    }


def _draft(call: Call, fields: Item) -> Server:
    if fields.get("availability_zone", ZONE) != ZONE:
        raise ApiError(400, "The requested availability zone is not available")
    hostname = re.sub(r"[^a-z0-9-]", "", re.sub("[ _.]", "-", fields["name"].lower()))[:63].strip("-")
    server = Server(
        name=fields["name"],
        hostname=hostname or "server",
        description=fields["name"] if call.version < 19 else None,
        owner=call.account,
        flavor=flavors.find(call, fields["flavorRef"], 400),
        image_id=fields.get("imageRef", ""),
        metadata=fields.get("metadata", {}),
        tags=sorted(set(fields.get("tags", []))),
        user_data=fields.get("user_data"),
        config_drive=fields.get("config_drive", False),
    )
    servers.edit(call, server, fields)
    if server.image_id:
        image = find_image(call.cloud, server.image_id)
        if image["min_ram"] > server.flavor["ram"] or image["min_disk"] > server.flavor["disk"] > 0:
            raise ApiError(400, "Flavor's memory or disk is too small for requested image.")
    if "key_name" in fields:
        server.key_pair = key_pairs.find(call, fields["key_name"])
        if server.key_pair is None:
            raise ApiError(400, "Invalid key_name provided.")
    hints = call.document.get("os:scheduler_hints") or call.document.get("OS-SCH-HNT:scheduler_hints") or {}
    if "group" in checked("scheduler_hints", checks.mapping, hints):
        server.group = server_groups.find(call, checked("group", checks.uuid, hints["group"]), 400)
    return server


def _block_devices(call: Call, server: Server, given: list[Item]) -> list[Item]:
    """Checks the mappings, and returns those that are volumes, each with its unit."""
    invalid = "Block Device Mapping is Invalid:"
    indexes = sorted(
        index for device in given if (index := device.get("boot_index")) is not None and index >= 0
    )
    if indexes != list(range(len(indexes))) and not (
        server.image_id and indexes == list(range(1, len(indexes) + 1))
    ):
        raise ApiError(
            400,
            f"{invalid} Boot sequence for the instance and image/block device mapping "
            "combination is not valid.",
        )
    if not server.image_id and 0 not in indexes:
        raise ApiError(400, f"{invalid} You specified neither an imageRef nor a device to boot from.")
    devices: list[Item] = []
    for device in given:
        source, is_root = device["source_type"], device.get("boot_index") == 0
        if source != "blank" and "uuid" not in device:
            raise ApiError(400, f"{invalid} Missing device UUID.")
        if source == "snapshot":
            raise ApiError(400, f"{invalid} failed to get snapshot {device['uuid']}.")
        if source == "image":
            find_image(call.cloud, device["uuid"])
        if source == "volume":
            volume = cinder.find(call.cloud, call.account, device["uuid"], 400)
            volumes.require_attachable(call, volume)
            if is_root and volume["bootable"] != "true":
                raise ApiError(400, f"Block Device {volume['id']} is not bootable.")
        elif device.get("destination_type") != "volume":
            if source == "image" and not (is_root and device["uuid"] == server.image_id):
                raise ApiError(400, f"{invalid} Mapping image to local is not supported.")
            continue
        elif "volume_size" not in device:
            raise ApiError(400, f"{invalid} a new volume needs a non-zero size specified.")
        unit = 0 if is_root else 1 + sum(other["unit"] > 0 for other in devices)
        devices.append({**device, "unit": unit})
    if any(device["unit"] == 0 for device in devices):
        server.image_id = ""
    return devices


def _reserve(server: Server, device: Item, volume: Item) -> None:
    doomed = device.get("delete_on_termination", False)
    volumes.reserve(server, Attachment(volume, device["unit"], doomed, device.get("tag"), plugged=True))


def _build(
    cloud: Cloud, server: Server, networks: list[Item], group_ids: list[str], devices: list[Item]
) -> None:
    if server.task_state == "deleting":
        return
    server.host = server_groups.choose_host(cloud, server)
    try:
        for request in networks:
            interfaces.plug(cloud, server, request, group_ids)
        for device in devices:
            if device["source_type"] != "volume":
                image = device["uuid"] if device["source_type"] == "image" else None
                fields = {
                    "name": "",
                    "size": device["volume_size"],
                    "imageRef": image,
                    "volume_type": device.get("volume_type"),
                }
                _reserve(server, device, cinder.add_volume(cloud, server.owner, fields))
    except ApiError as problem:
        raise ApiError(500, f"Build of instance {server.id} aborted: {problem.message}") from None
    server.attachments.sort(key=lambda attachment: attachment.unit)
    guests.start(cloud, server)
    for attachment in server.attachments:
        volumes.confirm(server, attachment)
    server.launched = now()
    settle(server, "active")


def _abort(cloud: Cloud, server: Server, message: str) -> None:
    interfaces.unplug_all(cloud, server)
    server.host = None
    break_down(server, message)
