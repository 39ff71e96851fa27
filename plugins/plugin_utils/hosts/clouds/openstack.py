"""OpenStack's servers, with the floating IPs and volumes that other resources give them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from ...state.model import Json
from ..model import Disk, Machine, Nic
from ..resources import Resource, Resources

# An allow-list: user data, injected files and the password are secrets.
_FACTS = (
    "name",
    "region",
    "availability_zone",
    "flavor_name",
    "image_name",
    "key_pair",
    "power_state",
    "all_tags",
)
_DEVICE = re.compile(r"/dev/(?:vd|sd|xvd|hd)([a-z]+)")
_MB_PER_GB = 1024
# A server's id, and the position of one of its networks.
_Place = tuple[str, int]


def machines(resources: Resources, warn: Callable[[str], None]) -> Iterator[Machine]:
    servers = resources.of_type("openstack_compute_instance_v2")
    public = _floating_ips(resources, servers)
    volumes = {
        _id(volume): volume
        for volume in resources.of_type(
            "openstack_blockstorage_volume_v3", "openstack_blockstorage_volume_v2"
        )
    }
    attachments = defaultdict(list)
    for attachment in resources.of_type("openstack_compute_volume_attach_v2"):
        attachments[attachment.stored.attributes.get("instance_id")].append(attachment)
    for server in servers:
        attributes = server.attributes
        nics = [
            Nic(
                block.get("name") or None,
                _address(block),
                block.get("mac") or None,
                bool(block.get("access_network")),
                public.get((_id(server), position)),
            )
            for position, block in enumerate(_blocks(attributes, "network"))
        ]
        yield Machine(
            server.address,
            attributes.get("id"),
            attributes.get("name"),
            nics,
            _disks(server, attachments.get(_id(server), ()), volumes, warn),
            _metadata(server),
            {name: attributes.get(name) for name in _FACTS},
        )


def _id(resource: Resource) -> str:
    return str(resource.stored.attributes.get("id"))


def _blocks(attributes: Mapping[str, Json], name: str) -> list[Mapping[str, Json]]:
    return [block or {} for block in attributes.get(name) or ()]


def _address(block: Mapping[str, Json]) -> str | None:
    return block.get("fixed_ip_v4") or (block.get("fixed_ip_v6") or "").strip("[]") or None


def _metadata(server: Resource) -> dict[str, Json]:
    """`all_metadata` repeats `metadata` without its marks, so hidden in one is hidden in both."""
    own = server.attributes.get("metadata") or {}
    hidden = {key for key in server.stored.attributes.get("metadata") or () if own.get(key) is None}
    merged = (server.attributes.get("all_metadata") or {}) | own
    return {key: value for key, value in merged.items() if key not in hidden and value is not None}


def _floating_ips(resources: Resources, servers: Sequence[Resource]) -> dict[_Place, str]:
    by_port: dict[str, _Place] = {}
    # Only those whose port nova made, so that state does not have its id.
    by_address: dict[str, list[_Place]] = defaultdict(list)
    by_server: dict[tuple[str, str], _Place] = {}
    for server in servers:
        for position, block in enumerate(_blocks(server.stored.attributes, "network")):
            place = _id(server), position
            if block.get("port"):
                by_port[block["port"]] = place
            if address := block.get("fixed_ip_v4"):
                by_server[place[0], address] = place
                by_server.setdefault((place[0], ""), place)
                if not block.get("port"):
                    by_address[address].append(place)
    other_ports = {_id(port) for port in resources.of_type("openstack_networking_port_v2")}

    def behind(port: str | None, address: str | None) -> _Place | None:
        if not port or port in by_port or port in other_ports:
            return by_port.get(port or "")
        # Networks may reuse addresses, and a guess could lead to the wrong machine.
        places = by_address.get(address or "", [])
        return places[0] if len(places) == 1 else None

    # A floating IP's own port dates from its last refresh, so an association overrules it.
    leads_to: dict[str, _Place | None] = {}
    for kind, name in (("floatingip", "address"), ("floatingip_associate", "floating_ip")):
        for each in resources.of_type(f"openstack_networking_{kind}_v2"):
            stored = each.stored.attributes
            leads_to[each.attributes.get(name) or ""] = behind(stored.get("port_id"), stored.get("fixed_ip"))
    for each in resources.of_type("openstack_compute_floatingip_associate_v2"):
        address, stored = each.attributes.get("floating_ip") or "", each.stored.attributes
        leads_to.pop(address, None)
        leads_to[address] = by_server.get((stored.get("instance_id") or "", stored.get("fixed_ip") or ""))
    return {place: address for address, place in leads_to.items() if address and place}


def _unit(device: str | None) -> int | None:
    """0 for /dev/vda, 26 for /dev/vdaa."""
    match = _DEVICE.fullmatch(device or "")
    if not match:
        return None
    number = 0
    for letter in match[1]:
        number = number * 26 + ord(letter) - ord("a") + 1
    return number - 1


def _disks(
    server: Resource,
    attachments: Sequence[Resource],
    volumes: Mapping[str, Resource],
    warn: Callable[[str], None],
) -> list[Disk]:
    """The unit follows nova's name for the device. The guest's may differ, so the serial finds it."""

    def disk(unit: int, volume_id: str | None, size_gb: Json = None) -> Disk:
        volume = volumes.get(volume_id or "")
        size_gb = volume.attributes.get("size") if volume else size_gb
        size_mb = int(size_gb) * _MB_PER_GB if size_gb else None
        return Disk(None, 0, unit, size_mb, str(volume.address) if volume else None, volume_id)

    # As nova names them: the root disk, the other local disks, then the volumes.
    devices = sorted(_blocks(server.attributes, "block_device"), key=_naming_order)
    if not devices or devices[0].get("boot_index"):
        devices.insert(0, {})
    disks = {
        unit: disk(
            unit,
            device.get("uuid") if device.get("source_type") == "volume" else None,
            device.get("volume_size") if device.get("destination_type") == "volume" else None,
        )
        for unit, device in enumerate(devices)
    }
    for attachment in attachments:
        unit = _unit(attachment.attributes.get("device"))
        if unit is None:
            warn(f"{attachment.address} is left out of the disks, since state does not have its device.")
        else:
            disks[unit] = disk(unit, attachment.attributes.get("volume_id"))
    return [disks[unit] for unit in sorted(disks)]


def _naming_order(device: Mapping[str, Json]) -> tuple[bool, bool]:
    return bool(device.get("boot_index")), device.get("destination_type") == "volume"
