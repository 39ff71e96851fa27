"""Finding disks in constructed sysfs trees, shaped like those of VMware and KVM guests."""

import pytest
from ansible_collections.groundwork.infra.plugins.module_utils.disks import locate as locating
from ansible_collections.groundwork.infra.plugins.module_utils.disks import usage
from ansible_collections.groundwork.infra.plugins.module_utils.disks.devices import read_disks
from ansible_collections.groundwork.infra.plugins.module_utils.disks.errors import DiskError
from ansible_collections.groundwork.infra.plugins.module_utils.disks.layout import Declared
from ansible_collections.groundwork.infra.plugins.module_utils.disks.node import Node


class Guest(Node):
    def __init__(self, root):
        super().__init__(root)
        self.numbers = {}

    def device_number(self, name):
        return self.numbers.get(name)

    def write(self, folder, **files):
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(f"{text}\n")
        return folder

    def link(self, name, target):
        self.write(self.path(name).parent)
        self.path(name).symlink_to(target)

    def controller(self, address, kind="0x010700", **files):
        bridge = self.write(self.path("/sys/devices/pci0000:00/0000:00:15.0"), label="SCSI3")
        folder = self.write(bridge / f"0000:{address}", **{"class": kind}, **files)
        self.link(f"/sys/bus/pci/devices/{folder.name}", folder)
        return folder

    def device(self, folder, **files):
        self.numbers[folder.name] = f"8:{len(self.numbers)}"
        return self.write(folder, dev=self.numbers[folder.name], size=2048 * 100, **files)

    def block(self, parent, name, **files):
        self.link(f"/sys/block/{name}", self.device(parent / name, **files))
        return parent / name

    def scsi(self, parent, name, host, target, between=""):
        device = parent / f"host{host}" / between / f"target{host}:0:{target}/{host}:0:{target}:0"
        block = self.block(device / "block", name)
        (block / "device").symlink_to(device)
        return block

    def virtual(self, name):
        return self.block(self.path("/sys/devices/virtual/block"), name)

    def find(self, wait=0, **declared):
        return locating.locate(self, [Declared("ext4", **declared)], wait)[0].name


@pytest.fixture
def guest(tmp_path):
    return Guest(tmp_path.resolve())


def test_the_bus_comes_from_the_label_not_from_host_numbers_or_pci_order(guest):
    guest.scsi(guest.controller("03:00.0", label="SCSI1"), "sda", host=0, target=1)
    wanted = guest.scsi(guest.controller("0b:00.0", label="SCSI0"), "sdb", host=32, target=1)
    guest.link("/dev/disk/by-path/pci-0000:03:00.0-scsi-0:0:1:0", f"../../{wanted.name}")  # stale
    assert (guest.find(unit=1), guest.find(bus=1, unit=1)) == ("sdb", "sda")


def test_a_sas_unit_is_the_phy_not_the_target(guest):
    controller = guest.controller("03:00.0", label="SCSI0")
    for name, target, phy in (("sda", 1, 3), ("sdb", 2, 1)):
        guest.scsi(controller, name, 2, target, f"port-2:{target}/end_device-2:{target}")
        guest.write(controller / f"host2/port-2:{target}/phy-2:{phy}")
    assert (guest.find(unit=1), guest.find(unit=3)) == ("sdb", "sda")


def test_sata_and_ide_ports_are_ranked_by_number(guest):
    ide, sata = (
        guest.controller("00:07.1", "0x01018a"),
        guest.controller("02:03.0", "0x010601", label="sata1"),
    )
    guest.write(ide / "ata1")
    guest.scsi(ide / "ata2", "sda", 1, 1)
    for port in range(3, 33):
        guest.write(sata / f"ata{port}")
    guest.scsi(sata / "ata4", "sdb", 3, 0)
    guest.scsi(sata / "ata12", "sdc", 11, 0)
    assert guest.find(bus=1, unit=9) == "sdc"
    assert [guest.find(bus=1, unit=1, family=family) for family in ("ide", "sata")] == ["sda", "sdb"]
    with pytest.raises(DiskError, match="ambiguous"):
        guest.find(bus=1, unit=1)


def test_nvme_with_and_without_native_multipath(guest):
    guest.block(guest.controller("13:00.0", label="nvme1") / "nvme/nvme0", "nvme0n1", nsid=3)
    controller = guest.controller("1b:00.0", label="nvme0") / "nvme/nvme1"
    guest.block(controller, "nvme1c1n1", nsid=3)
    guest.link("/sys/devices/virtual/nvme-subsystem/nvme-subsys1/nvme1", controller)
    guest.block(guest.path("/sys/devices/virtual/nvme-subsystem/nvme-subsys1"), "nvme1n1", nsid=3)
    assert (guest.find(bus=1, unit=2), guest.find(unit=2)) == ("nvme0n1", "nvme1n1")


