"""Plans from facts that are written out here; nothing is read or run."""

from dataclasses import replace

import pytest
from ansible_collections.groundwork.infra.plugins.module_utils.disks import steps
from ansible_collections.groundwork.infra.plugins.module_utils.disks.contents import (
    UNFINISHED_XFS,
    Contents,
    Sample,
    Volume,
)
from ansible_collections.groundwork.infra.plugins.module_utils.disks.devices import Device, Disk
from ansible_collections.groundwork.infra.plugins.module_utils.disks.facts import DiskFacts, Facts, Folder
from ansible_collections.groundwork.infra.plugins.module_utils.disks.fstab import Fstab
from ansible_collections.groundwork.infra.plugins.module_utils.disks.journal import Journal
from ansible_collections.groundwork.infra.plugins.module_utils.disks.layout import MIB, Declared
from ansible_collections.groundwork.infra.plugins.module_utils.disks.plan import make_plan
from ansible_collections.groundwork.infra.plugins.module_utils.disks.usage import Mount

ON_APP = (Mount("/app", ("sdb1",), "ext4"),)
RECORDED = b"UUID=u1 /app ext4 nofail 0 2\n"


def blank(fstype="ext4", mount="/app", name="sdb", size_mb=1000, **declared):
    mount = None if fstype == "swap" else mount
    return DiskFacts(
        Declared(fstype, unit=1, mount=mount, **declared),
        Disk(name, "8:16", size_mb * MIB),
        Contents(),
        Folder(mount) if mount else None,
        Sample(True, ""),
    )


def holding(present, fstype="ext4", table="gpt", **declared):
    found = blank(fstype, **declared)
    return replace(
        found,
        disk=replace(found.disk, partitions=(Device("sdb1", "8:17", 998 * MIB, MIB),)),
        contents=Contents(table, (Volume(1, MIB, 998 * MIB, present, "u1", "my data", "p1"),)),
        sample=Sample(False, "digest"),
        filled={1: 998 * MIB},
    )


def plan(*disks, fstab=b"", **facts):
    return make_plan(Facts(disks, Fstab.parse(fstab), **facts))


def commands(made):
    assert not made.refusals
    return [step.command[0] for step in made.steps if isinstance(step, steps.Command)]


def test_nested_mounts_go_outermost_first_and_other_lines_keep_their_bytes():
    others = b"# caf\xe9\r\n\n/a/x\t/srv none bind"
    made = plan(blank("xfs", "/a/b c"), blank("ext4", "/a", "sdc"), fstab=others)
    assert commands(made) == ["sfdisk", "mkfs.ext4", "mount", "sfdisk", "mkfs.xfs", "mount"]
    lines = made.fstab.content().splitlines(keepends=True)
    assert b"".join(line for line in lines if not line.startswith(b"UUID=")) == others + b"\n"
    assert [entry.target for entry in made.fstab.entries()] == ["/a", "/srv", "/a/b c"]
    assert b" /a/b\\040c xfs defaults,nofail," in lines[-1]


def test_swap_is_switched_on_except_in_a_container():
    assert commands(plan(blank("swap"))) == ["sfdisk", "mkswap", "swapon"]
    contained = plan(blank("swap"), container=True)
    assert commands(contained) == ["sfdisk", "mkswap"]
    assert "noauto" in contained.fstab.entries()[0].options


def test_a_finished_disk_needs_no_step_and_no_tool():
    made = plan(holding("ext4"), fstab=RECORDED, mounts=ON_APP, tools=frozenset())
    assert (made.steps, made.refusals) == ([], [])


@pytest.mark.parametrize(
    "source",
    ["/dev/sdb1", 'LABEL="my\\040data"', "PARTUUID=P1", "/dev/disk/by-label/my\\x20data", "/dev/sdz1"],
)
def test_an_adopted_line_is_rewritten_by_uuid_and_keeps_the_rest(source):
    made = plan(
        holding("ext4"), fstab=f"{source} /app/ auto noatime,nofail 1 1 # db\n".encode(), mounts=ON_APP
    )
    assert commands(made) == []
    assert made.fstab.content() == b"UUID=u1 /app/ ext4 noatime,nofail 1 1 # db\n"


def test_a_replacement_disk_takes_over_the_line_of_the_lost_one():
    made = plan(blank(), fstab=RECORDED, systemd=True)
    assert commands(made) == ["sfdisk", "mkfs.ext4", "systemctl", "mount", "systemctl"]
    assert [entry.source for entry in made.fstab.entries()] == [f"UUID={made.disks[0].volume.uuid}"]


