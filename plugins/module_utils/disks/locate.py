"""Finds the device behind each declared disk, or says why it cannot be sure."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .devices import Disk, read_disks
from .errors import DiskError
from .layout import MIB, Declared, same_serial
from .node import Node

_POLL_SECONDS = 0.2


class NotThereYet(DiskError):
    """A disk that was just added or grown looks like this for a moment."""


def locate(node: Node, layout: Sequence[Declared], wait: float) -> list[Disk]:
    """The disks in the layout's order."""
    deadline = time.monotonic() + wait
    _rescan_sizes(node, layout)
    scanned = False
    while True:
        disks = read_disks(node)
        found, problems = [], []
        for declared in layout:
            try:
                found.append(_find(node, declared, disks))
            except DiskError as error:
                problems.append(error)
        if not problems:
            _check_distinct(layout, found)
            return found
        hopeless = not all(isinstance(problem, NotThereYet) for problem in problems)
        if hopeless or (scanned and time.monotonic() >= deadline):
            raise DiskError("\n".join(map(str, problems)))
        if scanned:
            time.sleep(_POLL_SECONDS)
        else:
            for host in node.path("/sys/class/scsi_host").glob("host*"):
                _ask_kernel(node, host / "scan", "- - -")
            scanned = True
        _rescan_sizes(node, layout)


def _rescan_sizes(node: Node, layout: Sequence[Declared]) -> None:
    for disk in read_disks(node):
        if any(_could_be(declared, disk) for declared in layout):
            for control in ("rescan", "rescan_controller"):
                _ask_kernel(node, node.path(f"/sys/block/{disk.name}/device/{control}"), "1")


def _ask_kernel(node: Node, control: Path, request: str) -> None:
    # A container's controllers are its host's.
    if control.exists() and not node.is_container():
        # Some drivers refuse; a disk that stays unseen is reported as missing.
        with suppress(OSError):
            control.write_text(request)


def _could_be(declared: Declared, disk: Disk) -> bool:
    if declared.serial:
        return any(same_serial(declared.serial, serial) for serial in disk.serials)
    address = disk.address
    return (
        address is not None
        and declared.family in (None, address.family)
        and address.bus in (None, declared.bus)
        and address.unit == declared.unit
    )


def _find(node: Node, declared: Declared, disks: Sequence[Disk]) -> Disk:
    candidates = [disk for disk in disks if _could_be(declared, disk)]
    if not declared.serial:
        candidates = _without_unlabelled(declared, candidates, disks)
    if not candidates:
        seen = ", ".join(_describe(disk) for disk in disks if disk.address or disk.serials) or "none"
        raise NotThereYet(f"{declared.name} was not found. Disks with an address or serial: {seen}")
    if len(candidates) > 1:
        choices = " or ".join(map(_describe, candidates))
        raise DiskError(f"{declared.name} is ambiguous: it could be {choices}. Give bus_type or serial")
    disk = candidates[0]
    if declared.size_mb is not None and abs(disk.size - declared.size_mb * MIB) >= MIB:
        raise NotThereYet(f"{declared.name} should have {declared.size_mb} MiB, but is {_describe(disk)}")
    if node.device_number(disk.name) != disk.number:
        raise NotThereYet(f"{declared.name}: {disk.path} is missing or is not device {disk.number}")
    return disk


def _without_unlabelled(declared: Declared, candidates: list[Disk], disks: Sequence[Disk]) -> list[Disk]:
    """A controller without a label is ruled out only when another is known to be the declared bus."""
    settled = {disk.address.family for disk in disks if disk.address and disk.address.bus == declared.bus}
    for disk in candidates:
        if disk.address and disk.address.bus is None and disk.address.family not in settled:
            raise DiskError(
                f"{declared.name} is ambiguous: it could be {_describe(disk)}, but controller "
                f"{disk.address.controller} is one of several and has no label to tell its bus. Give serial"
            )
    return [disk for disk in candidates if disk.address and disk.address.bus is not None]


def _check_distinct(layout: Sequence[Declared], found: Sequence[Disk]) -> None:
    first: dict[str, int] = {}
    for index, disk in enumerate(found):
        if first.setdefault(disk.name, index) != index:
            entries = f"{first[disk.name] + 1} and {index + 1}"
            raise DiskError(f"layout entries {entries} both declare {layout[index].name} ({disk.path})")


def _describe(disk: Disk) -> str:
    details = [str(disk.address)] if disk.address else []
    details += [f"serial {serial}" for serial in disk.serials[:1]]
    return f"{disk.path} ({', '.join([*details, f'{disk.size // MIB} MiB'])})"
