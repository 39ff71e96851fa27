import re
from dataclasses import fields, replace
from pathlib import Path

import pytest
import yaml
from ansible_collections.groundwork.infra.plugins.plugin_utils.kubernetes.plan import make_plan
from ansible_collections.groundwork.infra.plugins.plugin_utils.kubernetes.settings import Settings
from ansible_collections.groundwork.infra.plugins.plugin_utils.kubernetes.topology import read_hosts
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError

ROLE = Path(__file__).parents[3] / "roles/kubernetes"
DEFAULTS = yaml.safe_load((ROLE / "defaults/main.yml").read_text())
SETTINGS = replace(Settings(*(DEFAULTS[f"kubernetes_{f.name}"] for f in fields(Settings))), kubeconfig="")


class Site:
    def __init__(self, control_planes=("c1",), workers=("w1", "w2"), **settings):
        self.groups = {"kube_control_plane": list(control_planes), "kube_node": list(workers)}
        self.settings, self.variables, self.reports = settings, {}, {}
        for name in dict.fromkeys((*control_planes, *workers)):
            self.new_machine(name, f"10.0.0.{10 + len(self.reports)}")

    def new_machine(self, name, address):
        self.variables[name] = {"ip": address}
        self.reports[name] = {
            "architecture": "amd64",
            "container": False,
            "addresses": [f"{address}/24"],
            "default_address": address,
            "obstacles": [],
            "firewalls": [],
            "record": None,
            "registered": None,
            "api_problem": "",
            "admin_certificate": "",
        }

    def plan(self, **settings):
        hosts = read_hosts(self.groups, self.variables, self.reports)
        return make_plan(replace(SETTINGS, **self.settings | settings), hosts, self.groups.get("etcd", []))

    def build(self, **settings):
        plan, self.nodes = self.plan(**settings), {}
        for number, (name, host) in enumerate(plan["hosts"].items()):
            member, report = host["member"], self.reports[name]
            report["record"] = {
                "cluster": plan["cluster"],
                "member": member,
                "authority": "a",
                "joined": True,
            }
            report["addresses"].append(f"10.244.{number}.0/32")
            report["registered"] = self.nodes if member["control_plane"] else None
            self.nodes[name] = {**member, "pod_range": f"10.244.{number}.0/24", "ready": True}
        return self

    def refuses(self, message, **settings):
        with pytest.raises(GroundworkError, match=re.escape(message)) as caught:
            self.plan(**settings)
        return str(caught.value)


def three_control_planes():
    return Site(("c1", "c2", "c3"), ("w1", "c3"), endpoint="api.example.test")


def test_the_role_documents_and_passes_on_every_variable():
    options = yaml.safe_load((ROLE / "meta/argument_specs.yml").read_text())["argument_specs"]["main"][
        "options"
    ]
    assert options.keys() == DEFAULTS.keys()
    assert all(option.get("default", DEFAULTS[name]) == DEFAULTS[name] for name, option in options.items())
    wishes = yaml.safe_load((ROLE / "tasks/main.yml").read_text())[0]["ansible.builtin.set_fact"]
    expected = {field.name: f"{{{{ kubernetes_{field.name} }}}}" for field in fields(Settings)}
    assert wishes["_kubernetes_wishes"]["settings"] == expected


def test_the_first_control_plane_initialises_and_the_rest_join():
    plan = three_control_planes().plan()
    assert (plan["leader"], plan["running"]) == ("c1", False)
    assert (plan["joining_control_planes"], plan["joining_workers"]) == (["c2", "c3"], ["w1"])
    assert plan["schedulable"] == {"c1": False, "c2": False, "c3": True}
    assert plan["cluster"]["endpoint"] == "api.example.test:6443"


