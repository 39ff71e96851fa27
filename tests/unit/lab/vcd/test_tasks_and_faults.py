import http.client
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.vcd_wire import BOOT, INFO, Wire, disk


def test_a_running_task_keeps_its_whole_vapp_busy_and_no_other(sim, wire, vm):
    vapp = wire.create_vapp()
    for name in "ab":
        wire.done(wire.add_vm(vapp, name))
    a, b = wire.get(vapp).all("v:Children/v:Vm/@href")
    sim.faults.slow_task("a", 3600)
    slow = wire.set_disks(a, BOOT, disk(1), name="a")
    for refused in (wire.power(a), wire.power(b), wire.add_vm(vapp, "c"), wire.call("DELETE", vapp)):
        assert refused.status == 400
        assert refused.refusal.startswith("BUSY_ENTITY")
    assert wire.disk_ids(a) == ["2000"]
    assert wire.get(a).all("v:Tasks/v:Task/@status") == ["running"]
    wire.done(wire.power(vm))
    assert wire.call("POST", slow.xml.get("href") + "/action/cancel").status == 204
    assert wire.wait(slow).xml.get("status") == "aborted"
    assert wire.disk_ids(a) == ["2000"]
    wire.done(wire.power(b))


def test_a_vm_is_listed_unresolved_while_it_is_made(sim, wire):
    sim.task_seconds = 3600
    wire.instantiate("db")
    assert wire.query("vm", "name==db").all("*/@status|*/@isBusy") == ["UNRESOLVED", "true"]


def test_a_task_fails_after_its_202_and_stays_listed(sim, wire, vm):
    other = wire.create_vm("other")
    fault = sim.faults.fail_task("db", operation="vappUpdateVm", code="BUSY_ENTITY", times=None)
    wire.done(wire.set_disks(other, BOOT, disk(1), name="other"))
    wire.done(wire.power(vm))
    accepted = wire.set_disks(vm, BOOT, disk(1))
    assert accepted.status == 202
    assert wire.wait(accepted).refusal.startswith("BUSY_ENTITY")
    assert (wire.disk_ids(vm), fault.hits) == (["2000"], 1)
    fault.cancel()
    wire.done(wire.set_disks(vm, BOOT, disk(1)))
    assert wire.get(vm).all("v:Tasks/v:Task/@status") == ["error"]


@pytest.mark.parametrize("leave_wreck", [False, True])
def test_a_failed_creation(sim, wire, leave_wreck):
    sim.faults.fail_task(leave_wreck=leave_wreck, times=2)
    for answer in (wire.instantiate("db"), wire.compose()):
        assert wire.wait(answer).xml.get("status") == "error"
    assert [entity.status for entity in (*sim.vms, *sim.vapps)] == [-1, -1, -1] * leave_wreck
    for vapp in sim.vapps:
        wire.done(wire.call("DELETE", vapp.path))
    assert sim.vms == sim.vapps == []


def test_busy_and_forbidden_on_demand(sim, wire, vm):
    sim.faults.busy("db", times=2)
    assert [wire.power(vm).status for _ in range(3)] == [400, 400, 202]
    sim.faults.forbid("db")
    assert wire.get(vm).status == 403
    assert wire.href("vm", "db") == vm
    sim.faults.clear()
    assert wire.get(vm).status == 200


def test_a_status_strikes_as_often_as_asked(sim, wire, vm):
    sim.faults.status(429, method="GET", path="/vm-", times=2, skip=1, headers={"Retry-After": "1"})
    assert wire.get("/api/org").status == 200
    answers = [wire.get(vm) for _ in range(4)]
    assert [answer.status for answer in answers] == [200, 429, 429, 200]
    assert answers[1].headers["Retry-After"] == "1"


@pytest.mark.parametrize("after", [False, True])
def test_a_request_is_lost_before_or_after_it_acts(sim, wire, after):
    sim.faults.drop(method="POST", after=after)
    sim.faults.status(500, method="POST", after=after)
    with pytest.raises(http.client.RemoteDisconnected):
        wire.instantiate("db")
    assert wire.instantiate("db").status == 500
    assert len(sim.vms) == 2 * after
    assert [entry.status for entry in sim.requests if b"SourcedVm" in entry.body] == [None, 500]


def test_an_oversized_body_is_refused_unread(wire):
    assert wire.call("POST", "/api/org", Content_Length=str(1 << 30)).status == 413


def test_fifty_clients_at_once_under_random_latency(sim):
    sim.task_seconds = (0.0, 0.01)

    def build(number):
        wire = Wire(sim.environment)
        wire.log_in()
        vm, disks = wire.create_vm(f"vm{number}"), [BOOT]
        for unit in (1, 2, 3):
            wire.done(wire.set_disks(vm, *disks, disk(unit), name=f"vm{number}"))
            disks.append(disk(unit, disk_id=2000 + unit))
        wire.connection.close()

    with ThreadPoolExecutor(50) as pool:
        list(pool.map(build, range(50)))
    assert {tuple(sim.disk_order(vm.name)) for vm in sim.vms} == {((0, 0), (0, 1), (0, 2), (0, 3))}
    assert len({vm.spec.nics[0].address for vm in sim.vms}) == 50


class Recorder:
    def __init__(self):
        self.calls, self.machines = [], []

    def __getattr__(self, action):
        def record(machine):
            self.calls.append((action, [disk.unit for disk in machine.disks]))
            self.machines.append(machine)

        return record


def test_the_hypervisor_follows_the_vm(sim, wire):
    sim.cloud.hypervisor = recorder = Recorder()
    vm = wire.create_vm("DB 1")
    wire.done(wire.set_disks(vm, BOOT, disk(2), name="DB 1"))
    wire.done(wire.power(vm))
    wire.done(wire.set_disks(vm, BOOT, disk(2), name="DB 1"))
    section = INFO + "<ComputerName>chosen</ComputerName>"
    wire.done(wire.send("PUT", f"{vm}/guestCustomizationSection", "GuestCustomizationSection", section))
    wire.done(wire.undeploy(vm))
    wire.done(wire.call("DELETE", vm))
    assert recorder.calls == [
        ("sync_disks", [0, 2]),
        ("start", [0, 2]),
        ("sync_disks", [0]),
        ("sync_disks", [0, 2]),
        ("stop", [0, 2]),
        ("destroy", [0, 2]),
    ]
    started = recorder.machines[1]
    assert (started.hostname, started.address, recorder.machines[-1].hostname) == (
        "db-1",
        "10.77.0.10",
        "chosen",
    )


def test_machines_boot_side_by_side_and_a_failed_boot_fails_its_task(sim, wire):
    both_booting = threading.Barrier(2, timeout=60)

    class Host:
        def start(self, machine):
            both_booting.wait()
            if machine.name == "bad":
                raise OSError("no loop device is free")

    sim.cloud.hypervisor = Host()
    good, bad = [wire.power(wire.create_vm(name)) for name in ("good", "bad")]
    wire.done(good)
    assert "no loop device is free" in wire.wait(bad).refusal
    assert [vm.running for vm in sim.vms] == [True, False]
