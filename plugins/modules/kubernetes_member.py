from __future__ import annotations

DOCUMENTATION = """
module: kubernetes_member
short_description: Initialise or join a Kubernetes cluster with kubeadm
description:
  - Initialises a cluster, or with O(token) joins one. It finishes an attempt that failed half-way.
extends_documentation_fragment:
  - groundwork.infra.kubernetes
  - groundwork.infra.kubernetes.member
options:
  token:
    description: A token that M(groundwork.infra.kubernetes_token) has made valid.
    type: str
  invitation:
    description: What M(groundwork.infra.kubernetes_token) returned.
    type: dict
  certificate_key:
    description: The key with which the cluster's certificates were uploaded. Only a control plane needs it.
    type: str
  ignore_preflight_errors:
    description: The checks of kubeadm that are only to warn.
    type: list
    elements: str
    default: []
  timeout:
    description: Seconds to allow for each of kubeadm's waits.
    type: int
    default: 300
"""

EXAMPLES = """
- name: Initialise the cluster
  groundwork.infra.kubernetes_member:
    cluster: "{{ plan.cluster }}"
    member: "{{ plan.hosts[inventory_hostname].member }}"
"""

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.kubernetes import kubeadm
from ..module_utils.kubernetes.network import forget_network
from ..module_utils.kubernetes.ownership import read_record, require_own
from ..module_utils.node import Node, run_module


def enrol(node: Node, options: Mapping[str, Any]) -> None:
    require_own()
    cluster, member, seconds = options["cluster"], options["member"], options["timeout"]
    record = read_record()
    if record and record["joined"]:
        return
    if not node.will(
        f"kubeadm {'join' if options['token'] else 'init'} as {member['name']} at {member['ip']}"
    ):
        return
    if not record:
        forget_network(node)
    common = kubeadm.node_configuration(member, options["ignore_preflight_errors"], seconds)
    if options["token"]:
        kubeadm.join(
            cluster, member, common, options["invitation"], options["token"], options["certificate_key"]
        )
    else:
        kubeadm.initialise(cluster, member, common, seconds)


def main() -> None:
    options = {
        "cluster": {"type": "dict", "required": True},
        "member": {"type": "dict", "required": True},
        "token": {"type": "str", "no_log": True},
        "invitation": {"type": "dict"},
        "certificate_key": {"type": "str", "no_log": True},
        "ignore_preflight_errors": {"type": "list", "elements": "str", "default": []},
        "timeout": {"type": "int", "default": 300},
    }
    run_module(
        AnsibleModule(options, required_by={"token": "invitation"}, supports_check_mode=True),
        enrol,
        "kubernetes",
    )


if __name__ == "__main__":
    main()
