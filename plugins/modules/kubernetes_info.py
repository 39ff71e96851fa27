from __future__ import annotations

DOCUMENTATION = """
module: kubernetes_info
short_description: Report whether and how a host is a Kubernetes node
description:
  - Finds the host's addresses, which installer has set it up, and on a control plane the cluster's nodes.
  - Changes nothing, and returns no secret.
extends_documentation_fragment: groundwork.infra.kubernetes
"""

EXAMPLES = """
- name: Inspect the host
  groundwork.infra.kubernetes_info:
  register: found
"""

RETURN = """
report:
  description: What was found. Its C(obstacles) are reasons to leave the host alone.
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.kubernetes.survey import survey
from ..module_utils.node import run_module


def main() -> None:
    run_module(AnsibleModule({}, supports_check_mode=True), lambda *_: {"report": survey()}, "kubernetes")


if __name__ == "__main__":
    main()
