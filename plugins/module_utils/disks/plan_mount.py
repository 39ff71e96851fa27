"""Decides how one file system is put to use: its mount or swap, its permissions and its line in fstab."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from .errors import DiskError
from .facts import DiskFacts, Facts, Folder, Permissions
from .fstab import Entry, Fstab
from .layout import is_beneath, refuse_system_folder
from .plan_volume import VolumePlan, is_at_mount, names_disk, names_volume
from .steps import Command, MakeMountPoint, SetPermissions, Step, WriteFstab

RELOAD_SYSTEMD = Command("", ("systemctl", "daemon-reload"))
_WAIT_BRIEFLY = "x-systemd.device-timeout=30s"
# With nofail alone, systemd starts services without waiting, and they write beneath the mount.
_BEFORE_SERVICES = "x-systemd.before=local-fs.target"


@dataclass
class MountPlan:
    fstab: Fstab  # as it will be
    before_format: list[Step] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def write_fstab(self, summary: str, after: Fstab) -> None:
        if after != self.fstab:
            self.steps.append(WriteFstab(summary, self.fstab, after))
            self.fstab = after


def plan_swap(facts: Facts, found: DiskFacts, planned: VolumePlan, fstab: Fstab) -> MountPlan:
    plan = MountPlan(fstab)
    old = _only([entry for entry in fstab.entries() if names_volume(facts, entry, found, planned.volume)])
    options = _chosen_options(found, old)
    if facts.container:
        # Swap belongs to the kernel, which is the host's.
        options += () if "noauto" in options else ("noauto",)
    elif planned.switches_swap_off or planned.device not in facts.swaps:
        command = ("swapon", "--options", ",".join(options), f"/dev/{planned.device}")
        plan.steps.append(Command("switch swap on", command, planned.device))
    _record(plan, old, Entry(f"UUID={planned.volume.uuid}", "none", "swap", _boot_safe(options, swap=True)))
    return plan


def plan_mount(
    facts: Facts, found: DiskFacts, folder: Folder, planned: VolumePlan, fstab: Fstab
) -> MountPlan:
    plan = MountPlan(fstab)
    volume, device = planned.volume, planned.device
    mounted = _check_folder(facts, folder, device)
    old = _only([entry for entry in fstab.entries() if is_at_mount(facts, entry, found)])
    renamed = old and mounted and old.source.startswith("/dev/") and old.source not in facts.real_paths
    if old and (planned.fresh or not (renamed or names_volume(facts, old, found, volume))):
        _drop_line(facts, found, plan, old)
        old = None
    options = _chosen_options(found, old)
    if not mounted:
        command = ("mount", "-t", volume.fstype, "-o", _for_kernel(options), f"/dev/{device}", folder.path)
        plan.before_format.append(MakeMountPoint("", folder.path))
        plan.steps.append(Command(f"mount on {folder.path}", command, device))
    elif found.declared.options is not None and (not old or _for_kernel(old.options) != _for_kernel(options)):
        # Given both device and folder, mount does not merge in the old options from fstab.
        remount = ("mount", "-o", f"remount,{_for_kernel(options)}", f"/dev/{device}", folder.path)
        plan.steps.append(Command(f"remount with {_for_kernel(options)}", remount, device))
    rest = "0 2" if volume.fstype == "ext4" else "0 0"
    _record(plan, old, Entry(f"UUID={volume.uuid}", folder.path, volume.fstype, _boot_safe(options), rest))
    plan.steps += _set_permissions(found, folder, mounted)
    elsewhere = {mount.folder for mount in facts.mounts if device in mount.devices and mount.whole}
    elsewhere |= {entry.folder for entry in fstab.entries() if names_volume(facts, entry, found, volume)}
    if not mounted and not old and elsewhere and not planned.fresh:
        plan.warnings.append(
            f"stays on {', '.join(sorted(elsewhere))} too; {folder.path} shows the same files"
        )
    return plan


def _only(entries: Sequence[Entry]) -> Entry | None:
    if len(entries) > 1:
        raise DiskError("/etc/fstab has more than one line for it; keep one")
    return entries[0] if entries else None


def _check_folder(facts: Facts, folder: Folder, device: str) -> bool:
    """Whether the device is on the folder already; refuses a folder where a mount would hide something."""
    # The declared path may be a link.
    refuse_system_folder(folder.path)
    here = [mount for mount in facts.mounts if mount.folder == folder.path]
    if here:
        if device in here[-1].devices and here[-1].whole:
            return True
        other = "".join(f" from /dev/{name}" for name in here[-1].devices[:1])
        raise DiskError(f"something else is mounted on {folder.path} ({here[-1].fstype}{other})")
    for mount in facts.mounts:
        if is_beneath(mount.folder, folder.path):
            raise DiskError(
                f"a mount on {folder.path} would hide the one on {mount.folder}; unmount that first"
            )
    if folder.first_file:
        raise DiskError(files_in_the_way(folder.path, folder.first_file))
    return False


def files_in_the_way(folder: str, file: str) -> str:
    return f"{folder} is not an empty folder: {file} is in the way of a mount. Move the files first"


def _drop_line(facts: Facts, found: DiskFacts, plan: MountPlan, old: Entry) -> None:
    """A line for the declared folder gives way only if what it names is being wiped, or is gone."""
    if not names_disk(facts, old, found):
        name, value = old.tag or ("", "")
        if name != "UUID" or value in facts.uuids.values():
            raise DiskError(f"/etc/fstab mounts something else on {old.folder}; remove that line first")
        plan.warnings.append(
            f"takes over {old.folder} in /etc/fstab from {old.source}, which is not attached"
        )
    plan.write_fstab(f"remove the old line for {old.folder} from /etc/fstab", plan.fstab.without(old))
    if facts.systemd:
        # While systemd ties the folder to the missing device, it unmounts whatever is put there.
        plan.steps.append(RELOAD_SYSTEMD)


def _chosen_options(found: DiskFacts, old: Entry | None) -> tuple[str, ...]:
    declared = found.declared.options
    return (old.options if old and declared is None else declared) or ("defaults",)


def _boot_safe(options: tuple[str, ...], swap: bool = False) -> tuple[str, ...]:
    if "nofail" in options:
        return options
    waits = [_WAIT_BRIEFLY] if swap or "_netdev" in options else [_WAIT_BRIEFLY, _BEFORE_SERVICES]
    names = {option.partition("=")[0] for option in options}
    return (*options, "nofail", *(wait for wait in waits if wait.partition("=")[0] not in names))


def _for_kernel(options: Sequence[str]) -> str:
    boot_only = ("defaults", "nofail", "auto", "noauto")
    kept = [option for option in options if option not in boot_only and not option.startswith("x-systemd.")]
    return ",".join(kept) or "defaults"


def _record(plan: MountPlan, old: Entry | None, new: Entry) -> None:
    if old:
        after = plan.fstab.replacing(old, replace(new, target=old.target, rest=old.rest))
    else:
        after = plan.fstab.adding(new)
    plan.write_fstab("record in /etc/fstab by UUID", after)


def _set_permissions(found: DiskFacts, folder: Folder, mounted: bool) -> list[Step]:
    declared = found.declared
    if declared.owner is not None and found.uid is None:
        raise DiskError(f"its owner {declared.owner!r} is not a user on this host")
    if declared.group is not None and found.gid is None:
        raise DiskError(f"its group {declared.group!r} is not a group on this host")
    wanted = Permissions(found.uid, found.gid, declared.mode)
    current = asdict(folder.permissions if mounted else Permissions())
    if all(value in (None, current[key]) for key, value in asdict(wanted).items()):
        return []
    if "ro" in (declared.options or ()):
        raise DiskError("its owner, group and mode cannot be set on a read-only mount; leave them out")
    mode = None if declared.mode is None else f"{declared.mode:04o}"
    parts = {"owner": declared.owner, "group": declared.group, "mode": mode}
    summary = ", ".join(f"{key} {value}" for key, value in parts.items() if value is not None)
    return [SetPermissions(f"give {folder.path} {summary}", folder.path, wanted)]
