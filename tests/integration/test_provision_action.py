"""groundwork.infra.provision through real playbooks, against the vCD simulator."""

import json
import os
import signal
import subprocess
import threading
import time

import pytest
import yaml
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.vcd import VcdSimulator
from support.ansible_runs import Ansible, check
from support.disk_order import CATALOG, IN_ORDER, disk, disks_of, vm
from support.projects import Folder

MACHINE = (
    CATALOG
    + 'variable "disks" { default = 3 }\n'
    + vm()
    + disk("data", "count.index + 1", "count = var.disks")
)


@pytest.fixture
def cloud():
    with VcdSimulator() as simulator:
        yield simulator


@pytest.fixture
def project(tmp_path, cloud):
    return Folder(tmp_path / "my project", cloud.environment)


def provision(keywords=None, **options):
    return {
        "groundwork.infra.provision": {"project_path": "my project", **options},
        "register": "run",
        **(keywords or {}),
    }


def refused(*phrases, keywords=None, **options):
    return [
        provision({"ignore_errors": True, **(keywords or {})}, **options),
        check("run is failed", "run is not changed", *(f"{phrase!r} in run.msg" for phrase in phrases)),
    ]


def play(tmp_path, cloud, tasks, *arguments):
    return Ansible(tmp_path).plays(
        [{"hosts": "localhost", "environment": cloud.environment, "tasks": tasks}], *arguments
    )


def test_check_apply_again_and_destroy(tmp_path, cloud, project):
    project.write(MACHINE + 'output "name" { value = vcd_vm.server.name }')
    checked = play(
        tmp_path, cloud, [provision(), check("run is changed", "run.outputs == {}")], "--check", "--diff"
    )
    assert "# vcd_vm_internal_disk.data[2] will be created" in checked.stdout
    assert disks_of(cloud) == {}
    assert [path.name for path in project.path.iterdir()] == ["main.tf"]

    output = "run.outputs == {'name': {'value': 'server', 'type': 'string', 'sensitive': false}}"
    applied = play(
        tmp_path,
        cloud,
        [
            provision(force_init=True, binary_path="/no/terraform", provider_upgrade=True),
            check("run is changed", output, "run.workspace == 'default'", "run.state == 'present'"),
            check("'4 added' in run.stdout", "run.changes | length == 4"),
            provision(),
            check("run is not changed", output),
        ],
    )
    assert "vcd_vm.server: Creation complete" in applied.stdout
    assert disks_of(cloud) == {"server": IN_ORDER}

    absent = provision(state="absent")
    play(
        tmp_path,
        cloud,
        [absent, check("run is changed", "run.outputs == {}"), absent, check("run is not changed")],
    )
    assert disks_of(cloud) == {}


def test_only_allow_destroy_consents_to_losing_data(tmp_path, cloud, project):
    project.write(MACHINE).apply()
    fewer = {"variables": {"disks": 1}}
    both = ("delete vcd_vm_internal_disk.data[1]", "delete vcd_vm_internal_disk.data[2]")
    play(
        tmp_path,
        cloud,
        [
            *refused(*both, **fewer),
            *refused(*both, keywords={"check_mode": True}, allow_destroy="false", **fewer),
            *refused(both[0], allow_destroy=["vcd_vm_internal_disk.data[2]"], **fewer),
            *refused(
                "replace vcd_vm.server", "replace vcd_vm_internal_disk.data[0]", replace=["vcd_vm.server"]
            ),
            *refused("check_destroy", allow_destroy=True, check_destroy=True, **fewer),
            provision(state="planned", plan_file="fewer.plan", **fewer),
            check("run is changed"),
            *refused(*both, plan_file="fewer.plan"),
            *refused("other targets", plan_file="fewer.plan", allow_destroy=True, targets=["vcd_vm.server"]),
        ],
    )
    assert disks_of(cloud) == {"server": IN_ORDER}
    consenting = {"plan_file": "fewer.plan", "allow_destroy": ["vcd_vm_internal_disk.*"]}
    play(tmp_path, cloud, [provision(**consenting), check("run is changed"), *refused("stale", **consenting)])
    assert disks_of(cloud) == {"server": IN_ORDER[:2]}


