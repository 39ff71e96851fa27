"""A server as each microversion shows it."""

import hashlib

from ..call import Call
from ..cloud import Cloud
from ..model import ZONE, Item, Server, fine_stamp, stamp
from .common import links
from .flavors import EPHEMERAL

_POWER_STATES = {"active": 1, "resized": 1, "paused": 3, "stopped": 4, "shelved_offloaded": 4}


def brief(call: Call, server: Server) -> Item:
    return {"id": server.id, "name": server.name, "links": links(call, f"servers/{server.id}")}


def detailed(call: Call, server: Server, *, listed: bool = False) -> Item:
    cloud, owner = call.cloud, server.owner
    image = {"id": server.image_id, "links": links(call, f"images/{server.image_id}")[1:]}
    view = {
        **brief(call, server),
        "status": server.status,
        "tenant_id": owner.project_id,
        "user_id": owner.user_id,
        "metadata": server.metadata,
        "hostId": hashlib.sha224(f"{owner.project_id}{server.host}".encode()).hexdigest()
        if server.host
        else "",
        "image": image if server.image_id else "",
        "flavor": _flavor(call, server.flavor),
        "created": stamp(server.created),
        "updated": stamp(server.updated),
        "addresses": {} if server.vm_state == "building" else _addresses(cloud, server),
        "accessIPv4": server.access_ipv4,
        "accessIPv6": server.access_ipv6,
        "key_name": server.key_pair and server.key_pair["name"],
        "config_drive": "True" if server.config_drive else "",
        "OS-DCF:diskConfig": server.disk_config,
        "OS-EXT-AZ:availability_zone": ZONE if server.host else "",
        "OS-EXT-STS:vm_state": server.vm_state,
        "OS-EXT-STS:task_state": server.task_state,
        "OS-EXT-STS:power_state": _POWER_STATES.get(server.vm_state, 0),
        "OS-SRV-USG:launched_at": server.launched and fine_stamp(server.launched),
        "OS-SRV-USG:terminated_at": fine_stamp(server.updated) if server.vm_state == "deleted" else None,
        # Nova promises no order here, so it is not the order of attaching.
        "os-extended-volumes:volumes_attached": [
            {"id": item.volume["id"], **call.since(3, {"delete_on_termination": item.delete_on_termination})}
            for item in sorted(server.attachments, key=lambda item: item.id)
        ],
        **call.since(9, {"locked": server.locked}),
        **call.since(19, {"description": server.description}),
        **call.since(26, {"tags": server.tags}),
        **call.since(63, {"trusted_image_certificates": None}),
        **call.since(73, {"locked_reason": None}),
        **call.since(90, {"OS-EXT-SRV-ATTR:hostname": server.hostname}),
    }
    if not listed:
        view |= call.since(71, {"server_groups": [server.group["id"]] if server.group else []})
    if server.status in ("ACTIVE", "BUILD", "REBUILD", "RESIZE", "VERIFY_RESIZE"):
        view["progress"] = 0
    if server.vm_state == "error":
        view["fault"] = server.fault
    # A group is named once for each port that has it.
    if groups := [group for port in cloud.ports_of(server) for group in port["security_groups"]]:
        view["security_groups"] = [{"name": cloud.items["security_group"][group]["name"]} for group in groups]
    if call.account.is_admin:
        view |= dict.fromkeys(("OS-EXT-SRV-ATTR:host", "OS-EXT-SRV-ATTR:hypervisor_hostname"), server.host)
        view |= call.since(3, {"OS-EXT-SRV-ATTR:user_data": server.user_data})
    return view


def _flavor(call: Call, flavor: Item) -> Item:
    if call.version < 47:
        return {"id": flavor["id"], "links": links(call, f"flavors/{flavor['id']}")[1:]}
    sizes = {name: flavor[name] for name in ("vcpus", "ram", "disk", "swap", "extra_specs")}
    return {**sizes, "ephemeral": flavor[EPHEMERAL], "original_name": flavor["name"]}


def _addresses(cloud: Cloud, server: Server) -> dict[str, list[Item]]:
    by_network: dict[str, list[Item]] = {}
    for port in cloud.ports_of(server):
        found = [(ip["ip_address"], "fixed") for ip in port["fixed_ips"]]
        found += [
            (item["floating_ip_address"], "floating")
            for item in cloud.where("floatingip", port_id=port["id"])
        ]
        by_network.setdefault(cloud.items["network"][port["network_id"]]["name"], []).extend(
            {
                "version": 4 if "." in address else 6,
                "addr": address,
                "OS-EXT-IPS:type": kind,
                "OS-EXT-IPS-MAC:mac_addr": port["mac_address"],
            }
            for address, kind in found
        )
    return by_network
