"""Metadata, which state shows twice: as the map `metadata` and as `metadata_entry` blocks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from ...lang.diagnostics import Diagnostic
from ...lang.types import BOOL, STRING, MapType
from ...lang.values import UNKNOWN
from ..native import Record, blocks, body, computed, is_known, one_of, optional, optional_computed, problem
from ..schema import Attribute, NestedBlock
from .api import documents as xml
from .api.client import Client, Request
from .api.documents import Element

_DEFAULTS: Record = {
    "type": "MetadataStringValue",
    "user_access": "READWRITE",
    "is_system": False,
    "value": "",
}
_INHERITED = {f"{owner}.origin.{part}" for owner in ("vm", "vapp") for part in ("id", "name", "type")}
_TYPES = [f"Metadata{kind}Value" for kind in ("String", "Number", "Boolean", "DateTime")]

ENTRY = body(
    key=optional(),
    value=optional(),
    type=optional(check=one_of(*_TYPES)),
    user_access=optional(check=one_of("READWRITE", "READONLY", "PRIVATE")),
    is_system=optional(BOOL),
)
MEMBERS: dict[str, Attribute | NestedBlock] = {
    "metadata": optional_computed(MapType(STRING), deprecated="Use metadata_entry instead"),
    "metadata_entry": blocks(ENTRY, "set", computed=True),
    "inherited_metadata": computed(MapType(STRING)),
}


def check(config: Record) -> Iterator[Diagnostic]:
    entries = config["metadata_entry"]
    if not is_known(entries, config["metadata"]):
        return
    if entries and config["metadata"] is not None:
        yield problem("Conflicting arguments", 'Use "metadata" or "metadata_entry", not both.', "metadata")
    keys = [(entry["key"], bool(entry["is_system"])) for entry in entries if entry["key"]]
    if len(set(keys)) < len(keys) or any(entry["value"] and not entry["key"] for entry in entries):
        yield problem("Invalid metadata", "Each metadata_entry needs a key of its own.", "metadata_entry")


def equivalent(names: tuple[str, ...], prior: Any, wanted: Any) -> bool:
    return names[0] == "metadata_entry" and not wanted and prior == _DEFAULTS.get(names[-1])


def adjust(prior: Record | None, planned: Record) -> None:
    """The view that was not configured follows the other."""
    for view, other in (("metadata_entry", "metadata"), ("metadata", "metadata_entry")):
        if prior and (planned[view] or None) != (prior[view] or None):
            planned[other] = UNKNOWN
            return


def read(client: Client, entity: Element, state: Record) -> Record:
    entries = _entries(client, entity)
    own = [entry for entry in entries if entry["key"] not in _INHERITED]
    # An empty block is how a configuration asks for no metadata at all.
    blank = [entry for entry in state.get("metadata_entry") or () if not entry["key"]]
    return {
        "metadata": {entry["key"]: entry["value"] for entry in own},
        "metadata_entry": own + blank,
        "inherited_metadata": {e["key"]: e["value"] for e in entries if e["key"] in _INHERITED},
    }


def write(client: Client, entity: Element, wanted: Record) -> Element:
    """Make the entity's metadata what one of the two views says. With both None, leave it."""
    if wanted["metadata_entry"] is None and wanted["metadata"] is None:
        return entity
    present = [entry for entry in _entries(client, entity) if entry["key"] not in _INHERITED]
    if wanted["metadata_entry"] is not None:
        entries = [
            _DEFAULTS | {k: v for k, v in e.items() if v} for e in wanted["metadata_entry"] if e["key"]
        ]
    else:
        by_key = {entry["key"]: entry for entry in present}
        entries = [
            by_key[key]
            if by_key.get(key, {}).get("value") == value
            else _DEFAULTS | {"key": key, "value": value}
            for key, value in wanted["metadata"].items()
            if value is not None
        ]
    href = f"{xml.href(entity)}/metadata"
    kept = set(map(_path, entries))
    # A tenant sees the system's entries, and cannot remove them.
    removable = [e for e in present if client.session.settings.is_administrator or not e["is_system"]]
    for path in sorted(set(map(_path, removable)) - kept):

        def remove(entity: Element, path: str = path) -> Request | None:
            done = client.in_doubt and path not in map(_path, _entries(client, entity))
            return None if done else Request("DELETE", f"{href}/{path}")

        entity = client.change(entity, remove)
    if new := [entry for entry in entries if entry not in present]:
        merged = xml.build("Metadata", *map(_element, new))
        entity = client.change(entity, lambda _: Request("POST", href, "metadata", merged))
    return entity


def _entries(client: Client, entity: Element) -> list[Record]:
    return [
        {
            "key": xml.text(entry, "Key"),
            "value": xml.text(entry, "TypedValue/Value"),
            "type": xml.attribute(xml.find(entry, "TypedValue"), "xsi:type").rpartition(":")[2],
            "user_access": xml.attribute(xml.find(entry, "Domain"), "visibility") or "READWRITE",
            "is_system": xml.text(entry, "Domain") == "SYSTEM",
        }
        for entry in xml.find_all(client.get(f"{xml.href(entity)}/metadata"), "MetadataEntry")
    ]


def _path(entry: Record) -> str:
    return ("SYSTEM/" if entry["is_system"] else "") + quote(entry["key"], safe="")


def _element(entry: Record) -> Element:
    return xml.build(
        "MetadataEntry",
        xml.build("Domain", "SYSTEM" if entry["is_system"] else "GENERAL", visibility=entry["user_access"]),
        xml.build("Key", entry["key"]),
        xml.build("TypedValue", xml.build("Value", entry["value"]), xsi_type=entry["type"]),
    )
