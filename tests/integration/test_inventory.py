import subprocess
import sys

import pytest
import yaml
from support.ansible_runs import Ansible, check
from support.states import disk, resource, vm, write_state

TEMPLATE = "{{ 7*7 }}"


@pytest.fixture
def ansible(tmp_path):
    return Ansible(tmp_path)


def source(folder, name="groundwork.yml", **options):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(yaml.safe_dump({"plugin": "groundwork.infra.hosts", **options}))
    return folder / name


def test_hosts_groups_and_constructed_options(ansible, tmp_path):
    write_state(
        tmp_path / "my project/terraform.tfstate.d/staging/terraform.tfstate",
        vm("module.control.vcd_vm.this", "cp", metadata={"team": "core"}, cpus=8),
        *(vm(f"vcd_vapp_vm.worker[{n}]", f"w{n}", cpus=2) for n in (10, 2)),
        vm("vcd_vm.db", "db", cpus=2),
        disk("vcd_vm_internal_disk.data", "w2", 1, 2048),
        resource("ansible_group.prod", {"name": "prod", "children": ["db"], "variables": {"tier": "gold"}}),
    )
    path = source(
        tmp_path / "inventory",
        "staging.groundwork.yaml",
        project_path="../my project",
        workspace="staging",
        mapping_file="mapping.yml",
        compose={"data_mb": "groundwork_disks[1:] | sum(attribute='size_mb')"},
        groups={"big": "groundwork_machine.cpus > 4", "with_data": "data_mb | int > 0"},
        keyed_groups=[{"key": "groundwork_metadata.team", "prefix": "team"}],
    )
    # As a Windows editor saves it.
    (path.parent / "mapping.yml").write_bytes(
        b"\xef\xbb\xbflogin: ops\r\ngroundwork_ssh: {user: '{{ login }}'}\r\ngroundwork_groups:\r\n"
        b"  kube_control_plane: [module.control]\r\n  db: vcd_vm.db\r\n"
        b"  kube_node: ['vcd_vapp_vm.worker[*]', module.typo]"
    )
    listed, run = ansible.inventory(path)
    assert listed["kube_node"]["hosts"] == listed["groundwork"]["hosts"][:2] == ["w2", "w10"]
    assert (
        listed["big"]["hosts"] == listed["team_core"]["hosts"] == listed["module_control"]["hosts"] == ["cp"]
    )
    assert listed["with_data"]["hosts"] == ["w2"]
    assert listed["k8s_cluster"]["children"] == ["kube_control_plane", "kube_node"]
    variables = listed["_meta"]["hostvars"]
    assert (variables["db"]["tier"], variables["db"]["ansible_user"]) == ("gold", "ops")
    assert [each["unit"] for each in variables["w2"]["groundwork_disks"]] == [0, 1]
    assert "The pattern module.typo in groundwork_groups.kube_node matches no host" in run.words


def test_before_the_first_apply_it_is_empty(ansible, tmp_path):
    listed, run = ansible.inventory(source(tmp_path, groundwork_groups={"web": ["module.web"]}))
    assert listed["_meta"]["hostvars"] == {}
    assert "WARNING" not in run.output


def test_namesakes_in_two_projects_stay_apart(ansible, tmp_path):
    for name in ("one", "two"):
        write_state(
            tmp_path / name / "terraform.tfstate", vm("vcd_vm.web", "web", f"{name}.example"), lineage=name
        )
    listed, _ = ansible.inventory(
        source(tmp_path / "one"), source(tmp_path / "two"), source(tmp_path / "one", "again.groundwork.yml")
    )
    addresses = [host["ansible_host"] for host in listed["_meta"]["hostvars"].values()]
    assert sorted(addresses) == ["one.example", "two.example"]


def test_cloud_text_stays_text_in_the_plugin_and_in_added_hosts(ansible, tmp_path):
    machine = vm("vcd_vm.a", "a", metadata={"note": TEMPLATE})
    declared = resource("ansible_group.g", {"name": "groundwork", "variables": {"motto": TEMPLATE}})
    write_state(tmp_path / "terraform.tfstate", machine, declared)
    write_state(tmp_path / "other/terraform.tfstate", machine, declared, lineage="other")
    add = "{{ item.variables | combine({'name': item.name, 'groups': item.groups}) }}"
    run = ansible.plays(
        [
            {
                "hosts": "localhost",
                "tasks": [
                    {"groundwork.infra.hosts": {"project_path": "other"}, "register": "found"},
                    {"ansible.builtin.add_host": add, "loop": "{{ found.hosts }}"},
                ],
            },
            {
                "hosts": "groundwork",
                "tasks": [
                    check("groundwork_metadata.note | length == 9", "motto | length == 9"),
                    check("composed | length == 9", when="inventory_hostname == 'a'"),
                ],
            },
        ],
        "-i",
        source(tmp_path, compose={"composed": "groundwork_metadata.note"}),
    )
    assert len(run.recap) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"projectpath": "x"}, 'Did you mean "project_path"'),
        ({"project_path": "missing"}, "missing is not a folder"),
        ({"mapping_file": "missing.yml"}, "Invalid mapping_file"),
        ({"state_file": "groundwork.yml"}, "The state is damaged"),
    ],
)
def test_a_bad_source_fails_with_its_cause(ansible, tmp_path, options, message):
    assert (
        message
        in ansible.run("ansible-inventory", "--list", "-i", source(tmp_path, **options), fails=True).words
    )


def test_reading_hosts_and_outputs_loads_no_parser_and_no_cloud_library(tmp_path):
    (tmp_path / "main.tf").write_text('resource "vcd_vm" "a" {}')
    write_state(tmp_path / "terraform.tfstate", vm("vcd_vm.a", "a"))
    script = """
import pathlib, sys
from ansible_collections.groundwork.infra.plugins.inventory import hosts
from ansible_collections.groundwork.infra.plugins.lookup import output
here = pathlib.Path.cwd()
assert hosts.build_inventory(hosts.chosen_state(here, {}.get, {}), hosts.HostMapping(), here).hosts
print(*sys.modules)
"""
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert not {"lark", "hcl2", "networkx", "lxml", "requests"} & set(loaded)
