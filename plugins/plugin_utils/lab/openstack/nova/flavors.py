"""Flavors, which only an administrator changes, and availability zones."""

from ...messages import Response, Routes
from .. import checks
from ..call import Call, checked
from ..cloud import Cloud
from ..errors import ApiError, reply
from ..model import ZONE, Item, new_id
from .common import links

routes = Routes()

EPHEMERAL = "OS-FLV-EXT-DATA:ephemeral"
_PUBLIC = "os-flavor-access:is_public"
_DESCRIPTION = {"description": checks.nullable(checks.text(0, 65535))}
_FIELDS = {
    "id": checks.nullable(lambda value: checks.text(1, 255, r"[\w. -]+")(str(value))),
    "name": checks.name,
    "vcpus": checks.integer(1),
    "ram": checks.integer(1),
    "disk": checks.integer(),
    "swap": checks.integer(),
    "rxtx_factor": lambda value: float(str(value)),
    EPHEMERAL: checks.integer(),
    _PUBLIC: checks.boolean,
}
_DEFAULTS = {"swap": 0, "rxtx_factor": 1.0, "description": None, EPHEMERAL: 0, _PUBLIC: True}


def add_flavor(cloud: Cloud, fields: Item) -> Item:
    flavor = {**_DEFAULTS, **fields, "id": fields.get("id") or new_id(), "extra_specs": {}}
    for name in ("name", "id"):
        if cloud.where("flavor", **{name: flavor[name]}):
            raise ApiError(409, f"Flavor with {name} {flavor[name]} already exists.")
    return cloud.add("flavor", flavor)


def find(call: Call, flavor_id: str, status: int = 404) -> Item:
    flavor = call.cloud.items["flavor"].get(flavor_id)
    if flavor is None or not (flavor[_PUBLIC] or call.account.is_admin):
        raise ApiError(status, f"Flavor {flavor_id} could not be found.")
    return flavor


@routes.on("GET", "/flavors")
@routes.on("GET", "/flavors/detail")
def list_flavors(call: Call) -> Response:
    ram, disk = (call.parameter(name, checks.integer(), 0) for name in ("minRam", "minDisk"))
    public = call.query.get("is_public", "true").lower() if call.account.is_admin else "true"
    page, following = call.page(
        _view(call, flavor)
        for _, flavor in sorted(call.cloud.items["flavor"].items())
        if flavor["ram"] >= ram
        and flavor["disk"] >= disk
        and public in ("none", str(flavor[_PUBLIC]).lower())
    )
    if "/detail" not in call.request.path:
        brief = ("id", "name", "links", "description")
        page = [{name: flavor[name] for name in brief if name in flavor} for flavor in page]
    return reply(200, {"flavors": page, **call.next_links("flavors", following)})


@routes.on("GET", "/flavors/{}")
def show(call: Call, flavor_id: str) -> Response:
    return reply(200, {"flavor": _view(call, find(call, flavor_id))})


@routes.on("POST", "/flavors")
def create(call: Call) -> Response:
    fields = call.body("flavor", _FIELDS | call.since(55, _DESCRIPTION), ["name", "ram", "vcpus", "disk"])
    call.require_admin("os_compute_api:os-flavor-manage:create")
    return reply(200, {"flavor": _view(call, add_flavor(call.cloud, fields))})


@routes.on("PUT", "/flavors/{}")
def update(call: Call, flavor_id: str) -> Response:
    call.require_version(55)
    call.require_admin("os_compute_api:os-flavor-manage:update")
    find(call, flavor_id).update(call.body("flavor", _DESCRIPTION, ["description"]))
    return show(call, flavor_id)


@routes.on("DELETE", "/flavors/{}")
def delete(call: Call, flavor_id: str) -> Response:
    call.require_admin("os_compute_api:os-flavor-manage:delete")
    del call.cloud.items["flavor"][find(call, flavor_id)["id"]]
    return reply(202)


@routes.on("GET", "/flavors/{}/os-extra_specs")
def list_specs(call: Call, flavor_id: str) -> Response:
    return reply(200, {"extra_specs": find(call, flavor_id)["extra_specs"]})


@routes.on("POST", "/flavors/{}/os-extra_specs")
def add_specs(call: Call, flavor_id: str) -> Response:
    call.require_admin("os_compute_api:os-flavor-extra-specs:create")
    specs = checked("extra_specs", checks.metadata, call.document.get("extra_specs"))
    find(call, flavor_id)["extra_specs"].update(specs)
    return reply(200, {"extra_specs": specs})


@routes.on("DELETE", "/flavors/{}/os-extra_specs/{}")
def delete_spec(call: Call, flavor_id: str, key: str) -> Response:
    call.require_admin("os_compute_api:os-flavor-extra-specs:delete")
    if find(call, flavor_id)["extra_specs"].pop(key, None) is None:
        raise ApiError(404, f"Flavor {flavor_id} has no extra specs with key {key}.")
    return reply(200)


@routes.on("GET", "/os-availability-zone")
def list_zones(call: Call) -> Response:
    zone = {"zoneName": ZONE, "zoneState": {"available": True}, "hosts": None}
    return reply(200, {"availabilityZoneInfo": [zone]})


def _view(call: Call, flavor: Item) -> Item:
    return {
        **{name: flavor[name] for name in _FIELDS},
        "OS-FLV-DISABLED:disabled": False,
        "links": links(call, f"flavors/{flavor['id']}"),
        **call.until(74, {"swap": flavor["swap"] or ""}),
        **call.since(55, {"description": flavor["description"]}),
        **call.since(61, {"extra_specs": flavor["extra_specs"]}),
    }
