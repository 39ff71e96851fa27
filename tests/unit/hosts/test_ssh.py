import shlex
import shutil
import subprocess

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.states import nic, output, resource, vm

TWO_NICS = [nic("192.0.2.1", "admin"), nic("198.51.100.1", "cluster", primary=True)]
INJECTIONS = [
    "-oProxyCommand=x",
    "a -oProxyCommand=x",
    'a"b',
    "a\nProxyCommand x",
    "a\n",
    "$(x)",
    "`x`",
    "a;b",
    "%h",
]


def as_ssh_reads(host):
    """ssh's own reading of the host's arguments. With -G it connects to nothing."""
    if not shutil.which("ssh"):
        pytest.skip("needs ssh")
    arguments = shlex.split(host.variables["ansible_ssh_extra_args"])
    printed = subprocess.check_output(["ssh", "-G", "-T", "-F", "none", *arguments, "127.0.0.1"], text=True)
    return dict(line.split(" ", 1) for line in printed.splitlines())


def login(host):
    return tuple(host.variables.get(name) for name in ("ansible_host", "ansible_user", "ansible_port", "ip"))


def test_later_rules_win_over_earlier_ones_and_over_metadata(build, tmp_path):
    inventory = build(
        vm("vcd_vm.a", "a", metadata={"ssh_user": "core", "ssh_port": "2200"}),
        vm("vcd_vm.b", "b", metadata={"ssh_user": "core"}),
        vm("vcd_vm.c", "c"),
        ssh=[
            {
                "match": ["vcd_vm.b", "vcd_vm.c"],
                "user": "debian",
                "port": "22",
                "private_key_file": "keys/my key",
            },
            {"match": "vcd_vm.c", "user": "ops", "port": None, "host": "c.example"},
        ],
    )
    assert [login(host) for host in inventory.hosts.values()] == [
        ("192.0.2.10", "core", 2200, "192.0.2.10"),
        ("192.0.2.10", "debian", 22, "192.0.2.10"),
        ("c.example", "ops", None, "192.0.2.10"),
    ]
    assert inventory.hosts["b"].variables["ansible_ssh_private_key_file"] == f"{tmp_path}/keys/my key"


@pytest.mark.parametrize(
    ("ssh", "dialled", "clustered"),
    [
        ({}, "198.51.100.1", "198.51.100.1"),
        ({"nic": 0}, "192.0.2.1", "198.51.100.1"),
        ({"nic": "admin"}, "192.0.2.1", "198.51.100.1"),
        ({"cluster_nic": "0"}, "198.51.100.1", "192.0.2.1"),
    ],
)
def test_ssh_and_the_cluster_choose_their_nics_apart(build, ssh, dialled, clustered):
    host = build(vm("vcd_vm.a", "a", network=TWO_NICS), ssh=ssh).hosts["a"]
    assert (host.variables["ansible_host"], host.variables["ip"]) == (dialled, clustered)


def test_outputs_give_one_value_or_one_for_each_host(build):
    inventory = build(
        vm("module.n[0].vcd_vm.this", "a"),
        vm("module.n[1].vcd_vm.this", "b"),
        ssh={"user": {"output": "user"}, "host": {"output": "public"}, "port": {"output": "ports"}},
        outputs={
            "user": output("ops"),
            "public": output({"b": "203.0.113.2"}),
            "ports": output([2201, 2202]),
        },
    )
    assert [login(host)[:3] for host in inventory.hosts.values()] == [
        ("192.0.2.10", "ops", 2201),
        ("203.0.113.2", "ops", 2202),
    ]
    assert inventory.warnings == ['groundwork_ssh[0].host: the output "public" has no value for a.']


@pytest.mark.parametrize(
    ("ssh", "message"),
    [
        ("root", "must be a mapping"),
        ({"usr": "x"}, 'Did you mean "user"'),
        ({"port": 70000}, "a port from 1"),
        ({"port": True}, "a port from 1"),
        ({"nic": 2}, r"NIC 2 of a, which has: 0 \(admin\), 1 \(cluster\)"),
        ({"host_key_checking": False}, "pin, strict or ssh_config"),
        ({"private_key_file": "-----BEGIN\nSECRET"}, "must be a path"),
        ({"private_key_file": {"output": "key"}}, '"key" is sensitive'),
        ({"user": {"output": "keys"}}, 'Did you mean "key"'),
        ({"options": {"output": "key", "Bad Name": "x"}}, "option names"),
        ({"bastion_machine": "module.none"}, "matches no host"),
    ],
)
def test_bad_settings_are_refused_without_showing_secrets(build, ssh, message):
    with pytest.raises(GroundworkError, match=message) as refusal:
        build(
            vm("vcd_vm.a", "a", network=TWO_NICS), ssh=ssh, outputs={"key": output("SECRET", sensitive=True)}
        )
    assert "SECRET" not in str(refusal.value)


