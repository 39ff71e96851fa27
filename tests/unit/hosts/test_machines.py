import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.states import disk, internal_disk, nic, resource, vm


def slots(host):
    return [(d["bus"], d["unit"], d["size_mb"], d["address"]) for d in host.variables["groundwork_disks"]]


def test_every_live_instance_is_a_host_in_address_order(build):
    inventory = build(
        vm('module.pool["b"].module.vm.vcd_vapp_vm.this', "deep"),
        vm("vcd_vm.web[10]", "web-10"),
        vm("vcd_vm.web[2]", "web-2", instance={"status": "tainted"}),
        vm("vcd_vm.web[2]", "old", instance={"deposed": "00000001"}),
        vm("data.vcd_vm.other", "other"),
    )
    assert list(inventory.hosts) == ["web-2", "web-10", "deep"]
    deep = inventory.hosts["deep"].variables
    assert deep["groundwork_address"] == 'module.pool["b"].module.vm.vcd_vapp_vm.this'
    assert deep["groundwork_id"].startswith("urn:vcloud:vm:")
    assert deep["ansible_host"] == deep["ip"] == "192.0.2.10"


def test_disks_come_in_slot_order_and_overrule_the_vms_stale_list(build):
    stale = [internal_disk(2, 100), internal_disk(0, 16384), internal_disk(0, 50, bus_type="sata")]
    inventory = build(
        vm("vcd_vm.db", "db", internal_disk=stale),
        vm("vcd_vm.web", "web"),
        disk("module.d[0].vcd_vm_internal_disk.x", "db", 0, 400, bus=1),
        disk("vcd_vm_internal_disk.ten", "db", 10, 300),
        disk("vcd_vm_internal_disk.grown", "db", "2", "200"),
        disk("vcd_vm_internal_disk.elsewhere", "unmanaged", 1, 1),
    )
    assert slots(inventory.hosts["db"]) == [
        (0, 0, 16384, None),
        (0, 0, 50, None),
        (0, 2, 200, "vcd_vm_internal_disk.grown"),
        (0, 10, 300, "vcd_vm_internal_disk.ten"),
        (1, 0, 400, "module.d[0].vcd_vm_internal_disk.x"),
    ]
    assert inventory.hosts["web"].variables["groundwork_disks"] == [
        {"bus_type": "paravirtual", "bus": 0, "unit": 0, "size_mb": 16384, "address": None, "serial": None}
    ]


def test_an_independent_disk_is_listed_with_its_own_size(build):
    inventory = build(
        vm(
            "vcd_vm.db", "db", disk=[{"name": "data", "bus_number": "1", "unit_number": "0", "size_in_mb": 5}]
        ),
        resource("vcd_independent_disk.d", {"name": "data", "size_in_mb": 9, "bus_sub_type": "VirtualSCSI"}),
    )
    assert slots(inventory.hosts["db"])[1] == (1, 0, 9, "vcd_independent_disk.d")


@pytest.mark.parametrize(
    ("first", "second", "of_disk"),
    [
        ({"vapp_name": "a"}, {"vapp_name": "b"}, {"vapp_name": "b"}),
        ({"vdc": "a"}, {"vdc": "b"}, {"vdc": "b"}),
        ({"vdc": "a"}, {}, {}),
        ({}, {"instance": {"alias": ".west"}}, {"instance": {"alias": ".west"}}),
        ({}, {}, {"instance": {"dependencies": ["vcd_vm.second"]}}),
    ],
)
def test_a_disk_finds_its_vm_among_namesakes(build, first, second, of_disk):
    inventory = build(
        vm("vcd_vm.first", "db", **first),
        vm("vcd_vm.second", "db", **second),
        disk("vcd_vm_internal_disk.d", "db", 1, 10, **of_disk),
    )
    assert [len(slots(host)) for host in inventory.hosts.values()] == [1, 2]


def test_a_disk_that_could_be_either_vms_is_given_to_neither(build):
    inventory = build(vm("vcd_vm.a", "db"), vm("vcd_vm.b", "db"), disk("vcd_vm_internal_disk.d", "db", 1, 10))
    assert [len(slots(host)) for host in inventory.hosts.values()] == [1, 1]
    assert "vcd_vm_internal_disk.d is left out" in inventory.warnings[0]


def test_namesakes_stay_apart_and_keep_their_names_when_one_goes(build):
    machines = [vm(f"vcd_vm.web[{index}]", "web") for index in range(3)]
    three = list(build(*machines).hosts)
    assert len(three) == 3
    assert "web" not in three
    assert list(build(*machines[1:]).hosts) == three[1:]
    assert len(build(*machines, vm("vcd_vm.z", three[0])).hosts) == 4


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("localhost", "localhost-"),
        ("all", "all-"),
        ("my vm:22", "my-vm-22"),
        ("{{ 7*7 }}", "7-7"),
        ("-oProxyCommand=x", "oProxyCommand-x"),
        ("сервер", "сервер"),
        ("???", "vcd_vm.x"),
    ],
)
def test_a_machines_name_is_made_safe(build, name, start):
    (host,) = build(vm("vcd_vm.x", name)).hosts.values()
    assert host.name.startswith(start)
    assert host.variables["groundwork_machine"]["name"] == name


