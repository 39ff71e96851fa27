DOCUMENTATION = """
module: kubernetes_plan
short_description: Check a Kubernetes cluster's inventory and decide what each host is to do
description:
  - Runs on the controller, once. It reads the groups C(kube_control_plane), C(kube_node) and C(etcd).
  - Fails, with every reason, on bad settings and on hosts or clusters that the role did not build.
extends_documentation_fragment: groundwork.infra.kubernetes
options:
  reports:
    description: The name of the variable in which each host registered M(groundwork.infra.kubernetes_info).
    type: str
    required: true
  wishes:
    description:
      - The name of each host's fact that holds its C(ip), its C(kubernetes_node_name) and, in C(settings),
        the role's cluster-wide variables without their prefix.
    type: str
    required: true
"""

EXAMPLES = """
- name: Plan
  groundwork.infra.kubernetes_plan:
    reports: found
    wishes: wanted
  delegate_to: localhost
  run_once: true
  register: plan
"""

RETURN = """
cluster:
  description: The settings that are fixed once the cluster is built.
  returned: success
  type: dict
leader:
  description: The control plane that initialises the cluster, or through which a running one is reached.
  returned: success
  type: str
running:
  description: Whether the cluster has been initialised.
  returned: success
  type: bool
joining_control_planes:
  description: The control planes, apart from the leader, that have yet to join.
  returned: success
  type: list
  elements: str
joining_workers:
  description: The other hosts that have yet to join.
  returned: success
  type: list
  elements: str
hosts:
  description: The C(member), C(artifacts) and C(images) of each host.
  returned: success
  type: dict
registered:
  description: The nodes that the cluster has now.
  returned: success
  type: dict
kubeconfig:
  description: The C(path) and C(server) of the user's kubeconfig, and whether it is C(stale).
  returned: success
  type: dict
"""
