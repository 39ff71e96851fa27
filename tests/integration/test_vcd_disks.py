"""Internal disks, through the engine and against the simulator."""

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.vcd_estate import disk, estate_in, vm


@pytest.fixture
def estate(tmp_path):
    with estate_in(tmp_path) as made:
        yield made


def serials(estate):
    return [d.serial for d in estate.sim.vm("db").spec.disks]


@pytest.mark.parametrize("version", ["36.0", "37.0", "37.1", "39.0"])
def test_a_disks_life_touches_nothing_else(tmp_path, version):
    with estate_in(tmp_path, versions=[version]) as estate:
        machine = vm('description = "keep me"')
        estate.converge(machine + disk(1, 'storage_profile = "Metered"'))
        estate.sim.add_disk("db", 1, 0, independent=True)
        machine = vm('description = "keep me"\nlifecycle { ignore_changes = [disk] }')
        before = serials(estate)
        estate.converge(machine + disk(1, size=2048) + disk(2))
        assert serials(estate)[:3] == before
        grown = estate.sim.vm("db").spec.disks[1]
        assert (grown.size_mb, grown.profile.name, grown.iops) == (
            2048,
            "Metered",
            grown.profile.default_iops,
        )
        estate.converge(machine + disk(1, size=2048))
        assert serials(estate) == before
        assert estate.sim.vm("db").description == "keep me"
        estate.destroy()
        assert not estate.sim.vms


@pytest.mark.parametrize(
    ("disks", "message"),
    [
        (disk(7), "controller itself"),
        (disk(16), "from 0 to 15"),
        (disk(0, bus=2, bus_type="ide"), "from 0 to 1"),
        (disk(1.5, label="d"), "whole number"),
        (disk(1) + disk(1, bus_type="sas", label="twin"), "SCSI 0:1"),
    ],
)
def test_a_bad_address_is_refused_at_plan(estate, disks, message):
    with pytest.raises(GroundworkError, match=message):
        estate.write(vm() + disks).plan()


def test_a_shrink_is_refused_at_plan(estate):
    estate.converge(vm() + disk(1))
    with pytest.raises(GroundworkError, match="cannot reduce it to 512"):
        estate.write(vm() + disk(1, size=512)).plan()


def test_an_occupied_slot_is_never_adopted(estate):
    estate.converge(vm())
    estate.sim.add_disk("db", 0, 1)
    for _ in range(2):
        with pytest.raises(GroundworkError, match="slot is occupied"):
            estate.write(vm() + disk(1)).apply()
    with pytest.raises(GroundworkError, match="Two controller types"):
        estate.write(vm() + disk(2, bus_type="sas")).apply()
    assert estate.addresses == ["vcd_vm.db"]


@pytest.mark.parametrize("in_task", [False, True])
def test_after_busy_the_body_is_built_again(estate, in_task):
    sim = estate.sim
    estate.converge(vm())
    if in_task:
        sim.faults.fail_task("db", code="BUSY_ENTITY")
    else:
        sim.faults.busy("db")
    sim.faults.before(lambda: sim.add_disk("db", 1, 0), path="reconfigureVm")
    estate.converge(vm() + disk(1))
    assert sim.disk_order("db") == [(0, 0), (1, 0), (0, 1)]
    assert not sim.cloud.deleted_disks


@pytest.mark.parametrize("took_effect", [False, True])
def test_a_server_error_leads_to_exactly_one_disk(estate, took_effect):
    estate.converge(vm())
    estate.sim.requests.clear()
    estate.sim.faults.status(502, method="POST", path="reconfigureVm", after=took_effect)
    estate.converge(vm() + disk(1))
    assert estate.sim.disk_order("db") == [(0, 0), (0, 1)]
    assert len(estate.writes()) == (1 if took_effect else 2)


def test_an_interrupted_disk_is_found(estate):
    estate.converge(vm())
    with estate.cut_off_after("POST", "reconfigureVm"), pytest.raises(GroundworkError):
        estate.write(vm() + disk(1)).apply()
    estate.sim.wait_until_idle()
    before = serials(estate)
    estate.converge()
    assert serials(estate) == before
    assert "vcd_vm_internal_disk.d1" in estate.addresses


