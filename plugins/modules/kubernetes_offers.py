from __future__ import annotations

DOCUMENTATION = """
module: kubernetes_offers
short_description: Read what a registry or NFS server offers to a cluster
description:
  - Runs on a host of the role C(registry) or C(nfs_server). The result holds a password, so use C(no_log).
extends_documentation_fragment: groundwork.infra.kubernetes
"""

EXAMPLES = """
- name: Ask the registry's host
  groundwork.infra.kubernetes_offers:
  delegate_to: registry-1
  no_log: true
  register: offers
"""

RETURN = """
registries:
  description: The host's registry, for M(groundwork.infra.kubernetes_host).
  returned: success
  type: list
  elements: dict
volumes:
  description: The host's volumes, for M(groundwork.infra.kubernetes_cluster).
  returned: success
  type: list
  elements: dict
missing:
  description: Whether neither role has finished here. Never so in check mode, where they may be yet to run.
  returned: success
  type: bool
"""

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.node import Node, run_module
from ..module_utils.serving import read_offer


def read(node: Node, _: Mapping[str, Any]) -> dict[str, Any]:
    registries, volumes = read_offer("registry"), read_offer("nfs_server")
    missing = registries is None and volumes is None and not node.check_mode
    return {"registries": registries or [], "volumes": volumes or [], "missing": missing}


def main() -> None:
    run_module(AnsibleModule({}, supports_check_mode=True), read, "kubernetes")


if __name__ == "__main__":
    main()
