"""Compares what is wanted with the cluster that exists."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...module_utils.kubernetes.model import Cluster, Record, Registered
from .settings import PREFIX
from .topology import Host

_LABELS = {
    "name": "the node name",
    "ip": "`ip`",
    "control_plane": "being a control plane",
    "shared_kernel": "having containers as nodes",
}


def records(hosts: Sequence[Host]) -> dict[str, Record]:
    return {h.inventory_name: h.report["record"] for h in hosts if h.report and h.report["record"]}


def choose_leader(hosts: Sequence[Host]) -> Host:
    """The control plane through which to work. The first one may be a new machine in an old cluster."""
    begun = records(hosts)

    def rank(host: Host) -> tuple[bool, ...]:
        answers = bool(host.report and host.report["registered"] is not None)
        return answers, host.joined, host.inventory_name in begun

    return max((host for host in hosts if host.member["control_plane"]), key=rank)


def cluster_problems(hosts: Sequence[Host], leader: Host, cluster: Cluster) -> Iterator[str]:
    begun = records(hosts)
    if not leader.report:
        yield f"the control plane {leader.inventory_name} is needed, and is not in this run"
        return
    others = [name for name in begun if name != leader.inventory_name]
    if others and not leader.joined:
        yield (
            f"no control plane in this run has a cluster, but {', '.join(others)} joined one; restore its "
            "control plane, or run `kubeadm reset` on those hosts to start a new cluster"
        )
        return
    if leader.joined and leader.report["registered"] is None:
        yield f"{leader.inventory_name}: {leader.report['api_problem']}"
        return
    own = begun.get(leader.inventory_name)
    if own:
        hint = "" if leader.joined else f", unless you run `kubeadm reset` on {leader.inventory_name}"
        yield from (change + hint for change in _changes(own["cluster"], cluster))
    registered = leader.report["registered"] or {}
    joining = any(host.report and not host.joined for host in hosts)
    # With its own pod network, every node needs a route to a new one.
    everyone_needed = not leader.joined or (joining and cluster["network_plugin"] == "vxlan")
    holders = {node["ip"]: name for name, node in registered.items()}
    for host in hosts:
        record, found = begun.get(host.inventory_name), registered.get(host.member["name"])
        if not host.report:
            problems = [_ABSENT] if everyone_needed and (found or not leader.joined) else []
        elif record and own and record["authority"] != own["authority"]:
            problems = [f"it belongs to another cluster than {leader.inventory_name}'s"]
        elif record:
            problems = list(_changes(record["member"], host.member))
            if host.joined and not found:
                problems.append(
                    "its node was deleted from the cluster; run `kubeadm reset` on it to join again"
                )
        else:
            problems = list(_clashes(host, found, holders.get(host.member["ip"])))
        yield from (f"{host.inventory_name}: {problem}" for problem in problems)


_ABSENT = "it is not in this run (left out, unreachable or failed), and adding a node takes every host"


def _changes(built: Mapping[str, Any], wanted: Mapping[str, Any]) -> Iterator[str]:
    for key, value in wanted.items():
        if built[key] != value:
            yield f"{_LABELS.get(key, PREFIX + key)} cannot change from {built[key]!r} to {value!r}"


def _clashes(newcomer: Host, namesake: Registered | None, address_holder: str | None) -> Iterator[str]:
    """A worker's replacement may take over its predecessor's node."""
    name = newcomer.member["name"]
    if namesake and namesake["control_plane"]:
        yield f"the cluster still has a control plane named {name}; remove its etcd member and its node first"
    elif namesake and namesake["ready"]:
        yield f"the cluster has a Ready node named {name}; if that machine is gone, delete its node"
    if address_holder not in (None, name):
        yield f"the cluster's node {address_holder} has its address; if that machine is gone, delete its node"
