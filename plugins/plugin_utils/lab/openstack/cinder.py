"""Block storage: volumes. Nova attaches them."""

import ast

from ..messages import Response, Routes
from . import checks, guests
from .call import Call, checked, sort
from .cloud import Cloud
from .errors import ApiError, not_simulated, reply
from .model import ZONE, Account, Item, fine_stamp, new_id

routes = Routes()

DEFAULT_TYPE = "__DEFAULT__"
_TEXT = checks.nullable(checks.string)
_EDITABLE = {"name": _TEXT, "description": _TEXT, "metadata": checks.nullable(checks.metadata)}
_SOURCES = ("snapshot_id", "backup_id", "consistencygroup_id", "group_id", "source_replica")
_FIELDS = {
    **_EDITABLE,
    **dict.fromkeys(("volume_type", "availability_zone", "imageRef", "source_volid", *_SOURCES), _TEXT),
    "size": checks.nullable(checks.integer(1)),
    "multiattach": checks.nullable(checks.boolean),
}
_TENANT = "os-vol-tenant-attr:tenant_id"
_LIST_PARAMETERS = {
    "name",
    "status",
    "availability_zone",
    "metadata",
    "limit",
    "marker",
    "sort",
    "all_tenants",
}
_STRICT_FILTERS = 31
_EXTEND_IN_USE = 42


def find(cloud: Cloud, account: Account, volume_id: str, status: int = 404) -> Item:
    volume = cloud.items["volume"].get(volume_id)
    if volume is None or not account.owns(volume[_TENANT]):
        raise ApiError(status, f"Volume {volume_id} could not be found.")
    return volume


def set_status(volume: Item, status: str) -> None:
    volume.update(status=status, updated_at=fine_stamp())


def add_volume(cloud: Cloud, account: Account, fields: Item) -> Item:
    """A new volume, still `creating`."""
    if unsupported := [name for name in _SOURCES if fields.get(name)]:
        raise ApiError(404, f"The {unsupported[0]} {fields[unsupported[0]]} could not be found.")
    if (zone := fields.get("availability_zone") or ZONE) != ZONE:
        raise ApiError(400, f"Availability zone '{zone}' is invalid.")
    source = find(cloud, account, fields["source_volid"]) if fields.get("source_volid") else {}
    size = fields.get("size") or source.get("size")
    if not size or size < source.get("size", 0):
        raise ApiError(400, f"Invalid input received: Volume size '{size}' is missing or too small.")
    image = cloud.items["image"].get(fields.get("imageRef") or "")
    if fields.get("imageRef") and not image:
        raise ApiError(400, "Invalid image identifier or unable to access requested image.")
    kind = _volume_type(cloud, fields.get("volume_type") or DEFAULT_TYPE)
    _require_quota(cloud, account.project_id, volumes=1, gigabytes=size)
    volume = {
        "id": new_id(),
        "name": fields.get("name"),
        "description": fields.get("description"),
        "status": "creating",
        "size": size,
        "availability_zone": zone,
        "volume_type": kind["name"],
        "metadata": fields.get("metadata") or {},
        "snapshot_id": None,
        "source_volid": source.get("id"),
        "consistencygroup_id": None,
        "replication_status": None,
        "bootable": "true" if image else source.get("bootable", "false"),
        "encrypted": False,
        "multiattach": bool(fields.get("multiattach")) or "multiattach" in kind["extra_specs"],
        "attachments": [],
        "created_at": fine_stamp(),
        "updated_at": None,
        "user_id": account.user_id,
        _TENANT: account.project_id,
    }
    if image:
        volume["volume_image_metadata"] = {"image_id": image["id"], "image_name": image["name"]}
    return cloud.add("volume", volume)


def remove_volume(cloud: Cloud, volume: Item) -> None:
    guests.delete_volume(cloud, volume)
    cloud.deleted_volumes.append(cloud.items["volume"].pop(volume["id"]))


@routes.on("POST", "/volumes")
def create(call: Call) -> Response:
    # Unlike the other services, cinder lets unknown fields pass in its older microversions.
    extra = call.until(
        52, dict.fromkeys(checked("volume", checks.mapping, call.document.get("volume")), checks.anything)
    )
    volume = add_volume(call.cloud, call.account, call.body("volume", extra | _FIELDS))
    call.cloud.jobs.add(
        "create_volume",
        volume["id"],
        volume["name"],
        lambda: set_status(volume, "available"),
        lambda _: set_status(volume, "error"),
    )
    return reply(202, {"volume": volume})


@routes.on("GET", "/volumes")
@routes.on("GET", "/volumes/detail")
def list_volumes(call: Call) -> Response:
    if unknown := sorted(call.since(_STRICT_FILTERS, call.query).keys() - _LIST_PARAMETERS):
        raise ApiError(400, f"Invalid filters {','.join(unknown)} are found in query options.")
    if marker := call.query.get("marker"):
        find(call.cloud, call.account, marker)
    wanted = {
        name: call.query[name] for name in ("name", "status", "availability_zone") if name in call.query
    }
    volumes = call.cloud.where("volume", **wanted, **{_TENANT: call.account.project_id})[::-1]
    if labels := call.parameter("metadata", _metadata_filter):
        volumes = [volume for volume in volumes if labels.items() <= volume["metadata"].items()]
    parts = (part.partition(":") for part in call.query.get("sort", "created_at").split(","))
    page, following = call.page(sort(volumes, [(key, direction or "desc") for key, _, direction in parts]))
    if "/detail" not in call.request.path:
        page = [{"id": volume["id"], "name": volume["name"]} for volume in page]
    return reply(200, {"volumes": page, **call.next_links("volumes", following)})


