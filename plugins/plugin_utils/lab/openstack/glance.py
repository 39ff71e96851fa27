"""Images, which can be read but not uploaded."""

import hashlib
from typing import Any

from ..messages import Response, Routes
from . import checks
from .call import Call, sort
from .cloud import Cloud
from .errors import ApiError, not_simulated, reply
from .model import Item, new_id, stamp

routes = Routes()

_PAGE_SIZE = 25
_NOT_PROPERTIES = {"limit", "marker", "sort", "sort_key", "sort_dir", "member_status", "os_hidden"}
_VISIBILITY = checks.one_of("public", "private", "shared", "community", "all")


def add_image(cloud: Cloud, name: str, **properties: Any) -> Item:
    image_id, content = new_id(), bytes(1024)
    image = {
        "id": image_id,
        "name": name,
        "status": "active",
        "visibility": "public",
        "owner": cloud.admin.project_id,
        "disk_format": "raw",
        "container_format": "bare",
        "size": len(content),
        "virtual_size": len(content),
        "checksum": hashlib.md5(content, usedforsecurity=False).hexdigest(),
        "os_hash_algo": "sha512",
        "os_hash_value": hashlib.sha512(content).hexdigest(),
        "os_hidden": False,
        "protected": False,
        "min_ram": 0,
        "min_disk": 0,
        "tags": [],
        "created_at": stamp(),
        "updated_at": stamp(),
        "self": f"/v2/images/{image_id}",
        "file": f"/v2/images/{image_id}/file",
        "schema": "/v2/schemas/image",
    }
    return cloud.add("image", image | properties)


@routes.on("GET", "/images")
def list_images(call: Call) -> Response:
    call.parameter("visibility", _VISIBILITY)
    hidden = call.parameter("os_hidden", checks.boolean, False)
    filters = [(name, value) for name, value in call.parameters if name not in _NOT_PROPERTIES]
    images = [
        image
        for image in reversed(call.cloud.where("image", os_hidden=hidden))
        if all(_passes(image, name, value) for name, value in filters)
    ]
    if "sort" in call.query:
        parts = (part.partition(":") for part in call.query["sort"].split(","))
        orders = [(key, direction or "desc") for key, _, direction in parts]
    else:
        orders = [
            (key, call.query.get("sort_dir", "desc")) for key in call.values("sort_key") or ["created_at"]
        ]
    page, following = call.page(sort(images, orders), _PAGE_SIZE)
    # These links lack the prefix that the service is mounted at, as glance's do.
    links = {"first": "/v2/images", **({"next": f"/v2/images?{following}"} if following else {})}
    return reply(200, {"images": page, "schema": "/v2/schemas/images", **links})


@routes.on("GET", "/images/{}")
def show_image(call: Call, image_id: str) -> Response:
    if image := call.cloud.items["image"].get(image_id):
        return reply(200, image)
    raise ApiError(404, f"No image found with ID {image_id}")


@routes.on("POST", "/images")
def create_image(call: Call) -> Response:
    raise not_simulated("uploading images")


def _passes(image: Item, name: str, value: str) -> bool:
    if name == "tag":
        return value in image["tags"]
    if name in ("size_min", "size_max"):
        if not value.isdecimal():
            raise ApiError(400, f"Unable to filter on a range with a non-numeric value: {value}")
        return bool(image["size"] >= int(value) if name == "size_min" else image["size"] <= int(value))
    if (name, value) == ("visibility", "all"):
        return True
    actual = image.get(name)
    if value.startswith("in:") and name in ("id", "name", "status", "disk_format", "container_format"):
        return actual in [choice.strip('"') for choice in value[3:].split(",")]
    return value == (str(actual).lower() if isinstance(actual, bool) else str(actual))
