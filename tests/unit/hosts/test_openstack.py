import pytest
from ansible_collections.groundwork.infra.plugins.module_utils.disks.layout import read_layout
from support.openstack_states import resource

PUBLIC = "203.0.113.7"


def server(name, *networks, **attributes):
    networks = networks or ({"name": "private", "fixed_ip_v4": "10.0.0.5", "port": ""},)
    return resource(f"compute_instance_v2.{name}", id=f"id-{name}", name=name, network=networks, **attributes)


def attachment(volume, device):
    return resource(
        f"compute_volume_attach_v2.{volume}", instance_id="id-db", volume_id=volume, device=device
    )


def floating_ip(port="", fixed_ip=""):
    return resource("networking_floatingip_v2.it", address=PUBLIC, port_id=port, fixed_ip=fixed_ip)


def reached_at(inventory):
    return {name: host.variables["ansible_host"] for name, host in inventory.hosts.items()}


@pytest.mark.parametrize(
    "joining",
    [
        [floating_ip("port-a")],
        [
            floating_ip("port-b"),
            resource("networking_floatingip_associate_v2.it", floating_ip=PUBLIC, port_id="port-a"),
        ],
        [
            floating_ip("port-b"),
            resource("compute_floatingip_associate_v2.it", floating_ip=PUBLIC, instance_id="id-a"),
        ],
    ],
)
def test_each_way_of_associating_counts_and_overrules_a_stale_port(build, joining):
    a, b = ({"fixed_ip_v4": f"10.0.0.{n}", "port": f"port-{name}"} for n, name in enumerate("ab", 1))
    inventory = build(server("a", a), server("b", b), *joining)
    assert reached_at(inventory) == {"a": PUBLIC, "b": "10.0.0.2"}
    assert inventory.hosts["a"].variables["ip"] == "10.0.0.1"


def test_a_port_that_nova_made_is_told_by_its_address_unless_that_is_a_guess(build):
    joined = floating_ip("made-by-nova", "10.0.0.5")
    assert reached_at(build(server("a"), joined)) == {"a": PUBLIC}
    assert PUBLIC not in reached_at(build(server("a"), server("b"), joined)).values()
    elsewhere = resource("networking_port_v2.vip", id="made-by-nova")
    assert reached_at(build(server("a"), joined, elsewhere)) == {"a": "10.0.0.5"}


def test_the_access_network_is_the_way_in_and_ipv6_loses_its_brackets(build):
    networks = (
        {"fixed_ip_v4": "10.0.0.5"},
        {"fixed_ip_v4": "", "fixed_ip_v6": "[2001:db8::5]", "access_network": True},
    )
    assert reached_at(build(server("a", *networks))) == {"a": "2001:db8::5"}


def test_a_private_server_is_reached_through_a_bastions_floating_ip(build):
    bastion = server("gate", {"fixed_ip_v4": "10.0.0.2", "port": "p"}, metadata={"ssh_user": "debian"})
    ssh = {"bastion_machine": "openstack_compute_instance_v2.gate"}
    hosts = build(bastion, server("db"), floating_ip("p"), ssh=ssh).hosts
    assert "ProxyCommand" not in hosts["gate"].variables["ansible_ssh_extra_args"]
    assert hosts["db"].variables["ansible_host"] == "10.0.0.5"
    assert all(part in hosts["db"].variables["ansible_ssh_extra_args"] for part in ("-l debian", PUBLIC))


def test_volumes_come_in_device_order_with_the_serials_that_the_disks_role_needs(build):
    devices = [
        {"source_type": "volume", "destination_type": "volume", "uuid": "old", "boot_index": -1},
        {
            "source_type": "image",
            "destination_type": "volume",
            "uuid": "image",
            "volume_size": 20,
            "boot_index": 0,
        },
    ]
    inventory = build(
        server("db", block_device=devices),
        resource("blockstorage_volume_v3.data", id="data", size=10),
        attachment("far", "/dev/sdaa"),
        attachment("data", "/dev/vdc"),
        attachment("nameless", ""),
    )
    disks = inventory.hosts["db"].variables["groundwork_disks"]
    assert [(disk["unit"], disk["size_mb"], disk["serial"], disk["address"]) for disk in disks] == [
        (0, 20480, None, None),
        (1, None, "old", None),
        (2, 10240, "data", "openstack_blockstorage_volume_v3.data"),
        (26, None, "far", None),
    ]
    assert "nameless is left out" in inventory.warnings[0]
    (declared,) = read_layout([{"unit": 2, "fstype": "xfs", "mount": "/db"}], disks)
    assert (declared.serial, declared.size_mb) == ("data", 10240)


def test_metadata_gives_groups_and_no_secret_gets_through(build):
    metadata = {"kubespray_groups": "etcd,kube_control_plane,", "token": "hunter2"}
    secrets = {"user_data": "hunter2", "admin_pass": "hunter2", "sensitive": [("metadata", "token")]}
    host = build(server("a", metadata=metadata, all_metadata=metadata | {"owner": "ops"}, **secrets)).hosts[
        "a"
    ]
    assert {"etcd", "kube_control_plane"} <= set(host.groups)
    assert host.variables["groundwork_metadata"]["owner"] == "ops"
    assert "hunter2" not in str(host.variables)