def test_a_disk_that_vanishes_during_a_write_is_reported(estate):
    sim = estate.sim
    estate.converge(vm() + disk(1))
    sim.faults.before(lambda: (sim.wait_until_idle(), sim.remove_disk("db", 0, 1)), path="/api/task/")
    with pytest.raises(GroundworkError, match="no longer has SCSI 0:1"):
        estate.write(vm() + disk(1) + disk(2)).apply()
    assert "vcd_vm_internal_disk.d2" in estate.addresses


def test_an_ide_disk_stops_the_vm_only_when_allowed(estate):
    with pytest.raises(GroundworkError, match="Powered on"):
        estate.write(vm() + disk(1, bus_type="ide")).apply()
    estate.converge(vm() + disk(1, "allow_vm_reboot = true", bus_type="ide"))
    assert (estate.sim.vm("db").running, estate.sim.vm("db").boots) == (True, 2)


@pytest.mark.parametrize("kind", ["vcd_vm", "vcd_vapp_vm"])
def test_disks_follow_their_vm(estate, kind):
    estate.converge(vm(kind=kind) + "".join(disk(unit, kind=kind) for unit in (3, 1, 2)))
    estate.sim.requests.clear()
    estate.plan()
    assert sum(r.path == estate.sim.vm("db").path for r in estate.sim.requests) == 1
    assert len(estate.pending(estate.apply(replace=[f"{kind}.db"]))) == 4
    assert estate.sim.disk_order("db") == [(0, 0), (0, 1), (0, 2), (0, 3)]
    estate.sim.delete_vm("db")
    assert list(estate.converge().values()) == ["create"] * 4


@pytest.mark.parametrize("address", ["vcd_vm.db", "vcd_vm_internal_disk.d1"])
def test_a_disk_that_is_replaced_anyway_may_be_smaller(estate, address):
    estate.converge(vm() + disk(1))
    estate.write(vm() + disk(1, size=512)).apply(replace=[address])
    assert estate.sim.vm("db").spec.disks[1].size_mb == 512


@pytest.mark.parametrize("in_task", [False, True])
def test_a_refused_request_gives_no_right_to_a_later_disk(estate, in_task):
    estate.converge(vm())
    if in_task:
        estate.sim.faults.fail_task("db")
    else:
        estate.sim.faults.status(400, method="POST", path="reconfigureVm")
    with pytest.raises(GroundworkError):
        estate.write(vm() + disk(1)).apply()
    estate.sim.add_disk("db", 0, 1)
    with pytest.raises(GroundworkError, match="slot is occupied"):
        estate.apply()


def test_zero_iops_means_the_profiles_default(estate):
    def iops_after(arguments):
        estate.converge(vm() + disk(1, f'storage_profile = "Metered"\n{arguments}'))
        return estate.sim.vm("db").spec.disks[1].iops

    assert [iops_after(f"iops = {iops}") for iops in (0, 700, 0)] == [500, 700, 500]


def test_a_disk_stays_in_state_when_its_standalone_vm_is_renamed_in_the_portal(estate):
    estate.converge(vm() + disk(1))
    estate.sim.vm("db").name = "db2"
    assert estate.pending()["vcd_vm_internal_disk.d1"] == "delete-then-create"
    assert estate.edit('= "db"', '= "db2"').converge() == {}


def test_a_disk_write_does_not_read_the_whole_vapp(estate):
    machine = vm(kind="vcd_vapp_vm")
    estate.converge(machine)

    def vapp_readings(*units):
        estate.sim.requests.clear()
        estate.write(machine + "".join(disk(unit, kind="vcd_vapp_vm") for unit in units)).apply()
        return sum(request.path == estate.sim.vapps[0].path for request in estate.sim.requests)

    assert vapp_readings(1) == vapp_readings(1, 2, 3, 4)
