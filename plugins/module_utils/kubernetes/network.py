"""The pod network: routed veth pairs on a node, and one VXLAN device between nodes.

Between nodes only their own addresses are on the wire, so clouds that drop unknown sources carry it.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import IPv4Address
from pathlib import Path

from ..node import HEADER, UNITS, Node, NodeError, attempt, ip, wait_until
from .model import Cluster, Member, Registered

DEVICE = "pods-vxlan"

_OVERHEAD = 50
_SCRIPT = Path("/usr/local/sbin/kubernetes-pod-network")
_CNI_CONFIG = Path("/etc/cni/net.d/10-groundwork.conflist")
_SERVICE = "kubernetes-pod-network.service"
_UNIT = f"""\
[Unit]
Description=Kubernetes pod network
After=network.target firewalld.service nftables.service iptables.service
Before=kubelet.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={_SCRIPT}

[Install]
WantedBy=multi-user.target
"""
# It can be run again at any time, and pods that are talking do not notice.
_SETUP = """\
set -eu
ip link show {device} >/dev/null 2>&1 ||
  ip link add {device} address {mac} type vxlan id 1 local {ip} dstport {port} nolearning
ip link set {device} mtu {mtu} up
ip address replace {gateway}/32 dev {device}
# With offloading, some drivers (vmxnet3 among them) send wrong checksums after kube-proxy's NAT.
ethtool --offload {device} tx-checksum-ip-generic off >/dev/null

rule() {{
  table=$1; shift
  iptables -w -t "$table" -C "$@" 2>/dev/null || iptables -w -t "$table" -A "$@"
}}
rule filter FORWARD -s {pods} -j ACCEPT
rule filter FORWARD -d {pods} -j ACCEPT
rule nat POSTROUTING -s {pods} ! -d {pods} -j MASQUERADE --random-fully

ranges=
peer() {{
  bridge fdb replace "$3" dev {device} dst "$2" self permanent
  ip neighbour replace "${{1%/*}}" lladdr "$3" dev {device} nud permanent
  ip route replace "$1" via "${{1%/*}}" dev {device} onlink
  ranges="$ranges $1"
}}
{peers}
ip -4 route show dev {device} | while read -r range _; do
  case "$ranges " in
    *" $range "*) ;;
    *) ip route delete "$range" dev {device} ;;
  esac
done
"""


def configure_network(node: Node, cluster: Cluster, member: Member, nodes: Mapping[str, Registered]) -> None:
    own_range = nodes[member["name"]]["pod_range"] if member["name"] in nodes else ""
    if not own_range:
        if node.will("set up the pod network, once the cluster has given this node a range"):
            raise NodeError(f"The cluster has given {member['name']} no pod range.")
        return
    peers = {
        n["pod_range"]: n["ip"] for n in nodes.values() if n["ip"] and n["pod_range"] not in ("", own_range)
    }
    mtu = _uplink_mtu(member["ip"]) - _OVERHEAD
    script = _SETUP.format(
        device=DEVICE,
        mac=_mac(member["ip"]),
        ip=member["ip"],
        port=cluster["vxlan_port"],
        mtu=mtu,
        gateway=own_range.partition("/")[0],
        pods=cluster["pod_subnet"],
        peers="".join(f"peer {pods} {address} {_mac(address)}\n" for pods, address in sorted(peers.items())),
    )
    node.write(_SCRIPT, f"#!/bin/sh\n{HEADER}{script}", 0o755)
    node.write(UNITS / _SERVICE, HEADER + _UNIT)
    if Path("/etc/NetworkManager/conf.d").is_dir():
        unmanaged = f"[device-{DEVICE}]\nmatch-device=interface-name:{DEVICE}\nmanaged=0\n"
        node.write(Path("/etc/NetworkManager/conf.d/kubernetes.conf"), HEADER + unmanaged)
    routed = {route["dst"] for route in ip("route", "show", "dev", DEVICE)}
    node.service(_SERVICE, [script, _UNIT], stale=routed != set(peers))
    if not _CNI_CONFIG.exists() and not node.check_mode:
        _await_services()
    # Last, because this file is what makes the node Ready.
    node.write(_CNI_CONFIG, _cni_config(own_range, mtu))


def forget_network(node: Node) -> None:
    """`kubeadm reset` leaves the network of the node's earlier life."""
    if _CNI_CONFIG.exists():
        attempt("systemctl", "disable", "--now", _SERVICE)
        attempt("ip", "link", "delete", DEVICE)
        node.write(_CNI_CONFIG, None)


def _await_services() -> None:
    """A DNS pod that starts before kube-proxy has made its rules loses 30 s on its first connection."""

    def missing() -> list[str]:
        rules = attempt("iptables", "-w", "-t", "nat", "-S", "KUBE-SERVICES").stdout
        return [] if "default/kubernetes" in rules else ["no rules"]

    # If kube-proxy is in trouble, the wait for the cluster says why.
    with suppress(NodeError):
        wait_until(missing, 20)


def _mac(address: str) -> str:
    """A locally administered address that every node can work out for every other."""
    return "0e:6b:" + IPv4Address(address).packed.hex(":")


def _uplink_mtu(address: str) -> int:
    for link in ip("address", "show", "to", f"{address}/32"):
        return int(link["mtu"])
    raise NodeError(f"No interface has the address {address}.")


def _cni_config(pod_range: str, mtu: int) -> str:
    addresses = {"type": "host-local", "ranges": [[{"subnet": pod_range}]], "routes": [{"dst": "0.0.0.0/0"}]}
    plugins = [
        # ptp routes every packet through the node, so Services work without the br_netfilter module.
        # Leases are kept in memory, or a power cut would leak them.
        {"type": "ptp", "mtu": mtu, "ipam": {**addresses, "dataDir": "/run/cni/leases"}},
        {"type": "portmap", "capabilities": {"portMappings": True}},
    ]
    return json.dumps({"cniVersion": "1.0.0", "name": "pods", "plugins": plugins}, indent=2) + "\n"
