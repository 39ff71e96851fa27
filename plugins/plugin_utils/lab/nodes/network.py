"""The hub: a network namespace with a bridge and no uplink, which every node is plugged into."""

from __future__ import annotations

import subprocess
from ipaddress import IPv4Address

from ..machines import GATEWAY, NETWORK
from .host import run
from .layout import Lab, Node

# The namespace gets its name last, so a hub is either whole or absent. Forwarding makes the hub answer
# "unreachable" for the outside world at once, where it would otherwise stay silent.
_MAKE_HUB = """
ip -batch -
echo 1 > /proc/sys/net/ipv4/ip_forward
mount --no-mtab --bind /proc/$$/ns/net "$1"
"""


def hardware_address(address: IPv4Address) -> str:
    """Follows from the IP address, so neighbours' ARP caches stay right when a node is replaced."""
    return "02:00:" + address.packed.hex(":")


def has_hub(lab: Lab) -> bool:
    return lab.hub.exists() and lab.hub.stat().st_dev != lab.folder.stat().st_dev


def ensure_hub(lab: Lab) -> None:
    if has_hub(lab):
        return
    lab.hub.touch()
    commands = f"""
        link set lo up
        link add hub address {hardware_address(GATEWAY)} up type bridge
        address add {GATEWAY}/{NETWORK.prefixlen} dev hub
    """
    run("unshare", "--net", "sh", "-ec", _MAKE_HUB, "sh", lab.hub, feed=commands)


def remove_hub(lab: Lab) -> None:
    if has_hub(lab):
        run("umount", "--no-mtab", "--lazy", lab.hub)


def plug_in(node: Node, pid: int, address: IPv4Address) -> None:
    in_hub = f"""
        link add v{node.name} type veth peer name eth0 address {hardware_address(address)} netns {pid}
        link set v{node.name} master hub up
    """
    in_node = f"""
        address add {address}/{NETWORK.prefixlen} dev eth0
        link set eth0 up
        route add default via {GATEWAY}
    """
    run("nsenter", f"--net={node.lab.hub}", "ip", "-batch", "-", feed=in_hub)
    run("nsenter", f"--net=/proc/{pid}/ns/net", "ip", "-batch", "-", feed=in_node)


def unplug(node: Node) -> None:
    """The kernel would do this when it frees the node's namespace, but closing connections can delay that."""
    command = ["nsenter", f"--net={node.lab.hub}", "ip", "link", "delete", f"v{node.name}"]
    subprocess.run(command, capture_output=True)
