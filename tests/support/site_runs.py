"""What the tests of the site playbook share."""

import json
import tempfile
from contextlib import contextmanager

from support.ansible_runs import Ansible
from support.cluster_checks import Cluster

MACHINES = ["demo-control-1", "demo-worker-1", "demo-worker-2"]
_COMMAND = "ansible_collections.groundwork.infra.plugins.plugin_utils.cli"


@contextmanager
def with_own_lab(folder, **options):
    """An Ansible whose lab lives in `folder`, and is taken down afterwards."""
    # A test's own folder is too deep for the path of a socket.
    with tempfile.TemporaryDirectory() as sockets:
        try:
            yield Ansible(
                folder, GROUNDWORK_LAB_HOME=folder / "lab", ANSIBLE_SSH_CONTROL_PATH_DIR=sockets, **options
            )
        finally:
            lab_command(folder, "down")


def lab_command(folder, *arguments):
    return Ansible(folder, GROUNDWORK_LAB_HOME=folder / "lab").run(
        "python", "-m", _COMMAND, "lab", *arguments
    )


def assert_provisioned(run, project):
    """The example's machines are in the project's state, and the run showed each with its disks."""
    state = json.loads((project / "terraform.tfstate").read_text())
    assert sorted(state["outputs"]["addresses"]["value"]) == MACHINES
    report = run.words.partition("PLAY [Report]")[2]
    for name, address in state["outputs"]["addresses"]["value"].items():
        assert f"{name} {address}" in report
    for slot in ("0:1 1024 MB", "0:2 4096 MB", "0:3 8192 MB"):
        assert report.count(slot) == 3


def cluster_of(folder):
    lab = json.loads(lab_command(folder, "env", "--json").stdout)
    return Cluster(folder / "lab/kubeconfig", f"{lab['bundle']}/bin/kubectl", prefix=[lab["in_network"]])
