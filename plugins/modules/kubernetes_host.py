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

from ..module_utils.kubernetes import programs, services
from ..module_utils.kubernetes.node import Node, in_container, run_module
from ..module_utils.kubernetes.ownership import require_own


def prepare(node: Node, options: Mapping[str, Any]) -> dict[str, Any]:
    require_own()
    artifacts = programs.outdated_artifacts(node, options["artifacts"])
    images = programs.outdated_images(node, options["images"])
    uploads = options["uploads"]
    if options["bundle"] and not node.check_mode:
        sources = {artifact["source"] for artifact in artifacts} | {image["source"] for image in images}
        if sources - set(uploads):
            return {"needed": sorted(sources)}

    container = in_container()
    programs.install_tools(node)
    for artifact in artifacts:
        programs.install_artifact(node, artifact, uploads)
    services.configure_kernel(node, options["network_plugin"], container)
    services.configure_mirrors(node, options["registry_mirrors"])
    services.configure_containerd(node, options["pause_image"], container)
    for image in images:
        programs.import_image(node, image, uploads)
    services.configure_kubelet(node, options["kubelet_config"], container)
    return {}


def main() -> None:
    options = {
        "artifacts": {"type": "list", "elements": "dict", "required": True},
        "images": {"type": "list", "elements": "dict", "default": []},
        "bundle": {"type": "str", "default": ""},
        "uploads": {"type": "dict", "default": {}},
        "pause_image": {"type": "str", "required": True},
        "network_plugin": {"type": "str", "choices": ["vxlan", "none"], "required": True},
        "registry_mirrors": {"type": "dict", "default": {}},
        "kubelet_config": {"type": "dict", "default": {}},
    }
    run_module(AnsibleModule(options, supports_check_mode=True), prepare)


if __name__ == "__main__":
    main()
