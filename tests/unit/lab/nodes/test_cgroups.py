import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.nodes import cgroups


def test_groups_of_a_hybrid_host(tmp_path):
    for group in ("cpu,cpuacct", "memory", "memory/user.slice", "systemd", "unified"):
        (tmp_path / group).mkdir()
        (tmp_path / group / "cgroup.procs").touch()
    memberships = "4:rdma:/\n3:cpu,cpuacct:/\n2:memory:/user.slice\n1:name=systemd:/docker/a:b\n0::/\n"
    parents = cgroups.legacy_parents(memberships, tmp_path)
    assert {hierarchy.name: str(own.relative_to(tmp_path)) for hierarchy, own in parents.items()} == {
        "cpu,cpuacct": "cpu,cpuacct",
        "memory": "memory/user.slice",
        "systemd": "systemd",
        "unified": "unified",
    }


@pytest.mark.parametrize(
    ("passed_on", "written"),
    [("cpu io memory pids", "+cpuset"), ("cpuset cpu io memory pids", "cpuset cpu io memory pids")],
)
def test_a_v2_host_passes_on_what_kubelet_needs(tmp_path, monkeypatch, passed_on, written):
    monkeypatch.setattr(cgroups, "MOUNTS", tmp_path)
    (tmp_path / "cgroup.controllers").write_text("cpuset cpu io memory hugetlb pids misc\n")
    (tmp_path / "cgroup.subtree_control").write_text(passed_on)
    assert cgroups.create("node") == {tmp_path: tmp_path / "node"}
    assert (tmp_path / "cgroup.subtree_control").read_text() == written
