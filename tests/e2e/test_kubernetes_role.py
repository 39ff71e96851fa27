"""Role `kubernetes` on container nodes. The tests of a class share one cluster and run in order."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.bundle import ensure_bundle
from support.cluster_checks import Cluster, eventually
from support.lab_nodes import machine, running_lab

pytestmark = pytest.mark.timeout(1200)

RECORD = "/var/lib/groundwork/kubernetes/node.json"
FORGET_JOINING = f"""sed -i 's/"joined": true/"joined": false/' {RECORD}"""
FOOTPRINT = "find /etc /opt /usr/local /var/lib/groundwork -type f -printf '%p %T@\\n' | sort | sha256sum"
BLOCK_API = "OUTPUT -p tcp --dport 6443 -j REJECT"


class Site:
    """Machines, their groups, and a play that applies the role to them."""

    def __init__(self, lab, control_planes, workers, **variables):
        self.lab, self.bundle = lab, ensure_bundle(print)
        self.groups = {"kube_control_plane": list(control_planes), "kube_node": list(workers)}
        self.kubeconfig = lab.home / "my cluster" / "kubeconfig"
        self.variables = {"kubernetes_kubeconfig": str(self.kubeconfig), **variables}
        self.cluster = Cluster(self.kubeconfig, self.bundle / "bin/kubectl", prefix=[lab.in_network])

    def play(self, *options, fails=False, **variables):
        play = {
            "hosts": "kube_control_plane:kube_node",
            "gather_facts": False,
            "vars": self.variables | variables,
            "roles": ["groundwork.infra.kubernetes"],
        }
        playbook = self.lab.home / "play.json"
        playbook.write_text(json.dumps([play]))
        inventory = self.lab.inventory(self.groups, user="debian")
        program = os.environ.get("ANSIBLE_PLAYBOOK", Path(sys.executable).with_name("ansible-playbook"))
        done = subprocess.run(
            [program, "--inventory", inventory, playbook, *options],
            env=os.environ | {"ANSIBLE_SSH_ARGS": "-o ControlMaster=auto -o ControlPersist=60s"},
            cwd=self.lab.home,
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert bool(done.returncode) == fails, done.stdout[-6000:]
        assert "Traceback" not in done.stdout
        return done.stdout

    def footprint(self):
        return [self.lab.ssh(host, FOOTPRINT) for hosts in self.groups.values() for host in hosts]

    def refuses(self, reason, *options, **variables):
        before = self.footprint()
        output = self.play(*options, fails=True, **variables)
        assert "No host was changed" in output or "kubeconfig" in reason
        assert reason in output
        assert self.footprint() == before


def changes(output):
    return {host: int(count) for host, count in re.findall(r"(?m)^(\S+) +: ok=\d+ +changed=(\d+)", output)}


def host_kernel():
    names = ("vm/overcommit_memory", "kernel/panic", "net/ipv4/ip_forward", "net/netfilter/nf_conntrack_max")
    files = [Path("/proc/swaps"), *(Path("/proc/sys", name) for name in names)]
    return [file.read_text() for file in files if file.exists()]


class TestFromBundle:
    control, first, second = machine("control", 10), machine("first", 11), machine("second", 12)

    @pytest.fixture(scope="class")
    @classmethod
    def site(cls):
        before = host_kernel()
        with running_lab() as lab:
            for node in lab.start(cls.control, cls.first, cls.second):
                # Drop packets from unknown addresses, as clouds do. Real swap would be the host's too.
                lab.ssh(
                    node,
                    "iptables -t raw -A PREROUTING -i eth0 ! -s 10.77.0.0/24 -j DROP\n"
                    "printf 'Filename Type Size Used Priority\\n/dev/sdb1 partition 9 0 -2\\n' >/run/swaps\n"
                    "mount --bind /run/swaps /proc/swaps",
                )
            lab.ssh(cls.second, "rm /usr/bin/containerd* /usr/bin/ctr /usr/sbin/runc")
            yield Site(lab, [cls.control], [cls.first], kubernetes_bundle=str(ensure_bundle(print)))
        assert host_kernel() == before

    def test_check_mode_shows_the_work_and_does_none(self, site):
        before = site.footprint()
        output = site.play("--check", "--diff")
        assert "+SystemdCgroup = true" in output
        assert "kubeadm join as first at 10.77.0.11" in output
        assert site.footprint() == before
        assert not site.kubeconfig.exists()

    def test_one_foreign_node_stops_every_host(self, site):
        site.lab.ssh(self.first, "mkdir -p /etc/rancher/rke2; touch /etc/rancher/rke2/config.yaml")
        site.refuses("first: it was set up by RKE2")
        site.lab.ssh(self.first, "rm -r /etc/rancher")

    def test_bad_input_stops_every_host(self, site):
        site.refuses("10.77.0.0/24 overlaps kubernetes_pod_subnet", kubernetes_pod_subnet="10.77.0.0/16")
        site.refuses("differs between", kubernetes_dns_domain="{{ inventory_hostname }}.local")

    def test_failures_in_init_and_join_are_resumed_and_no_secret_is_logged(self, site):
        for node in (self.control, self.first):
            site.lab.ssh(node, f"iptables -A {BLOCK_API}")
        assert "`kubeadm init" in site.play(fails=True, kubernetes_timeout=5)
        site.lab.ssh(self.control, f"iptables -D {BLOCK_API}")
        output = site.play("-vvv", fails=True, kubernetes_timeout="{{ 5 if ip == '10.77.0.11' else 300 }}")
        assert "`kubeadm join" in output
        ours = "kubectl --kubeconfig=/etc/kubernetes/admin.conf get secrets -n kube-system -o json"
        tokens = [item["data"] for item in json.loads(site.lab.ssh(self.control, ours))["items"]]
        assert tokens
        assert all("expiration" in token for token in tokens)

        site.lab.ssh(self.first, f"iptables -D {BLOCK_API}")
        output += site.play("-vvv", "--diff")
        site.cluster.assert_ready(["control", "first"])
        assert site.kubeconfig.stat().st_mode & 0o777 == 0o600
        assert site.cluster.get("secrets", "--namespace=kube-system")["items"] == []
        output += "".join(site.lab.ssh(node, "journalctl") for node in (self.control, self.first))
        assert not re.search(r"\b[a-z0-9]{6}\.[a-z]{16}\b", output)
        key = re.search(r"client-key-data: (\S+)", site.kubeconfig.read_text())[1]
        assert key[100:140] not in output
        assert site.lab.ssh(self.control, "head -c 60 /etc/kubernetes/admin.conf | base64 -w0") not in output

    def test_adding_a_worker_restarts_nothing_on_the_others(self, site):
        started = "systemctl show --property=ExecMainStartTimestampMonotonic kubelet containerd"
        before = site.lab.ssh(self.first, started)
        site.groups["kube_node"].append(self.second)
        site.refuses("first: it is not in this run", "--limit=control,second")
        site.play()
        site.cluster.assert_ready(["control", "first", "second"])
        assert site.lab.ssh(self.first, started) == before

    def test_a_pod_reaches_a_service_on_another_node(self, site):
        site.cluster.assert_service_reachable(server="first", client="second")

    def test_a_second_run_changes_nothing(self, site):
        assert changes(site.play()) == {"control": 0, "first": 0, "second": 0}
        assert changes(site.play("--check", "--limit=control,first")) == {"control": 0, "first": 0}

    def test_a_built_cluster_keeps_its_fixed_settings(self, site):
        site.refuses("kubernetes_service_subnet cannot change", kubernetes_service_subnet="10.112.0.0/16")

    def test_another_clusters_kubeconfig_is_kept(self, site):
        other = site.lab.home / "other"
        text = re.sub(r"(authority-data: )\S+", r"\1b3RoZXI=", site.kubeconfig.read_text())
        other.write_text(text)
        site.refuses("set kubernetes_kubeconfig to another file", kubernetes_kubeconfig=str(other))
        assert other.read_text() == text

    def test_a_cluster_without_the_roles_record_is_foreign(self, site):
        site.lab.ssh(self.control, f"mv {RECORD} /root/")
        site.refuses("control: it was set up by kubeadm")
        site.lab.ssh(self.control, f"mv /root/node.json {RECORD}")

    def test_drift_and_unfinished_records_are_repaired(self, site):
        site.lab.ssh(self.first, "ip link delete pods-vxlan; rm /opt/cni/bin/ptp; systemctl stop kubelet")
        site.lab.ssh(self.second, FORGET_JOINING)
        site.kubeconfig.chmod(0o644)
        site.play()
        assert site.kubeconfig.stat().st_mode & 0o777 == 0o600
        site.cluster.assert_service_reachable(server="second", client="first")

    def test_a_control_plane_takes_workloads_only_in_kube_node(self, site):
        def taints():
            return [taint["key"] for taint in site.cluster.get("node/control")["spec"].get("taints", [])]

        assert taints() == ["node-role.kubernetes.io/control-plane"]
        site.groups["kube_node"].append(self.control)
        site.play(kubernetes_kubelet_config={"maxPods": 42})
        assert taints() == []

        def capacity():
            assert site.cluster.get("node/first")["status"]["capacity"]["pods"] == "42"

        eventually(capacity)

    def test_the_cluster_comes_back_after_reboots(self, site):
        for node in (self.control, self.second):
            site.lab.hypervisor.stop(node)
        site.lab.start(self.control, self.second)
        eventually(lambda: site.cluster.get("nodes"))
        site.cluster.assert_service_reachable(server="second", client="control")

    def test_a_replaced_worker_takes_over_its_node_at_a_new_address(self, site):
        site.lab.hypervisor.destroy(self.first)
        (site.groups["kube_node"][0],) = site.lab.start(machine("first", 13))
        site.cluster.kubectl("wait", "--for=condition=Ready=Unknown", "node/first", "--timeout=180s")
        site.play()
        site.cluster.assert_service_reachable(server="first", client="second")

    def test_after_kubeadm_reset_a_worker_joins_again(self, site):
        site.cluster.kubectl("delete", "node/second")
        site.refuses("second: its node was deleted")
        site.lab.ssh(self.second, "kubeadm reset --force")
        site.play()
        site.cluster.assert_service_reachable(server="second", client="first")


@pytest.mark.parametrize(("plugin", "ready"), [("vxlan", "True"), ("none", "False")])
def test_a_single_host(plugin, ready):
    with running_lab() as lab:
        hosts = lab.start(machine("Only", 10))
        site = Site(lab, hosts, hosts, kubernetes_bundle=str(ensure_bundle(print)))
        site.play(kubernetes_network_plugin=plugin, kubernetes_node_name="{{ inventory_hostname | lower }}")
        conditions = site.cluster.get("node/only")["status"]["conditions"]
        assert [condition["status"] for condition in conditions if condition["type"] == "Ready"] == [ready]


MIRROR = "10.77.0.20"
# Lays the bundle out as the projects publish their releases, beside a registry and a package repository.
PUBLISH = """
cd /srv/bundle
release=/srv/www/kubernetes/v1.34.3/bin/linux/$ARCH
mkdir -p $release /srv/www/containerd/v2.1.4 /srv/www/runc/v1.3.3 /srv/www/cni/v1.8.0 /srv/www/apt
for name in kubeadm kubelet kubectl; do
  mv bin/$name $release/; sha256sum $release/$name | head -c 64 >$release/$name.sha256
