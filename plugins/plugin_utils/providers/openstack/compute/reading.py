"""From nova's account of a server to its attributes."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from datetime import datetime

from ...native import Record
from ..api.client import Client
from ..api.collections import FLAVORS, IMAGES, PORTS, SECURITY_GROUPS, SERVERS, VOLUMES
from ..fields import from_api, managed_tags
from ..network.floating_ips import network_name
from .server_schema import NETWORK, NO_IMAGE, POWER_STATES

_UUID_LENGTH = 36
# Whether an interface is that of a network block, from the surest sign to the weakest.
_FITS: tuple[Callable[[Record, Record], bool], ...] = (
    lambda block, nic: block["mac"] == nic["mac"],
    lambda block, nic: block["name"] == nic["name"] and block["fixed_ip_v4"] in nic["v4"],
    lambda block, nic: block["name"] == nic["name"] and not block["port"],
)


def digest(user_data: str) -> str:
    """What state holds in place of the text."""
    return hashlib.sha1(user_data.encode(), usedforsecurity=False).hexdigest()


def attributes(client: Client, server: Record, known: Record) -> Record:
    networks = _networks(client, server, known["network"] or [])
    metadata = server["metadata"]
    return {
        "id": server["id"],
        "region": client.region,
        "name": server["name"],
        "network": networks,
        **access_addresses(networks, server),
        **_flavor(client, server, known),
        **_image(client, server, known),
        **managed_tags(known, server.get("tags") or []),
        "all_metadata": metadata,
        # Keys that others add are no difference.
        "metadata": {key: metadata[key] for key in known["metadata"] or () if key in metadata},
        "security_groups": _groups(client, server, known),
        "availability_zone": _zone(server, known),
        "hypervisor_hostname": known["hypervisor_hostname"] or "",
        "key_pair": server.get("key_name") or "",
        "power_state": _power_state(server, known),
        "created": _go_time(server["created"]),
        "updated": _go_time(server["updated"]),
    }


def _go_time(text: str) -> str:
    return f"{datetime.fromisoformat(text):%Y-%m-%d %H:%M:%S} +0000 UTC"


def _power_state(server: Record, known: Record) -> str:
    status, before = server["status"], known["power_state"] or "active"
    passing = status in ("REBOOT", "HARD_REBOOT", "MIGRATING", "PASSWORD")
    return str(before if passing or POWER_STATES.get(before.lower()) == status else status.lower())


def _zone(server: Record, known: Record) -> str:
    """An administrator may write zone:host. A server that no host holds has no zone."""
    zone, before = server.get("OS-EXT-AZ:availability_zone") or "", known["availability_zone"] or ""
    return str(before if not zone or (":" in before and before.partition(":")[0] in ("", zone)) else zone)


def _flavor(client: Client, server: Record, known: Record) -> Record:
    identifier = server["flavor"]["id"]
    if identifier == known["flavor_id"] and known["flavor_name"]:
        return {"flavor_id": identifier, "flavor_name": known["flavor_name"]}
    flavor = client.refreshed(FLAVORS, identifier)
    return {"flavor_id": identifier, "flavor_name": flavor["name"] if flavor else ""}


def _image(client: Client, server: Record, known: Record) -> Record:
    """A name is kept while the id is the same: renaming or deleting an image is no reason to rebuild."""
    if not server["image"]:
        return {"image_id": known["image_id"] or NO_IMAGE, "image_name": known["image_name"] or ""}
    identifier = server["image"]["id"]
    if identifier == known["image_id"] and known["image_name"]:
        return {"image_id": identifier, "image_name": known["image_name"]}
    image = next(iter(client.remembered(IMAGES, id=identifier)), None) or client.get(IMAGES, identifier)
    return {"image_id": identifier, "image_name": (image["name"] or "") if image else "Image not found"}


def _groups(client: Client, server: Record, known: Record) -> list[str]:
    """Nova names the groups of the server's ports. One that the configuration gives by id stays an id."""
    before = known["security_groups"] or []
    if not server["addresses"]:
        return before
    names = {group["name"] for group in server.get("security_groups", ())}
    spelled = {}
    for entry in filter(None, before):
        if (
            entry not in names
            and len(entry) == _UUID_LENGTH
            and (group := client.refreshed(SECURITY_GROUPS, entry))
        ):
            spelled[group["name"]] = entry
    return [spelled.get(name, name) for name in names]


