"""The request that boots a server."""

from __future__ import annotations

import base64
import json
from ipaddress import ip_interface

from ....lang.diagnostics import error
from ...native import Record
from ..api.client import Client, only
from ..api.collections import IMAGES, PORTS, SERVERS, Collection
from ..creation import marker
from ..fields import differs, text_map, to_api
from ..images import name_filter
from ..network.floating_ips import network_name, network_named
from .flavors import flavor_named
from .server_schema import NO_IMAGE


def boots_from_image(record: Record) -> bool:
    """Otherwise its root disk is a volume, and its image arguments mean nothing."""
    devices = record["block_device"]
    if not devices or not isinstance(devices, list):
        return True
    roots = [device for device in devices if isinstance(device, dict) and not device["boot_index"]]
    return all(device["destination_type"] != "volume" for device in roots) or any(
        (device["source_type"], device["destination_type"]) == ("image", "local") for device in roots
    )


def has_image(record: Record) -> bool:
    """Of a server that exists: whether its root disk can be rebuilt."""
    return record["image_id"] != NO_IMAGE and boots_from_image(record)


def wipes(prior: Record, planned: Record) -> bool:
    return has_image(prior) and differs(prior, planned, "image_id", "personality")


def image_id(client: Client, planned: Record) -> str:
    if planned["image_id"]:
        return str(planned["image_id"])
    name = planned["image_name"]
    found = client.remembered(IMAGES, name=name_filter(name), status="active")
    return str(only(found, IMAGES, f'the name "{name}"')["id"])


def flavor_id(client: Client, planned: Record) -> str:
    return str(planned["flavor_id"] or flavor_named(client, planned["flavor_name"])["id"])


def with_ids(client: Client, planned: Record) -> Record:
    """The plan with the ids of what it gives by name, and each network's name."""
    record = planned | {"flavor_id": flavor_id(client, planned)}
    if boots_from_image(planned):
        local = next(
            (
                d["uuid"]
                for d in planned["block_device"]
                if d["source_type"] == "image" and not d["boot_index"]
            ),
            None,
        )
        if not (planned["image_id"] or planned["image_name"] or local):
            raise error(
                "Missing required argument", 'Give "image_id", "image_name" or a block_device to boot from.'
            )
        record["image_id"] = (
            image_id(client, planned) if planned["image_id"] or planned["image_name"] else local
        )
    record["network"] = [_network(client, block) for block in planned["network"] or ()]
    return record


def _network(client: Client, block: Record) -> Record:
    if block["port"]:
        port = client.require(PORTS, block["port"])
        block = block | {"uuid": port["network_id"], "mac": port["mac_address"]}
    identifier = block["uuid"] or network_named(client, block["name"])["id"]
    return block | {"uuid": identifier, "name": block["name"] or network_name(client, identifier)}


def boot_request(client: Client, planned: Record) -> tuple[Collection, Record]:
    """With the lowest microversion that has what is asked for, so that older clouds work."""
    zone = planned["availability_zone"] or planned["availability_zone_hints"]
    server: Record = to_api(
        {
            "name": planned["name"],
            # No argument sets it, so the marker can stay for good.
            "description": marker(client.operation),
            "imageRef": planned["image_id"] if boots_from_image(planned) else None,
            "flavorRef": planned["flavor_id"],
            "key_name": planned["key_pair"],
            "availability_zone": zone,
            "security_groups": [{"name": name} for name in planned["security_groups"] or () if name],
            "networks": (planned["network_mode"] or "").lower() or list(map(_interface, planned["network"])),
            "user_data": planned["user_data"] and _encoded(planned["user_data"]),
            "config_drive": planned["config_drive"] or None,
            "adminPass": planned["admin_pass"],
            "personality": personality(planned),
            "block_device_mapping_v2": list(map(_device, planned["block_device"])),
            "tags": planned["tags"],
            "hypervisor_hostname": planned["hypervisor_hostname"],
        }
    )
    if metadata := text_map(planned["metadata"]):
        server["metadata"] = metadata
    needs = {
        26: True,
        37: planned["network_mode"],
        52: planned["tags"],
        60: any(device["multiattach"] for device in planned["block_device"]),
        67: any(device["volume_type"] for device in planned["block_device"]),
        74: planned["hypervisor_hostname"],
    }
    version = max(minor for minor, needed in needs.items() if needed)
    if version >= 37:
        server.setdefault("networks", "auto")
    hints = {key: value for block in planned["scheduler_hints"] for key, value in _hints(block).items()}
    request = {"server": server} | ({"os:scheduler_hints": hints} if hints else {})
    return SERVERS._replace(microversion=f"2.{version}"), request


def personality(planned: Record) -> list[Record]:
    return [
        {"path": item["file"], "contents": base64.b64encode(item["content"].encode()).decode()}
        for item in planned["personality"]
    ]


def _interface(block: Record) -> Record:
    if block["port"]:
        return {"port": block["port"]}
    return {"uuid": block["uuid"], "fixed_ip": block["fixed_ip_v4"] or block["fixed_ip_v6"]}


def _encoded(user_data: str) -> str:
    """Text that is base64 already goes as it is."""
    joined = user_data.replace("\r", "").replace("\n", "")
    try:
        base64.b64decode(joined, validate=True)
    except ValueError:
        return base64.b64encode(user_data.encode()).decode()
    return joined


def _device(block: Record) -> Record:
    device = {name: value for name, value in block.items() if name != "multiattach"}
    return device | {"boot_index": block["boot_index"] or 0, "volume_size": block["volume_size"] or None}


def _hints(block: Record) -> Record:
    hints: Record = to_api({name: value for name, value in block.items() if name != "additional_properties"})
    if "query" in hints:
        hints["query"] = json.dumps(hints["query"])
    if "build_near_host_ip" in hints:
        try:
            near = ip_interface(hints["build_near_host_ip"])
        except ValueError:
            raise error("Invalid argument", '"build_near_host_ip" must be like 192.0.2.1/24.') from None
        hints |= {"build_near_host_ip": str(near.ip), "cidr": f"/{near.network.prefixlen}"}
    return hints | text_map(block["additional_properties"])
