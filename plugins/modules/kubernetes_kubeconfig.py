DOCUMENTATION = """
module: kubernetes_kubeconfig
short_description: Write a cluster's kubeconfig on the controller
description:
  - Writes the file with mode 0600. It refuses a file that belongs to another cluster.
  - In a file of this cluster it sets its own entries and keeps everything else. The diff shows no key.
extends_documentation_fragment: groundwork.infra.kubernetes
options:
  path:
    description: The file.
    type: path
    required: true
  name:
    description: The name of the cluster and of its context.
    type: str
    required: true
  server:
    description: The API's URL.
    type: str
    required: true
  admin_conf:
    description:
      - kubeadm's C(admin.conf) in base64, as M(ansible.builtin.slurp) gives it.
      - Check mode does without it, and takes the file to be out of date.
    type: str
"""

EXAMPLES = """
- name: Write the kubeconfig
  groundwork.infra.kubernetes_kubeconfig:
    path: ~/.kube/staging.yaml
    name: staging
    server: https://192.0.2.10:6443
    admin_conf: "{{ slurped.content }}"
  delegate_to: localhost
"""
