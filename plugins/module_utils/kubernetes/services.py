"""The settings of the kernel, containerd and the kubelet."""

from __future__ import annotations

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..node import HEADER, UNITS, Node, run
from .ownership import read_record
from .programs import own_containerd
from .registries import REGISTRIES

_CONTAINERD = Path("/etc/containerd/config.toml")
_KUBELET_SETTINGS = Path("/etc/kubernetes/kubelet.d")

# What shows that a module is loaded or built in.
_MODULE_SIGNS = {
    "overlay": "/sys/module/overlay",
    "vxlan": "/sys/module/vxlan",
    "br_netfilter": "/proc/sys/net/bridge",
}
# containerd 1.6 to 2.x all read version 2.
_CONTAINERD_CONFIG = """\
version = 2

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = {pause_image}
restrict_oom_score_adj = {container}

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = true

[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/opt/cni/bin"

[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "{registries}"
"""
_CONTAINERD_UNIT = """\
[Unit]
Description=containerd
After=network.target local-fs.target
RequiresMountsFor=/var/lib/containerd

[Service]
Type=notify
ExecStart={program}
Restart=always
RestartSec=2
# Containers outlive a restart of containerd.
KillMode=process
Delegate=yes
TasksMax=infinity
LimitNOFILE=1048576
OOMScoreAdjust=-999

[Install]
WantedBy=multi-user.target
"""
_KUBELET_UNIT = f"""\
[Unit]
Description=Kubernetes node agent
Wants=network-online.target containerd.service
After=network-online.target containerd.service
RequiresMountsFor=/var/lib/kubelet /var/lib/etcd
ConditionPathExists=/var/lib/kubelet/config.yaml
StartLimitIntervalSec=0

[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/local/bin/kubelet --config=/var/lib/kubelet/config.yaml --config-dir={_KUBELET_SETTINGS} \\
  --kubeconfig=/etc/kubernetes/kubelet.conf --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf \\
  $KUBELET_KUBEADM_ARGS
Restart=always
RestartSec=2

[Install]
WantedBy=multi-user.target
"""
_KUBELET_IN_CONTAINER = {
    # Makes the kubelet stop rather than set a sysctl of the host.
    "protectKernelDefaults": True,
    # The disk that it sees is the host's, which evicting pods would not empty.
    "imageGCHighThresholdPercent": 100,
    "evictionHard": {"nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%"},
}


def configure_kernel(node: Node, network_plugin: str, container: bool) -> None:
    """In a container, only what belongs to its own network namespace."""
    if not container:
        # Other pod networks put pods on a bridge, whose traffic kube-proxy must see.
        modules = ["overlay", "vxlan" if network_plugin == "vxlan" else "br_netfilter"]
        node.write(Path("/etc/modules-load.d/kubernetes.conf"), HEADER + "".join(f"{m}\n" for m in modules))
        for module in modules:
            if not Path(_MODULE_SIGNS[module]).exists() and node.will(f"load the kernel module {module}"):
                run("modprobe", module)
    # Named to come after 99-sysctl.conf, where hardened images turn forwarding off.
    node.write(Path("/etc/sysctl.d/99-z-kubernetes.conf"), HEADER + "net.ipv4.ip_forward = 1\n")
    forwarding = Path("/proc/sys/net/ipv4/ip_forward")
    if forwarding.read_text().strip() != "1" and node.will("turn on IP forwarding"):
        forwarding.write_text("1")


def configure_containerd(node: Node, pause_image: str, container: bool) -> None:
    theirs = _CONTAINERD.exists() and not _CONTAINERD.read_bytes().startswith(HEADER.encode())
    backup = _CONTAINERD.with_suffix(".toml.original")
    if theirs and not backup.exists() and node.will(f"keep {_CONTAINERD} as {backup}"):
        shutil.copy2(_CONTAINERD, backup)
    config = _CONTAINERD_CONFIG.format(
        pause_image=json.dumps(pause_image), container=json.dumps(container), registries=REGISTRIES
    )
    program = own_containerd(node) or "/usr/local/bin/containerd"
    unit = _CONTAINERD_UNIT.format(program=program)
    node.write(_CONTAINERD, HEADER + config)
    node.write(UNITS / "containerd.service", HEADER + unit)
    node.service("containerd.service", [config, unit, node.stamps.get(program)])


def configure_kubelet(node: Node, overrides: Mapping[str, Any], container: bool) -> None:
    settings = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        **(_KUBELET_IN_CONTAINER if container else {}),
        **overrides,
    }
    text = json.dumps(settings, indent=2, sort_keys=True) + "\n"
    node.write(_KUBELET_SETTINGS / "50-groundwork.conf", text)
    node.write(UNITS / "kubelet.service", HEADER + _KUBELET_UNIT)
    record = read_record()
    inputs = [text, _KUBELET_UNIT, node.stamps.get("/usr/local/bin/kubelet")]
    # On a new node it is kubeadm that starts the kubelet.
    node.service("kubelet.service", inputs, start=bool(record and record["joined"]))
