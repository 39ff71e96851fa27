"""Looks at a host and changes nothing."""

from __future__ import annotations

import os
import platform
from pathlib import Path

from ..node import NodeError, attempt, default_address, find, in_container, ip
from .api import Api, admin_credential
from .model import Report, fingerprint
from .network import DEVICE
from .ownership import foreign_owner, read_record

_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
# The kubelet insists on these, and they belong to the whole kernel.
_KUBELET_SYSCTLS = {
    "vm.overcommit_memory": "1",
    "vm.panic_on_oom": "0",
    "kernel.panic": "10",
    "kernel.panic_on_oops": "1",
    "kernel.keys.root_maxkeys": "1000000",
    "kernel.keys.root_maxbytes": "25000000",
}


def survey() -> Report:
    if os.geteuid() != 0:
        raise NodeError("Kubernetes can be set up by root only: allow `become` on this host.")
    if not Path("/run/systemd/system").is_dir() or not find("ip"):
        raise NodeError("A Kubernetes node needs systemd and the `ip` command.")
    container, record, owner = in_container(), read_record(), foreign_owner()
    obstacles = [owner] if owner else []
    if container:
        obstacles += kernel_obstacles(Path("/proc/sys"))
    # The pod network's devices outlive `kubeadm reset`, and are no network of the host's.
    links = [link for link in ip("address") if not link["ifname"].startswith((DEVICE, "veth"))]
    addresses = [address for link in links for address in link["addr_info"]]
    report = Report(
        architecture=_ARCHITECTURES.get(platform.machine(), platform.machine()),
        container=container,
        addresses=[f"{a['local']}/{a['prefixlen']}" for a in addresses if a["scope"] != "host"],
        default_address=default_address(),
        obstacles=obstacles,
        firewalls=_firewalls(),
        record=record,
        registered=None,
        api_problem="",
        admin_certificate="",
    )
    if record and record["joined"] and record["member"]["control_plane"] and not owner:
        try:
            report["admin_certificate"] = fingerprint(admin_credential("client-certificate-data"))
            report["registered"] = Api().registered_nodes()
        except (NodeError, OSError) as problem:
            report["api_problem"] = str(problem)
    return report


def kernel_obstacles(sysctls: Path) -> list[str]:
    wrong = [
        f"{name}={wanted}"
        for name, wanted in _KUBELET_SYSCTLS.items()
        if (sysctls / name.replace(".", "/")).read_text().strip() != wanted
    ]
    if not wrong:
        return []
    return [f"it is a container, and the kubelet needs {', '.join(wrong)}, which only its host may set"]


def _firewalls() -> list[str]:
    active = {
        "firewalld": find("firewalld") and attempt("systemctl", "is-active", "firewalld").returncode == 0,
        "ufw": find("ufw") and "Status: active" in attempt("ufw", "status").stdout,
    }
    return [name for name, on in active.items() if on]
