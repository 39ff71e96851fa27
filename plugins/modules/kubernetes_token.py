from __future__ import annotations

DOCUMENTATION = """
module: kubernetes_token
short_description: Let hosts join a Kubernetes cluster for half an hour
description:
  - Runs on a control plane. The secrets come in as options, so that no result ever holds one.
  - M(groundwork.infra.kubernetes_cluster) revokes the token.
extends_documentation_fragment: groundwork.infra.kubernetes
options:
  token:
    description: A random bootstrap token, of 6 and 16 lower-case letters or digits with a dot between.
    type: str
    required: true
  certificate_key:
    description: 64 random hexadecimal digits with which to upload the certificates for new control planes.
    type: str
"""

EXAMPLES = """
- name: Issue a join token
  groundwork.infra.kubernetes_token:
    token: "{{ token }}"
  register: issued
"""

RETURN = """
invitation:
  description: The API's address and its authority's certificate, for M(groundwork.infra.kubernetes_member).
  returned: success
  type: dict
"""

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.kubernetes.tokens import invite
from ..module_utils.node import Node, run_module


def issue(node: Node, options: Mapping[str, Any]) -> dict[str, Any]:
    issuing = node.will("issue a join token")
    return {"invitation": invite(options["token"], options["certificate_key"]) if issuing else {}}


def main() -> None:
    options = {
        "token": {"type": "str", "required": True, "no_log": True},
        "certificate_key": {"type": "str", "no_log": True},
    }
    run_module(AnsibleModule(options, supports_check_mode=True), issue, "kubernetes")


if __name__ == "__main__":
    main()