def test_upstream_urls_follow_each_hosts_architecture():
    site = Site()
    site.reports["w1"]["architecture"] = "arm64"
    assert [item["checksum_url"].partition("//")[2] for item in site.plan()["hosts"]["w1"]["artifacts"]] == [
        "dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubeadm.sha256",
        "dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubelet.sha256",
        "github.com/containerd/containerd/releases/download/v2.1.4/"
        "containerd-static-2.1.4-linux-arm64.tar.gz.sha256sum",
        "github.com/opencontainers/runc/releases/download/v1.3.3/runc.sha256sum",
        "github.com/containernetworking/plugins/releases/download/v1.8.0/"
        "cni-plugins-linux-arm64-v1.8.0.tgz.sha256",
    ]


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("pod_subnet", "10.96.0.0/16", "overlaps kubernetes_service_subnet"),
        ("pod_subnet", "10.0.0.0/16", "w2: its network 10.0.0.0/24 overlaps kubernetes_pod_subnet"),
        ("pod_subnet", "10.244.0.1/16", "host bits set"),
        ("pod_subnet", "fd00::/48", "must be an IPv4 network"),
        ("pod_subnet", "10.244.0.0/23", "room for 2 nodes"),
        ("service_subnet", "11.0.0.0/8", "between a /12 and a /28"),
        ("node_prefix", 8, "does not suit"),
        ("vxlan_port", 0, "must be a port"),
        ("version", "1.34", "full version"),
        ("version", "v1.29.0", "1.32 or later"),
        ("cluster_name", "My cluster", "lower-case DNS name"),
        ("endpoint", "https://api:6443", "HOST or HOST:PORT"),
        ("endpoint", "api:99999", "HOST or HOST:PORT"),
        ("certificate_names", ["a b"], "DNS names or IPv4"),
        ("image_repository", "https://images.test", "without a scheme"),
        ("registry_mirrors", {"../x": ["http://a"]}, "kubernetes_registry_mirrors"),
        ("registry_mirrors", {"a.test": "http://a"}, "list of http"),
        ("checksums", {"kubeadm": "0" * 64}, "kubeadm, which is not downloaded"),
        ("checksums", {"kubeadm": "md5:0"}, "SHA-256"),
        ("bundle", "/nowhere", "manifest.json"),
    ],
)
def test_bad_settings(setting, value, message):
    Site().refuses(message, **{setting: value})


def test_a_password_in_a_url_is_refused_without_being_shown():
    assert "hunter2" not in Site().refuses("without a user", download_url="https://me:hunter2@mirror.test")


def test_bad_groups():
    Site(()).refuses("kube_control_plane is empty")
    Site(("c1", "c2"), endpoint="api").refuses("needs an odd count")
    Site(("c1", "c2", "c3")).refuses("need kubernetes_endpoint")
    site = Site()
    site.groups["etcd"] = ["w1"]
    site.refuses("etcd runs on the control planes")


def test_every_bad_host_is_reported_at_once():
    site = Site(workers=("Worker_1", "w2", "w3", "w4"))
    site.new_machine("w2", "10.0.0.10")
    site.variables["w3"] = {"ip": "203.0.113.5", "kubernetes_node_name": "c1"}
    site.reports["w4"].update(obstacles=["it was set up by k3s"], architecture="s390x")
    message = site.refuses("'Worker_1' cannot name a node")
    assert "c1 and w2 have the same address, 10.0.0.10" in message
    assert "c1 and w3 have the same node name" in message
    assert "w3: `ip` must be one of its own IPv4 addresses (10.0.0.13), not 203.0.113.5" in message
    assert "w4: it was set up by k3s" in message
    assert "w4: it is s390x" in message


def test_without_ip_the_default_route_decides_once():
    site = Site()
    site.variables["w1"] = {}
    site.build().reports["w1"]["default_address"] = "192.0.2.1"
    assert site.plan()["hosts"]["w1"]["member"]["ip"] == "10.0.0.11"


