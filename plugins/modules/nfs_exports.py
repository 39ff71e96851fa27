from __future__ import annotations

DOCUMENTATION = """
module: nfs_exports
short_description: Export folders over NFS
description:
  - Installs and starts the kernel's NFS server, or nfs-ganesha where there is none. It never
    deletes a file.
extends_documentation_fragment: groundwork.infra.service
options:
  exports:
    description: The folders to export. One that is no longer listed stops being exported, and
      keeps its files.
    type: list
    elements: dict
    required: true
    suboptions:
      path:
        description: The folder, which is created if need be. Clients use the same path.
        type: str
        required: true
      clients:
        description: The clients of this export, if they differ from the others'.
        type: list
        elements: str
      read_only:
        description: Whether clients may only read.
        type: bool
        default: false
      root_squash:
        description: Whether a client's root acts as nobody.
        type: bool
        default: true
      volumes:
        description: Folders inside the export, each of which becomes a persistent volume of the
          cluster.
        type: list
        elements: dict
        default: []
        suboptions:
          name:
            description: The name of the folder and of the volume, a lower-case DNS name.
            type: str
            required: true
          size:
            description: What claims are matched against, such as V(10Gi). It is not a quota.
            type: str
            required: true
          owner:
            description: The user, by name or number, who owns a new folder.
            type: str
            default: "0"
          group:
            description: The group, by name or number, of a new folder.
            type: str
            default: "0"
          mode:
            description: The permissions of a new folder, as octal digits in quotes.
            type: raw
            default: "1777"
  clients:
    description: The IPv4 addresses and networks that may mount the exports.
    type: list
    elements: str
    default: []
  host:
    description: The address or DNS name at which the cluster reaches this host. When empty, that
      of the default route.
    type: str
    default: ""
  implementation:
    description: With V(auto), the server in use, else the kernel's, else nfs-ganesha.
    type: str
    choices:
      - auto
      - kernel
      - ganesha
    default: auto
  storage_class:
    description: The storage class of the volumes.
    type: str
    default: nfs
  packages:
    description: A tar file of .deb or .rpm files on the host, to install from instead of its
      repositories.
    type: str
    default: ""
"""

EXAMPLES = """
- name: Export a folder to one network
  groundwork.infra.nfs_exports:
    clients: [192.0.2.0/24]
    exports:
      - path: /srv/nfs
        volumes: [{name: uploads, size: 10Gi}]
"""

RETURN = """
implementation:
  description: The server in use, V(kernel) or V(ganesha).
  returned: success
  type: str
volumes:
  description: The volumes that are offered to a cluster.
  returned: success
  type: list
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.nfs.server import converge
from ..module_utils.node import run_module

OPTIONS = {
    "exports": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            "path": {"type": "str", "required": True},
            "clients": {"type": "list", "elements": "str"},
            "read_only": {"type": "bool", "default": False},
            "root_squash": {"type": "bool", "default": True},
            "volumes": {
                "type": "list",
                "elements": "dict",
                "default": [],
                "options": {
                    "name": {"type": "str", "required": True},
                    "size": {"type": "str", "required": True},
                    "owner": {"type": "str", "default": "0"},
                    "group": {"type": "str", "default": "0"},
                    "mode": {"type": "raw", "default": "1777"},
                },
            },
        },
    },
    "clients": {"type": "list", "elements": "str", "default": []},
    "host": {"type": "str", "default": ""},
    "implementation": {"type": "str", "choices": ["auto", "kernel", "ganesha"], "default": "auto"},
    "storage_class": {"type": "str", "default": "nfs"},
    "packages": {"type": "str", "default": ""},
}


def main() -> None:
    run_module(AnsibleModule(OPTIONS, supports_check_mode=True), converge, "nfs_server")


if __name__ == "__main__":
    main()