def test_mistakes_are_named_and_destroy_nothing(tmp_path, cloud, project):
    project.write(MACHINE).apply()
    (project.path / "main.tf").unlink()
    Folder(tmp_path / "broken").write('output "a" {\n  value = var.missing\n}')
    play(
        tmp_path,
        cloud,
        [
            *refused("No configuration files", allow_destroy=True),
            *refused("No such project folder", project_path="nowhere"),
            *refused("main.tf line 2", "value = var.missing", project_path="broken"),
            *refused("allow_destory", allow_destory=True),
        ],
    )
    assert disks_of(cloud) == {"server": IN_ORDER}


def test_variables_keep_their_types_and_workspaces_come_and_go(tmp_path, cloud, project):
    names = ("anything", "spelled", "from_file", "from_environment")
    project.write(
        "".join(f'variable "{name}" {{ type = any }}\n' for name in names)
        + f'output "all" {{ value = [{", ".join(f"var.{name}" for name in names)}, terraform.workspace] }}'
    ).write("from_file = 2\r\n", "more.tfvars")
    anything = {"list": [1, 2.5, True, None], "text": "${x} 서울"}
    options = {
        "variables": {"anything": anything, "spelled": '["a"]'},
        "variables_files": ["more.tfvars"],
        "workspace": "staging",
    }
    keywords = {"environment": {"TF_VAR_from_environment": "3"}}
    play(
        tmp_path,
        cloud,
        [
            provision(keywords, **options),
            check("run.outputs.all.value == expected", vars={"expected": [anything, ["a"], 2, 3, "staging"]}),
            provision(keywords, state="absent", purge_workspace=True, **options),
        ],
    )
    assert (
        not list(project.path.rglob("*.tfstate"))
        and not (project.path / "terraform.tfstate.d/staging").exists()
    )


def test_no_secret_reaches_results_diffs_or_progress(tmp_path, cloud, project):
    project.write(
        MACHINE
        + """
        variable "word" { sensitive = true }
        resource "terraform_data" "echo" { input = var.word }
        output "marked" {
          value     = var.word
          sensitive = true
        }
        output "handed_back" { value = terraform_data.echo.output }
        """
    )
    ansible = Ansible(tmp_path, **cloud.environment)
    shown = ""
    for word in ("first-planted-secret", "second-planted-secret"):
        project.write(f'word = "{word}"', "terraform.tfvars")
        shown += ansible.tasks(
            [provision(), {"ansible.builtin.debug": {"var": "run"}}], "-vvvv", "--diff"
        ).output
    project.edit("input = var.word", "input = tonumber(var.word)")
    shown += ansible.tasks([provision()], "-vvvv", "--diff", fails=True).output
    assert "(sensitive value)" in shown
    assert "planted-secret" not in shown
    assert cloud.environment["VCD_PASSWORD"] not in shown


def test_a_killed_playbook_loses_no_machine_and_needs_no_unlocking(tmp_path, cloud, project):
    project.write(MACHINE)
    cloud.task_seconds = 0.2
    sent = threading.Event()
    cloud.faults.before(sent.set, path="/api/task/")
    ansible = Ansible(tmp_path, **cloud.environment)
    (tmp_path / "site.yml").write_text(
        yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": [provision()]}])
    )
    with subprocess.Popen(
        [ansible.binaries / "ansible-playbook", "site.yml"],
        cwd=tmp_path,
        env=ansible.environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as playbook:
        assert sent.wait(120)
        holder = json.loads((project.path / ".terraform.tfstate.lock.info").read_text())
        os.kill(int(holder["Info"].rpartition(" ")[2]), signal.SIGKILL)
        os.killpg(playbook.pid, signal.SIGKILL)
    cloud.task_seconds = 0
    time.sleep(0.3)
    ansible.tasks([provision(lock_timeout=30), provision(), check("run is not changed")])
    assert disks_of(cloud) == {"server": IN_ORDER}
    assert sum(request.path.endswith("instantiateVmFromTemplate") for request in cloud.requests) == 1
