"""Times the cluster on the test bed beside Terraform, and beside a floor of bare API calls on ten threads.

OS_TESTBED=DIR PYTHONPATH=tests python -m support.openstack_benchmark NODES [--terraform-applies]
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from support.openstack import CHECKOUT, FOLDER, new_member

CLUSTER = CHECKOUT / "tests/cases/openstack-cluster"
# The services call each other under other names.
AGENTS = (b'"agent": "groundwork', b'"agent": "HashiCorp', b'"agent": "python-requests')


def cloud_seconds():
    """The CPU time of the test bed's processes, which other load on the machine hardly changes."""
    pids = (path.read_text() for path in Path(FOLDER, "run").glob("*.pid"))
    files = filter(Path.exists, (Path("/proc", pid, "stat") for pid in pids))
    return sum(int(ticks) for file in files for ticks in file.read_text().split()[13:15]) / os.sysconf(
        "SC_CLK_TCK"
    )


@contextmanager
def timed(label):
    log = Path(FOLDER, "run/requests.log")
    size, used, began = log.stat().st_size, cloud_seconds(), time.monotonic()
    yield
    seconds, requests = time.monotonic() - began, sum(map(log.read_bytes()[size:].count, AGENTS))
    cost = f"{requests:6} requests{cloud_seconds() - used:7.1f} s of the cloud's CPU"
    print(f"{label:20}{seconds:7.1f} s{cost}, load {os.getloadavg()[0]:.1f}", flush=True)


def each(work, items):
    with ThreadPoolExecutor(10) as pool:
        return list(pool.map(work, items))


def floor_apply(cloud, nodes):
    def make(kind, **fields):
        return cloud.call("POST", "network", kind.replace("_", "-") + "s", {kind: fields})["id"]

    public = cloud.get("network", "networks?name=public")[0]["id"]
    image = cloud.get("compute", "images?name=debian-12")[0]["id"]
    key = {"keypair": {"name": "key", "public_key": (CLUSTER / "cluster.pub").read_text()}}
    network, router, group, _ = each(
        lambda call: call(),
        [
            partial(make, "network"),
            partial(make, "router", external_gateway_info={"network_id": public}),
            partial(make, "security_group", name="group"),
            partial(cloud.call, "POST", "compute", "os-keypairs", key),
        ],
    )
    rule = {"security_group_id": group, "direction": "ingress"}
    rules = [rule | {"protocol": protocol} for protocol in ("tcp", "udp", "icmp")]
    cloud.call("POST", "network", "security-group-rules", {"security_group_rules": rules})
    subnet = make("subnet", network_id=network, cidr="10.30.30.0/24", ip_version=4)
    cloud.call("PUT", "network", f"routers/{router}/add_router_interface", {"subnet_id": subnet})
    server = {
        "name": "node",
        "imageRef": image,
        "flavorRef": "2",
        "key_name": "key",
        "networks": [{"uuid": network}],
    }
    server["security_groups"] = [{"name": "default"}, {"name": "group"}]
    each(lambda _: cloud.call("POST", "compute", "servers", {"server": server}), range(nodes))
    while len(cloud.get("compute", "servers?status=ACTIVE")) < nodes:
        time.sleep(1)
    ports = cloud.get("network", "ports?device_owner=compute:nova")
    each(lambda port: make("floatingip", floating_network_id=public, port_id=port["id"]), ports)
    return network, subnet, router, group


def floor_destroy(cloud, network, subnet, router, group):
    for service, kind in (("network", "floatingips"), ("compute", "servers")):
        each(
            partial(cloud.call, "DELETE", service),
            [f"{kind}/{item['id']}" for item in cloud.get(service, kind)],
        )
    while cloud.get("compute", "servers"):
        time.sleep(1)
    cloud.call("PUT", "network", f"routers/{router}/remove_router_interface", {"subnet_id": subnet})
    paths = f"routers/{router}", f"networks/{network}", f"security-groups/{group}"
    each(partial(cloud.call, "DELETE", "network"), paths)
    cloud.call("DELETE", "compute", "os-keypairs/key")


def main(nodes, terraform_applies):
    cloud = new_member()
    with timed("floor apply"):
        made = floor_apply(cloud, nodes)
    with timed("floor destroy"):
        floor_destroy(cloud, *made)
    cloud = new_member()
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = (
        os.environ | cloud.environment | {"TF_VAR_worker_count": str(nodes - 5), "CHECKPOINT_DISABLE": "1"}
    )
    steps = ["groundwork apply", *["groundwork plan", "terraform plan"] * 2, "groundwork destroy"]
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(CLUSTER, folder, dirs_exist_ok=True)
        run = partial(subprocess.run, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
        run(["terraform", "init", f"-plugin-dir={os.environ['PLUGIN_DIR']}"])
        for step in steps + ["terraform apply", "terraform destroy"] * terraform_applies:
            with timed(step):
                run([*step.split(), "-detailed-exitcode" if step.endswith("plan") else "-auto-approve"])
    assert cloud.everything() == {}


if __name__ == "__main__":
    main(int(sys.argv[1]), "--terraform-applies" in sys.argv)
