"""What a plan is made of. Steps are data; `execute` gives them their effect."""

from __future__ import annotations

from dataclasses import dataclass

from .facts import Permissions
from .fstab import Fstab


@dataclass(frozen=True)
class Step:
    summary: str  # for the user; empty for bookkeeping

    @property
    def tools(self) -> tuple[str, ...]:
        return ()


@dataclass(frozen=True)
class Command(Step):
    command: tuple[str, ...]
    device: str | None = None  # its node in /dev must be right before the command runs
    stdin: str = ""
    accept: tuple[int, ...] = (0,)

    @property
    def tools(self) -> tuple[str, ...]:
        return self.command[:1]


@dataclass(frozen=True)
class BeginFormat(Step):
    """Checks once more that the disk is idle and as it was read, and notes the partition about to be made."""

    disk: str
    size: int
    digest: str
    partuuid: str


@dataclass(frozen=True)
class EndFormat(Step):
    """From here on, whatever is on the partition is data."""

    partuuid: str


@dataclass(frozen=True)
class SpendConsent(Step):
    token: str


@dataclass(frozen=True)
class ShowPartition(Step):
    """Brings the kernel's view of a partition in line with the table on the disk."""

    disk: str
    device: str
    start: int
    size: int

    @property
    def tools(self) -> tuple[str, ...]:
        return ("partx",)


@dataclass(frozen=True)
class MakeMountPoint(Step):
    folder: str


@dataclass(frozen=True)
class SetPermissions(Step):
    folder: str
    permissions: Permissions


@dataclass(frozen=True)
class WriteFstab(Step):
    before: Fstab
    after: Fstab