@pytest.mark.parametrize("text", INJECTIONS)
def test_cloud_text_adds_no_option(build, text):
    inventory = build(vm("vcd_vm.a", "a", ip=text, id=text, metadata={"ssh_user": text, "ssh_port": text}))
    host = inventory.hosts["a"]
    assert login(host) == (None, None, None, None)
    assert text not in host.variables["ansible_ssh_extra_args"]
    assert "proxycommand" not in as_ssh_reads(host)
    assert any("user, from the metadata of a" in warning for warning in inventory.warnings)
    for setting in ("host", "user", "bastion", "bastion_user", "bastion_port"):
        with pytest.raises(GroundworkError, match='from the output "x"'):
            build(vm("vcd_vm.a", "a"), ssh={setting: {"output": "x"}}, outputs={"x": output(text)})
    with pytest.raises(GroundworkError, match=r"from ansible_host\.h"):
        build(resource("ansible_host.h", {"name": "h", "variables": {"ansible_host": text}}))


def test_a_replaced_machine_shares_neither_pin_nor_connection_with_the_old_one(build):
    old, new = (build(vm("vcd_vm.a", "a", id=f"urn:vcloud:vm:{n}")).hosts["a"] for n in (1, 2))
    assert as_ssh_reads(old)["stricthostkeychecking"] == "accept-new"
    assert [as_ssh_reads(host)["hostkeyalias"] for host in (old, new)] == [
        "groundwork-urn:vcloud:vm:1",
        "groundwork-urn:vcloud:vm:2",
    ]
    assert old.variables["ansible_control_path"] != new.variables["ansible_control_path"]


def test_checking_can_be_strict_or_left_to_ssh(build, tmp_path):
    settings = {
        "host_key_checking": "strict",
        "known_hosts_file": "known hosts",
        "agent": False,
        "options": {"Compression": True},
    }
    strict = as_ssh_reads(build(vm("vcd_vm.a", "a"), ssh=settings).hosts["a"])
    assert "hostkeyalias" not in strict
    names = ("stricthostkeychecking", "userknownhostsfile", "identityagent", "compression")
    assert [strict[name] for name in names] == ["true", f"{tmp_path}/known hosts", "none", "yes"]
    untouched = build(vm("vcd_vm.a", "a"), ssh={"host_key_checking": "ssh_config"}).hosts["a"]
    assert "ansible_ssh_extra_args" not in untouched.variables


def test_a_bastion_machine_is_reached_directly_with_its_own_login(build):
    inventory = build(
        vm("vcd_vm.a", "a"),
        vm("vcd_vm.jump", "jump", ip="203.0.113.1", id="j", metadata={"ssh_user": "guard"}),
        ssh={"bastion_machine": "vcd_vm.jump", "bastion_port": 2222},
    )
    assert "proxycommand" not in as_ssh_reads(inventory.hosts["jump"])
    command = as_ssh_reads(inventory.hosts["a"])["proxycommand"]
    assert "HostKeyAlias=groundwork-j " in command
    assert command.endswith("-p 2222 -l guard -W '[%h]:%p' 203.0.113.1")


def test_bastions_in_a_circle_are_an_error(build):
    rules = [{"match": f"vcd_vm.{a}", "bastion_machine": f"vcd_vm.{b}"} for a, b in ("ab", "ba")]
    with pytest.raises(GroundworkError, match="a is reached through b is reached through a"):
        build(vm("vcd_vm.a", "a"), vm("vcd_vm.b", "b"), ssh=rules)


@pytest.mark.parametrize(("agent", "socket"), [("false", "none"), ("True", "SSH_AUTH_SOCK"), ("no", "none")])
def test_a_quoted_boolean_is_not_an_agents_path(build, agent, socket):
    host = build(vm("vcd_vm.db", "db"), ssh={"agent": agent}).hosts["db"]
    assert f"IdentityAgent={socket}" in host.variables["ansible_ssh_extra_args"]


@pytest.mark.parametrize(
    "rule", [{"options": {"SendEnv": ["A", "B"]}}, {"options": {"ForwardAgent": None}}, {"match": None}]
)
def test_a_setting_that_would_be_garbled_or_ignored_is_refused(build, rule):
    with pytest.raises(GroundworkError, match=next(iter(rule))):
        build(vm("vcd_vm.db", "db"), ssh=rule)