def test_a_bundle_decides_the_version_and_is_verified_before_hosts_join(bundle):
    site = Site(bundle=str(bundle))
    assert site.plan()["cluster"]["version"] == "1.33.4"
    site.refuses("the bundle holds 1.33.4", version="1.34.3")
    (bundle / "bin/ctr").write_text("damaged")
    site.refuses("does not match bin/ctr")


def test_a_built_cluster_keeps_its_version_and_settings():
    site = Site().build(version="1.32.9")
    plan = site.plan()
    assert (plan["cluster"]["version"], plan["enrolling"], plan["running"]) == ("1.32.9", False, True)
    site.refuses("kubernetes_version cannot change from '1.32.9' to '1.33.0'", version="1.33.0")
    site.refuses("kubernetes_endpoint cannot change", endpoint="api")
    site.variables["w1"]["kubernetes_node_name"] = "renamed"
    site.refuses("w1: the node name cannot change")


def test_a_new_first_control_plane_joins_rather_than_initialises():
    site = three_control_planes().build()
    site.new_machine("c1", "10.0.0.10")
    site.refuses("still has a control plane named c1")
    del site.nodes["c1"]
    plan = site.plan()
    assert (plan["leader"], plan["running"], plan["joining_control_planes"]) == ("c2", True, ["c1"])


def test_workers_of_a_lost_control_plane_stop_a_new_cluster():
    site = Site().build()
    site.new_machine("c1", "10.0.0.10")
    site.refuses("no control plane in this run has a cluster, but w1, w2 joined one")


def test_a_silent_api_is_passed_over_or_reported():
    site = three_control_planes().build()
    site.reports["c1"].update(registered=None, api_problem="no answer")
    assert site.plan()["leader"] == "c2"
    site.reports["c2"]["registered"] = site.reports["c3"]["registered"] = None
    site.refuses("c1: no answer")


def test_members_of_other_clusters_and_deleted_nodes():
    site = Site().build()
    site.reports["w1"]["record"]["authority"] = "b"
    del site.nodes["w2"]
    assert "w2: its node was deleted" in site.refuses("w1: it belongs to another cluster than c1's")


def test_a_replaced_worker_joins_once_its_predecessor_is_down():
    site = Site().build()
    site.new_machine("w1", "10.0.0.50")
    site.refuses("has a Ready node named w1")
    site.nodes["w1"]["ready"] = False
    assert site.plan()["joining_workers"] == ["w1"]


def test_hosts_may_be_left_out_unless_one_is_joining():
    site = Site().build()
    del site.reports["w1"]
    assert site.plan()["addresses"] == {"c1": "10.0.0.10", "w2": "10.0.0.12"}
    site.groups["kube_node"].append("w3")
    site.new_machine("w3", "10.0.0.50")
    site.refuses("w1: it is not in this run")
    del site.reports["c1"]
    site.refuses("the control plane c1 is needed")


def test_a_container_cannot_join_a_cluster_whose_kube_proxy_tunes_the_kernel():
    site = Site().build()
    site.groups["kube_node"].append("w3")
    site.new_machine("w3", "10.0.0.50")
    site.reports["w3"]["container"] = True
    site.refuses("having containers as nodes cannot change")


@pytest.mark.parametrize(
    ("ansible_host", "settings", "server"),
    [
        ("203.0.113.5", {}, "203.0.113.5:6443"),
        ("127.0.0.1", {}, "10.0.0.10:6443"),
        ("ssh-alias", {}, "10.0.0.10:6443"),
        ("203.0.113.5", {"endpoint": "api:443"}, "api:443"),
        ("203.0.113.5", {"endpoint": "api", "kubeconfig_server": "localhost:7443"}, "localhost:7443"),
    ],
)
def test_the_kubeconfigs_server(ansible_host, settings, server):
    site = Site(**settings)
    site.variables["c1"]["ansible_host"] = ansible_host
    assert site.plan()["kubeconfig"]["server"] == f"https://{server}"
