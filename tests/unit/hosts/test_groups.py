import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.hosts.groups import flattened
from ansible_collections.groundwork.infra.plugins.plugin_utils.hosts.mapping import HostMapping
from ansible_collections.groundwork.infra.plugins.plugin_utils.hosts.play import for_play
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.states import resource, vm

CLUSTER = (
    vm("module.control-plane.vcd_vm.this", "cp"),
    vm("vcd_vm.worker[0]", "w0"),
    vm("vcd_vm.jump", "jump"),
)
GROUPS = {"kube_control_plane": ["module.control-plane"], "kube_node": "vcd_vm.worker[*]"}


def groups_of(inventory):
    return {host["name"]: set(host["groups"]) - {"groundwork"} for host in flattened(inventory)}


def test_groups_come_from_patterns_and_modules_and_suit_kubespray(build):
    inventory = build(*CLUSTER, vm("module.a[1].module.b.vcd_vm.x", "x"), groups=GROUPS)
    assert groups_of(inventory) == {
        "cp": {"kube_control_plane", "etcd", "k8s_cluster", "module_control_plane"},
        "w0": {"kube_node", "k8s_cluster"},
        "jump": set(),
        "x": {"module_a", "module_a_b"},
    }
    assert inventory.warnings == []


def test_groups_come_from_either_kind_of_metadata(build):
    inventory = build(
        vm("vcd_vm.a", "a", metadata={"kubespray_groups": "kube-master,,k8s-cluster, all"}),
        vm("vcd_vm.b", "b", metadata_entry=[{"key": "ansible_groups", "value": "etcd, 1st {{x}}"}]),
    )
    assert groups_of(inventory) == {"a": {"kube_control_plane", "k8s_cluster"}, "b": {"etcd", "_1st___x__"}}


def test_each_pattern_that_matches_nothing_is_reported(build):
    inventory = build(*CLUSTER, groups={"g": ["*", "vcd_vm.jump", "module.typo"]}, ssh={"match": "vcd_vm.no"})
    assert inventory.warnings == [
        "The pattern module.typo in groundwork_groups.g matches no host.",
        "The pattern vcd_vm.no in groundwork_ssh[0].match matches no host.",
    ]


def test_an_empty_state_gives_nothing_and_says_nothing(build):
    inventory = build(groups=GROUPS, ssh={"bastion": {"output": "not_yet"}})
    assert (inventory.hosts, inventory.groups, inventory.warnings) == ({}, {}, [])


def test_flattening_keeps_ansibles_precedence(build):
    (host,) = flattened(
        build(
            resource("ansible_host.h", {"name": "h", "groups": ["child"], "variables": {"a": "host"}}),
            resource("ansible_group.c", {"name": "child", "variables": {"a": "child", "b": "child"}}),
            resource(
                "ansible_group.p",
                {"name": "top", "children": ["child"], "variables": {"b": "top", "c": "top"}},
            ),
            resource("ansible_group.all", {"name": "all", "variables": {"c": "all", "d": "all"}}),
        )
    )
    assert host["groups"] == ["groundwork", "top", "child"]
    assert [host["variables"][name] for name in "abcd"] == ["host", "child", "top", "all"]


def test_groups_in_a_circle_are_an_error(build):
    with pytest.raises(GroundworkError, match="Groups form a circle"):
        build(
            resource("ansible_group.a", {"name": "a", "children": ["b"]}),
            resource("ansible_group.b", {"name": "b", "children": ["a"]}),
        )


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        (["module.a"], "must map group names"),
        ({"a b": []}, "'a b' cannot be the name"),
        ({"all": []}, "'all' cannot be the name"),
        ({"g": ["worker"]}, "groundwork_groups.g: 'worker' is not a pattern"),
        ({"g": [{"a": 1}]}, "groundwork_groups.g"),
    ],
)
def test_a_bad_mapping_is_refused(groups, message):
    with pytest.raises(GroundworkError, match=message):
        HostMapping(groups)


@pytest.mark.parametrize(
    ("configure", "expected"), [(None, ["w0", "cp"]), ([], []), (["jump", "etcd"], ["jump", "cp"])]
)
def test_only_chosen_hosts_are_configured(build, configure, expected):
    assert for_play(build(*CLUSTER, groups=GROUPS), HostMapping(GROUPS), configure)["configured"] == expected


def test_what_cannot_be_configured_is_an_error(build):
    inventory = build(vm("vcd_vm.off", "off", ip=""), groups={"workers": "*"})
    with pytest.raises(GroundworkError, match='Did you mean "workers"'):
        for_play(inventory, HostMapping(), ["worker"])
    with pytest.raises(GroundworkError, match="no address for off"):
        for_play(inventory, HostMapping(), ["workers"])
