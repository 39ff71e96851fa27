import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.nodes import images
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.nodes.images import Slot
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.lab_nodes import disk


def megabytes(folder):
    return {str(slot): path.stat().st_size >> 20 for slot, path in images.find(folder).items()}


@pytest.mark.parametrize(
    ("bus_type", "bus", "unit", "by_path", "label"),
    [
        ("paravirtual", 0, 1, "pci-0000:00:10.0-scsi-0:0:1:0", "SCSI0"),
        ("parallel", 3, 15, "pci-0000:00:13.0-scsi-0:0:15:0", "SCSI3"),
        ("sata", 1, 0, "pci-0000:02:01.0-ata-1.0", "sata1"),
        ("nvme", 0, 2, "pci-0000:03:00.0-nvme-3", "nvme0"),
        ("ide", 1, 1, "pci-0000:00:07.1-ata-2.1", None),
    ],
)
def test_names_of_a_slot(bus_type, bus, unit, by_path, label):
    slot = Slot.of(disk(unit, 1, bus=bus, bus_type=bus_type))
    assert (slot.by_path, slot.label) == (by_path, label)


def test_only_the_boot_disk_has_no_file(tmp_path):
    images.match(tmp_path, [disk(0, 9), disk(0, 2, bus=1), disk(0, 3, bus_type="sata")])
    assert megabytes(tmp_path) == {"scsi-1-0": 2, "sata-0-0": 3}


def test_growing_keeps_the_data_and_removing_deletes_it(tmp_path):
    images.match(tmp_path, [disk(1, 1), disk(2, 1)])
    (tmp_path / "scsi-0-1.img").write_bytes(b"data")
    images.match(tmp_path, [disk(1, 5, bus_type="sas")])
    assert megabytes(tmp_path) == {"scsi-0-1": 5}
    assert (tmp_path / "scsi-0-1.img").read_bytes().rstrip(b"\0") == b"data"


def test_a_shrink_changes_nothing(tmp_path):
    images.match(tmp_path, [disk(1, 4), disk(2, 4)])
    with pytest.raises(GroundworkError, match="scsi-0-2 cannot shrink from 4 MB to 3 MB"):
        images.match(tmp_path, [disk(2, 3), disk(3, 1)])
    assert megabytes(tmp_path) == {"scsi-0-1": 4, "scsi-0-2": 4}
