"""A cluster of modules on the real OpenStack, alone and handed back and forth with Terraform."""

import os
import shutil
import subprocess

import pytest
import requests
from ansible_collections.groundwork.infra.plugins.plugin_utils.hosts.build import build_inventory
from ansible_collections.groundwork.infra.plugins.plugin_utils.hosts.mapping import HostMapping
from support.openstack import CHECKOUT, needs_testbed, new_member, planned
from support.projects import Folder

pytestmark = needs_testbed
needs_terraform = pytest.mark.skipif(
    "PLUGIN_DIR" not in os.environ, reason="tools/peers has not been evaluated"
)
ONE_NODE = {"controlplane_count": 1, "worker_count": 0, "regi_count": 0, "nfs_count": 0}


def copy_of_cluster(path, cloud):
    shutil.copytree(CHECKOUT / "tests/cases/openstack-cluster", path, dirs_exist_ok=True)
    return Folder(path, cloud.environment)


def terraform(folder, *arguments):
    for command in (("init", f"-plugin-dir={os.environ['PLUGIN_DIR']}"), arguments):
        environment = os.environ | folder.environment | {"CHECKPOINT_DISABLE": "1"}
        run = subprocess.run(
            ["terraform", *command, "-no-color"],
            cwd=folder.path,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, run.stdout + run.stderr


@pytest.fixture(scope="module")
def cloud():
    return new_member()


@pytest.fixture(scope="class")
def cluster(cloud, tmp_path_factory):
    folder = copy_of_cluster(tmp_path_factory.mktemp("cluster"), cloud)
    try:
        folder.apply()
        yield folder
    finally:
        folder.destroy()
    assert cloud.everything() == {}


class TestOurCluster:
    def test_it_plans_no_change_with_a_few_list_calls(self, cluster, monkeypatch):
        sent, send = [], requests.adapters.HTTPAdapter.send
        monkeypatch.setattr(
            requests.adapters.HTTPAdapter, "send", lambda *a, **k: sent.append(a[1].url) or send(*a, **k)
        )
        assert planned(cluster.plan()) == {}
        assert 0 < len(sent) <= 12, sent

    def test_each_host_is_reached_at_the_floating_ip_that_leads_to_it(self, cloud, cluster):
        groups = {"kube_control_plane": ["module.controlplane_node"]}
        hosts = build_inventory(cluster.state, HostMapping(groups), cluster.path).hosts
        real = {
            (ip["floating_ip_address"], ip["fixed_ip_address"]) for ip in cloud.get("network", "floatingips")
        }
        assert {(host.variables["ansible_host"], host.variables["ip"]) for host in hosts.values()} == real
        assert [name for name in hosts if "kube_control_plane" in hosts[name].groups] == [
            "cp-1",
            "cp-2",
            "cp-3",
        ]
        assert len(hosts) == 7

    @pytest.mark.peers
    @needs_terraform
    def test_terraform_plans_no_change(self, cluster):
        terraform(cluster, "plan", "-detailed-exitcode")

    def test_it_grows_and_shrinks_without_touching_the_rest(self, cloud, cluster):
        before = cloud.everything()
        assert list(planned(cluster.apply({"worker_count": 3})).values()) == ["create"] * 3
        assert len(cloud.everything()["servers"] - before["servers"]) == 1
        assert list(planned(cluster.apply()).values()) == ["delete"] * 3
        assert cloud.everything() == before


@pytest.mark.peers
@needs_terraform
def test_we_take_over_a_cluster_that_terraform_made(cloud, tmp_path):
    folder = copy_of_cluster(tmp_path, cloud)
    terraform(folder, "apply", "-auto-approve", *(f"-var={name}={value}" for name, value in ONE_NODE.items()))
    try:
        assert not folder.plan(ONE_NODE).has_changes
    finally:
        folder.destroy(ONE_NODE)
    assert cloud.everything() == {}
