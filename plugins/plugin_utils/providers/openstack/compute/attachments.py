"""Volumes attached to servers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ....lang.diagnostics import error
from ....lang.types import BOOL
from ....lang.values import Object
from ...interface import Operation, Placement
from ...native import Record, optional_computed
from ..api.client import Client
from ..api.collections import SERVERS, VOLUMES, Collection
from ..creation import create_claimed, find_claimed
from ..fields import fixed, fixed_required, option, resource, to_api, vendor_options
from ..kinds import Resource


def _attachments(server: str) -> Collection:
    return SERVERS.under(server, "os-volume_attachments", one="volumeAttachment", many="volumeAttachments")


def _on_server(volume: Record, server: str) -> Record | None:
    return next((each for each in volume["attachments"] if each["server_id"] == server), None)


def detach(client: Client, server: str, volume: str) -> None:
    client.insist(partial(client.delete, _attachments(server), volume), 409)
    for found in client.watch(VOLUMES, volume, "detached"):
        if found is None or (found["status"] != "detaching" and not _on_server(found, server)):
            break
    # Nova lets go of the device's name a moment after cinder has let go of the volume.
    for found in client.watch(_attachments(server), volume, "gone"):
        if found is None:
            break


class VolumeAttachment(Resource):
    schema = resource(
        "create delete",
        instance_id=fixed_required(),
        volume_id=fixed_required(),
        device=optional_computed(),
        multiattach=fixed(BOOL),
        tag=fixed(),
        vendor_options=vendor_options("ignore_volume_confirmation"),
    )

    def equivalent(self, names: tuple[str, ...], prior: Any, wanted: Any) -> bool:
        # It is a wish, which most hypervisors overrule, and which cannot be changed later.
        return names == ("device",) and bool(prior)

    def placement(self, value: Object) -> Placement:
        """Nova hands out the next free device, so the order of attaching decides the names.

        Attachments that name no device come after those that do, in the order of their addresses.
        """
        device = value.items["device"]
        rank = (0, len(device), *device.encode()) if isinstance(device, str) and device else (1,)
        return Placement(parent=("server", value.items["instance_id"]), rank=rank)

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        client = self.client(state, operation)
        volume = client.listed(VOLUMES).get(state["volume_id"])
        found = (volume and _on_server(volume, state["instance_id"])) or next(
            iter(_existing(client, state)), None
        )
        return found and _record(client, state, found)

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        client = self.client(planned, operation, "create")
        server, volume = planned["instance_id"], planned["volume_id"]
        version = "2.60" if planned["multiattach"] else "2.49" if planned["tag"] else ""
        collection = _attachments(server)._replace(microversion=version)
        request = {
            collection.one: to_api({"volumeId": volume, "device": planned["device"], "tag": planned["tag"]})
        }

        def send() -> Record:
            post = partial(client.call, "POST", collection, collection.path, request, once=True)
            # A 409 says that the server is busy with something else.
            made: Record = client.insist(post, 409)[collection.one]
            return made

        record = _record(client, planned, create_claimed(client, send, partial(_existing, client, planned)))
        created(record)
        if not option(planned, "ignore_volume_confirmation"):
            client.wait(VOLUMES, volume, "attached", partial(_is_attached, client, planned))
        if planned["device"] and planned["device"] != record["device"]:
            operation.warn(
                "The device has another name", f"Nova chose {record['device']}, not {planned['device']}."
            )
        return record

    def update_record(self, prior: Record, planned: Record, operation: Operation) -> Record:
        return {}

    def delete_record(self, prior: Record, operation: Operation) -> None:
        detach(self.client(prior, operation, "delete"), prior["instance_id"], prior["volume_id"])

    def import_record(self, identifier: str, operation: Operation) -> Record:
        server, _, volume = identifier.partition("/")
        if not (server and volume):
            raise error("Invalid import id", "Expected instance_id/volume_id.")
        return {"instance_id": server, "volume_id": volume}

    def find_record(self, planned: Record, operation: Operation) -> Record | None:
        client = self.client(planned, operation)
        found = find_claimed(operation, _existing(client, planned))
        return found and _record(client, planned, found)


def _existing(client: Client, record: Record) -> list[Record]:
    found = client.get(_attachments(record["instance_id"]), record["volume_id"])
    return [found] if found else []


def _is_attached(client: Client, planned: Record, volume: Record) -> bool:
    if volume["status"] == "in-use" and _on_server(volume, planned["instance_id"]):
        return True
    if volume["status"] not in ("reserved", "attaching") and not _existing(client, planned):
        raise error("The volume was not attached", f"Nova gave up, and the volume is {volume['status']}.")
    return False


def _record(client: Client, known: Record, found: Record) -> Record:
    identifier = f"{known['instance_id']}/{known['volume_id']}"
    return {"id": identifier, "region": client.region, "device": found.get("device") or ""}
