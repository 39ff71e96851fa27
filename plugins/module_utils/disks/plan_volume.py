"""Decides what becomes of one disk's contents: adopt, format, finish, grow, wipe or refuse."""

from __future__ import annotations

import hashlib
import uuid
from dataclasses import dataclass, field, replace

from .contents import UNFINISHED_XFS, Volume
from .errors import DiskError
from .facts import UNUSED_TAIL, DiskFacts, Facts
from .fstab import Entry
from .layout import MIB
from .steps import BeginFormat, Command, EndFormat, ShowPartition, SpendConsent, Step

_LINUX_DATA = "0FC63DAF-8483-4772-8E79-3D69D8477DE4"
_LINUX_SWAP = "0657FD6D-A4AB-43C4-84E5-0933C84B4F4F"
_SMALLEST_DISK_MB = {"ext4": 16, "xfs": 302, "swap": 4}
# sfdisk writes the table only; ShowPartition tells the kernel, which works on a mounted disk too.
_SFDISK = ("sfdisk", "--quiet", "--no-reread", "--no-tell-kernel")


class NeedsConsent(DiskError):
    def __init__(self, message: str, token: str) -> None:
        super().__init__(message)
        self.token = token


@dataclass
class VolumePlan:
    volume: Volume  # as it will be
    device: str
    fresh: bool
    steps: list[Step] = field(default_factory=list)
    once_mounted: list[Step] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    switches_swap_off: bool = False


def plan_volume(facts: Facts, found: DiskFacts) -> VolumePlan:
    if found.system_mount:
        raise DiskError(f"it is a system disk: {found.system_mount} rests on it")
    if found.disk.read_only:
        raise DiskError("it is read-only")
    volume = _adoptable(facts, found)
    if volume:
        return _adopt(facts, found, volume)
    _check_idle(facts, found)
    smallest = _SMALLEST_DISK_MB[found.declared.fstype]
    if found.disk.size < smallest * MIB:
        raise DiskError(f"{found.declared.fstype} needs a disk of at least {smallest} MiB")
    volumes = found.contents.volumes
    if (
        len(volumes) == 1
        and volumes[0].partuuid in facts.journal.unformatted
        and volumes[0].fstype in ("", UNFINISHED_XFS)
    ):
        return _format(found, volumes[0], _show_partition(found, volumes[0]))
    return _partition_and_format(facts, found)


def names_volume(facts: Facts, entry: Entry, found: DiskFacts, volume: Volume) -> bool:
    device = f"/dev/{found.disk.device_name(volume.partition)}"
    return entry.tag in volume.tags or facts.real_paths.get(entry.source, entry.source) == device


def names_disk(facts: Facts, entry: Entry, found: DiskFacts) -> bool:
    volumes = (Volume(0, 0, found.disk.size), *found.contents.volumes)
    return any(names_volume(facts, entry, found, volume) for volume in volumes)


def is_at_mount(facts: Facts, entry: Entry, found: DiskFacts) -> bool:
    return found.folder is not None and facts.real_paths.get(entry.folder, entry.folder) == found.folder.path


def _adoptable(facts: Facts, found: DiskFacts) -> Volume | None:
    volumes = found.contents.volumes
    matching = [volume for volume in volumes if volume.fstype == found.declared.fstype]
    if len(volumes) > 1:
        if not volumes[0].partition:  # a file system and a partition table overlap
            return None
        matching = [volume for volume in matching if _is_singled_out(facts, found, volume)]
    return matching[0] if len(matching) == 1 else None


def _is_singled_out(facts: Facts, found: DiskFacts, volume: Volume) -> bool:
    """Among several partitions, the right type alone is not enough."""
    device = found.disk.device_name(volume.partition)
    folder = found.folder.path if found.folder else None
    return (
        volume.label == found.declared.label
        or device in facts.swaps
        or any(mount.folder == folder and device in mount.devices for mount in facts.mounts)
        or any(
            names_volume(facts, entry, found, volume) and (is_at_mount(facts, entry, found) or not folder)
            for entry in facts.fstab.entries()
        )
    )


