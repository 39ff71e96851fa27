"""Whose node this is."""

from __future__ import annotations

from pathlib import Path

from ..node import STATE, NodeError, read_json, write_json
from .model import Record, fingerprint

AUTHORITY = Path("/etc/kubernetes/pki/ca.crt")

_STATE = STATE / "kubernetes"
_RECORD = _STATE / "node.json"
# Patterns of what each installer leaves. Kubespray uses kubeadm, so it comes first.
_OTHER_INSTALLERS = {
    "RKE2": ("etc/rancher/rke2/*", "var/lib/rancher/rke2/*", "usr/local/bin/rke2", "usr/bin/rke2"),
    "k3s": ("etc/rancher/k3s/*", "var/lib/rancher/k3s/*", "usr/local/bin/k3s"),
    "k0s": ("var/lib/k0s/*",),
    "MicroK8s": ("var/snap/microk8s/*",),
    "Kubespray": ("etc/kubernetes/kubelet.env", "etc/kubernetes/kubeadm-config.yaml", "etc/etcd.env"),
    "a kubelet package": ("usr/lib/systemd/system/kubelet.service", "lib/systemd/system/kubelet.service"),
}
_KUBEADM = (
    "etc/kubernetes/*.conf",
    "etc/kubernetes/pki/ca.crt",
    "etc/kubernetes/manifests/*.yaml",
    "var/lib/kubelet/config.yaml",
    "var/lib/etcd/member",
)
# The role itself makes these before the node has a record.
_UNPREPARED = {
    "another installer": ("etc/systemd/system/kubelet.service",),
    "another user of containerd, such as Docker": ("run/containerd/io.containerd.runtime.v2.task/*/*",),
}


def save_record(record: Record) -> None:
    write_json(_RECORD, record)


def read_record(root: Path = Path("/")) -> Record | None:
    """The node's record, unless `kubeadm reset` or a failure left nothing that it could describe."""
    record: Record | None = read_json(_under(root, _RECORD))
    return record if _first_match(root, _KUBEADM) else None


def foreign_owner(root: Path = Path("/")) -> str | None:
    """Says who else has set this host up, and what shows it."""
    record = read_record(root)
    suspects = dict(_OTHER_INSTALLERS)
    authority = _under(root, AUTHORITY)
    found_authority = fingerprint(authority.read_bytes()) if authority.exists() else None
    if not record or (found_authority and record["authority"] not in ("", found_authority)):
        suspects["kubeadm"] = _KUBEADM
    if not _under(root, _STATE).exists():
        suspects.update(_UNPREPARED)
    for name, patterns in suspects.items():
        found = _first_match(root, patterns)
        if found:
            return f"it was set up by {name}, not by this role (found /{found.relative_to(root)})"
    return None


def require_own() -> None:
    owner = foreign_owner()
    if owner:
        raise NodeError(f"This host is left alone: {owner}.")


def _under(root: Path, path: Path) -> Path:
    return root / path.relative_to("/")


def _first_match(root: Path, patterns: tuple[str, ...]) -> Path | None:
    return next((path for pattern in patterns for path in sorted(root.glob(pattern))), None)
