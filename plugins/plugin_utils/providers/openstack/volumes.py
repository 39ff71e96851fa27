"""Cinder's volumes. Both resource types go through version 3 of its API, the only one left."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations

from ...lang.diagnostics import Diagnostic, error
from ...lang.types import BOOL, NUMBER, STRING, SetType
from ..interface import Operation
from ..native import (
    Record,
    between,
    blocks,
    body,
    computed,
    is_known,
    one_of,
    optional,
    optional_computed,
    required,
)
from ..schema import Attribute, NestedBlock
from .api.client import Client
from .api.collections import VOLUME_TYPES, VOLUMES
from .compute.attachments import detach
from .fields import (
    NAMED,
    TEXT_LIST,
    TEXT_MAP,
    conflicts,
    differs,
    fixed,
    fixed_computed,
    resource,
    same,
    source,
    table,
    text_map,
    texts,
    to_api,
)
from .kinds import Lookup, RestResource

_ATTACHMENTS = table(SetType, id=STRING, instance_id=STRING, device=STRING)
_HINTS = body(
    **texts("different_host same_host", fixed(TEXT_LIST)),
    **texts("query local_to_instance", fixed()),
    additional_properties=fixed(TEXT_MAP),
)
_SIZE = required(NUMBER, check=between(1))
_SHARED: dict[str, Attribute | NestedBlock] = {
    **NAMED,
    **texts("snapshot_id source_vol_id image_id consistency_group_id source_replica", fixed()),
    "availability_zone": fixed_computed(),
    "metadata": optional_computed(TEXT_MAP),
    "attachment": _ATTACHMENTS,
    "scheduler_hints": blocks(_HINTS, "set"),
}
# Arguments that are sent and never read back, with the API's keys.
_ORIGINS = same(
    "backup_id source_replica multiattach", image_id="imageRef", consistency_group_id="consistencygroup_id"
)
_SOURCES = {"snapshot_id", "source_vol_id", "image_id", "backup_id"}
_AT_REST = ("available", "in-use")
# Cinder keeps these among the metadata for itself.
_CINDERS_KEYS = ("attached_mode", "readonly", "src_backup_id")


def _attachments(volume: Record) -> Record:
    listed = volume["attachments"]
    return {
        "attachment": [
            {"id": each["id"], "instance_id": each["server_id"] or "", "device": each["device"] or ""}
            for each in listed
        ]
    }


def _settle(client: Client, identifier: str, goal: str) -> Record:
    volume = client.wait(
        VOLUMES, identifier, goal, lambda now: now["status"].startswith((*_AT_REST, "error"))
    )
    if volume["status"] not in _AT_REST:
        raise error(f"The volume is not {goal}", f"Cinder gives {identifier} the status {volume['status']}.")
    return volume


class VolumeV2(RestResource):
    collection = VOLUMES
    holds_data = True
    schema = resource(
        "create delete", **_SHARED, size=replace(_SIZE, forces_replacement=True), volume_type=fixed_computed()
    )
    fields = same(
        "name description size availability_zone volume_type snapshot_id", source_vol_id="source_volid"
    )

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return conflicts(config, *combinations(sorted(config.keys() & _SOURCES), 2))

    def post(self, client: Client, planned: Record, request: Record) -> Record:
        request |= {key: planned[name] for name, key in _ORIGINS.items() if planned.get(name)}
        document = {"volume": request | {"metadata": text_map(planned["metadata"])}}
        for block in planned["scheduler_hints"]:
            hints = to_api(block | {"additional_properties": None}) | text_map(block["additional_properties"])
            document["OS-SCH-HNT:scheduler_hints"] = hints
        collection = VOLUMES._replace(microversion="3.47" if "backup_id" in request else "")
        made: Record = client.call("POST", collection, VOLUMES.path, document, once=True)["volume"]
        return made

    def finish(self, client: Client, found: Record, planned: Record) -> Record:
        return _settle(client, found["id"], "ready")

    def changes(self, client: Client, prior: Record, planned: Record) -> Record:
        request = {name: planned[name] or "" for name in NAMED if differs(prior, planned, name)}
        return request | (
            {"metadata": text_map(planned["metadata"])} if differs(prior, planned, "metadata") else {}
        )

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        own = {
            key: value
            for key, value in found["metadata"].items()
            if key not in _CINDERS_KEYS or key in (known["metadata"] or ())
        }
        record = super().decode(client, found, known) | _attachments(found) | {"metadata": own}
        if known["size"]:
            # Where it came from cannot change, though cinder names its own cached copy of an image here.
            del record["snapshot_id"], record["source_vol_id"]
            if found["volume_type"] and _is_id_of(client, known["volume_type"], found["volume_type"]):
                del record["volume_type"]
        elif not (found["snapshot_id"] or found["source_volid"]):
            record["image_id"] = (found.get("volume_image_metadata") or {}).get("image_id")
        return record

    def delete_record(self, prior: Record, operation: Operation) -> None:
        client = self.client(prior, operation, "delete")
        volume = client.get(VOLUMES, prior["id"])
        if volume is None:
            return
        for attachment in volume["attachments"]:
            detach(client, attachment["server_id"], prior["id"])
        asked = False
        for now in client.watch(VOLUMES, prior["id"], "deleted"):
            if now is None:
                return
            if asked and now["status"] != "deleting":
                raise error("The volume was not deleted", f"Cinder gives it the status {now['status']}.")
            if not asked and now["status"].startswith((*_AT_REST, "error")):
                client.delete(VOLUMES, prior["id"])
                asked = True


def _is_id_of(client: Client, given: str | None, type_name: str) -> bool:
    """A type can be given by id, and is always read back by name."""
    if not given or given == type_name:
        return False
    return any((each["id"], each["name"]) == (given, type_name) for each in client.remembered(VOLUME_TYPES))


class Volume(VolumeV2):
    schema = resource(
        "create delete",
        **_SHARED,
        size=_SIZE,
        enable_online_resize=optional(BOOL),
        backup_id=fixed(),
        volume_type=optional_computed(),
        volume_retype_policy=optional(check=one_of("never", "on-demand")),
        multiattach=optional(BOOL),
    )

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        replaced = prior and differs(
            prior, planned, *(n for n, a in self.schema.attributes.items() if a.forces_replacement)
        )
        if prior is None or replaced or not is_known(planned["size"]) or planned["size"] == prior["size"]:
            return
        if planned["size"] < prior["size"]:
            detail = f"It has {prior['size']} GB. To make a smaller, empty one, plan with -replace."
            raise error("A volume cannot shrink", detail, attribute=("size",))

    def modify(self, client: Client, prior: Record, planned: Record) -> Record:
        identifier = prior["id"]
        if planned["multiattach"] and not (
            prior["multiattach"] or client.require(VOLUMES, identifier)["multiattach"]
        ):
            detail = "Change to a volume_type that allows it."
            raise error("multiattach cannot be turned on", detail, attribute=("multiattach",))
        if differs(prior, planned, "size"):
            attached = _settle(client, identifier, "ready")["status"] == "in-use"
            if attached and not planned["enable_online_resize"]:
                detail = "To grow it while it is attached, set enable_online_resize."
                raise error("The volume is in use", detail, attribute=("size",))
            collection = VOLUMES._replace(microversion="3.42" if attached else "")
            client.act(collection, identifier, "os-extend", {"new_size": planned["size"]})
            if _settle(client, identifier, "extended")["size"] < planned["size"]:
                raise error(
                    "The volume did not grow", "Cinder kept its size. Most often, its pool has no room."
                )
        if differs(prior, planned, "volume_type"):
            policy = planned["volume_retype_policy"] or "never"
            client.act(
                VOLUMES,
                identifier,
                "os-retype",
                {"new_type": planned["volume_type"], "migration_policy": policy},
            )
            now = _settle(client, identifier, "retyped")["volume_type"]
            if now != planned["volume_type"] and not _is_id_of(client, planned["volume_type"], now):
                raise error(
                    "The volume kept its type", 'If it has to move, set volume_retype_policy to "on-demand".'
                )
        return super().modify(client, prior, planned)


class VolumeLookup(Lookup):
    collection = VOLUMES
    schema = source(
        **texts("name status bootable volume_type host", optional_computed()),
        metadata=optional_computed(TEXT_MAP),
        size=computed(NUMBER),
        source_volume_id=computed(),
        multiattach=computed(BOOL),
        attachment=_ATTACHMENTS,
    )
    filters = same("name status")
    fields = same(
        "name status bootable volume_type metadata size multiattach",
        host="os-vol-host-attr:host",
        source_volume_id="source_volid",
    )

    def candidates(self, client: Client, config: Record) -> list[Record]:
        wanted = {
            self.fields[name]: config[name] for name in ("bootable", "volume_type", "host") if config[name]
        }
        return [
            volume
            for volume in super().candidates(client, config)
            if all(volume.get(key) == value for key, value in wanted.items())
            and text_map(config["metadata"]).items() <= volume["metadata"].items()
        ]

    def decode(self, client: Client, found: Record, config: Record) -> Record:
        return super().decode(client, found, config) | _attachments(found)
