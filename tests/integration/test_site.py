"""The site playbook and the provision role, against the simulator. No test here has nodes."""

import json
import shutil

import paramiko
import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.vcd import VcdSimulator
from support.ansible_runs import CHECKOUT, check
from support.site_runs import MACHINES, assert_provisioned, with_own_lab
from support.ssh_server import SshServer

SITE = CHECKOUT / "site.yml"


@pytest.fixture
def cloud():
    with VcdSimulator(task_seconds=0.0) as simulator:
        yield simulator


@pytest.fixture
def ansible(tmp_path, cloud):
    """Has the cloud's credentials in its environment, and a copy of the example in `infra`."""
    shutil.copytree(CHECKOUT / "examples/vcd", tmp_path / "infra", ignore=shutil.ignore_patterns("*tfstate*"))
    with with_own_lab(tmp_path, **cloud.environment) as ansible:
        yield ansible


def test_without_a_project_it_uses_the_lab_and_nothing_else(ansible, cloud, tmp_path):
    def site(*arguments):
        foreign = {
            "VCD_AUTH_TYPE": "token",
            "VCD_TOKEN": "real",
            "TF_VAR_workers": "5",
            "TF_WORKSPACE": "prod",
        }
        return ansible.playbook(SITE, *arguments, variables={"groundwork_lab_nodes": False}, **foreign)

    project = tmp_path / "lab/project"
    assert "12 to add" in site("--check", "--diff").words
    assert not (project / "terraform.tfstate").exists()
    first = site()
    assert_provisioned(first, project)
    assert "(disks and Kubernetes) need root" in first.words
    assert site().changed == {"localhost": 0}
    assert not cloud.requests
    assert ansible.inventory(project / "groundwork.yml")[0]["kube_node"]["hosts"] == MACHINES[1:]
    assert (
        "inventory has hosts of its own"
        in ansible.playbook(SITE, "-i", project / "groundwork.yml", fails=True).words
    )


def test_a_users_project_is_applied_guarded_and_destroyed_without_a_lab(ansible, cloud, tmp_path):
    def site(fails=False, **variables):
        usual = {"groundwork_project": "infra", "groundwork_kubernetes": False, "disks_layout": []}
        arguments = ("-e", "@infra/settings.yml", "-e", json.dumps(usual | variables))
        return ansible.playbook(SITE, *arguments, fails=fails)

    assert_provisioned(site(), tmp_path / "infra")
    assert [cloud.disk_order(name) for name in MACHINES] == [[(0, 0), (0, 1), (0, 2), (0, 3)]] * 3
    assert "module.worker[1].vcd_vm.this" in site(groundwork_variables={"workers": 1}, fails=True).words
    assert len(cloud.vms) == 3
    assert "The state holds no machines" in site(groundwork_state="absent").words
    assert cloud.vms == []
    assert not (tmp_path / "lab").exists()


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"groundwork_environment": {}}, "groundwork_environment cannot be used with the lab"),
        ({"groundwork_project": ""}, "groundwork_project is empty"),
        ({"groundwork_project": "infra", "kubernetes_kubeconfig": "config"}, "must start with / or ~"),
    ],
)
def test_risky_input_stops_the_run_before_any_request(ansible, cloud, variables, message):
    assert message in ansible.playbook(SITE, variables=variables, fails=True).words
    assert not cloud.requests


@pytest.mark.skipif(not shutil.which("ssh"), reason="needs ssh")
def test_the_role_adds_the_plugins_hosts_and_waits_only_for_those_to_configure(ansible, tmp_path):
    key = paramiko.ECDSAKey.generate()
    key.write_private_key_file(tmp_path / "infra/key")
    inventory = tmp_path / "infra/groundwork.yml"

    def provision(*arguments, then, **variables):
        role = {"role": "groundwork.infra.provision", "groundwork_project": "infra", **variables}
        play = {"hosts": "localhost", "connection": "local", "vars_files": ["infra/settings.yml"]}
        play |= {"roles": [role], "tasks": then}
        ansible.plays([play], *arguments, ANSIBLE_SSH_ARGS="-o ControlMaster=no")

    with SshServer(key) as server:
        login = {"host": "127.0.0.1", "port": server.port, "private_key_file": "key", "user": "worker"}
        login |= {"known_hosts_file": "known_hosts", "config_file": "/dev/null", "agent": False}
        settings = {
            "groundwork_groups": {"workers": ["module.worker"]},
            "groundwork_ssh": [login, {"match": "module.control_plane", "user": "control"}],
        }
        (tmp_path / "infra/settings.yml").write_text(json.dumps(settings))
        seen = "{{ dict(groups.groundwork | zip(groups.groundwork | map('extract', hostvars))) | to_json }}"
        copy = {"content": seen, "dest": "seen.json"}
        provision(then=[{"ansible.builtin.copy": copy, "vars": {"ansible_remote_tmp": str(tmp_path)}}])
        assert server.logins == ["worker", "worker"]

    added = json.loads(
        (tmp_path / "seen.json").read_text(), object_hook=lambda item: item.get("__ansible_unsafe", item)
    )
    listed = ansible.inventory(inventory)[0]["_meta"]["hostvars"]
    assert sorted(listed) == sorted(added) == MACHINES
    for name, variables in listed.items():
        assert {key: added[name][key] for key in variables} == variables

    provision(
        "-i",
        inventory,
        groundwork_variables={"workers": 1},
        groundwork_allow_destroy=["module.worker[1]"],
        provision_wait=False,
        then=[check("groups.workers == ['demo-worker-1']", "groups.groundwork | length == 2")],
    )
