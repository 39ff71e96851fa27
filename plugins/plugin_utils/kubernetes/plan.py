"""Decides what each host is to do, or refuses with every reason at once."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ...module_utils.kubernetes.model import Cluster
from ..lang.diagnostics import error
from . import kubeconfig
from .bundle import Bundle, read_bundle
from .membership import choose_leader, cluster_problems, records
from .release import DEFAULT_VERSION, Release, upstream
from .settings import PREFIX, Settings, setting_problems
from .topology import Host, group_problems, host_problems


def refuse(problems: Iterable[str]) -> None:
    if lines := [f"\n- {problem}" for problem in problems]:
        raise error("No host was changed, because:" + "".join(lines))


def make_plan(settings: Settings, hosts: Sequence[Host], etcd: Sequence[str]) -> dict[str, Any]:
    """The result of module `kubernetes_plan`. Paths in the settings are absolute."""
    refuse(setting_problems(settings))
    built = next((record["cluster"] for record in records(hosts).values()), None)
    release = _release(settings, built)
    refuse(
        [
            *group_problems(hosts, etcd, settings),
            *(
                f"{h.inventory_name}: {problem}"
                for h in hosts
                for problem in host_problems(h, settings, release)
            ),
        ]
    )
    cluster, leader = _cluster(settings, release, hosts, built), choose_leader(hosts)
    refuse(cluster_problems(hosts, leader, cluster))
    assert leader.report
    present = [host for host in hosts if host.report]
    joining = [host for host in present if not host.joined and host is not leader]
    # A run can end between a host's joining and its being given a range.
    registered = leader.report["registered"] or {}
    settled = all(host.joined and registered[host.member["name"]]["pod_range"] for host in present)
    plan = {
        "cluster": cluster,
        "leader": leader.inventory_name,
        "running": leader.joined,
        "registered": registered,
        "enrolling": not settled,
        "joining_control_planes": [host.inventory_name for host in joining if host.member["control_plane"]],
        "joining_workers": [host.inventory_name for host in joining if not host.member["control_plane"]],
        "hosts": {host.inventory_name: _host_plan(host, release) for host in present},
        "addresses": {host.member["name"]: host.member["ip"] for host in present},
        "schedulable": {h.member["name"]: h.schedulable for h in present if h.member["control_plane"]},
        "bundle": settings.bundle,
        "pause_image": release.pause_image,
        "kubeconfig": _kubeconfig_plan(settings, leader),
    }
    if isinstance(release, Bundle) and not all(host.joined for host in present):
        release.verify()
    return plan


def _release(settings: Settings, built: Cluster | None) -> Release:
    version = settings.version.removeprefix("v")
    if settings.bundle:
        bundle = read_bundle(Path(settings.bundle))
        wanted = {"version": version, "etcd_tag": settings.etcd_tag, "coredns_tag": settings.coredns_tag}
        refuse(
            f"{PREFIX}{name} is {value}, but the bundle holds {getattr(bundle, name)}"
            for name, value in wanted.items()
            if value not in ("", getattr(bundle, name))
        )
        return bundle
    release = upstream(settings, version or (built["version"] if built else DEFAULT_VERSION))
    urls = {item["source"] for kind in release.architectures for item in release.artifacts(kind, True)}
    # A pin with a typing error in it would silently pin nothing.
    refuse(
        f"{PREFIX}checksums has {url}, which is not downloaded" for url in settings.checksums.keys() - urls
    )
    return release


def _cluster(settings: Settings, release: Release, hosts: Sequence[Host], built: Cluster | None) -> Cluster:
    containers = any(host.report and host.report["container"] for host in hosts)
    return Cluster(
        cluster_name=settings.cluster_name,
        version=release.version,
        endpoint=settings.endpoint and _with_port(settings.endpoint),
        certificate_names=sorted(set(settings.certificate_names)),
        pod_subnet=str(settings.networks()[f"{PREFIX}pod_subnet"]),
        service_subnet=str(settings.networks()[f"{PREFIX}service_subnet"]),
        node_prefix=settings.node_prefix,
        dns_domain=settings.dns_domain,
        network_plugin=settings.network_plugin,
        vxlan_port=settings.vxlan_port,
        image_repository=release.image_repository,
        etcd_tag=release.etcd_tag,
        coredns_tag=release.coredns_tag,
        shared_kernel=containers or bool(built and built["shared_kernel"]),
    )


def _host_plan(host: Host, release: Release) -> dict[str, Any]:
    assert host.report
    control_plane = host.member["control_plane"]
    return {
        "member": host.member,
        "artifacts": release.artifacts(host.report["architecture"], control_plane),
        "images": release.images(control_plane),
    }


def _kubeconfig_plan(settings: Settings, leader: Host) -> dict[str, Any]:
    assert leader.report
    # A name in ansible_host may mean something to SSH alone, and loopback is a forwarded SSH port.
    dialled = re.fullmatch(r"(?!127\.)\d+(\.\d+){3}", leader.ansible_host)
    address = (
        settings.kubeconfig_server or settings.endpoint or (dialled[0] if dialled else leader.member["ip"])
    )
    server, stale = f"https://{_with_port(address)}", False
    if settings.kubeconfig:
        path, record = Path(settings.kubeconfig), leader.report["record"]
        document = kubeconfig.read_own(path, settings.cluster_name, record["authority"] if record else None)
        certificate = leader.report["admin_certificate"]
        stale = not kubeconfig.is_current(path, document, settings.cluster_name, server, certificate)
    return {"path": settings.kubeconfig, "server": server, "stale": stale}


def _with_port(address: str) -> str:
    return address if ":" in address else f"{address}:6443"
