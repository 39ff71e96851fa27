from __future__ import annotations

DOCUMENTATION = """
module: kubernetes_host
short_description: Install and configure containerd, the kubelet and kubeadm
description:
  - Installs programs from URLs or from a bundle on the controller. Sends only what the host lacks.
  - In a container it leaves kernel modules and kernel-wide settings alone. It never touches swap.
extends_documentation_fragment: groundwork.infra.kubernetes
options:
  artifacts:
    description: The files that hold programs, from M(groundwork.infra.kubernetes_plan).
    type: list
    elements: dict
    required: true
  images:
    description: The bundle's images for this host, from M(groundwork.infra.kubernetes_plan).
    type: list
    elements: dict
    default: []
  bundle:
    description: The bundle's folder on the controller. Empty when the artifacts are URLs.
    type: str
    default: ""
  uploads:
    description: Where on the host the bundle's files have been put. The module's action sets this.
    type: dict
    default: {}
  pause_image:
    description: The image that holds a pod's namespaces.
    type: str
    required: true
  network_plugin:
    description: The pod network, which decides the kernel modules.
    type: str
    choices: [vxlan, none]
    required: true
  registry_mirrors:
    description: The URLs to try first, by registry.
    type: dict
    default: {}
  registries:
    description: The private registries that containerd is to trust and log in to.
    type: list
    elements: dict
    default: []
    suboptions:
      address:
        description: C(HOST) or C(HOST:PORT), as in the names of images.
        type: str
        required: true
      tls:
        description: Whether the registry speaks HTTPS.
        type: bool
        default: true
      authority:
        description: The PEM certificates to trust for it, besides the host's.
        type: str
      username:
        description: Who to log in as, with basic authentication.
        type: str
      password:
        description: That user's password.
        type: str
  nfs_client:
    description: Whether pods are to mount NFS volumes.
    type: bool
    default: false
  kubelet_config:
    description: Fields of this host's KubeletConfiguration.
    type: dict
    default: {}
"""

EXAMPLES = """
- name: Prepare the host
  groundwork.infra.kubernetes_host:
    artifacts: "{{ plan.hosts[inventory_hostname].artifacts }}"
    pause_image: "{{ plan.pause_image }}"
    network_plugin: vxlan
"""

RETURN = """
actions:
  description: What was changed.
  returned: success
  type: list
  elements: str
"""

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.kubernetes import programs, registries, services
from ..module_utils.kubernetes.ownership import require_own
from ..module_utils.node import Node, in_container, kernel_has, run_module


def prepare(node: Node, options: Mapping[str, Any]) -> dict[str, Any]:
    require_own()
    registries.check(options["registries"])
    artifacts = programs.outdated_artifacts(node, options["artifacts"])
    images = programs.outdated_images(node, options["images"])
    uploads = options["uploads"]
    if options["bundle"] and not node.check_mode:
        sources = {artifact["source"] for artifact in artifacts} | {image["source"] for image in images}
        if sources - set(uploads):
            return {"needed": sorted(sources)}

    container = in_container()
    nfs_client = options["nfs_client"] and kernel_has("nfs4", "nfsv4")
    if options["nfs_client"] and not nfs_client:
        node.warnings.append("This kernel has no NFS client, so pods on it cannot mount the NFS volumes.")
    programs.install_tools(node, nfs_client)
    for artifact in artifacts:
        programs.install_artifact(node, artifact, uploads)
    services.configure_kernel(node, options["network_plugin"], container)
    registries.configure(node, options["registry_mirrors"], options["registries"])
    services.configure_containerd(node, options["pause_image"], container)
    for image in images:
        programs.import_image(node, image, uploads)
    services.configure_kubelet(node, options["kubelet_config"], container)
    return {}


def main() -> None:
    registry = {
        "address": {"type": "str", "required": True},
        "tls": {"type": "bool", "default": True},
        "authority": {"type": "str"},
        "username": {"type": "str"},
        "password": {"type": "str", "no_log": True},
    }
    options = {
        "artifacts": {"type": "list", "elements": "dict", "required": True},
        "images": {"type": "list", "elements": "dict", "default": []},
        "bundle": {"type": "str", "default": ""},
        "uploads": {"type": "dict", "default": {}},
        "pause_image": {"type": "str", "required": True},
        "network_plugin": {"type": "str", "choices": ["vxlan", "none"], "required": True},
        "registry_mirrors": {"type": "dict", "default": {}},
        "registries": {"type": "list", "elements": "dict", "default": [], "options": registry},
        "nfs_client": {"type": "bool", "default": False},
        "kubelet_config": {"type": "dict", "default": {}},
    }
    run_module(AnsibleModule(options, supports_check_mode=True), prepare, "kubernetes")


if __name__ == "__main__":
    main()
