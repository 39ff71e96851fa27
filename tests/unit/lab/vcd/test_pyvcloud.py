"""VMware's own Python client, as evidence that the simulator speaks the real protocol."""

from contextlib import chdir
from tempfile import TemporaryDirectory

import pytest

# Importing pyvcloud starts a log in the current folder.
with TemporaryDirectory() as scratch, chdir(scratch):
    from pyvcloud.vcd.client import BasicLoginCredentials, Client
    from pyvcloud.vcd.org import Org
    from pyvcloud.vcd.vapp import VApp
    from pyvcloud.vcd.vdc import VDC
    from pyvcloud.vcd.vm import VM


@pytest.fixture(params=["36.0", "37.1"])
def client(request, sim, tmp_path):
    settings = sim.environment
    client = Client(sim.url.removesuffix("/api"), api_version=request.param, log_file=str(tmp_path / "log"))
    client.set_credentials(BasicLoginCredentials(settings["VCD_USER"], settings["VCD_ORG"], sim.password))
    yield client
    client.logout()


@pytest.fixture
def vapp(client, wire):
    wire.done(wire.add_vm(wire.create_vapp("app"), "db"))
    vdc = VDC(client, resource=Org(client, resource=client.get_org()).get_vdc("lab-vdc"))
    return VApp(client, resource=vdc.get_vapp("app"))


def succeeds(client, task):
    return client.get_task_monitor().wait_for_success(task, poll_frequency=0.01).get("status") == "success"


def test_it_logs_in_and_reads_a_vms_disks(sim, client, vapp):
    sim.add_disk("db", 0, 1, 51200)
    vapp.reload()
    resource = vapp.get_vm("db")
    settings = resource.VmSpecSection.DiskSection.DiskSettings
    assert [(disk.UnitNumber, disk.SizeMb) for disk in settings] == [(0, 16384), (1, 51200)]
    listed = VM(client, resource=resource).list_virtual_hardware_section(False, False, is_disk=True)
    assert listed == [
        {"diskElementName": "Hard disk 1", "diskVirtualQuantityInBytes": 16384 << 20},
        {"diskElementName": "Hard disk 2", "diskVirtualQuantityInBytes": 51200 << 20},
    ]


def test_it_adds_a_disk_by_the_older_route(sim, client, vapp):
    assert succeeds(client, vapp.add_disk_to_vm("db", 2048))
    found = [(disk.bus_type, disk.bus, disk.size_mb) for disk in sim.vm("db").spec.disks]
    assert found == [("paravirtual", 0, 16384), ("parallel", 1, 2048)]
    assert not sim.cloud.deleted_disks


def test_it_attaches_a_network_and_works_the_power(sim, client, vapp):
    assert succeeds(client, vapp.connect_org_vdc_network("lab"))
    machine = VM(client, resource=vapp.get_vm("db"))
    assert succeeds(client, machine.power_on())
    machine.reload()
    assert machine.is_powered_on()
    assert succeeds(client, machine.undeploy())
    assert (sim.vm("db").boots, sim.vm("db").running, list(sim.vapps[0].networks)) == (1, False, ["lab"])
