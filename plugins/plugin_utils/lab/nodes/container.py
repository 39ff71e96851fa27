"""Turns a freshly forked PID 1 into a node: its namespaces, its mounts and then systemd."""

from __future__ import annotations

import os
import shutil
import socket
import stat
import uuid
from pathlib import Path
from typing import NoReturn

from . import cgroups, kernel
from .kernel import BIND, PRIVATE, READ_ONLY, RECURSIVE, REMOUNT, SHARED, Namespace, mount
from .layout import Node

# systemd says here when it has finished booting.
NOTIFY_SOCKET = "run/host/notify"

# Kernel-wide settings that kubelet insists on. It finds them as it wants them, and the host keeps its own.
_KUBELET_SYSCTLS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}
_CHARACTER_DEVICES = {
    "null": (1, 3),
    "zero": (1, 5),
    "full": (1, 7),
    "random": (1, 8),
    "urandom": (1, 9),
    "tty": (5, 0),
    # Programs need these names, but the real ones are the host's.
    "console": (1, 3),
    "kmsg": (1, 3),
}
_DROPPED_CAPABILITIES = {
    "sys_module": 16,
    "sys_rawio": 17,
    "sys_time": 25,
    "audit_control": 30,
    "mac_admin": 33,
    "syslog": 34,
    "audit_read": 37,
}


def enter(node: Node, hostname: str, groups: dict[Path, Path]) -> None:
    for group in groups.values():
        (group / "cgroup.procs").write_text("0")
    kernel.unshare(Namespace.MOUNT | Namespace.UTS | Namespace.IPC | Namespace.NETWORK | Namespace.CGROUP)
    mount("", "/", flags=PRIVATE | RECURSIVE)
    socket.sethostname(hostname)
    root = _mount_root(node)
    _mount_proc(root)
    _mount_sys(root / "sys", groups)
    _mount_dev(root / "dev")
    kernel.change_root(root)
    mount("", "/", flags=SHARED | RECURSIVE)


def run_systemd() -> NoReturn:
    kernel.forbid_swap()
    for number in _DROPPED_CAPABILITIES.values():
        kernel.drop_capability(number)
    os.setsid()
    os.execve("/sbin/init", ["/sbin/init"], {"container": "lab", "NOTIFY_SOCKET": f"/{NOTIFY_SOCKET}"})


def _mount_root(node: Node) -> Path:
    # Relative names keep the home's commas and colons out of the mount options.
    os.chdir(node.folder)
    # A volatile overlay never syncs, which spares the host's disk, but it leaves a mark in its work folder.
    shutil.rmtree("work", ignore_errors=True)
    for name in ("work", "root", "containerd"):
        Path(name).mkdir(exist_ok=True)
    root = Path("root")
    layers = f"lowerdir={node.lower.name},upperdir={node.upper.name},workdir=work"
    mount("overlay", root, "overlay", options=f"{layers},volatile")
    # containerd makes overlays of its own, whose upper layers cannot be on an overlay.
    (root / "var/lib/containerd").mkdir(exist_ok=True)
    mount("containerd", root / "var/lib/containerd", flags=BIND)
    _mount_tmpfs(root / "run")
    (root / NOTIFY_SOCKET).parent.mkdir()
    return root


def _mount_proc(root: Path) -> None:
    proc = root / "proc"
    mount("proc", proc, "proc")
    # Only the network's settings are the node's own.
    for folder, access in ((proc / "sys", READ_ONLY), (proc / "sys/net", 0)):
        mount(folder, folder, flags=BIND)
        mount("", folder, flags=BIND | REMOUNT | access)
    stand_ins = {
        **{f"sys/{name}": value for name, value in _KUBELET_SYSCTLS.items()},
        # Ansible's reboot module waits for this to change.
        "sys/kernel/random/boot_id": uuid.uuid4(),
        "swaps": "Filename\t\t\t\tType\t\tSize\t\tUsed\t\tPriority",
        "sysrq-trigger": "",
    }
    for name, value in stand_ins.items():
        if (proc / name).exists():
            file = root / "run/host" / name.replace("/", ".")
            file.write_text(f"{value}\n")
            mount(file, proc / name, flags=BIND)


def _mount_sys(sys: Path, groups: dict[Path, Path]) -> None:
    mount("sysfs", sys, "sysfs", READ_ONLY)
    # These hide the host's disks and controllers, and make room for the node's.
    _mount_tmpfs(sys / "block")
    _mount_tmpfs(sys / "bus/pci/devices")
    mounts = sys / "fs/cgroup"
    if not cgroups.is_unified():
        _mount_tmpfs(mounts)
        for alias in filter(Path.is_symlink, cgroups.MOUNTS.iterdir()):
            (mounts / alias.name).symlink_to(alias.readlink().name)
    for hierarchy, group in groups.items():
        target = mounts / hierarchy.relative_to(cgroups.MOUNTS)
        target.mkdir(exist_ok=True)
        mount(group, target, flags=BIND)


def _mount_dev(dev: Path) -> None:
    _mount_tmpfs(dev)
    for name, number in _CHARACTER_DEVICES.items():
        os.mknod(dev / name, stat.S_IFCHR, os.makedev(*number))
        (dev / name).chmod(0o666)
    (dev / "disk/by-path").mkdir(parents=True)
    (dev / "disk/by-id").mkdir()
    (dev / "pts").mkdir()
    mount("devpts", dev / "pts", "devpts", options="newinstance,ptmxmode=0666,mode=0620,gid=5")
    (dev / "ptmx").symlink_to("pts/ptmx")


def _mount_tmpfs(target: Path) -> None:
    mount("tmpfs", target, "tmpfs", options="mode=755")
