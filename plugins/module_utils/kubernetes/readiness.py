"""Whether the cluster is as the inventory says, and in working order."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from ..node import Node
from .api import CONTROL_PLANE, SYSTEM, Api, describe


def set_schedulable(node: Node, api: Api, schedulable: Mapping[str, bool]) -> None:
    """Adds or removes the taint that keeps workloads off each of these control planes."""
    for name, found in api.nodes().items():
        taints = found["spec"].get("taints", [])
        others = [taint for taint in taints if taint["key"] != CONTROL_PLANE]
        if name not in schedulable or schedulable[name] == (others == taints):
            continue
        if node.will(f"{'allow' if schedulable[name] else 'forbid'} workloads on {name}"):
            wanted = (
                others if schedulable[name] else [*others, {"key": CONTROL_PLANE, "effect": "NoSchedule"}]
            )
            # The version makes the write fail if a controller has changed the taints meanwhile.
            version = {"resourceVersion": found["metadata"]["resourceVersion"]}
            api.request("PATCH", f"/api/v1/nodes/{name}", {"metadata": version, "spec": {"taints": wanted}})


def unregistered(api: Api, addresses: Mapping[str, str]) -> list[str]:
    """A node that a new machine has taken over shows its predecessor's address at first."""
    nodes = api.registered_nodes()
    return [
        f"node {name} is not registered at {address} with a pod range"
        for name, address in addresses.items()
        if not (name in nodes and nodes[name]["ip"] == address and nodes[name]["pod_range"])
    ]


def unready(api: Api, names: Collection[str]) -> list[str]:
    nodes = {name: describe(node) for name, node in api.nodes().items()}
    problems = [
        f"node {name} is not Ready: {nodes[name]['reason'] if name in nodes else 'it is not registered'}"
        for name in names
        if not (name in nodes and nodes[name]["ready"])
    ]
    if problems:
        return problems
    pods = api.request("GET", f"{SYSTEM}/pods?labelSelector=k8s-app+in+(kube-proxy,kube-dns)")["items"]
    proxies = {pod["spec"].get("nodeName"): pod for pod in pods if _app(pod) == "kube-proxy"}
    # Some pod networks replace kube-proxy, and their users remove it.
    if api.request("GET", "/apis/apps/v1/namespaces/kube-system/daemonsets/kube-proxy"):
        for name in names:
            trouble = _trouble(proxies[name]) if name in proxies else "it has no pod"
            if trouble:
                problems.append(f"kube-proxy on {name} is not ready: {trouble}")
    resolvers = [_trouble(pod) for pod in pods if _app(pod) == "kube-dns"]
    if all(resolvers):
        problems.append(f"DNS is not ready: {resolvers[0] if resolvers else 'it has no pod'}")
    return problems


def _app(pod: Mapping[str, Any]) -> str:
    return str(pod["metadata"]["labels"]["k8s-app"])


def _trouble(pod: Mapping[str, Any]) -> str:
    """Why a pod is not ready; empty if it is."""
    status = pod["status"]
    unmet = [condition for condition in status.get("conditions", ()) if condition["status"] != "True"]
    if status.get("phase") == "Running" and not unmet:
        return ""
    waiting = [state["state"].get("waiting") for state in status.get("containerStatuses", ())]
    causes = (
        f"{cause.get('reason', '')} {cause.get('message', '')}" for cause in (*waiting, *unmet) if cause
    )
    return next((cause.strip() for cause in causes if cause.strip()), "it has not started")