done
containerd=containerd-static-2.1.4-linux-$ARCH.tar.gz cni=cni-plugins-linux-$ARCH-v1.8.0.tgz
tar -c bin/containerd* bin/ctr | gzip -1 >/srv/www/containerd/v2.1.4/$containerd
tar -cz -C cni . >/srv/www/cni/v1.8.0/$cni
cp bin/runc /srv/www/runc/v1.3.3/runc.$ARCH
(cd /srv/www/containerd/*; sha256sum $containerd >$containerd.sha256sum)
(cd /srv/www/cni/*; sha256sum $cni >$cni.sha256)
(cd /srv/www/runc/*; (echo 'Hash: SHA256'; sha256sum /bin/sh runc.$ARCH) >runc.sha256sum)

mkdir -p /srv/deb/DEBIAN /srv/deb/usr/sbin; cp /usr/sbin/ethtool /srv/deb/usr/sbin/
printf 'Package: ethtool\\nVersion: 9\\nArchitecture: all\\nMaintainer: none\\nDescription: ethtool\\n' \\
  >/srv/deb/DEBIAN/control
cd /srv/www/apt; dpkg-deb --build /srv/deb ethtool.deb
(cat /srv/deb/DEBIAN/control; echo "Filename: ./ethtool.deb"; echo "Size: $(stat -c %s ethtool.deb)"
 echo "SHA256: $(sha256sum ethtool.deb | head -c 64)") >Packages
systemd-run busybox httpd -f -p 80 -h /srv/www

echo '{version: 0.1, storage: {filesystem: {rootdirectory: /srv/images}}, http: {addr: ":5000"}}' >/srv/r.yml
systemd-run docker-registry serve /srv/r.yml
systemctl start containerd
for file in /srv/bundle/images/*; do ctr images import --no-unpack $file; done
for name in $(ctr images list -q); do ctr images push --plain-http 127.0.0.1:5000/${name#*/} $name; done
"""
BARE_HOST = f"""
rm /usr/bin/containerd* /usr/bin/ctr /usr/sbin/runc
dpkg --purge ethtool
rm -f /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/*proxy*
echo 'deb [trusted=yes] http://{MIRROR}/apt ./' >/etc/apt/sources.list
"""


class TestFromUpstream:
    control_planes = tuple(machine(f"control-{number}", 10 + number) for number in range(3))
    names = tuple(node.name for node in control_planes)

    @pytest.fixture(scope="class")
    @classmethod
    def site(cls):
        with running_lab() as lab:
            bundle = ensure_bundle(print)
            mirror, *_ = lab.start(machine("mirror", 20), *cls.control_planes)
            copy = ["scp", "-F", lab.ssh_config, "-qr", bundle, f"root@{MIRROR}:/srv/bundle"]
            subprocess.run(copy, check=True)
            architecture = json.loads((bundle / "manifest.json").read_text())["architecture"]
            lab.ssh(mirror, f"ARCH={shlex.quote(architecture)}\n{PUBLISH}")
            for node in cls.control_planes:
                lab.ssh(node, BARE_HOST)
            site = Site(
                lab,
                cls.control_planes,
                cls.control_planes,
                kubernetes_endpoint=cls.control_planes[0].address,
                kubernetes_pod_subnet="172.20.0.0/20",
                kubernetes_node_prefix="25",
                kubernetes_dns_domain="example.test",
                kubernetes_download_url=f"http://{MIRROR}/kubernetes",
                **{
                    f"kubernetes_{part}_url": f"http://{MIRROR}/{part}/"
                    for part in ("containerd", "runc", "cni")
                },
                kubernetes_image_repository="images.invalid/k8s",
                kubernetes_registry_mirrors={
                    name: [f"http://{MIRROR}:5000"] for name in ("images.invalid", "lab.invalid")
                },
                kubernetes_etcd_tag="3.5.16-0",
                kubernetes_coredns_tag="v1.8.4",
            )
            site.kubeadm_url = f"http://{MIRROR}/kubernetes/v1.34.3/bin/linux/{architecture}/kubeadm"
            yield site

    def test_a_download_with_another_digest_is_not_installed(self, site):
        output = site.play(fails=True, kubernetes_checksums={site.kubeadm_url: "a" * 64})
        assert f"not {'a' * 64}" in output
        assert site.lab.ssh(self.control_planes[0], "ls /usr/local/bin") == ""

    def test_three_control_planes(self, site):
        site.play()
        site.cluster.assert_ready(self.names)
        site.cluster.assert_service_reachable(server="control-1", client="control-2")
        assert (
            len(site.cluster.get("pods", "--namespace=kube-system", "--selector=component=etcd")["items"])
            == 3
        )
        assert site.cluster.get("secrets", "--namespace=kube-system")["items"] == []
        assert changes(site.play()) == dict.fromkeys(self.names, 0)

    def test_a_control_planes_unfinished_join_is_finished(self, site):
        site.lab.ssh(self.control_planes[2], FORGET_JOINING)
        site.play()
        assert '"joined": true' in site.lab.ssh(self.control_planes[2], f"cat {RECORD}")
        site.cluster.assert_ready(self.names)

    def test_a_new_machine_in_first_place_starts_no_second_cluster(self, site):
        (site.groups["kube_control_plane"][1],) = site.lab.start(machine("control-1", 19))
        site.groups["kube_control_plane"].insert(0, site.groups["kube_control_plane"].pop(1))
        site.groups["kube_node"] = []
        site.refuses("still has a control plane named control-1")
