import pytest
from lxml import etree
from support.vcd_wire import BOOT, INFO, NS, disk, spec


def test_disks_stay_in_creation_order_whatever_order_a_request_lists_them_in(sim, wire, vm):
    wire.done(wire.set_disks(vm, BOOT, disk(3)))
    wire.done(wire.set_disks(vm, disk(1), disk(3, disk_id=2003), BOOT))
    assert wire.disk_ids(vm) == ["2000", "2003", "2001"]
    listed = wire.get(f"{vm}/virtualHardwareSection/disks")
    assert listed.all("v:Item[rasd:ResourceType=17]/rasd:AddressOnParent/text()") == ["0", "3", "1"]
    assert sim.disk_order("db") == [(0, 0), (0, 3), (0, 1)]


def test_a_batch_of_new_disks_is_shuffled(wire, vm):
    wire.done(wire.set_disks(vm, BOOT, *(disk(unit) for unit in range(1, 7))))
    found, wanted = wire.disk_ids(vm), [str(2000 + unit) for unit in range(7)]
    assert found[0] == "2000"
    assert sorted(found) == wanted != found


def test_a_stale_list_deletes_the_other_writers_disk_and_the_description(sim, wire, vm):
    sim.faults.before(lambda: sim.add_disk("db", 1, 0), path="reconfigureVm")
    assert wire.get(vm).one("v:Description").text == "first words"
    wire.done(wire.set_disks(vm, BOOT, disk(1)))
    assert wire.disk_ids(vm) == ["2000", "2001"]
    assert [(name, lost.bus) for name, lost in sim.cloud.deleted_disks] == [("db", 1)]
    assert wire.get(vm).one("v:Description").text is None


def test_resending_a_disk_without_its_id_replaces_it_with_an_empty_one(sim, wire, vm):
    wire.done(wire.set_disks(vm, disk(0, size=16384)))
    assert wire.disk_ids(vm) == ["2000"]
    assert len(sim.cloud.deleted_disks) == 1


def test_no_disk_section_keeps_the_disks_and_an_empty_one_deletes_them(wire, vm):
    wire.done(wire.reconfigure(vm, spec("<NumCpus>2</NumCpus>")))
    assert wire.disk_ids(vm) == ["2000"]
    wire.done(wire.set_disks(vm))
    assert wire.disk_ids(vm) == []


def test_a_section_that_is_not_marked_modified_is_ignored(wire, vm):
    wire.done(wire.reconfigure(vm, spec("<DiskSection/>").replace(' Modified="true"', "")))
    assert wire.disk_ids(vm) == ["2000"]


@pytest.mark.parametrize(
    ("new", "disk_id"),
    [(disk(2, 1), "2018"), (disk(1, adapter=1), "3001"), (disk(1, 1, adapter=6), "16031")],
    ids=["scsi", "ide", "sata"],
)
def test_the_id_follows_the_slot(wire, vm, new, disk_id):
    wire.done(wire.set_disks(vm, BOOT, new))
    assert wire.disk_ids(vm) == ["2000", disk_id]


