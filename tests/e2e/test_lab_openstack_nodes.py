"""The simulator's servers as real nodes: their addresses, keys and volumes."""

import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.nodes import access
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.openstack import OpenStackSimulator
from support.lab_nodes import running_lab
from support.openstack_contract import Client, addresses, eventually


@pytest.fixture(scope="module")
def lab():
    with running_lab() as lab:
        yield lab


@pytest.fixture
def cloud(lab):
    with OpenStackSimulator(hypervisor=lab.hypervisor) as sim:
        client = Client(sim.environment)
        yield client
        client.close()
        assert sim.census() == {}
    assert not [path for path in (lab.home / "nodes").iterdir() if path.is_dir() or path.suffix == ".img"]


def at(address):
    return SimpleNamespace(address=address)


def fixed(server):
    return at(addresses(server, "fixed")[0])


def point(cloud, floating, server):
    port_id = server and cloud.neutron.get(f"/ports?device_id={server['id']}")[0]["id"]
    cloud.neutron("PUT", f"/floatingips/{floating['id']}", {"floatingip": {"port_id": port_id}})


def lay_out(lab, server, volume):
    variables = {
        "ansible_host": fixed(server).address,
        "disks_layout": [{"serial": volume["id"], "fstype": "ext4", "mount": "/data"}],
    }
    play = [{"hosts": "all", "gather_facts": False, "vars": variables, "roles": ["groundwork.infra.disks"]}]
    (lab.home / "play.json").write_text(json.dumps(play))
    command = [
        Path(sys.executable).with_name("ansible-playbook"),
        "-i",
        lab.inventory({}),
        "-i",
        f"{server['name']},",
    ]
    done = subprocess.run([*command, lab.home / "play.json"], input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_addresses_and_keys(lab, cloud, tmp_path):
    subnet, other_subnet = cloud.subnet(), cloud.subnet("192.168.4.0/22")
    cloud.route(subnet)
    cloud.route(other_subnet)
    access.generate_key(key := tmp_path / "key")
    web = cloud.server(subnet, name="Web_1", key_name=cloud.key_pair(access.public_key(key))["name"])
    db = cloud.server(other_subnet, name="db")
    assert f"{fixed(db).address}/22" in lab.ssh(fixed(db), "ip -brief address")

    without_lab_key = tmp_path / "ssh_config"
    settings = [
        line for line in lab.ssh_config.read_text().splitlines() if not line.startswith("IdentityFile")
    ]
    without_lab_key.write_text("\n".join(settings))
    login = ["ssh", "-F", without_lab_key, "-i", key, "-o", "BatchMode=yes"]
    outcomes = [subprocess.run([*login, f"debian@{fixed(s).address}", "true"], input=b"") for s in (web, db)]
    assert [outcome.returncode for outcome in outcomes] == [0, 255]

    floating = cloud.make("floatingip", floating_network_id=cloud.public())
    outside = at(floating["floating_ip_address"])
    point(cloud, floating, web)
    assert lab.ssh(outside, "hostname") == "web-1"
    assert outside.address not in lab.ssh(outside, "ip address")
    for address in (outside.address, fixed(web).address):
        assert lab.ssh(fixed(db), f"head -c 4 < /dev/tcp/{address}/22") == "SSH-"

    point(cloud, floating, db)
    assert lab.ssh(outside, "hostname") == "db"
    cloud.nova("POST", f"/servers/{db['id']}/action", {"reboot": {"type": "HARD"}}, 202)
    cloud.nova.until(f"/servers/{db['id']}", "ACTIVE")
    assert lab.ssh(outside, "hostname") == "db"
    point(cloud, floating, None)
    assert "unreachable" in lab.run(outside, "true").stderr

    twin = cloud.subnet()
    clash = cloud.boot(twin, networks=[{"uuid": twin["network_id"], "fixed_ip": fixed(web).address}])
    assert "web-1 already has the address" in cloud.nova.until(clash, "ERROR")["fault"]["message"]
    assert lab.ssh(fixed(web), "hostname") == "web-1"


def test_a_volume_is_found_by_serial_and_outlives_its_server(lab, cloud):
    subnet, decoy, volume = cloud.subnet(), cloud.volume(), cloud.volume()
    with cloud.scope():
        first = cloud.server(subnet)
        cloud.attach(first, decoy)
        cloud.attach(first, volume)
        lay_out(lab, first, volume)
        lab.ssh(fixed(first), "echo precious > /data/file; umount /data")
        cloud.detach(first, decoy)
        assert decoy["id"][:20] not in lab.ssh(fixed(first), "ls /dev/disk/by-id")

    mapping = [
        {"source_type": "volume", "destination_type": "volume", "uuid": volume["id"], "boot_index": -1}
    ]
    second = cloud.server(subnet, block_device_mapping_v2=mapping)
    link = f"/dev/disk/by-id/virtio-{volume['id'][:20]}"
    cloud.cinder(
        "POST", f"/volumes/{volume['id']}/action", {"os-extend": {"new_size": 2}}, 202, version="3.42"
    )
    eventually(lambda: lab.ssh(fixed(second), f"blockdev --getsize64 {link}") == str(2 << 30))

    lab.ssh(fixed(second), "touch /root/note")
    cloud.nova("POST", f"/servers/{second['id']}/action", {"rebuild": {"imageRef": cloud.image()}}, 202)
    cloud.nova.until(f"/servers/{second['id']}", "ACTIVE")
    lay_out(lab, second, volume)
    assert lab.ssh(fixed(second), "test ! -e /root/note; cat /data/file") == "precious"
