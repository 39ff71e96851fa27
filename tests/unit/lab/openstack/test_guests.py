"""What the hypervisor is told, and what becomes of its failures."""

import pytest
from support.openstack_contract import PUBLIC_KEY, addresses


class Recorder:
    def __init__(self):
        self.calls, self.broken = [], None

    def __getattr__(self, name):
        def record(argument):
            if name == self.broken:
                raise OSError("no loop device is free")
            self.calls.append((name, argument))

        return record


@pytest.fixture
def hypervisor():
    return Recorder()


def test_a_machine_follows_its_server(sim, cloud, hypervisor):
    subnet, volume = cloud.subnet("10.5.0.0/20"), cloud.volume(size=2)
    cloud.route(subnet)
    server = cloud.server(subnet, name="DB_1", key_name=cloud.key_pair()["name"])
    cloud.attach(server, volume)
    (port,) = sim.find("port", device_id=server["id"])
    floating = cloud.make("floatingip", floating_network_id=cloud.public(), port_id=port["id"])
    machine = hypervisor.calls[-1][1]
    assert (machine.hostname, machine.prefix_length, machine.public_key) == ("db-1", 20, PUBLIC_KEY)
    assert [machine.address] == addresses(server, "fixed")
    assert machine.floating == (floating["floating_ip_address"],)
    assert [(disk.unit, disk.size_mb, disk.volume) for disk in machine.disks] == [(1, 2048, volume["id"])]
    cloud.nova.remove(f"/servers/{server['id']}")
    assert not sim.cloud.deleted_volumes
    cloud.cinder.remove(f"/volumes/{volume['id']}")
    sim.wait_until_idle()
    names = [name for name, _ in hypervisor.calls]
    assert names == ["start", "sync_disks", "sync_addresses", "destroy", "delete_volume"]


def test_a_node_that_does_not_start_is_a_server_in_error(sim, cloud, hypervisor):
    hypervisor.broken = "start"
    failed = cloud.nova.until(cloud.boot(cloud.subnet()), "ERROR")
    assert "no loop device is free" in failed["fault"]["message"]
    assert "port" not in sim.census()


def test_a_volume_that_cannot_be_unplugged_stays_attached(sim, cloud, hypervisor):
    server, volume = cloud.server(cloud.subnet()), cloud.volume(name="data")
    cloud.attach(server, volume)
    hypervisor.broken = "sync_disks"
    cloud.nova("DELETE", f"/servers/{server['id']}/os-volume_attachments/{volume['id']}", status=202)
    cloud.cinder.until(f"/volumes/{volume['id']}", "in-use")
    hypervisor.broken = None
    cloud.attach(server, cloud.volume())
    assert hypervisor.calls[-1][1].disks[0].volume == volume["id"]
