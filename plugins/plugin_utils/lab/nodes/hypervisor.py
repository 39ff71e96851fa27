"""Starts, stops and removes a lab's nodes. All state is on disk, so any process can carry on."""

from __future__ import annotations

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from ...lang.diagnostics import error
from ..machines import Machine
from . import access, cgroups, control, guest, images, loops, network
from .host import NODE_TOOLS, Say, install_missing, locked, why_unavailable
from .layout import Lab, Node
from .root import ensure_root


def prepare(home: Path, say: Say) -> None:
    """Installs and builds what is missing, and sets up the hub and the ways into it."""
    if reason := why_unavailable():
        raise error("The lab cannot run nodes here", f"Its {reason}.")
    install_missing(NODE_TOOLS, say)
    ensure_root(say)
    lab = Lab(home)
    lab.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(lab.lock):
        access.write_entrances(lab)
        network.ensure_hub(lab)


def remove_all(home: Path) -> None:
    """Removes every node with its disks, and all that `prepare` made but the cache."""
    lab = Lab(home)
    nodes = lab.nodes()
    with ThreadPoolExecutor(max_workers=32) as pool:
        list(pool.map(_remove, nodes))
    # These two find even a node whose folder somebody has deleted.
    cgroups.remove(lab.cgroup_prefix)
    loops.wait_until_freed(lab.folder)
    network.remove_hub(lab)
    lab.ssh_config.unlink(missing_ok=True)
    lab.in_network.unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        shutil.rmtree(lab.folder)


class ContainerHypervisor:
    """The `Hypervisor` whose machines are container nodes. `prepare` must have been called for the home."""

    def __init__(self, home: Path) -> None:
        self._lab = Lab(home)

    def start(self, machine: Machine) -> None:
        """Returns when systemd has finished booting, and so sshd is listening."""
        identity = guest.Identity.of(machine)
        node = self._lab.node(machine.id)
        if not network.has_hub(self._lab):
            raise error(f"The lab in {self._lab.home} is not up", "Run `groundwork lab up`.")
        _match_disks(node, machine)
        if control.ask(node.control, control.SYNC):
            return
        _clear_remains(node)
        if not node.lower.is_symlink():
            guest.install(node, ensure_root(lambda _: None))
        if machine.prefix_length:
            guest.require_own_address(node, identity)
        guest.customize(node, identity)
        guest.set_floating(node, machine.floating)
        _launch_supervisor(node)
        if not control.ask(node.control, control.SYNC):
            raise error(f"Machine {machine.name} did not start", node.log.read_text(errors="replace").strip())

    def stop(self, machine: Machine) -> None:
        node = self._lab.node(machine.id)
        control.ask(node.control, control.STOP)
        _clear_remains(node)

    def sync_disks(self, machine: Machine) -> None:
        node = self._lab.node(machine.id)
        _match_disks(node, machine)
        control.ask(node.control, control.SYNC)

    def sync_addresses(self, machine: Machine) -> None:
        node = self._lab.node(machine.id)
        if node.identity.exists():
            guest.set_floating(node, machine.floating)
            control.ask(node.control, control.SYNC)

    def destroy(self, machine: Machine) -> None:
        node = self._lab.node(machine.id)
        if node.folder.exists():
            _remove(node)
            access.trust(node, None)

    def delete_volume(self, volume: str) -> None:
        self._lab.volume(volume).unlink(missing_ok=True)


def _match_disks(node: Node, machine: Machine) -> None:
    images.link_volumes(node, machine.disks)
    images.match(node.disks, machine.disks)


def _launch_supervisor(node: Node) -> None:
    # The socket listens before the process exists, so a node is never starting without it showing.
    with control.listen(node.control) as listener, node.log.open("w") as log:
        supervisor = [sys.executable, "-m", f"{__package__}.supervisor"]
        subprocess.run(
            ["setsid", "--fork", *supervisor, node.lab.home, node.name, str(listener.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno()],
            check=True,
        )


def _clear_remains(node: Node) -> None:
    """A supervisor tidies up after itself, unless it was killed."""
    cgroups.remove(node.cgroup)
    loops.wait_until_freed(node.disks)
    network.unplug(node)


def _remove(node: Node) -> None:
    # Killing first spares the wait for a boot that hangs. Asking catches a node that had no groups yet.
    cgroups.remove(node.cgroup)
    control.ask(node.control, control.KILL)
    _clear_remains(node)
    shutil.rmtree(node.folder)
