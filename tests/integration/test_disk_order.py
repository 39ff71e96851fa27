"""A VM's disks are attached in (bus, unit) order, however they are declared. Read back over the API."""

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.planning.placement import Placements
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.vcd import VcdSimulator
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.disk_order import CATALOG, IN_ORDER, attach_fleet, disk, disks_of, vm
from support.projects import Folder, actions


@pytest.fixture
def cloud():
    with VcdSimulator(task_seconds=(0.0, 0.02), seed=7) as simulator:
        yield simulator


@pytest.fixture
def folder(tmp_path, cloud):
    return Folder(tmp_path, cloud.environment)


def test_separate_blocks_with_no_dependencies(folder, cloud):
    # The names sort against the units, and the blocks are written in neither order.
    folder.write(CATALOG + vm() + disk("b", 2) + disk("a", 3) + disk("c", 1)).apply()
    assert disks_of(cloud) == {"server": IN_ORDER}
    assert not actions(folder.plan())


def test_a_depends_on_chain(folder, cloud):
    plan = folder.write(
        CATALOG
        + vm()
        + disk("swap", 1, "depends_on = [vcd_vm.server]")
        + disk("app", 2, "depends_on = [vcd_vm_internal_disk.swap]")
        + disk("db", 3, "depends_on = [vcd_vm_internal_disk.app]")
    ).apply()
    assert disks_of(cloud) == {"server": IN_ORDER}
    assert not plan.warnings


@pytest.mark.parametrize("sleep", ["0.03 * count.index + 0.01", "0.2 - 0.1 * count.index"])
def test_a_counted_module_with_timers_even_when_they_run_the_wrong_way(folder, cloud, sleep):
    folder.write(
        """
        variable "machine" {}
        variable "unit" {}
        variable "sleep" {}
        resource "time_sleep" "wait" {
          depends_on      = [var.machine]
          create_duration = "${var.sleep}s"
        }
        """
        + disk("this", "var.unit", "depends_on = [time_sleep.wait]", of="var.machine"),
        "disk/main.tf",
    )
    folder.write(
        CATALOG
        + vm()
        + f"""
        module "disks" {{
          count   = 3
          source  = "./disk"
          machine = vcd_vm.server
          unit    = count.index + 1
          sleep   = {sleep}
        }}
        """
    ).apply()
    assert disks_of(cloud) == {"server": IN_ORDER}


def test_for_each_over_two_buses(folder, cloud):
    slots = "for_each = { a = [1, 0], b = [0, 10], c = [0, 2], d = [1, 1] }"
    folder.write(CATALOG + vm() + disk("data", "each.value[1]", slots, bus="each.value[0]")).apply()
    assert disks_of(cloud) == {"server": [(0, 0), (0, 2), (0, 10), (1, 0), (1, 1)]}


def test_a_parent_whose_name_is_computed_in_two_ways(folder, cloud):
    blurred = '{ name = vcd_vm.server.name, vapp_name = "${vcd_vm.server.vapp_name}${""}" }'
    folder.write(
        CATALOG
        + vm()
        + f"locals {{ same = {blurred} }}\n"
        + 'resource "time_sleep" "late" {\n create_duration = "0.3s"\n}\n'
        + disk("one", 1, "depends_on = [time_sleep.late]", of="local.same")
        + disk("two", 2)
        + disk("three", 3)
    ).apply()
    assert disks_of(cloud) == {"server": IN_ORDER}


def test_a_dependency_against_the_order_wins_and_the_plan_says_so(folder, cloud):
    plan = folder.write(
        CATALOG + vm() + disk("a", 1, "depends_on = [vcd_vm_internal_disk.b]") + disk("b", 2) + disk("c", 3)
    ).apply()
    assert disks_of(cloud) == {"server": [(0, 0), (0, 2), (0, 1), (0, 3)]}
    [warning] = plan.warnings
    assert "vcd_vm_internal_disk.b (SCSI 0:2), then vcd_vm_internal_disk.a (SCSI 0:1)" in warning.detail


def test_fifty_machines(tmp_path):
    assert attach_fleet(tmp_path, seed=0) == {f"vm-{number}": IN_ORDER for number in range(50)}


