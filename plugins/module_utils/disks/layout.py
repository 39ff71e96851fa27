"""The declared layout, checked and completed from the inventory's list of disks."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .errors import DiskError

MIB = 1 << 20

# The three kinds of SCSI controller share one set of bus numbers.
FAMILIES = {
    "paravirtual": "scsi",
    "parallel": "scsi",
    "sas": "scsi",
    "scsi": "scsi",
    "sata": "sata",
    "nvme": "nvme",
    "ide": "ide",
}
LABEL_BYTES = {"ext4": 16, "xfs": 12, "swap": 15}
SYSTEM_MOUNTS = ("/", "/usr", "/boot", "/boot/efi", "/efi", "/sysroot")
_KERNEL_FOLDERS = ("/dev", "/proc", "/sys")


@dataclass(frozen=True)
class Declared:
    """One disk of the layout. A serial, where there is one, is what finds it."""

    fstype: str
    bus: int = 0
    unit: int | None = None
    family: str | None = None
    serial: str | None = None
    size_mb: int | None = None
    mount: str | None = None
    options: tuple[str, ...] | None = None
    label: str | None = None
    owner: str | None = None
    group: str | None = None
    mode: int | None = None
    grow: bool = True
    wipe: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        if self.unit is None:
            return f"disk with serial {self.serial}"
        family = "" if self.family in (None, "scsi") else f"{self.family} "
        return f"{family}disk {self.bus}:{self.unit}"


def read_layout(
    layout: Sequence[Mapping[str, Any]], inventory: Sequence[Mapping[str, Any]]
) -> list[Declared]:
    """Takes entries that have passed the module's argument spec."""
    disks, problems = [], []
    for position, entry in enumerate(layout, 1):
        try:
            declared = _read_entry(entry)
            disks.append(_complete(declared, inventory) if inventory else declared)
        except DiskError as error:
            problems.append(f"layout entry {position}: {error}")
    if problems:
        raise DiskError("\n".join(problems))
    return disks


def same_serial(one: str, other: str) -> bool:
    """A virtio disk shows only the first 20 characters of a volume's id."""
    short, full = sorted((one.lower(), other.lower()), key=len)
    return short == full or (len(short) == 20 and full.startswith(short))


def is_beneath(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip("/") + "/")


def refuse_system_folder(path: str) -> None:
    if path in SYSTEM_MOUNTS or any(is_beneath(path + "/", folder) for folder in _KERNEL_FOLDERS):
        raise DiskError(f"{path} belongs to the operating system and cannot be a data disk's mount")


def _read_entry(entry: Mapping[str, Any]) -> Declared:
    given = {key: value for key, value in entry.items() if value is not None}
    fstype = given["fstype"]
    if "unit" not in given and not given.get("serial"):
        raise DiskError("give the disk's unit or its serial")
    if "unit" not in given and ("bus" in given or "bus_type" in given):
        raise DiskError("bus and bus_type need a unit")
    if fstype == "swap":
        misplaced = [key for key in ("mount", "owner", "group", "mode") if key in given]
        if misplaced:
            raise DiskError(f"swap takes no {' or '.join(misplaced)}")
    elif "mount" not in given:
        raise DiskError(f"{fstype} needs a mount")
    if len(given.get("label", "").encode()) > LABEL_BYTES[fstype]:
        raise DiskError(f"a label for {fstype} has at most {LABEL_BYTES[fstype]} bytes")
    # `wipe: false` and a template that comes out empty both mean no consent.
    wipe = tuple(token for token in map(str, given.get("wipe", ())) if token.lower() not in ("", "false"))
    if not all(re.fullmatch(r"data-[0-9a-f]{16}", token) for token in wipe):
        raise DiskError("wipe takes the token that a refusal prints for this disk; run without it to get one")
    return Declared(
        fstype=fstype,
        bus=_whole_number(given, "bus") or 0,
        unit=_whole_number(given, "unit"),
        family=FAMILIES.get(given.get("bus_type", "")),
        serial=given.get("serial") or None,
        size_mb=_whole_number(given, "size_mb"),
        mount=_mount_point(given["mount"]) if "mount" in given else None,
        options=_options(given["options"]) if "options" in given else None,
        label=given.get("label") or None,
        owner=given.get("owner"),
        group=given.get("group"),
        mode=_mode(given["mode"]) if "mode" in given else None,
        grow=given.get("grow", True),
        wipe=wipe,
    )


def _whole_number(entry: Mapping[str, Any], key: str) -> int | None:
    value = entry.get(key)
    if value is None:
        return None
    if not re.fullmatch("[0-9]+", str(value)):
        raise DiskError(f"{key} must be a whole number, not {value!r}")
    return int(value)


def _mount_point(path: str) -> str:
    if not path.startswith("/") or ".." in path.split("/") or re.search(r"[\x00-\x1f]", path):
        raise DiskError(f"mount must be an absolute path without '..' or control characters, not {path!r}")
    path = posixpath.normpath("/" + path.lstrip("/"))
    refuse_system_folder(path)
    return path


def _options(items: Sequence[str]) -> tuple[str, ...]:
    options = tuple(option.strip() for item in items for option in item.split(",") if option.strip())
    for option in options:
        if re.search(r"[\s\x00]", option) or option in ("bind", "rbind", "move", "remount", "loop"):
            raise DiskError(f"{option!r} is not a mount option for a disk")
    return options


def _mode(mode: object) -> int:
    # YAML reads 0750 as octal, but 750 as decimal, which nobody means.
    if isinstance(mode, int) and not isinstance(mode, bool) and 0 <= mode <= 0o777:
        return mode
    if isinstance(mode, str) and re.fullmatch("(0o?)?[0-7]{3,4}", mode):
        return int(mode, 8)
    raise DiskError(f'mode must be octal digits in quotes, such as "0750", not {mode!r}')


def _complete(declared: Declared, inventory: Sequence[Mapping[str, Any]]) -> Declared:
    matches = [known for known in inventory if _is_same_disk(declared, known)]
    if not matches:
        known_disks = ", ".join(map(_describe, inventory))
        raise DiskError(f"the inventory has no {declared.name} for this host; it has {known_disks}")
    if len(matches) > 1:
        raise DiskError(f"{declared.name} could be {' or '.join(map(_describe, matches))}; give bus_type")
    known = matches[0]
    size_mb, serial = _whole_number(known, "size_mb"), known.get("serial")
    if size_mb and declared.size_mb not in (None, size_mb):
        raise DiskError(f"{declared.name} has {size_mb} MiB in the inventory, not {declared.size_mb}")
    if serial and declared.serial and not same_serial(str(serial), declared.serial):
        raise DiskError(f"{declared.name} has serial {serial} in the inventory, not {declared.serial}")
    return replace(
        declared,
        family=FAMILIES.get(known.get("bus_type", "")),
        size_mb=size_mb or declared.size_mb,
        serial=str(serial) if serial else declared.serial,
    )


def _is_same_disk(declared: Declared, known: Mapping[str, Any]) -> bool:
    if declared.unit is None:
        return same_serial(str(known.get("serial") or ""), str(declared.serial))
    address = (_whole_number(known, "bus") or 0, _whole_number(known, "unit"))
    family = FAMILIES.get(known.get("bus_type", ""))
    return address == (declared.bus, declared.unit) and declared.family in (None, family)


def _describe(known: Mapping[str, Any]) -> str:
    address = f"{known.get('bus_type') or 'disk'} {known.get('bus') or 0}:{known.get('unit')}"
    return f"{address} (serial {known['serial']})" if known.get("serial") else address
