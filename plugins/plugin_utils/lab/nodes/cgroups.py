"""A node's control groups: one in each hierarchy, found again by name alone after any crash."""

from __future__ import annotations

import os
import signal
from contextlib import suppress
from pathlib import Path

from .host import wait_until

MOUNTS = Path("/sys/fs/cgroup")
_KUBELET_CONTROLLERS = ("cpu", "cpuset", "io", "memory", "pids")


def is_unified() -> bool:
    return (MOUNTS / "cgroup.controllers").exists()


def legacy_parents(memberships: str, mounts: Path = MOUNTS) -> dict[Path, Path]:
    """Each mounted hierarchy of a v1 or hybrid host, and the group in it that /proc/self/cgroup names."""
    parents = {}
    for line in memberships.splitlines():
        _, controllers, group = line.split(":", 2)
        hierarchy = mounts / (controllers.removeprefix("name=") or "unified")
        if (hierarchy / "cgroup.procs").exists():
            own = hierarchy / group.lstrip("/")
            # A container is shown its own group in place of the whole hierarchy.
            parents[hierarchy] = own if own.is_dir() else hierarchy
    return parents


def create(name: str) -> dict[Path, Path]:
    """Makes the groups, and returns them by hierarchy."""
    if is_unified():
        # Under v2 a group with processes cannot pass controllers on, which rules out the caller's own.
        parents = {MOUNTS: MOUNTS}
        offered = (MOUNTS / "cgroup.controllers").read_text().split()
        passed_on = (MOUNTS / "cgroup.subtree_control").read_text().split()
        for controller in _KUBELET_CONTROLLERS:
            if controller in offered and controller not in passed_on:
                (MOUNTS / "cgroup.subtree_control").write_text(f"+{controller}")
    else:
        parents = legacy_parents(Path("/proc/self/cgroup").read_text())
    for parent in parents.values():
        (parent / name).mkdir()
        # A new v1 cpuset is empty, and takes no process until it is filled.
        if (parent / "cpuset.mem_exclusive").exists():
            for setting in ("cpuset.cpus", "cpuset.mems"):
                (parent / name / setting).write_text((parent / setting).read_text())
    return {hierarchy: parent / name for hierarchy, parent in parents.items()}


def remove(prefix: str) -> None:
    """Kills every process in the groups whose names start so, and removes the groups."""
    groups = []
    for folder, children, _ in os.walk(MOUNTS):
        groups += [Path(folder, child) for child in children if child.startswith(prefix)]
        children[:] = [child for child in children if not child.startswith("groundwork-")]

    def all_gone() -> bool:
        groups[:] = [group for group in groups if not _try_removing(group)]
        return not groups

    wait_until(all_gone, f"the processes in cgroups {prefix}* to end")


def _try_removing(group: Path) -> bool:
    for name, _, _ in os.walk(group, topdown=False):
        folder = Path(name)
        with suppress(OSError):
            for pid in map(int, (folder / "cgroup.procs").read_text().split()):
                # A process of another PID namespace is listed as 0, which to `kill` means our own group.
                if pid:
                    os.kill(pid, signal.SIGKILL)
            # A process that is frozen under v1 cannot die.
            if (freezer := folder / "freezer.state").exists():
                freezer.write_text("THAWED")
            folder.rmdir()
    return not group.exists()
