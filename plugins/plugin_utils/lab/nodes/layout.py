"""Where a lab keeps its nodes, and the names that they take outside its home."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


class Lab:
    def __init__(self, home: Path) -> None:
        self.home = home.resolve()
        self.ssh_config = self.home / "ssh_config"
        self.in_network = self.home / "in-network"
        self.folder = self.home / "nodes"
        self.lock = self.folder / "lock"
        self.hub = self.folder / "hub"
        self.key = self.folder / "id_ed25519"
        self.known_hosts = self.folder / "known_hosts"
        self.cgroup_prefix = f"groundwork-{_digest(str(self.home))}-"

    def node(self, machine_id: str) -> Node:
        return Node(self, _digest(machine_id))

    def volume(self, volume_id: str) -> Path:
        return self.folder / f"volume-{_digest(volume_id)}.img"

    def nodes(self) -> list[Node]:
        return [Node(self, path.name) for path in sorted(self.folder.glob("*")) if path.is_dir()]


class Node:
    def __init__(self, lab: Lab, name: str) -> None:
        self.lab = lab
        self.name = name
        self.cgroup = lab.cgroup_prefix + name
        self.folder = lab.folder / name
        # The root is an overlay of `upper` on the cached root, which `lower` links to.
        self.lower = self.folder / "lower"
        self.upper = self.folder / "upper"
        self.disks = self.folder / "disks"
        self.identity = self.folder / "identity.json"
        self.floating = self.folder / "floating"
        self.control = self.folder / "control"
        self.journal = self.upper / "var/log/journal"
        self.log = self.folder / "supervisor.log"