@pytest.mark.parametrize(
    ("found", "facts", "message"),
    [
        (replace(holding("ext4"), system_mount="/"), {}, "system disk"),
        (replace(blank(), claimed=True), {}, "in use"),
        (replace(blank(), folder=Folder("/boot")), {}, "belongs to the operating system"),
        (blank(options=("ro",), mode=0o750), {}, "read-only mount"),
        (replace(holding("LVM2_member"), in_volume_group=True), {}, "active LVM"),
        (replace(blank(), disk=Disk("sdb", "8:16", 99 * MIB, holders=("dm-3",))), {}, "held by dm-3"),
        (holding("swap"), {"swaps": {"sdb1": 0}}, "active swap"),
        (holding("xfs"), {"mounts": ON_APP}, "mounted on /app"),
        (holding("xfs"), {"fstab": b"UUID=u1 /old xfs\n"}, "line 1 of /etc/fstab"),
        (holding("ext4"), {"uuids": {"sdb1": "u1", "sdc1": "u1"}}, "also on /dev/sdc1"),
        (holding("ext4"), {"fstab": RECORDED * 2}, "more than one line"),
        (blank(), {"fstab": RECORDED, "uuids": {"sdc1": "u1"}}, "mounts something else"),
        (blank(), {"fstab": b"nas:/app /app nfs\n"}, "mounts something else"),
        (blank(), {"mounts": (Mount("/app", (), "tmpfs"),)}, "something else is mounted"),
        (blank(), {"mounts": (Mount("/app/db", ("sdc",), "xfs"),)}, "would hide"),
        (replace(blank(), folder=Folder("/app", "/app/file")), {}, "/app/file is in the way"),
        (blank(owner="nobody-here"), {}, "not a user"),
        (blank("xfs", size_mb=200), {}, "at least 302 MiB"),
        (blank("xfs"), {"tools": frozenset({"sfdisk", "partx", "mount"})}, "package xfsprogs"),
    ],
)
def test_refusals_that_no_consent_lifts(found, facts, message):
    made = plan(found, **facts)
    assert len(made.refusals) == 1 and message in made.refusals[0]
    assert not made.wipe_tokens


def test_two_disks_cannot_share_a_folder():
    assert plan(blank(), blank(name="sdc")).refusals == ["2 disks are declared for /app"]


@pytest.mark.parametrize("present", ["xfs", "ext3", "LVM2_member", "crypto_LUKS", "linux_raid_member", ""])
def test_consent_is_for_that_data_on_that_machine_once(present):
    (token,) = plan(holding(present)).wipe_tokens.values()
    found = holding(present, wipe=(token,))
    assert commands(plan(found)) == ["partx", "sfdisk", "mkfs.ext4", "mount"]
    assert plan(found, machine="another").refusals
    assert plan(found, journal=Journal(spent=(token,))).refusals
    assert plan(replace(found, sample=Sample(False, "written since"))).refusals
    assert plan(replace(found, disk=replace(found.disk, serials=("another",)))).refusals


def test_only_a_partition_in_the_journal_is_unfinished_work():
    journal = Journal(unformatted=("p1",))
    assert commands(plan(holding(UNFINISHED_XFS, "xfs"), journal=journal)) == ["mkfs.xfs", "mount"]
    assert commands(plan(holding("xfs", "xfs"), journal=journal)) == ["mount"]
    assert plan(holding("btrfs", "xfs"), journal=journal).refusals
    assert plan(holding(UNFINISHED_XFS, "xfs")).refusals


def test_one_of_several_partitions_is_adopted_only_if_singled_out():
    found = holding("ext4", size_mb=2000)
    volumes = (*found.contents.volumes, Volume(2, 999 * MIB, 100 * MIB, "ext4", "u2"))
    found = replace(found, contents=Contents("gpt", volumes))
    assert plan(found).refusals
    assert commands(plan(found, fstab=RECORDED)) == ["mount"]


def test_growth():
    grown, state = holding("ext4", size_mb=2000), {"fstab": RECORDED, "mounts": ON_APP}
    assert commands(plan(grown, **state)) == ["sfdisk", "resize2fs"]
    assert commands(plan(replace(holding("ext4"), filled={1: 500 * MIB}), **state)) == ["resize2fs"]
    assert commands(plan(replace(grown, data_after_partitions=True), **state)) == []
    assert commands(plan(holding("ext4", size_mb=2000, grow=False), **state)) == []
    assert plan(holding("ext4", table="dos", size_mb=3 << 20), **state).disks[0].volume.size < 2 << 40


def test_active_swap_is_remade_only_if_its_pages_fit_in_memory():
    grown = holding("swap", "swap", size_mb=2000)
    roomy, tight = (plan(grown, swaps={"sdb1": 100}, free_memory=free) for free in (1000, 150))
    assert commands(roomy) == ["sfdisk", "swapoff", "mkswap", "swapon"]
    assert commands(tight) == ["sfdisk"] and tight.warnings


def test_a_file_system_is_not_grown_over_other_data():
    small = replace(holding("ext4"), filled={1: 100 * MIB})
    assert commands(plan(small, fstab=RECORDED, mounts=ON_APP)) == ["resize2fs"]
    made = plan(replace(small, data_after_file_system=frozenset({1})), fstab=RECORDED, mounts=ON_APP)
    assert commands(made) == [] and "is not empty" in made.warnings[0]