def test_a_controller_without_a_label_is_bus_0_only_while_it_is_alone(guest):
    first = guest.controller("00:10.0")
    guest.scsi(first, "sdb", 0, 1)
    assert guest.find(unit=1) == "sdb"
    guest.write(guest.controller("00:11.0") / "host1")
    with pytest.raises(DiskError, match="no label"):
        guest.find(unit=1)
    (first / "driver").symlink_to(guest.write(guest.path("/sys/bus/pci/drivers/mptspi")))
    assert guest.find(unit=1) == "sdb"


@pytest.mark.parametrize(
    ("link", "label", "address"),
    [
        ("00:11.0-scsi-0:0:2:0", "SCSI1", "scsi 1:2"),
        ("02:01.0-ata-3.0", "sata1", "sata 1:2"),
        ("03:00.0-nvme-1", "nvme0", "nvme 0:0"),
        ("00:07.1-ata-2.1", "", "ide 1:1"),
    ],
)
def test_links_place_a_device_that_sysfs_does_not(guest, link, label, address):
    guest.virtual("loop7")
    guest.write(guest.path(f"/sys/bus/pci/devices/0000:{link[:7]}"), label=label)
    guest.link(f"/dev/disk/by-path/pci-0000:{link}", "../../loop7")
    assert str(read_disks(guest)[0].address) == address


def test_serials(guest):
    volume = "0b6c4f0e-7d1c-4a55-9a57-3f2f5c1d8e42"
    guest.block(guest.controller("00:05.0") / "virtio2/block", "vdb", serial=volume[:20])
    block = guest.scsi(guest.controller("00:06.0"), "sda", 0, 1)
    (block / "device/vpd_pg80").write_bytes(b"\0\x80\0\x05 ab12")
    assert (guest.find(serial=volume, unit=1), guest.find(serial="AB12")) == ("vdb", "sda")
    with pytest.raises(DiskError, match="not found"):
        guest.find(serial="ab123")
    with pytest.raises(DiskError, match="entries 1 and 2"):
        locating.locate(guest, [Declared("xfs", serial="ab12"), Declared("xfs", serial="AB12")], 0)


def test_size_and_device_node_are_checked(guest):
    block = guest.scsi(guest.controller("03:00.0", label="SCSI0"), "sdb", 0, 1)
    guest.write(block / "device", rescan="")
    with pytest.raises(DiskError, match="should have 101 MiB"):
        guest.find(unit=1, size_mb=101)
    assert (block / "device/rescan").read_text() == "1"
    guest.numbers["sdb"] = "8:99"
    with pytest.raises(DiskError, match="is not device"):
        guest.find(unit=1, size_mb=100)


def test_a_hot_added_disk_is_scanned_for_and_awaited(guest, monkeypatch):
    controller = guest.controller("03:00.0", label="SCSI0")
    guest.scsi(controller, "sda", 0, 0)
    host = guest.write(guest.path("/sys/class/scsi_host/host0"), scan="")
    monkeypatch.setattr(locating.time, "sleep", lambda seconds: guest.scsi(controller, "sdb", 0, 1))
    assert guest.find(wait=60, unit=1) == "sdb"
    assert (host / "scan").read_text() == "- - -"


def system_disks(guest, *mountinfo):
    guest.write(guest.path("/proc/self"), mountinfo="\n".join(mountinfo))
    disks = read_disks(guest)
    mounts = usage.read_mounts(guest, disks)
    return [disk.name for disk in disks if disk.name[:2] == "sd" and usage.system_mount(disk, disks, mounts)]


def test_the_root_disk_is_known_through_md_dm_crypt_and_lvm(guest):
    for name in ("sda", "sdb"):
        guest.write(guest.device(guest.virtual(name) / f"{name}2", partition=2) / "holders/md0")
    guest.write(guest.device(guest.virtual("md0") / "md0p1", partition=1) / "holders/dm-0")
    guest.write(guest.virtual("dm-0") / "holders/dm-1")
    guest.virtual("dm-1")
    guest.virtual("sdc")
    root = f"20 1 {guest.numbers['dm-1']} / / rw shared:1 - ext4 /dev/mapper/vg-root rw"
    data = f"21 20 {guest.numbers['sdc']} / /my\\040db rw - xfs /dev/sdc rw"
    assert system_disks(guest, root, data) == ["sda", "sdb"]


def test_every_member_of_a_btrfs_root_is_a_system_disk(guest):
    for name in ("sda", "sdb", "sdc"):
        guest.virtual(name)
    guest.write(guest.path("/sys/fs/btrfs/1234/devices"), sda="", sdc="")
    assert system_disks(guest, "20 1 0:31 /@ / rw - btrfs /dev/sda rw") == ["sda", "sdc"]
