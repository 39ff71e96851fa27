from __future__ import annotations

DOCUMENTATION = """
module: kubernetes_cluster
short_description: Settle a Kubernetes cluster and wait for it
description:
  - Runs on a control plane. Revokes the role's join tokens and sets which control planes take workloads.
  - In check mode it does not wait.
extends_documentation_fragment: groundwork.infra.kubernetes
options:
  nodes:
    description: The address of each node to wait for, by name.
    type: dict
    required: true
  wait_for:
    description:
      - With V(registered), each node has its address and a pod range.
      - With V(ready), each node and its kube-proxy are Ready, and so is a DNS pod.
    type: str
    choices: [registered, ready]
    default: ready
  schedulable:
    description: Whether workloads may run there, by the name of a control plane.
    type: dict
    default: {}
  volumes:
    description: The NFS volumes to give the cluster, from M(groundwork.infra.kubernetes_offers).
    type: list
    elements: dict
    default: []
  timeout:
    description: Seconds to wait.
    type: int
    default: 300
"""

EXAMPLES = """
- name: Wait for two nodes
  groundwork.infra.kubernetes_cluster:
    nodes: {control-1: 192.0.2.10, worker-1: 192.0.2.11}
"""

RETURN = """
registered:
  description: The C(ip), C(pod_range) and C(ready) of each node of the cluster, by name.
  returned: success
  type: dict
"""

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.kubernetes import readiness, volumes
from ..module_utils.kubernetes.api import Api
from ..module_utils.kubernetes.tokens import revoke_tokens
from ..module_utils.node import Node, run_module, wait_until


def settle(node: Node, options: Mapping[str, Any]) -> dict[str, Any]:
    api, seconds = Api(), options["timeout"]
    # A write can meet a controller's, or an etcd that is taking in a member, so these are tried again.
    wait_until(lambda: revoke_tokens(node, api), seconds)
    wait_until(lambda: readiness.set_schedulable(node, api, options["schedulable"]), seconds)
    if not node.check_mode:
        problems = readiness.unready if options["wait_for"] == "ready" else readiness.unregistered
        wait_until(lambda: problems(api, options["nodes"]), seconds)
    volumes.offer(node, api, options["volumes"])
    return {"registered": api.registered_nodes()}


def main() -> None:
    options = {
        "nodes": {"type": "dict", "required": True},
        "wait_for": {"type": "str", "choices": ["registered", "ready"], "default": "ready"},
        "schedulable": {"type": "dict", "default": {}},
        "volumes": {"type": "list", "elements": "dict", "default": []},
        "timeout": {"type": "int", "default": 300},
    }
    run_module(AnsibleModule(options, supports_check_mode=True), settle, "kubernetes")


if __name__ == "__main__":
    main()
