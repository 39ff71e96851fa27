"""Where a disk can sit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...lang.diagnostics import Diagnostic
from ..native import Record, is_known, problem


class BusType(NamedTuple):
    adapter: int
    # Types of one family share buses and slots.
    family: str
    buses: int
    units: int


BUS_TYPES = {
    "ide": BusType(1, "IDE", 2, 2),
    "parallel": BusType(3, "SCSI", 4, 16),
    "sas": BusType(4, "SCSI", 4, 16),
    "paravirtual": BusType(5, "SCSI", 4, 16),
    "sata": BusType(6, "SATA", 4, 30),
    "nvme": BusType(7, "NVMe", 4, 15),
}
_BUSLOGIC = BusType(2, "SCSI", 4, 16)
_FAMILIES = {kind.adapter: kind.family for kind in (*BUS_TYPES.values(), _BUSLOGIC)}
_SCSI_CONTROLLER_UNIT = 7


class Slot(NamedTuple):
    family: str
    bus: int
    unit: int

    @classmethod
    def of(cls, disk: Record) -> Slot:
        return cls(BUS_TYPES[disk["bus_type"]].family, disk["bus_number"], disk["unit_number"])

    @classmethod
    def on_adapter(cls, adapter: int, bus: int, unit: int) -> Slot:
        return cls(_FAMILIES.get(adapter, f"adapter {adapter}"), bus, unit)

    def __str__(self) -> str:
        return f"{self.family} {self.bus}:{self.unit}"


def check_address(disk: Record, *path: str | int) -> Iterator[Diagnostic]:
    if not is_known(disk["bus_type"]):
        return
    kind = BUS_TYPES[disk["bus_type"]]
    for name, count in (("bus_number", kind.buses), ("unit_number", kind.units)):
        if is_known(disk[name]) and disk[name] >= count:
            detail = f'"{name}" of a {disk["bus_type"]} disk must be from 0 to {count - 1}.'
            yield problem("Invalid disk address", detail, *path, name)
    if kind.family == "SCSI" and disk["unit_number"] == _SCSI_CONTROLLER_UNIT:
        detail = "Unit 7 of a SCSI bus is the controller itself. Go on from 6 to 8, or use another bus."
        yield problem("Invalid disk address", detail, *path, "unit_number")
