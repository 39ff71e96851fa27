from __future__ import annotations

DOCUMENTATION = """
module: kubernetes_network
short_description: Connect a Kubernetes node's pods to those of the other nodes
description:
  - Sets up a VXLAN device with a route to each other node, now and at every boot, and the CNI settings.
extends_documentation_fragment:
  - groundwork.infra.kubernetes
  - groundwork.infra.kubernetes.member
options:
  registered:
    description: The cluster's nodes, from M(groundwork.infra.kubernetes_cluster).
    type: dict
    required: true
"""

EXAMPLES = """
- name: Set up the pod network
  groundwork.infra.kubernetes_network:
    cluster: "{{ plan.cluster }}"
    member: "{{ plan.hosts[inventory_hostname].member }}"
    registered: "{{ plan.registered }}"
"""

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.kubernetes.network import configure_network
from ..module_utils.node import Node, run_module


def connect(node: Node, options: Mapping[str, Any]) -> None:
    configure_network(node, options["cluster"], options["member"], options["registered"])


def main() -> None:
    options = {name: {"type": "dict", "required": True} for name in ("cluster", "member", "registered")}
    run_module(AnsibleModule(options, supports_check_mode=True), connect, "kubernetes")


if __name__ == "__main__":
    main()
