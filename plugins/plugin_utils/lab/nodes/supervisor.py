"""The process that stands for one powered-on machine. It outlives whoever started it.

It boots the node, boots it again after `reboot`, keeps its devices up to date, and ends when the node powers
off. If it is killed, the kernel kills the node and frees its mounts and loop devices.
"""

from __future__ import annotations

import os
import select
import signal
import socket
import sys
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from ...lang.diagnostics import GroundworkError, error
from . import cgroups, container, control, kernel, loops, network
from .disks import Disks
from .guest import Identity
from .layout import Lab, Node

_BOOT_SECONDS = 180
_SHUTDOWN_SECONDS = 30
_POWER_OFF = signal.SIGRTMIN + 4
# The kernel reports `reboot` inside a PID namespace as its PID 1 dying of this signal.
_REBOOTED = signal.SIGHUP
_NETLINK_KOBJECT_UEVENT = 15


class Boot:
    """One run of a node, from power-on to power-off. Whatever it sets up, `undo` takes down."""

    def __init__(self, node: Node, undo: ExitStack) -> None:
        identity = Identity.read(node)
        undo.callback(loops.wait_until_freed, node.disks)
        undo.callback(network.unplug, node)
        undo.callback(cgroups.remove, node.cgroup)
        groups = cgroups.create(node.cgroup)
        ours, theirs = socket.socketpair()
        self._pid = kernel.fork_as_init()
        if not self._pid:
            ours.close()
            _become_node(node, identity.hostname, groups, theirs)
        theirs.close()
        undo.enter_context(ours)
        self._ended = os.pidfd_open(self._pid)
        undo.callback(os.close, self._ended)
        root = Path(f"/proc/{self._pid}/root")
        self._disks = undo.enter_context(closing(Disks(node.disks, root)))
        undo.callback(self._pull_plug)
        if not ours.recv(1):
            raise error("Its file systems could not be mounted")
        self._kernel_events = undo.enter_context(_kernel_events())
        self._disks.sync()
        self._node, self._address = node, identity.ip
        self._floating: set[str] = set()
        if address := identity.ip:
            network.plug_in(node, self._pid, address, identity.prefix_length)
            undo.callback(lambda: network.withdraw_floating(node, address, self._floating))
            self._route_floating()
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
            notices.bind(str(root / container.NOTIFY_SOCKET))
            ours.send(b".")
            self._wait_for_systemd(notices, node)

    def serve(self, listener: socket.socket) -> bool:
        """Answers requests until the node is off. True if it wants to boot again."""
        while True:
            ready = self._wait(listener)
            if self._ended in ready:
                return self._wants_reboot()
            if listener in ready:
                connection, _ = listener.accept()
                request = connection.recv(control.MESSAGE_BYTES)
                if request == control.STOP:
                    os.kill(self._pid, _POWER_OFF)
                    select.select([self._ended], [], [], _SHUTDOWN_SECONDS)
                if request in (control.STOP, control.KILL):
                    # Left open, so that the caller waits until this process has ended.
                    connection.detach()
                    return False
                with connection, suppress(ConnectionError):
                    connection.send(self._sync())

    def _sync(self) -> bytes:
        try:
            self._disks.sync()
            self._route_floating()
        except (GroundworkError, OSError) as problem:
            return str(problem).encode()
        return control.DONE

    def _route_floating(self) -> None:
        if self._address:
            wanted = set(self._node.floating.read_text().split())
            network.route_floating(self._node, self._pid, self._address, self._floating, wanted)
            self._floating = wanted

    def _wait(self, other: socket.socket, seconds: float | None = None) -> list[socket.socket | int]:
        watched: list[socket.socket | int] = [self._ended, self._kernel_events, other]
        ready = select.select(watched, [], [], seconds)[0]
        if self._kernel_events in ready:
            # What the events say does not matter, so neither does losing some.
            with suppress(OSError):
                while self._kernel_events.recv(1):
                    pass
            # The node's /dev is gone once it is going down.
            with suppress(FileNotFoundError, ProcessLookupError):
                self._disks.show_devices()
        return ready

    def _wait_for_systemd(self, notices: socket.socket, node: Node) -> None:
        deadline = time.monotonic() + _BOOT_SECONDS
        while (remaining := deadline - time.monotonic()) > 0:
            ready = self._wait(notices, remaining)
            if notices in ready:
                if b"READY=1" in notices.recv(control.MESSAGE_BYTES).splitlines():
                    return
            elif self._ended in ready:
                break
        raise error("systemd did not finish booting", f"Its journal is in {node.journal}.")

    def _wants_reboot(self) -> bool:
        result = os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOWAIT)
        return result is not None and result.si_code == os.CLD_KILLED and result.si_status == _REBOOTED

    def _pull_plug(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)


def _become_node(node: Node, hostname: str, groups: dict[Path, Path], supervisor: socket.socket) -> None:
    try:
        container.enter(node, hostname, groups)
        # The supervisor plugs in the disks and the network before systemd looks for them.
        supervisor.send(b".")
        if supervisor.recv(1):
            container.run_systemd()
    except OSError as problem:
        print(problem, file=sys.stderr, flush=True)
    finally:
        os._exit(1)


def _kernel_events() -> socket.socket:
    events = socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_KOBJECT_UEVENT)
    events.bind((0, 1))
    events.setblocking(False)
    return events


def supervise(node: Node, listener: socket.socket) -> None:
    os.chdir("/")
    os.umask(0o022)
    listener.set_inheritable(False)
    again = True
    while again:
        with ExitStack() as undo:
            again = Boot(node, undo).serve(listener)


if __name__ == "__main__":
    home, name, descriptor = sys.argv[1:]
    with socket.socket(fileno=int(descriptor)) as inherited:
        try:
            supervise(Node(Lab(Path(home)), name), inherited)
        except (GroundworkError, OSError) as failure:
            # Said before the socket closes, which is when the hypervisor reads it.
            print(failure, file=sys.stderr, flush=True)
