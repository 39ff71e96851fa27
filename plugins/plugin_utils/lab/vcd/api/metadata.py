"""Typed key-value metadata."""

import re

from ...messages import Response, Routes
from ..errors import ApiError
from ..model import Catalog, Entity, MetadataValue, Template, VApp, Vm
from ..namespaces import Node, media_type
from ..views.markup import leaves, tag
from .call import Call

routes = Routes()

Key = tuple[str, str]
_MAX_KEY_LENGTH = 256
_VALUE_FORMS = {
    "MetadataStringValue": r"(?s).*",
    "MetadataNumberValue": r"[+-]?[0-9]{1,19}",
    "MetadataBooleanValue": r"true|false|1|0",
    "MetadataDateTimeValue": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?",
}


@routes.on("GET", "/api/vApp/{}/metadata")
def read(call: Call, name: str) -> Response:
    return _listing(call, call.entity(name))


@routes.on("GET", "/api/catalog/{}/metadata")
def read_of_catalog(call: Call, identifier: str) -> Response:
    return _listing(call, call.cloud.get(Catalog, identifier))


@routes.on("GET", "/api/vAppTemplate/vappTemplate-{}/metadata")
def read_of_template(call: Call, identifier: str) -> Response:
    return _listing(call, call.cloud.get(Template, identifier))


def _listing(call: Call, owner: Entity) -> Response:
    is_system = call.session.account.is_system
    entries = (
        tag("MetadataEntry", _domain(domain, entry), leaves(Key=key), _typed(entry))
        for (domain, key), entry in owner.metadata.items()
        if is_system or entry.visibility != "PRIVATE"
    )
    href = f"{call.cloud.href(owner)}/metadata"
    return call.xml(tag("Metadata", *entries, href=href, type=media_type("metadata")), "metadata")


def _domain(domain: str, entry: MetadataValue) -> str:
    return tag("Domain", domain, visibility=entry.visibility) if domain == "SYSTEM" else ""


def _typed(entry: MetadataValue) -> str:
    return tag("TypedValue", leaves(Value=entry.value), xsi__type=entry.type)


@routes.on("POST", "/api/vApp/{}/metadata")
def merge(call: Call, name: str) -> Response:
    owner, body = call.entity(name), call.body("Metadata", "metadata")
    return _write(call, owner, dict(_entry(call, e.text("Key"), e) for e in body.children("MetadataEntry")))


@routes.on("GET", "/api/vApp/{}/metadata/{}")
@routes.on("GET", "/api/vApp/{}/metadata/{}/{}")
def read_one(call: Call, name: str, *path: str) -> Response:
    owner = call.entity(name)
    key = _existing(call, owner, path)
    entry = owner.metadata[key]
    return call.xml(tag("MetadataValue", _domain(key[0], entry), _typed(entry)), "metadata.value")


@routes.on("PUT", "/api/vApp/{}/metadata/{}")
@routes.on("PUT", "/api/vApp/{}/metadata/{}/{}")
def write_one(call: Call, name: str, *path: str) -> Response:
    owner = call.entity(name)
    return _write(call, owner, dict([_entry(call, path[-1], call.body("MetadataValue", "metadata.value"))]))


@routes.on("DELETE", "/api/vApp/{}/metadata/{}")
@routes.on("DELETE", "/api/vApp/{}/metadata/{}/{}")
def delete(call: Call, name: str, *path: str) -> Response:
    owner = call.idle(call.entity(name))
    key = _existing(call, owner, path)
    _require_right(call, key[0])
    return call.run("metadataDelete", owner, lambda: owner.metadata.pop(key))


def _write(call: Call, owner: VApp | Vm, entries: dict[Key, MetadataValue]) -> Response:
    return call.run("metadataUpdate", call.idle(owner), lambda: owner.metadata.update(entries))


def _existing(call: Call, owner: Entity, path: tuple[str, ...]) -> Key:
    key = (path[0] if len(path) == 2 else "GENERAL", path[-1])
    entry = owner.metadata.get(key)
    if entry is None or (entry.visibility == "PRIVATE" and not call.session.account.is_system):
        raise ApiError(f'The metadata entry "{key[1]}" does not exist, or access to it is forbidden.', 403)
    return key


def _require_right(call: Call, domain: str) -> None:
    if domain == "SYSTEM" and not call.session.account.is_system:
        raise ApiError("Only a system administrator can change metadata in the SYSTEM domain.", 403)


def _entry(call: Call, key: str, node: Node) -> tuple[Key, MetadataValue]:
    domain, visibility = node.text("Domain", "GENERAL"), node.text("Domain@visibility", "READWRITE")
    kind, value = node.text("TypedValue@xsi:type").rpartition(":")[2], node.text("TypedValue/Value")
    _require_right(call, domain)
    if visibility not in (("READONLY", "PRIVATE") if domain == "SYSTEM" else ("READWRITE",)):
        raise ApiError(f"Visibility {visibility} is not allowed in the {domain} domain.")
    if not 0 < len(key) <= _MAX_KEY_LENGTH:
        raise ApiError(f"A metadata key must have 1 to {_MAX_KEY_LENGTH} characters.")
    if kind not in _VALUE_FORMS or not re.fullmatch(_VALUE_FORMS[kind], value):
        raise ApiError(f'Bad request: cvc-datatype-valid.1.2.1: the value of "{key}" is not a valid {kind}.')
    return (domain, key), MetadataValue(value, kind, visibility)
