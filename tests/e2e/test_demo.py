"""`make demo` and `make demo-down`, with real nodes."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.nodes.layout import Lab
from support.ansible_runs import CHECKOUT
from support.cluster_checks import eventually
from support.lab_nodes import needs_nodes
from support.site_runs import MACHINES, assert_provisioned, cluster_of, with_own_lab

pytestmark = [needs_nodes, pytest.mark.timeout(1200)]

SHOW_DISKS = """
for folder in /app /db; do
    findmnt -no FSTYPE $folder
    lsblk -nso SIZE $(findmnt -no SOURCE $folder) | tail -n 1
done
grep -c '^UUID=.*swap' /etc/fstab
"""


def traces(home):
    """Whatever on this machine still belongs to the lab."""
    found = [home] if home.exists() else []
    lists = ("/proc/[0-9]*/cmdline", "/proc/self/mounts", "/sys/block/loop*/loop/backing_file")
    for path in (path for pattern in lists for path in Path("/").glob(pattern[1:])):
        with suppress(OSError):
            found += [path] if os.fsencode(home) in path.read_bytes() else []
    prefix = Lab(home).cgroup_prefix
    return found + [folder for folder, _, _ in os.walk("/sys/fs/cgroup") if prefix in folder]


def test_from_nothing_to_a_working_cluster_and_back(tmp_path):
    home = tmp_path / "lab"
    with with_own_lab(tmp_path) as ansible:

        def make(target):
            return ansible.run(shutil.which("make"), "-C", CHECKOUT, target)

        first = make("demo")
        assert_provisioned(first, home / "project")
        assert f"--kubeconfig {home}/kubeconfig get nodes" in first.words
        assert not list((CHECKOUT / "examples").rglob("*tfstate*"))

        cluster = cluster_of(tmp_path)
        cluster.assert_ready(MACHINES)
        cluster.assert_service_reachable(server=MACHINES[1], client=MACHINES[2])
        for variables in ansible.inventory(home / "project/groundwork.yml")[0]["_meta"]["hostvars"].values():
            ssh = ["ssh", "-F", home / "ssh_config", variables["ansible_host"], SHOW_DISKS]
            assert subprocess.check_output(ssh, text=True).split() == ["ext4", "4G", "xfs", "8G", "1"]

        unchanged = dict.fromkeys([*MACHINES, "localhost"], 0)
        assert make("demo").changed == unchanged
        assert ansible.playbook(CHECKOUT / "site.yml", "--check").changed == unchanged

        assert traces(home)
        make("demo-down")

        def nothing_is_left():
            assert traces(home) == []

        eventually(nothing_is_left, 10)
