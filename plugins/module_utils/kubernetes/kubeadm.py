"""Makes this host a member of a cluster. kubeadm's phases can be repeated, so a failed run resumes."""

from __future__ import annotations

import json
import re
import tempfile
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..node import run, wait_until
from .api import SYSTEM, Api
from .model import Cluster, Member, Record, fingerprint
from .ownership import AUTHORITY, read_record, save_record

API_PORT = 6443
TOKEN_DESCRIPTION = "groundwork.infra.kubernetes"

_KUBEADM = "kubeadm.k8s.io/v1beta4"
# The role has checked that there is no etcd data. A disk mounted there has a lost+found.
_HARMLESS = "DirAvailable--var-lib-etcd"


@contextmanager
def config_option(*documents: Mapping[str, Any]) -> Generator[str, None, None]:
    """Secrets reach kubeadm in a private file in memory, never on its command line."""
    with tempfile.NamedTemporaryFile("w", dir="/run", prefix="kubeadm-", suffix=".yaml") as file:
        file.write("\n---\n".join(json.dumps({"apiVersion": _KUBEADM, **item}) for item in documents))
        file.flush()
        yield f"--config={file.name}"


def cluster_configuration(cluster: Cluster) -> dict[str, Any]:
    prefix = {"name": "node-cidr-mask-size", "value": str(cluster["node_prefix"])}
    return {
        "kind": "ClusterConfiguration",
        "clusterName": cluster["cluster_name"],
        "kubernetesVersion": f"v{cluster['version']}",
        "controlPlaneEndpoint": cluster["endpoint"],
        "imageRepository": cluster["image_repository"],
        "apiServer": {"certSANs": cluster["certificate_names"]},
        "controllerManager": {"extraArgs": [prefix]},
        "etcd": {"local": {"imageTag": cluster["etcd_tag"]}},
        "dns": {"imageTag": cluster["coredns_tag"]},
        "networking": {
            "podSubnet": cluster["pod_subnet"],
            "serviceSubnet": cluster["service_subnet"],
            "dnsDomain": cluster["dns_domain"],
        },
    }


def node_configuration(member: Member, ignored_checks: Sequence[str], seconds: int) -> dict[str, Any]:
    """What `init` and `join` have in common."""
    waits = ("controlPlaneComponentHealthCheck", "kubeletHealthCheck", "discovery", "tlsBootstrap")
    return {
        "nodeRegistration": {
            "name": member["name"],
            "criSocket": "unix:///run/containerd/containerd.sock",
            "kubeletExtraArgs": [{"name": "node-ip", "value": member["ip"]}],
            "ignorePreflightErrors": [_HARMLESS, *ignored_checks],
        },
        "timeouts": dict.fromkeys(waits, f"{seconds}s"),
    }


def api_endpoint(member: Member) -> dict[str, Any]:
    return {"localAPIEndpoint": {"advertiseAddress": member["ip"], "bindPort": API_PORT}}


def initialise(cluster: Cluster, member: Member, common: Mapping[str, Any], seconds: int) -> None:
    # kubeadm always makes a token here. Nothing uses it.
    token = {"description": TOKEN_DESCRIPTION, "ttl": "1m"}
    init = {"kind": "InitConfiguration", "bootstrapTokens": [token], **api_endpoint(member), **common}
    kubelet = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "cgroupDriver": "systemd",
        # The host may swap; pods, by the kubelet's default, do not.
        "failSwapOn": False,
    }
    proxy = {
        "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
        "kind": "KubeProxyConfiguration",
        "conntrack": {"maxPerCore": 0} if cluster["shared_kernel"] else {},
    }
    with config_option(init, cluster_configuration(cluster), kubelet, proxy) as config:
        record = read_record()
        if not record:
            run("kubeadm", "init", "phase", "preflight", config)
            # The authority does not exist yet, so for a moment the record vouches for any.
            record = Record(cluster=cluster, member=member, authority="", joined=False)
            save_record(record)
        run("kubeadm", "init", "phase", "certs", "ca", config)
        record["authority"] = fingerprint(AUTHORITY.read_bytes())
        save_record(record)
        run("kubeadm", "init", config, "--skip-phases=preflight", "--skip-token-print")
    wait_until(lambda: _suit_corefile(cluster["coredns_tag"]), seconds)
    record["joined"] = True
    save_record(record)


def _suit_corefile(tag: str) -> None:
    """CoreDNS before 1.10 does not start with the `disable` lines that kubeadm writes."""
    if re.match(r"v?1\.\d\.", tag):
        api, path = Api(), f"{SYSTEM}/configmaps/coredns"
        corefile = re.sub(r"(?m)^\s*disable .*\n", "", api.request("GET", path)["data"]["Corefile"])
        api.request("PATCH", path, {"data": {"Corefile": corefile}})


def join(
    cluster: Cluster,
    member: Member,
    common: Mapping[str, Any],
    invitation: Mapping[str, Any],
    token: str,
    certificate_key: str | None,
) -> None:
    record = Record(
        cluster=cluster, member=member, authority=fingerprint(invitation["authority"].encode()), joined=False
    )
    resumed = read_record() is not None
    skipped = ["preflight"]
    # kubeadm refuses the name of a Ready node, even this one's own.
    if resumed and member["name"] in invitation["ready"]:
        skipped += ["kubelet-start", "kubelet-wait-bootstrap"]
    with tempfile.TemporaryDirectory() as folder:
        # Discovery by token would first wait for the cluster to sign its description with that token.
        discovery = {"file": {"kubeConfigPath": _describe_cluster(Path(folder), invitation)}}
        settings = {"kind": "JoinConfiguration", "discovery": {**discovery, "tlsBootstrapToken": token}}
        if member["control_plane"]:
            settings["controlPlane"] = {"certificateKey": certificate_key, **api_endpoint(member)}
        with config_option({**settings, **common}) as config:
            if not resumed:
                run("kubeadm", "join", "phase", "preflight", config)
                save_record(record)
            run("kubeadm", "join", config, f"--skip-phases={','.join(skipped)}")
    record["joined"] = True
    save_record(record)


def _describe_cluster(folder: Path, invitation: Mapping[str, Any]) -> str:
    (folder / "ca.crt").write_text(invitation["authority"])
    place = {"server": f"https://{invitation['server']}", "certificate-authority": str(folder / "ca.crt")}
    kubeconfig = {"apiVersion": "v1", "kind": "Config", "clusters": [{"name": "", "cluster": place}]}
    (folder / "cluster.json").write_text(json.dumps(kubeconfig))
    return str(folder / "cluster.json")
