"""Runs a plan's steps. Decides nothing, but stops where the node no longer matches the plan."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import replace

from . import fstab, steps
from .contents import sample
from .devices import Device, read_device
from .errors import DiskError
from .facts import read_fstab
from .journal import read_journal, write_journal
from .node import Node, replace_file
from .plan_mount import files_in_the_way
from .usage import first_file, is_claimed

_DEVICE_SECONDS = 20.0
_POLL_SECONDS = 0.05


def execute(node: Node, step: steps.Step) -> None:
    _EFFECTS[type(step)](node, step)


def _command(node: Node, step: steps.Command) -> None:
    if step.device:
        _await_device(node, step.device, lambda device: True)
    node.run(*step.command, stdin=step.stdin, accept=step.accept)


def _begin_format(node: Node, step: steps.BeginFormat) -> None:
    _await_device(node, step.disk, lambda device: device.size == step.size)
    path = node.path(f"/dev/{step.disk}")
    if is_claimed(path) or sample(path, 0, step.size).digest != step.digest:
        raise DiskError("something else began to use it after it was examined")
    journal = read_journal(node)
    write_journal(node, replace(journal, unformatted=(*journal.unformatted, step.partuuid)))


def _end_format(node: Node, step: steps.EndFormat) -> None:
    journal = read_journal(node)
    others = tuple(partuuid for partuuid in journal.unformatted if partuuid != step.partuuid)
    write_journal(node, replace(journal, unformatted=others))


def _spend_consent(node: Node, step: steps.SpendConsent) -> None:
    journal = read_journal(node)
    write_journal(node, replace(journal, spent=(*journal.spent, step.token)))


def _show_partition(node: Node, step: steps.ShowPartition) -> None:
    # udev rereads a table that was just written, and partx fails if it comes second. The outcome decides.
    _settle_udev(node)
    complaint = node.run("partx", "--update", f"/dev/{step.disk}", accept=(0, 1)).stderr.strip()
    _settle_udev(node)
    _await_device(
        node, step.device, lambda device: (device.start, device.size) == (step.start, step.size), complaint
    )


def _settle_udev(node: Node) -> None:
    if node.path("/run/udev/control").exists():
        node.run("udevadm", "settle", f"--timeout={_DEVICE_SECONDS:.0f}", accept=(0, 1))


def _await_device(node: Node, name: str, is_right: Callable[[Device], bool], detail: str = "") -> None:
    """A node in /dev comes later than its device, and a stale one may lead to another disk's partition."""
    deadline = time.monotonic() + _DEVICE_SECONDS
    block = node.path("/sys/block")
    while True:
        for folder in (block / name, *block.glob(f"*/{name}")):
            device = read_device(folder)
            if device.number == node.device_number(name) and is_right(device):
                return
        if time.monotonic() >= deadline:
            raise DiskError(
                f"/dev/{name} did not appear as planned in {_DEVICE_SECONDS:.0f} s. {detail}".strip()
            )
        time.sleep(_POLL_SECONDS)


def _make_mount_point(node: Node, step: steps.MakeMountPoint) -> None:
    # The plan could not see into a file system that this run has only just mounted above the folder.
    path = node.path(step.folder)
    if node.real_path(step.folder) != step.folder:
        raise DiskError(f"{step.folder} now leads to {node.real_path(step.folder)}; run again")
    file = first_file(path)
    if file:
        raise DiskError(files_in_the_way(step.folder, str(file)))
    umask = os.umask(0o022)
    try:
        path.mkdir(parents=True, exist_ok=True)
    finally:
        os.umask(umask)


def _set_permissions(node: Node, step: steps.SetPermissions) -> None:
    path, wanted = node.path(step.folder), step.permissions
    os.chown(path, -1 if wanted.uid is None else wanted.uid, -1 if wanted.gid is None else wanted.gid)
    if wanted.mode is not None:
        path.chmod(wanted.mode)


def _write_fstab(node: Node, step: steps.WriteFstab) -> None:
    if read_fstab(node) != step.before:
        raise DiskError(f"{fstab.PATH} was edited during the run; run again")
    replace_file(node.path(fstab.PATH), step.after.content())


_EFFECTS: dict[type[steps.Step], Callable[..., None]] = {
    steps.Command: _command,
    steps.BeginFormat: _begin_format,
    steps.EndFormat: _end_format,
    steps.SpendConsent: _spend_consent,
    steps.ShowPartition: _show_partition,
    steps.MakeMountPoint: _make_mount_point,
    steps.SetPermissions: _set_permissions,
    steps.WriteFstab: _write_fstab,
}