@pytest.mark.parametrize("in_task", [False, True])
@pytest.mark.parametrize(
    ("disks", "reason"),
    [
        ([BOOT, disk(7)], "not a valid address"),
        ([BOOT, disk(16)], "not a valid address"),
        ([BOOT, disk(0, 4)], "not a valid address"),
        ([BOOT, disk(0)], "already in use"),
        ([BOOT, disk(0, 1, adapter=1)], "already in use"),
        ([BOOT, disk(1, adapter=4)], "controller of another type"),
        ([BOOT, disk(1, adapter=9)], "Unknown adapter"),
        ([BOOT, disk(1, size=0)], "disk size"),
        ([BOOT, disk(1, disk_id=2001)], "does not exist"),
        ([BOOT, BOOT], "listed twice"),
        ([disk(0, size=8, disk_id=2000)], "only be increased"),
        ([disk(1, size=16384, disk_id=2000)], "cannot be changed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_list_is_refused_and_changes_nothing(sim, wire, vm, disks, reason, in_task):
    sim.cloud.refuse_in_task = in_task
    before = sim.vm("db").spec
    answer = wire.set_disks(vm, *disks)
    assert answer.status == (202 if in_task else 400)
    assert reason in wire.wait(answer).refusal
    assert sim.vm("db").spec is before


def test_only_ide_needs_the_vm_off(wire, vm):
    wire.done(wire.power(vm))
    assert "Powered on" in wire.set_disks(vm, BOOT, disk(1, adapter=1)).refusal
    wire.done(wire.set_disks(vm, disk(0, size=20000, disk_id=2000), disk(1), disk(0, adapter=6)))
    assert wire.get(vm).all("//v:SizeMb/text()") == ["20000", "1024", "1024"]


@pytest.mark.parametrize(
    ("version", "right", "wrong"),
    [("36.2", "iops", "IopsAllocation"), ("37.0", "IopsAllocation", "iops")],
)
def test_iops_are_spelled_by_version(wire, vm, version, right, wrong):
    forms = {
        "iops": "<iops>700</iops>",
        "IopsAllocation": "<IopsAllocation><Reservation>700</Reservation></IopsAllocation>",
    }
    wire.version = version
    assert "cvc-complex-type.2.4.a" in wire.set_disks(vm, BOOT, disk(1, tail=forms[wrong])).refusal
    wire.done(wire.set_disks(vm, BOOT, disk(1, tail=forms[right])))
    answer = wire.get(vm)
    assert answer.one(f"//v:DiskSettings[2]/v:{right}").xpath("string()").startswith("700")
    assert not answer.all(f"//v:{wrong}")


def test_a_profile_counts_only_with_the_override_and_may_limit_iops(wire, vm):
    profile = f'<StorageProfile href="{wire.href("orgVdcStorageProfile", "Metered")}"/>'
    own = profile + "<overrideVmDefault>true</overrideVmDefault>"
    zero = "<IopsAllocation><Reservation>0</Reservation></IopsAllocation>"
    assert "0 IOPS" in wire.set_disks(vm, BOOT, disk(1, tail=own + zero)).refusal
    wire.done(wire.set_disks(vm, BOOT, disk(1, tail=own), disk(2, tail=profile)))
    answer = wire.get(vm)
    assert answer.one("//*[v:DiskId=2001]/v:StorageProfile/@name") == "Metered"
    assert answer.one("//*[v:DiskId=2001]//v:Reservation").text == "500"
    assert answer.one("//*[v:DiskId=2002]/v:StorageProfile/@name") == "Standard"


def test_what_was_read_can_be_sent_back_whole(sim, wire, vm):
    sim.add_disk("db", 1, 0, independent=True)
    before = sim.vm("db").spec
    body = wire.get(vm).xml
    body.find("v:VmSpecSection", NS).set("Modified", "true")
    wire.done(wire.call("POST", f"{vm}/action/reconfigureVm", etree.tostring(body).decode(), "vm"))
    assert (sim.vm("db").spec.disks, sim.vm("db").spec.nics) == (before.disks, before.nics)
    assert "independent" in wire.set_disks(vm, BOOT).refusal
    assert "independent" in wire.call("DELETE", vm).refusal
    attached = f'<Disk href="{wire.get(vm).one("//v:Disk/@href")}"/>'
    wire.done(wire.send("POST", f"{vm}/disk/action/detach", "DiskAttachOrDetachParams", attached))
    assert (wire.disk_ids(vm), sim.cloud.deleted_disks) == (["2000"], [])


def test_unchanged_disks_may_not_ride_along_with_a_cpu_change(wire, vm):
    answer = wire.reconfigure(vm, spec(f"<NumCpus>2</NumCpus><DiskSection>{BOOT}</DiskSection>"))
    assert "leave DiskSection out" in answer.refusal


def test_snapshots_and_fast_provisioning_block_growth(sim, wire, vm):
    grown = disk(0, size=20000, disk_id=2000)
    sim.vm("db").has_snapshot = True
    assert wire.get(vm).all("v:SnapshotSection/v:Snapshot")
    assert "snapshot" in wire.set_disks(vm, grown).refusal
    sim.vm("db").has_snapshot = False
    sim.cloud.fast_provisioning = True
    assert "consolidated" in wire.set_disks(vm, grown).refusal
    wire.done(wire.call("POST", f"{vm}/action/consolidate"))
    wire.done(wire.set_disks(vm, grown))


def test_the_hardware_section_carries_extra_config_and_the_disks_too(sim, wire, vm):
    href = f"{vm}/virtualHardwareSection/"
    sim.add_disk("db", 2, 4, bus_type="sas")

    def put(value):
        section = wire.get(href).xml
        key = {f"{{{NS['vmw']}}}key": "disk.EnableUUID", f"{{{NS['vmw']}}}value": value}
        etree.SubElement(section, f"{{{NS['vmw']}}}ExtraConfig", key)
        wire.done(wire.call("PUT", href, etree.tostring(section).decode(), "virtualHardwareSection"))
        return wire.get(vm).all("//vmw:ExtraConfig/@vmw:value")

    assert put("TRUE") == ["TRUE"]
    assert put("") == []
    assert not sim.cloud.deleted_disks
    wire.done(wire.send("PUT", href, "ovf:VirtualHardwareSection", INFO, media="virtualHardwareSection"))
    assert wire.disk_ids(vm) == []