def _interfaces(server: Record) -> list[Record]:
    found: dict[tuple[str, str], Record] = {}
    for name, entries in server["addresses"].items():
        for entry in entries:
            if entry.get("OS-EXT-IPS:type", "fixed") == "fixed":
                mac = entry.get("OS-EXT-IPS-MAC:mac_addr", "")
                interface = found.setdefault((name, mac), {"name": name, "mac": mac, "v4": [], "v6": []})
                interface[f"v{entry['version']}"].append(entry["addr"])
    return list(found.values())


def _networks(client: Client, server: Record, blocks: list[Record]) -> list[Record]:
    free = _interfaces(server)
    if not blocks:
        blocks = _discovered(client, server) if free else []
    taken: dict[int, Record] = {}
    for fits in _FITS:
        for position, block in enumerate(blocks):
            if position not in taken and (found := next((each for each in free if fits(block, each)), None)):
                taken[position] = found
                free.remove(found)
    return [from_api(block | _addresses(block, taken.get(n)), NETWORK.type) for n, block in enumerate(blocks)]


def _addresses(block: Record, interface: Record | None) -> Record:
    if interface is None:
        return {}
    record = {"mac": interface["mac"]}
    for family, spelling in (("v4", "{}"), ("v6", "[{}]")):
        name = f"fixed_ip_{family}"
        if (block[name] or "").strip("[]") not in interface[family]:
            record[name] = spelling.format(interface[family][0]) if interface[family] else ""
    return record


def _discovered(client: Client, server: Record) -> list[Record]:
    """The blocks of a server that was imported, or booted with none."""
    ports = {port["mac_address"]: port for port in client.search(PORTS, device_id=server["id"])}
    return [
        dict.fromkeys(NETWORK.attributes)
        | {"mac": port["mac_address"], "port": port["id"], "uuid": port["network_id"]}
        | {"name": network_name(client, port["network_id"])}
        for interface in _interfaces(server)
        if (port := ports.get(interface["mac"]))
    ]


def in_planned_order(discovered: list[Record], planned: list[Record]) -> list[Record]:
    """Each planned block, filled in from the discovered one that agrees with it."""
    free, blocks = list(discovered), []
    for block in planned:
        given = {name: block[name] for name in ("uuid", "name", "port", "fixed_ip_v4") if block[name]}
        match = next((each for each in free if given.items() <= each.items()), None)
        if match:
            free.remove(match)
        blocks.append(from_api((match or block) | {"access_network": block["access_network"]}, NETWORK.type))
    return blocks or discovered


def access_addresses(networks: list[Record], server: Record) -> Record:
    ranked = sorted(networks, key=lambda block: not block["access_network"])
    return {
        f"access_ip_{family}": next(filter(None, (block[f"fixed_ip_{family}"] for block in ranked)), None)
        or server.get(f"accessIP{family}")
        or ""
        for family in ("v4", "v6")
    }


def imported(client: Client, identifier: str) -> Record:
    """What a refresh takes from state, and so must be learned at import."""
    server = client.get(SERVERS, identifier)
    if server is None:
        return {}
    record = {"metadata": server["metadata"], "config_drive": bool(server.get("config_drive"))}
    for attached in () if server["image"] else server["os-extended-volumes:volumes_attached"]:
        volume = client.require(VOLUMES, attached["id"])
        devices = [each["device"] or "" for each in volume["attachments"] if each["server_id"] == identifier]
        if any(device.endswith("da") for device in devices):
            image = (volume.get("volume_image_metadata") or {}).get("image_id")
            source = {"source_type": "image", "uuid": image, "volume_size": volume["size"]} if image else {}
            root = {
                "source_type": "volume",
                "uuid": volume["id"],
                "destination_type": "volume",
                "boot_index": 0,
                "multiattach": False,
            }
            record["block_device"] = [
                root | source | {"delete_on_termination": attached["delete_on_termination"]}
            ]
    return record