def _check_idle(facts: Facts, found: DiskFacts) -> None:
    names = {part.name for part in found.disk.parts}
    uses = [f"mounted on {mount.folder}" for mount in facts.mounts if names.intersection(mount.devices)]
    uses += ["active swap" for name in names if name in facts.swaps]
    uses += [f"held by {holder}" for part in found.disk.parts for holder in part.holders]
    if found.in_volume_group:
        uses.append("part of an active LVM volume group")
    if found.claimed and not uses:
        uses.append("opened exclusively by a program or mounted in another namespace")
    uses += [
        f"named on line {entry.line} of /etc/fstab"
        for entry in facts.fstab.entries()
        if names_disk(facts, entry, found) and not is_at_mount(facts, entry, found)
    ]
    if uses:
        holds = f"holds {found.contents}" if found.contents.volumes else f"has no {found.declared.fstype}"
        raise DiskError(f"it {holds} and is in use ({'; '.join(uses)}). A disk in use is never formatted")


def _consent_token(facts: Facts, found: DiskFacts) -> str:
    """Stands for this data, on this disk, in this machine, once."""
    subject = (facts.machine, str(found.disk.address), found.disk.serials, found.disk.size)
    token = repr((subject, found.contents, found.sample))
    while True:
        token = "data-" + hashlib.sha256(token.encode()).hexdigest()[:16]
        if token not in facts.journal.spent:
            return token


def _partition_and_format(facts: Facts, found: DiskFacts) -> VolumePlan:
    declared, disk, contents = found.declared, found.disk, found.contents
    assert found.sample is not None
    token = None
    if contents.table or contents.volumes or not found.sample.blank:
        token = _consent_token(facts, found)
        if token not in declared.wipe:
            stale = " The given `wipe` is for other data or another disk." if declared.wipe else ""
            raise NeedsConsent(
                f"it holds {contents}, where one {declared.fstype} file system is declared.{stale} "
                f"To destroy what it holds, add `wipe: {token}` to this disk's entry",
                token,
            )
    volume = Volume(1, MIB, _last_usable(found, "gpt") - MIB, partuuid=str(uuid.uuid4()))
    kind = _LINUX_SWAP if declared.fstype == "swap" else _LINUX_DATA
    script = (
        f"label: gpt\nstart={volume.start // disk.sector_size}, size={volume.size // disk.sector_size}, "
        f"type={kind}, uuid={volume.partuuid}\n"
    )
    steps: list[Step] = [BeginFormat("", disk.name, disk.size, found.sample.digest, volume.partuuid)]
    if disk.partitions:
        steps.append(Command("", ("partx", "--delete", disk.path), disk.name))
    steps.append(
        Command(
            (f"WIPE {contents} and " if token else "") + "create a GPT with one partition",
            (*_SFDISK, "--wipe", "always", "--wipe-partitions", "always", disk.path),
            disk.name,
            script,
        )
    )
    if token:
        steps.append(SpendConsent("", token))
    steps.append(ShowPartition("", disk.name, disk.device_name(1), volume.start, volume.size))
    return _format(found, volume, steps)


def _format(found: DiskFacts, volume: Volume, preparation: list[Step]) -> VolumePlan:
    declared = found.declared
    volume = replace(volume, fstype=declared.fstype, uuid=str(uuid.uuid4()), label=declared.label or "")
    device = found.disk.device_name(volume.partition)
    steps = [
        *preparation,
        _make(f"format as {volume.fstype}", volume, device),
        EndFormat("", volume.partuuid),
    ]
    return VolumePlan(volume, device, fresh=True, steps=steps)


def _make(summary: str, volume: Volume, device: str) -> Command:
    command = {
        "ext4": ("mkfs.ext4", "-q", "-F", "-U", volume.uuid),
        "xfs": ("mkfs.xfs", "-q", "-f", "-m", f"uuid={volume.uuid}"),
        "swap": ("mkswap", "-U", volume.uuid),
    }[volume.fstype]
    label = ("-L", volume.label) if volume.label else ()
    return Command(summary, (*command, *label, f"/dev/{device}"), device)


def _show_partition(found: DiskFacts, volume: Volume) -> list[Step]:
    device = found.disk.device_name(volume.partition)
    if (device, volume.start, volume.size) in [
        (part.name, part.start, part.size) for part in found.disk.parts
    ]:
        return []
    summary = f"tell the kernel of partition {volume.partition}"
    return [ShowPartition(summary, found.disk.name, device, volume.start, volume.size)]


