import ast
from pathlib import Path

import pytest
import yaml
from ansible_collections.groundwork.infra.plugins.module_utils.disks import layout
from ansible_collections.groundwork.infra.plugins.module_utils.disks.converge import converge
from ansible_collections.groundwork.infra.plugins.module_utils.disks.errors import DiskError
from ansible_collections.groundwork.infra.plugins.module_utils.disks.node import Node
from ansible_collections.groundwork.infra.plugins.modules import disk_layout

APP = {"unit": 1, "fstype": "ext4", "mount": "/app"}
INVENTORY = [
    {"bus_type": "paravirtual", "bus": 0, "unit": 1, "size_mb": "100", "serial": None},
    {"bus_type": "sas", "bus": 1, "unit": 0, "size_mb": 200, "serial": None},
    {"bus_type": "sata", "bus": 1, "unit": 0, "size_mb": 300, "serial": "abc"},
]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"unit": None}, "unit or its serial"),
        ({"unit": -1}, "whole number"),
        ({"unit": True}, "whole number"),
        ({"mount": None}, "needs a mount"),
        ({"mount": "app"}, "absolute"),
        ({"mount": "/app/../etc"}, "absolute"),
        ({"mount": "//"}, "operating system"),
        ({"mount": "/dev/x"}, "operating system"),
        ({"fstype": "swap"}, "swap takes no mount"),
        ({"mode": 750}, "in quotes"),
        ({"options": ["a\nb"]}, "not a mount option"),
        ({"label": "данные-базы"}, "16 bytes"),
        ({"wipe": ["True"]}, "token"),
        ({"unit": 5}, "inventory has no disk 0:5"),
        ({"bus_type": "nvme"}, "inventory has no nvme disk 0:1"),
        ({"bus": 1, "unit": 0}, "give bus_type"),
        ({"size_mb": 99}, "100 MiB in the inventory"),
    ],
)
def test_bad_entries(change, message):
    with pytest.raises(DiskError, match=f"layout entry 1: .*{message}"):
        layout.read_layout([{**APP, **change}], INVENTORY)


def test_the_inventory_supplies_size_family_and_serial():
    entries = [{**APP, "mode": 0o750}, {**APP, "bus": "1", "unit": "0", "bus_type": "sata", "mode": "2775"}]
    found = [(d.size_mb, d.family, d.serial, d.mode) for d in layout.read_layout(entries, INVENTORY)]
    assert found == [(100, "scsi", None, 0o750), (300, "sata", "abc", 0o2775)]


def test_an_empty_layout_does_nothing(tmp_path):
    assert converge(Node(tmp_path), [], INVENTORY, 0, False) == {"changed": False, "disks": [], "actions": []}
    assert not list(tmp_path.iterdir())


def test_the_role_and_the_documentation_have_the_modules_options():
    role = yaml.safe_load((Path(__file__).parents[3] / "roles/disks/meta/argument_specs.yml").read_text())
    for options in (
        role["argument_specs"]["main"]["options"]["disks_layout"]["options"],
        yaml.safe_load(disk_layout.DOCUMENTATION)["options"]["layout"]["suboptions"],
    ):
        for option in options.values():
            del option["description"]
        assert options == disk_layout.DISK_OPTIONS


def test_what_runs_on_a_node_is_python_3_8():
    for path in [*Path(layout.__file__).parent.glob("*.py"), Path(disk_layout.__file__)]:
        assert ast.parse(path.read_text(), feature_version=(3, 8)).body


@pytest.mark.parametrize("nothing", ["", "False"])
def test_an_empty_or_false_wipe_is_no_consent(nothing):
    assert layout.read_layout([APP | {"wipe": [nothing]}], [])[0].wipe == ()