def test_no_secret_reaches_the_inventory(build):
    inventory = build(
        vm(
            "vcd_vm.a",
            "SECRET-name",
            customization=[{"admin_password": "SECRET", "initscript": "SECRET"}],
            guest_properties={"user-data": "SECRET"},
            extra_config=[{"key": "k", "value": "SECRET"}],
            metadata={"token": "SECRET", "team": "db"},
            network=[nic("SECRET"), nic("192.0.2.7")],
            instance={"sensitive": [["name"], ["vapp_name"], ["metadata", ["token"]], ["network", 0, "ip"]]},
        ),
        disk("vcd_vm_internal_disk.d", "SECRET-name", 1, 10),
        vm(
            "vcd_vm.b",
            "b",
            metadata_entry=[{"key": "k", "value": "SECRET"}],
            instance={"sensitive": [["metadata_entry"]]},
        ),
        vm(
            "vcd_vm.c",
            "c",
            metadata={"k": "SECRET"},
            metadata_entry=[{"key": "k", "value": "SECRET", "user_access": "PRIVATE"}],
        ),
        vm(
            "vcd_vm.d",
            "d",
            metadata={"k": "SECRET"},
            metadata_entry=[{"key": "k", "value": "SECRET"}],
            instance={"sensitive": [["metadata_entry"]]},
        ),
        vm(
            "vcd_vm.e",
            "e",
            metadata={"k": "SECRET"},
            metadata_entry=[{"key": "k", "value": "SECRET"}],
            instance={"sensitive": [["metadata", ["k"]]]},
        ),
        resource(
            "ansible_host.h",
            {"name": "h", "variables": {"password": "SECRET", "colour": "red"}},
            sensitive=[["variables", ["password"]]],
        ),
    )
    assert "SECRET" not in repr(inventory)
    first = inventory.hosts["vcd_vm.a"]
    assert first.variables["groundwork_metadata"] == {"team": "db"}
    assert first.variables["ansible_host"] == "192.0.2.7"
    assert len(slots(first)) == 2
    assert inventory.hosts["h"].variables["colour"] == "red"
    assert inventory.warnings == ["The sensitive variables of ansible_host.h are left out of the inventory."]


def test_a_declared_host_stands_alone_or_adds_to_its_machine(build):
    inventory = build(
        vm("vcd_vm.web", "web"),
        resource(
            "ansible_host.web", {"name": "web", "groups": ["www"], "variables": {"ansible_user": "ops"}}
        ),
        resource("module.m.ansible_host.nas", {"name": "nas", "groups": None, "variables": None}),
    )
    web, nas = inventory.hosts.values()
    assert (web.groups, web.variables["ansible_user"], len(slots(web))) == (["groundwork", "www"], "ops", 1)
    assert nas.groups == ["groundwork", "module_m"]
    assert set(nas.variables) == {"groundwork_address", "groundwork_lineage"}


def test_a_host_declared_twice_is_an_error(build):
    with pytest.raises(GroundworkError, match=r'ansible_host.a and ansible_host.b are both "x"'):
        build(resource("ansible_host.a", {"name": "x"}), resource("ansible_host.b", {"name": "x"}))


def test_a_flood_of_warnings_is_cut_short(build):
    inventory = build(
        *(vm(f"vcd_vm.off[{n}]", f"off-{n}", ip="") for n in range(50)), groups={"g": "module.x"}
    )
    assert "off-0 (vcd_vm.off[0]) has no known address" in inventory.warnings[0]
    assert inventory.warnings[20:] == [
        "30 more warnings about hosts are not shown.",
        "The pattern module.x in groundwork_groups.g matches no host.",
    ]


def test_a_disk_finds_its_vm_whatever_the_case_of_the_organization(build):
    found = build(vm("vcd_vm.db", "db", org="Acme"), disk("vcd_vm_internal_disk.d", "db", 1, 64, org="acme"))
    assert [each["unit"] for each in found.hosts["db"].variables["groundwork_disks"]] == [0, 1]


def test_a_pattern_is_reported_when_a_state_has_resources_but_no_machine(build):
    groups = {"db": "module.db"}
    assert not build(groups=groups).warnings
    assert "matches no host" in build(disk("vcd_vm_internal_disk.d", "db", 1, 64), groups=groups).warnings[0]