def _last_usable(found: DiskFacts, table: str) -> int:
    end = (found.disk.size // MIB - 1) * MIB
    return min(end, 2**32 * found.disk.sector_size - MIB) if table == "dos" else end


def _adopt(facts: Facts, found: DiskFacts, volume: Volume) -> VolumePlan:
    declared, device = found.declared, found.disk.device_name(volume.partition)
    holders = [
        holder
        for part in found.disk.parts
        if part.name in (device, found.disk.name)
        for holder in part.holders
    ]
    if holders:
        raise DiskError(f"its {volume.fstype} is in use through {', '.join(holders)}")
    if not volume.uuid:
        raise DiskError(f"its {volume.fstype} has no UUID to be recorded by; give it one")
    twins = [f"/dev/{name}" for name, other in facts.uuids.items() if other == volume.uuid and name != device]
    if twins:
        raise DiskError(
            f"its UUID {volume.uuid} is also on {', '.join(twins)}, so the next boot could take either. "
            "Give the copy a new UUID"
        )
    if volume.start + volume.size > found.disk.size or found.filled[volume.partition] > volume.size:
        raise DiskError(f"its {volume.fstype} is larger than the space that it lies in")
    plan = VolumePlan(volume, device, fresh=False)
    if volume.partuuid in facts.journal.unformatted:
        plan.steps.append(EndFormat("finish an interrupted format", volume.partuuid))
    if declared.label not in (None, volume.label):
        plan.warnings.append(f"keeps its label {volume.label!r}; {declared.label!r} is for a new file system")
    if declared.wipe:
        plan.warnings.append(f"has the declared {volume.fstype}, so its `wipe` does nothing and can go")
    grows = declared.grow and volume.partition not in found.data_after_file_system
    if grows:
        _grow_partition(found, plan)
    elif declared.grow:
        plan.warnings.append(f"is not grown, since the space after its {volume.fstype} is not empty")
    plan.steps += _show_partition(found, plan.volume)
    if grows and (plan.volume != volume or volume.size - found.filled[volume.partition] >= UNUSED_TAIL):
        _grow_file_system(facts, found, plan)
    return plan


def _grow_partition(found: DiskFacts, plan: VolumePlan) -> None:
    volume, disk, table = plan.volume, found.disk, found.contents.table
    size = _last_usable(found, table) - volume.start
    is_last = all(other.start <= volume.start for other in found.contents.volumes)
    is_primary = table == "gpt" or (table == "dos" and volume.partition <= 4)
    if not (volume.partition and is_last and is_primary) or size - volume.size < MIB:
        return
    if found.data_after_partitions:
        plan.warnings.append("is not grown, since the space after its partition is not empty")
        return
    plan.volume = replace(volume, size=size)
    plan.steps.append(
        Command(
            f"grow partition {volume.partition} from {volume.size // MIB} to {size // MIB} MiB",
            (
                *_SFDISK,
                "--wipe",
                "never",
                "--wipe-partitions",
                "never",
                "-N",
                str(volume.partition),
                disk.path,
            ),
            disk.name,
            f"start={volume.start // disk.sector_size}, size={size // disk.sector_size}\n",
        )
    )


def _grow_file_system(facts: Facts, found: DiskFacts, plan: VolumePlan) -> None:
    volume, device, path = plan.volume, plan.device, f"/dev/{plan.device}"
    summary = f"grow {volume.fstype} to {volume.size // MIB} MiB"
    mounts = [mount for mount in facts.mounts if device in mount.devices]
    if found.folder is None:
        _grow_swap(facts, plan, summary)
    elif "ro" in (found.declared.options or ()) or any(
        mount.read_only and mount.folder == found.folder.path for mount in mounts
    ):
        plan.warnings.append(f"has room for its {volume.fstype} to grow, but is mounted read-only")
    elif volume.fstype == "xfs":
        plan.once_mounted.append(Command(summary, ("xfs_growfs", "-d", found.folder.path)))
    elif facts.can_grow_mounted_ext4:
        plan.once_mounted.append(Command(summary, ("resize2fs", path), device))
    elif mounts or found.claimed:
        plan.warnings.append(
            "has room for its ext4 to grow, which the kernel allows on a mounted one only with "
            "CAP_SYS_RESOURCE. Unmount it and run again"
        )
    else:
        plan.steps.append(Command("check ext4", ("e2fsck", "-f", "-p", path), device, accept=(0, 1)))
        plan.steps.append(Command(summary, ("resize2fs", path), device))


def _grow_swap(facts: Facts, plan: VolumePlan, summary: str) -> None:
    """Swap cannot be resized: it is made again under the same UUID."""
    if plan.device in facts.swaps:
        if facts.container or facts.swaps[plan.device] > facts.free_memory // 2:
            plan.warnings.append("has room for its swap to grow, but it cannot safely be switched off now")
            return
        plan.steps.append(Command("switch swap off", ("swapoff", f"/dev/{plan.device}"), plan.device))
        plan.switches_swap_off = True
    plan.steps.append(_make(summary, plan.volume, plan.device))
