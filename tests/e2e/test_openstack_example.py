"""The OpenStack example on the lab: a cluster with a registry node and an NFS node."""

import base64
import json
import subprocess

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.bundle.services import (
    GREETING,
    ensure_services,
)
from support.ansible_runs import CHECKOUT
from support.cluster_checks import Cluster
from support.lab_nodes import needs_nodes
from support.site_runs import lab_command, with_own_lab

pytestmark = [needs_nodes, pytest.mark.timeout(1200)]

EXAMPLE = {"groundwork_example": "openstack", "groundwork_variables": {"workers": 1}}
SECRETS = "/etc/groundwork/registry"
CLAIM = {
    "apiVersion": "v1",
    "kind": "PersistentVolumeClaim",
    "metadata": {"name": "files"},
    "spec": {
        "storageClassName": "nfs",
        "accessModes": ["ReadWriteMany"],
        "resources": {"requests": {"storage": "1Gi"}},
    },
}


def test_a_cluster_pulls_from_its_registry_and_writes_to_its_nfs_server(tmp_path):
    home = tmp_path / "lab"
    with with_own_lab(tmp_path) as ansible:

        def site(*options):
            return ansible.playbook(CHECKOUT / "site.yml", *options, variables=EXAMPLE)

        first = site("-vvv", "--diff")
        state = json.loads((home / "openstack/project/terraform.tfstate").read_text())
        floating = state["outputs"]["addresses"]["value"]

        def ssh(role, script, feed=b""):
            command = ["ssh", "-F", home / "ssh_config", f"root@{floating[f'demo-{role}-1']}", script]
            return subprocess.run(command, input=feed, capture_output=True).stdout.decode().strip()

        lab = json.loads(lab_command(tmp_path, "env", "--json").stdout)
        kubectl = f"{lab['bundle']}/bin/kubectl"
        cluster = Cluster(home / "openstack/kubeconfig", kubectl, prefix=[lab["in_network"]])
        cluster.assert_ready(["demo-control-1", "demo-worker-1"])

        # The image was pushed from the control plane, so the worker can only have pulled it.
        pod = cluster.get("pod/greeter")["spec"]
        assert pod["nodeName"] == "demo-worker-1"
        assert cluster.kubectl("logs", "greeter").strip() == GREETING
        address = pod["containers"][0]["image"].partition("/")[0]
        catalog = f"curl -s --cacert {SECRETS}/ca.crt https://{address}/v2/_catalog"
        assert "UNAUTHORIZED" in ssh("registry", catalog)
        listed = ssh("registry", f"{catalog} -u admin:$(cat {SECRETS}/passwords/admin)")
        assert json.loads(listed) == {"repositories": ["greeter"]}
        assert ssh("registry", "findmnt -no TARGET -T /srv/registry/docker") == "/srv"

        password = ssh("registry", f"cat {SECRETS}/passwords/kubernetes")
        others = ssh("registry", f"cd {SECRETS}; cat passwords/admin; sed -sn 3p authority.pem server.pem")
        secrets = [password, base64.b64encode(f"kubernetes:{password}".encode()).decode(), *others.split()]
        assert len(secrets) == 5
        assert not [secret for secret in secrets if secret in first.output]
        assert ssh("worker", "stat -c %a /etc/containerd/certs.d/*/hosts.toml") == "600"

        cluster.kubectl("create", "--filename=-", feed=json.dumps(CLAIM))
        cluster.kubectl("wait", "--for=jsonpath={.status.phase}=Bound", "pvc/files", "--timeout=60s")
        source = cluster.get("pv/demo-nfs-1")["spec"]["nfs"]
        written = f"{source['path']}/greeting"
        on_server = ssh("nfs", f"cat {written}; stat -c '%U %m' {written}")
        assert on_server.split() == ["demo-worker-1", "nobody", "/srv"]

        # The registry's node is on the same network, but is no client.
        libnfs = (ensure_services(print) / "nfs-client.tar").read_bytes()
        ssh("registry", "cd $(mktemp -d) && tar -x && dpkg --install *.deb", libnfs)
        read = f"nfs-cat 'nfs://{source['server']}{written}?version=4' 2>&1"
        assert ssh("worker", read) == "demo-worker-1"
        assert "NFS4ERR" in ssh("registry", read)

        assert set(site().changed.values()) == {0}