@routes.on("GET", "/volumes/{}")
def show(call: Call, volume_id: str) -> Response:
    return reply(200, {"volume": find(call.cloud, call.account, volume_id)})


@routes.on("PUT", "/volumes/{}")
def update(call: Call, volume_id: str) -> Response:
    volume, changes = find(call.cloud, call.account, volume_id), call.body("volume", _EDITABLE)
    if changes.get("metadata") is None:
        changes.pop("metadata", None)
    volume.update(changes, updated_at=fine_stamp())
    return reply(200, {"volume": volume})


@routes.on("PUT", "/volumes/{}/metadata")
@routes.on("POST", "/volumes/{}/metadata")
def set_metadata(call: Call, volume_id: str) -> Response:
    volume = find(call.cloud, call.account, volume_id)
    kept = volume["metadata"] if call.request.method == "POST" else {}
    volume["metadata"] = kept | checked("metadata", checks.metadata, call.document.get("metadata"))
    return reply(200, {"metadata": volume["metadata"]})


@routes.on("DELETE", "/volumes/{}")
def delete(call: Call, volume_id: str) -> Response:
    volume = find(call.cloud, call.account, volume_id)
    if volume["status"] not in ("available", "error", "error_extending"):
        raise ApiError(
            400,
            "Invalid volume: Volume status must be available or error or error_restoring or "
            "error_extending or error_managing and must not be migrating or attached.",
        )
    set_status(volume, "deleting")
    call.cloud.jobs.add(
        "delete_volume",
        volume_id,
        volume["name"],
        lambda: remove_volume(call.cloud, volume),
        lambda _: set_status(volume, "error_deleting"),
    )
    return reply(202)


@routes.on("POST", "/volumes/{}/action")
def act(call: Call, volume_id: str) -> Response:
    volume = find(call.cloud, call.account, volume_id)
    if "os-extend" in call.document:
        _extend(call, volume)
    elif "os-retype" in call.document:
        fields = {"new_type": checks.string, "migration_policy": checks.one_of("never", "on-demand")}
        kind = _volume_type(call.cloud, call.body("os-retype", fields, ["new_type"])["new_type"])
        if kind["name"] == volume["volume_type"]:
            raise ApiError(400, "Invalid input received: New volume type must be different.")
        volume["volume_type"] = kind["name"]
    else:
        raise not_simulated(f"the volume action {', '.join(call.document)}")
    return reply(202)


@routes.on("GET", "/types")
def list_types(call: Call) -> Response:
    return reply(200, {"volume_types": call.cloud.where("volume_type")})


@routes.on("GET", "/os-availability-zone")
def list_zones(call: Call) -> Response:
    return reply(200, {"availabilityZoneInfo": [{"zoneName": ZONE, "zoneState": {"available": True}}]})


def _extend(call: Call, volume: Item) -> None:
    cloud, status = call.cloud, volume["status"]
    size = call.body("os-extend", {"new_size": checks.integer(1)}, ["new_size"])["new_size"]
    if status != "available" and not (status == "in-use" and call.version >= _EXTEND_IN_USE):
        raise ApiError(
            400,
            f"Invalid volume: Volume {volume['id']} status must be available to extend, currently {status}.",
        )
    if size <= volume["size"]:
        raise ApiError(
            400,
            "Invalid input received: New size for extend must be greater than current size. "
            f"(current: {volume['size']}, extended: {size}).",
        )
    _require_quota(cloud, volume[_TENANT], gigabytes=size - volume["size"])
    set_status(volume, "extending")

    def work() -> None:
        volume["size"] = size
        set_status(volume, "in-use" if volume["attachments"] else "available")
        for attachment in volume["attachments"]:
            guests.follow_disks(cloud, cloud.servers[attachment["server_id"]])

    cloud.jobs.add(
        "extend", volume["id"], volume["name"], work, lambda _: set_status(volume, "error_extending")
    )


def _volume_type(cloud: Cloud, reference: str) -> Item:
    for kind in cloud.where("volume_type"):
        if reference in (kind["id"], kind["name"]):
            return kind
    raise ApiError(404, f"Volume type with name {reference} could not be found.")


def _require_quota(cloud: Cloud, project_id: str, **wanted: int) -> None:
    sizes = [volume["size"] for volume in cloud.where("volume", **{_TENANT: project_id})]
    for resource, amount in wanted.items():
        used = len(sizes) if resource == "volumes" else sum(sizes)
        if (limit := cloud.exceeded_quota(resource, used, amount)) is None:
            continue
        if resource == "volumes":
            message = (
                f"VolumeLimitExceeded: Maximum number of volumes allowed ({limit}) "
                "exceeded for quota 'volumes'."
            )
        else:
            message = (
                "VolumeSizeExceedsAvailableQuota: Requested volume or snapshot exceeds allowed gigabytes "
                f"quota. Requested {amount}G, quota is {limit}G and {used}G has been consumed."
            )
        raise ApiError(413, message)


def _metadata_filter(text: str) -> dict[str, str]:
    """Clients send it as JSON, or in Python's own notation."""
    try:
        return checks.metadata(ast.literal_eval(text))
    except (SyntaxError, TypeError):
        raise ValueError(f"{text!r} is not a dictionary") from None
