"""Which groups each host is in, and how the groups nest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from graphlib import CycleError, TopologicalSorter

from ..config.addresses import ModulePath, module_path
from ..lang.diagnostics import error
from ..state.model import Json
from .mapping import HostMapping
from .model import Group, Host, Inventory
from .names import EVERY_HOST, group_name

CLUSTER = "k8s_cluster"
_CLUSTER_PARTS = ("kube_control_plane", "kube_node", "calico_rr")
_METADATA_KEYS = ("ansible_groups", "kubespray_groups")
_IMPLICIT = ("", "all", "ungrouped")


def assign_groups(inventory: Inventory, mapping: HostMapping) -> None:
    names = dict.fromkeys([EVERY_HOST, *mapping.groups])
    for host in inventory.hosts.values():
        mapped = [name for name, selector in mapping.groups.items() if selector.picks(host)]
        modules = _module_groups(module_path(host.addresses[0].module))
        groups = dict.fromkeys([EVERY_HOST, *mapped, *host.groups, *_metadata_groups(host), *modules])
        host.groups = [name for name in groups if name not in _IMPLICIT]
        names |= dict.fromkeys(host.groups)
    for group in inventory.groups.values():
        names |= dict.fromkeys(group.children)
    for name in names:
        if name not in inventory.groups:
            inventory.groups[name] = Group()
    _complete_for_kubespray(inventory)
    _refuse_circles(inventory)


@cache
def _module_groups(path: ModulePath) -> list[str]:
    return [group_name("_".join(("module", *path[:depth]))) for depth in range(1, len(path) + 1)]


def _metadata_groups(host: Host) -> Iterator[str]:
    for key in _METADATA_KEYS:
        if host.machine and key in host.machine.metadata:
            yield from map(group_name, str(host.machine.metadata[key]).split(","))


def _complete_for_kubespray(inventory: Inventory) -> None:
    groups = inventory.groups
    if parts := [name for name in _CLUSTER_PARTS if name in groups]:
        cluster = groups.setdefault(CLUSTER, Group())
        cluster.children += [name for name in parts if name not in cluster.children]
    if "kube_control_plane" in groups:
        groups.setdefault("etcd", Group(["kube_control_plane"]))


def _refuse_circles(inventory: Inventory) -> None:
    try:
        TopologicalSorter({name: group.children for name, group in inventory.groups.items()}).prepare()
    except CycleError as problem:
        raise error("Groups form a circle", " is a child of ".join(problem.args[1]) + ".") from None


def flattened(inventory: Inventory) -> list[dict[str, Json]]:
    """Each host with all the groups above it and their variables, since add_host cannot nest groups."""
    parents = defaultdict(list)
    for name, group in inventory.groups.items():
        for child in group.children:
            parents[child].append(name)

    @cache
    def depth(name: str) -> int:
        return 0 if name == "all" else 1 + max(map(depth, parents[name]), default=0)

    @cache
    def with_ancestors(name: str) -> frozenset[str]:
        return frozenset({name}).union(*map(with_ancestors, parents[name]))

    hosts = []
    for host in inventory.hosts.values():
        # Ansible's order of precedence: parents before children, then by name.
        above = frozenset({"all"}).union(*map(with_ancestors, host.groups))
        groups = sorted(above & inventory.groups.keys(), key=lambda name: (depth(name), name))
        variables = {key: value for name in groups for key, value in inventory.groups[name].variables.items()}
        groups = [name for name in groups if name not in _IMPLICIT]
        hosts.append({"name": host.name, "groups": groups, "variables": variables | host.variables})
    return hosts
