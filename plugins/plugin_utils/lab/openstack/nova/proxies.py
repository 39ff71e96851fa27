"""Nova's old views of neutron's and glance's objects, which are gone from microversion 2.36."""

from ...messages import Response, Routes
from .. import checks
from ..call import Call
from ..errors import ApiError, reply
from ..model import Item
from ..neutron.floating_ips import FLOATING_IPS
from ..neutron.security_groups import GROUPS, RULES
from .common import find_server
from .interfaces import neutron_refusals_as

routes = Routes()

_LAST = 35
_GROUP_FIELDS = {"name": checks.string, "description": checks.string}
_RULE_FIELDS = {
    "parent_group_id": checks.uuid,
    "group_id": checks.nullable(checks.uuid),
    "cidr": checks.nullable(checks.cidr),
    "ip_protocol": RULES.fixed["protocol"],
    "from_port": checks.integer(-1, 65535),
    "to_port": checks.integer(-1, 65535),
}


@routes.on("GET", "/servers/{}/os-security-groups")
def list_groups_of_server(call: Call, server_id: str) -> Response:
    ports = call.cloud.ports_of(find_server(call, server_id))
    groups = [_group(call, group_id) for port in ports for group_id in port["security_groups"]]
    return reply(200, {"security_groups": [_group_view(call, group) for group in groups]})


@routes.on("GET", "/os-security-groups")
def list_groups(call: Call) -> Response:
    call.require_version(last=_LAST)
    groups = GROUPS.visible(call.cloud, call.account)
    return reply(200, {"security_groups": [_group_view(call, group) for group in groups]})


@routes.on("POST", "/os-security-groups")
def create_group(call: Call) -> Response:
    call.require_version(last=_LAST)
    fields = call.body("security_group", _GROUP_FIELDS, _GROUP_FIELDS)
    with neutron_refusals_as(400):
        return show_group(call, GROUPS.create(call.cloud, call.account, fields)["id"])


@routes.on("GET", "/os-security-groups/{}")
def show_group(call: Call, group_id: str) -> Response:
    call.require_version(last=_LAST)
    return reply(200, {"security_group": _group_view(call, _group(call, group_id))})


@routes.on("PUT", "/os-security-groups/{}")
def update_group(call: Call, group_id: str) -> Response:
    call.require_version(last=_LAST)
    GROUPS.update(
        call.cloud, call.account, _group(call, group_id), call.body("security_group", _GROUP_FIELDS)
    )
    return show_group(call, group_id)


@routes.on("DELETE", "/os-security-groups/{}")
def delete_group(call: Call, group_id: str) -> Response:
    call.require_version(last=_LAST)
    group = _group(call, group_id)
    with neutron_refusals_as(400):
        GROUPS.delete(call.cloud, group)
    return reply(202)


@routes.on("POST", "/os-security-group-rules")
def create_rule(call: Call) -> Response:
    call.require_version(last=_LAST)
    given = call.body("security_group_rule", _RULE_FIELDS, ["parent_group_id"])
    prefix = None if given.get("group_id") else given.get("cidr") or "0.0.0.0/0"
    low, high = (None if given.get(name) == -1 else given.get(name) for name in ("from_port", "to_port"))
    fields = {
        "security_group_id": _group(call, given["parent_group_id"])["id"],
        "direction": "ingress",
        "ethertype": "IPv6" if ":" in (prefix or "") else "IPv4",
        "protocol": given.get("ip_protocol"),
        "port_range_min": low,
        "port_range_max": high,
        "remote_ip_prefix": prefix,
        "remote_group_id": given.get("group_id"),
    }
    with neutron_refusals_as(400):
        return reply(
            200, {"security_group_rule": _rule_view(call, RULES.create(call.cloud, call.account, fields))}
        )


@routes.on("DELETE", "/os-security-group-rules/{}")
def delete_rule(call: Call, rule_id: str) -> Response:
    call.require_version(last=_LAST)
    RULES.delete(call.cloud, RULES.own(call, rule_id))
    return reply(202)


@routes.on("GET", "/os-floating-ips")
def list_floating_ips(call: Call) -> Response:
    call.require_version(last=_LAST)
    items = call.cloud.items
    found = [
        {
            "id": item["id"],
            "ip": item["floating_ip_address"],
            "pool": items["network"][item["floating_network_id"]]["name"],
            "fixed_ip": item["fixed_ip_address"],
            "instance_id": items["port"].get(item["port_id"], {}).get("device_id") or None,
        }
        for item in FLOATING_IPS.visible(call.cloud, call.account)
    ]
    return reply(200, {"floating_ips": found})


@routes.on("GET", "/images/detail")
def list_images(call: Call) -> Response:
    call.require_version(last=_LAST)
    named = {"name": call.query["name"]} if "name" in call.query else {}
    return reply(200, {"images": [_image_view(image) for image in call.cloud.where("image", **named)]})


@routes.on("GET", "/images/{}")
def show_image(call: Call, image_id: str) -> Response:
    call.require_version(last=_LAST)
    if image := call.cloud.items["image"].get(image_id):
        return reply(200, {"image": _image_view(image)})
    raise ApiError(404, "Image not found.")


def _group(call: Call, group_id: str) -> Item:
    return GROUPS.find(call.cloud, call.account, group_id)


def _group_view(call: Call, group: Item) -> Item:
    rules = call.cloud.where(RULES.kind, security_group_id=group["id"], direction="ingress")
    view = {name: group[name] for name in ("id", "name", "description", "tenant_id")}
    return {**view, "rules": [_rule_view(call, rule) for rule in rules]}


def _rule_view(call: Call, rule: Item) -> Item:
    remote = call.cloud.items[GROUPS.kind].get(rule["remote_group_id"])
    ports = rule["port_range_min"], rule["port_range_max"]
    if rule["protocol"] and ports == (None, None):
        ports = (1, 65535) if rule["protocol"] in ("tcp", "udp") else (-1, -1)
    return {
        "id": rule["id"],
        "parent_group_id": rule["security_group_id"],
        "ip_protocol": rule["protocol"],
        "from_port": ports[0],
        "to_port": ports[1],
        "group": {"name": remote["name"], "tenant_id": remote["tenant_id"]} if remote else {},
        "ip_range": {} if remote else {"cidr": rule["remote_ip_prefix"] or "0.0.0.0/0"},
    }


def _image_view(image: Item) -> Item:
    return {
        "id": image["id"],
        "name": image["name"],
        "status": image["status"].upper(),
        "progress": 100,
        "minDisk": image["min_disk"],
        "minRam": image["min_ram"],
        "metadata": {},
        "created": image["created_at"],
        "updated": image["updated_at"],
    }