def test_fifty_machines_are_out_of_order_with_the_ordering_switched_off(tmp_path, monkeypatch):
    monkeypatch.setattr(Placements, "orders", lambda *_: [])
    found = attach_fleet(tmp_path, seed=0)
    assert all(sorted(order) == IN_ORDER for order in found.values())
    assert any(order != IN_ORDER for order in found.values())


def test_a_failed_disk_holds_back_higher_ones_of_its_own_machine_only(folder, cloud):
    counted = {"of": "vcd_vm.server[count.index]"}
    text = CATALOG + vm('"vm-${count.index}"', "count = 2")
    folder.write(text).apply()
    folder.write(text + "".join(disk(f"d{unit}", unit, "count = 2", **counted) for unit in (1, 2, 3)))
    cloud.faults.fail_task("vm-0", operation="vappUpdateVm")
    with pytest.raises(GroundworkError):
        folder.apply()
    assert disks_of(cloud) == {"vm-0": [(0, 0)], "vm-1": IN_ORDER}
    folder.apply()
    assert disks_of(cloud) == {"vm-0": IN_ORDER, "vm-1": IN_ORDER}


IN_VAPP = (
    CATALOG
    + """
    resource "vcd_vapp" "app" {
      name = "app"
    }
    resource "vcd_vapp_vm" "server" {
      vapp_name        = vcd_vapp.app.name
      name             = "server"
      vapp_template_id = data.vcd_catalog_vapp_template.debian.id
    }
    locals { by_name = { vapp_name = "app", name = "server" } }
    """
    + "".join(disk(f"d{unit}", unit, of="local.by_name") for unit in (3, 2, 1))
)


@pytest.mark.parametrize("replaced", ["vcd_vapp_vm.server", "vcd_vapp.app"])
def test_replacing_a_machine_replaces_disks_that_only_know_its_name(folder, cloud, replaced):
    folder.write(IN_VAPP).apply()
    plan = folder.apply(replace=[replaced])
    expected = {replaced, "vcd_vapp_vm.server", *(f"vcd_vm_internal_disk.d{unit}" for unit in (1, 2, 3))}
    assert actions(plan) == dict.fromkeys(expected, "delete-then-create")
    assert disks_of(cloud) == {"server": IN_ORDER}
    folder.destroy()
    assert disks_of(cloud) == {}


def test_a_renamed_disk_frees_its_slot_before_the_new_one_takes_it(folder, cloud):
    folder.write(CATALOG + vm() + disk("old", 1)).apply()
    folder.edit('"old"', '"new"').apply()
    assert disks_of(cloud) == {"server": [(0, 0), (0, 1)]}


def test_a_slot_used_twice_is_refused_at_plan(folder):
    folder.write(CATALOG + vm() + disk("a", 1) + disk("b", 1))
    with pytest.raises(GroundworkError, match=r"main.tf:\d+: A slot is used twice.*\.a and .*\.b .*SCSI 0:1"):
        folder.plan()


def test_machines_of_one_name_have_slots_of_their_own(folder):
    folder.write(CATALOG + vm(more="count = 2") + disk("a", 1, "count = 2", of="vcd_vm.server[count.index]"))
    assert len(actions(folder.apply())) == 4


def test_the_seventh_disk_of_a_counted_list_is_refused_at_plan(folder):
    folder.write(CATALOG + vm() + disk("a", "count.index + 1", "count = 7"))
    with pytest.raises(GroundworkError, match=r"main.tf:\d+: .*7"):
        folder.plan()


def test_a_shrink_is_refused_at_plan(folder):
    folder.write(CATALOG + vm() + disk("a", 1)).apply()
    with pytest.raises(GroundworkError, match=r"main.tf:\d+: A disk cannot shrink"):
        folder.edit("1024", "512").plan()


def test_a_strangers_machine_of_the_same_name_keeps_its_disks(folder, cloud, tmp_path_factory):
    folder.write(IN_VAPP).apply()
    cloud.delete_vm("server")
    stranger = IN_VAPP[IN_VAPP.index('resource "vcd_vapp_vm"') :].replace("vcd_vapp.app.name", '"app"')
    Folder(tmp_path_factory.mktemp("stranger"), cloud.environment).write(CATALOG + stranger).apply()
    with pytest.raises(GroundworkError, match="server"):
        folder.destroy()
    assert disks_of(cloud) == {"server": IN_ORDER}
