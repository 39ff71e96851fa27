"""What makes a copy of the cached root one particular node. Written while the node is off."""

from __future__ import annotations

import json
import re
import uuid
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict, dataclass
from ipaddress import IPv4Address
from pathlib import Path

from ...lang.diagnostics import error
from ..machines import GATEWAY, NETWORK, Machine
from . import access
from .layout import Node

_HOST_KEY = "etc/ssh/ssh_host_ed25519_key"
_UNITS = "etc/systemd/system"
_FILES = {
    "etc/resolv.conf": f"nameserver {GATEWAY}\n",
    "etc/sudoers.d/debian": "debian ALL=(ALL) NOPASSWD: ALL\n",
    "etc/ssh/sshd_config.d/lab.conf": f"""\
HostKey /{_HOST_KEY}
AuthorizedKeysFile .ssh/authorized_keys /etc/ssh/lab_authorized_keys
PasswordAuthentication no
# PAM is slow, and its login ID cannot be set without a capability that nodes lack.
UsePAM no
# Every client comes from the hub's one address.
PerSourcePenalties no
MaxStartups 100
""",
    # Otherwise a node with pods takes 90 s to stop.
    "etc/systemd/system.conf.d/lab.conf": "[Manager]\nDefaultTimeoutStopSec=5s\n",
    "etc/systemd/journald.conf.d/lab.conf": "[Journal]\nReadKMsg=no\nSystemMaxUse=64M\n",
    f"{_UNITS}/lab-fstab.service": """\
[Unit]
Description=Mount the devices in fstab, which systemd skips in a container
DefaultDependencies=no
Before=local-fs.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/bin/mount --all
""",
}
# These would act on the host's kernel or disks, or look for a network that is not there.
_MASKED = (
    "apt-daily.timer",
    "apt-daily-upgrade.timer",
    "console-getty.service",
    "dev-hugepages.mount",
    "e2scrub_all.timer",
    "e2scrub_reap.service",
    "fstrim.timer",
    "getty-static.service",
    "proc-sys-fs-binfmt_misc.automount",
    "swap.target",
    "sys-fs-fuse-connections.mount",
    "sys-kernel-config.mount",
    "sys-kernel-debug.mount",
    "sys-kernel-tracing.mount",
    "systemd-binfmt.service",
    "systemd-modules-load.service",
    "systemd-pstore.service",
    "systemd-remount-fs.service",
)
_LINKS = {
    f"{_UNITS}/local-fs.target.wants/lab-fstab.service": "../lab-fstab.service",
    **{f"{_UNITS}/{unit}": "/dev/null" for unit in _MASKED},
}


@dataclass(frozen=True)
class Identity:
    hostname: str
    address: str | None
    prefix_length: int | None = None  # None: the node is in NETWORK
    public_key: str | None = None

    @classmethod
    def of(cls, machine: Machine) -> Identity:
        """As guest customization does, turns whatever a host name cannot hold into hyphens."""
        if machine.prefix_length:
            address = IPv4Address(machine.address)
            allowed = address != GATEWAY and not (address.is_loopback or address.is_multicast)
        else:
            allowed = not machine.address or machine.address in map(str, list(NETWORK.hosts())[1:])
        if not allowed:
            raise error(
                f"Machine {machine.name} cannot have the address {machine.address}",
                f"Nodes live in {NETWORK}, where {GATEWAY} is the gateway.",
            )
        hostname = re.sub(r"[^A-Za-z0-9.-]+", "-", machine.hostname)[:63].strip(".-")
        return cls(hostname or "debian", machine.address, machine.prefix_length, machine.public_key)

    @classmethod
    def read(cls, node: Node) -> Identity:
        return cls(**json.loads(node.identity.read_text()))

    @property
    def ip(self) -> IPv4Address | None:
        return IPv4Address(self.address) if self.address else None


def install(node: Node, root: Path) -> None:
    """Gives a new node its settings, machine ID and host key. The link to `root` marks the work as done."""
    files = {
        **_FILES,
        "etc/machine-id": f"{uuid.uuid4().hex}\n",
    }
    for name, text in files.items():
        _write(node, name, text)
    for name, target in _LINKS.items():
        _vacate(node, name).symlink_to(target)
    access.generate_key(node.upper / _HOST_KEY)
    node.lower.symlink_to(root)


def customize(node: Node, identity: Identity) -> None:
    """Leaves the node's own edits to /etc/hosts alone unless its name or address has changed."""
    if not node.identity.exists() or Identity.read(node) != identity:
        _write(node, "etc/hostname", f"{identity.hostname}\n")
        own = f"{identity.address or '127.0.1.1'} {identity.hostname}"
        _write(node, "etc/hosts", f"127.0.0.1 localhost\n::1 localhost\n{own}\n")
        keys = filter(None, (access.public_key(node.lab.key), identity.public_key))
        _write(node, "etc/ssh/lab_authorized_keys", "".join(f"{key.strip()}\n" for key in keys))
        node.identity.write_text(json.dumps(asdict(identity)))
    access.trust(node, identity.address, access.public_key(node.upper / _HOST_KEY))


def require_own_address(node: Node, identity: Identity) -> None:
    """A cloud may use an address once in each of its networks, but all nodes share one bridge."""
    for other in node.lab.nodes():
        with suppress(FileNotFoundError, ValueError):  # it is being made or removed
            if other.name != node.name and (held := Identity.read(other)).address == identity.address:
                raise error(
                    f"Node {held.hostname} already has the address {identity.address}",
                    "The lab's nodes cannot live in networks that overlap.",
                )


def set_floating(node: Node, addresses: Collection[str]) -> None:
    """The supervisor routes these when it is next asked to sync, and at each boot."""
    node.floating.write_text(" ".join(addresses))
    access.trust(node, Identity.read(node).address, access.public_key(node.upper / _HOST_KEY), addresses)


def _vacate(node: Node, name: str) -> Path:
    """A free path in the node's root. Modes are explicit because they hide those of the cached root."""
    for parent in reversed(Path(name).parents):
        if not (folder := node.upper / parent).exists():
            folder.mkdir()
            folder.chmod(0o755)
    # The node may have put a link here, which from outside would lead to a file of the host.
    (node.upper / name).unlink(missing_ok=True)
    return node.upper / name


def _write(node: Node, name: str, text: str) -> None:
    path = _vacate(node, name)
    path.write_text(text)
    path.chmod(0o644)
