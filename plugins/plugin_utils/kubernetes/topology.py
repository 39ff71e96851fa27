"""The cluster's hosts as the inventory has them, checked against what each host reported."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Interface

from ...module_utils.kubernetes.model import Member, Report
from ...module_utils.serving import DNS_NAME
from .release import Release
from .settings import PREFIX, Settings


@dataclass(frozen=True)
class Host:
    inventory_name: str
    member: Member
    schedulable: bool
    # What Ansible connects to.
    ansible_host: str
    # None for a host that is not in this run: left out by --limit, unreachable or failed.
    report: Report | None

    @property
    def joined(self) -> bool:
        return bool(self.report and self.report["record"] and self.report["record"]["joined"])


def read_hosts(
    groups: Mapping[str, Sequence[str]],
    variables: Mapping[str, Mapping[str, str]],
    reports: Mapping[str, Report],
) -> list[Host]:
    """Control planes first, in the inventory's order."""
    control_planes, workers = dict.fromkeys(groups.get("kube_control_plane", ())), groups.get("kube_node", ())
    schedulable = set(workers)
    hosts = []
    for name in control_planes | dict.fromkeys(workers):
        given, report = variables[name], reports.get(name)
        # A member keeps its address when its default route moves.
        usual = report and (
            report["record"]["member"]["ip"] if report["record"] else report["default_address"]
        )
        member = Member(
            name=given.get(f"{PREFIX}node_name") or name,
            ip=given.get("ip") or usual or "",
            control_plane=name in control_planes,
        )
        hosts.append(Host(name, member, name in schedulable, given.get("ansible_host") or name, report))
    return hosts


def group_problems(hosts: Sequence[Host], etcd: Sequence[str], settings: Settings) -> Iterator[str]:
    control_planes = [host.inventory_name for host in hosts if host.member["control_plane"]]
    count = len(control_planes)
    if not count:
        yield "the group kube_control_plane is empty"
    elif count % 2 == 0:
        yield (
            f"kube_control_plane has {count} hosts, and each runs etcd, which needs an odd count: "
            f"{count} survive no more failures than {count - 1}"
        )
    if count > 1 and not settings.endpoint:
        yield f"several control planes need {PREFIX}endpoint, an address that leads to all of them"
    if etcd and set(etcd) != set(control_planes):
        yield "etcd runs on the control planes, so its group must be empty or equal to kube_control_plane"
    ranges = 2 ** (settings.node_prefix - settings.networks()[f"{PREFIX}pod_subnet"].prefixlen)
    if len(hosts) > ranges:
        yield f"{PREFIX}pod_subnet has room for {ranges} nodes of /{settings.node_prefix}, not {len(hosts)}"
    names, addresses = defaultdict(list), defaultdict(list)
    for host in hosts:
        names[host.member["name"]].append(host.inventory_name)
        addresses[host.member["ip"]].append(host.inventory_name)
    for what, users in (("node name", names), ("address", addresses)):
        for value, sharing in users.items():
            if value and len(sharing) > 1:
                yield f"{' and '.join(sharing)} have the same {what}, {value}"


def host_problems(host: Host, settings: Settings, release: Release) -> Iterator[str]:
    name, address, report = host.member["name"], host.member["ip"], host.report
    if not DNS_NAME.fullmatch(name) or len(name) > 63:
        yield (
            f"{name!r} cannot name a node, which takes at most 63 lower-case letters, digits, dashes "
            f"and dots; set {PREFIX}node_name"
        )
    if not report:
        return
    yield from report["obstacles"]
    if report["architecture"] not in release.architectures:
        yield f"it is {report['architecture']}, and the programs are for {' or '.join(release.architectures)}"
    interfaces = [IPv4Interface(text) for text in report["addresses"]]
    if not address:
        yield "it has no default route, so set `ip` to the address that the cluster is to use"
    elif address not in (str(interface.ip) for interface in interfaces):
        have = ", ".join(str(interface.ip) for interface in interfaces) or "none"
        yield f"`ip` must be one of its own IPv4 addresses ({have}), not {address}"
    # A member has addresses of the cluster's own making.
    if not report["record"]:
        for variable, network in settings.networks().items():
            for interface in interfaces:
                if interface.network.overlaps(network):
                    yield f"its network {interface.network} overlaps {variable} ({network})"
