from __future__ import annotations

DOCUMENTATION = """
module: registry_server
short_description: Run a container registry
description:
  - Installs and starts the distribution's registry, with TLS and logins unless they are turned
    off.
  - Generated keys and passwords stay on the host, and are in no result or diff.
extends_documentation_fragment: groundwork.infra.service
options:
  host:
    description: The address or DNS name at which the cluster reaches this host. When empty, that
      of the default route.
    type: str
    default: ""
  port:
    description: The TCP port, on all of the host's addresses.
    type: int
    default: 5000
  storage:
    description: The folder of the images. It must be new, empty or an earlier run's.
    type: str
    default: /srv/registry
  allow_delete:
    description: Whether images may be deleted through the API.
    type: bool
    default: false
  authentication:
    description: Whether every request needs a login.
    type: bool
    default: true
  users:
    description: Who may pull and push, besides the cluster's own user, V(kubernetes).
    type: list
    elements: dict
    default: []
    suboptions:
      name:
        description: The user's name.
        type: str
        required: true
      password:
        description: At most 72 bytes. If left out, one is generated and kept on the host.
        type: str
  tls:
    description: Whether to speak HTTPS. Logins need it.
    type: bool
    default: true
  certificate_names:
    description: More addresses and DNS names for the generated certificate.
    type: list
    elements: str
    default: []
  certificate:
    description: The PEM text of a certificate of your own, with its chain. When empty, one is
      generated.
    type: str
    default: ""
  key:
    description: The PEM text of that certificate's key.
    type: str
    default: ""
  authority:
    description: The PEM text of that certificate's authority, unless hosts trust it already.
    type: str
    default: ""
  packages:
    description: A tar file of .deb or .rpm files on the host, to install from instead of its
      repositories.
    type: str
    default: ""
"""

EXAMPLES = """
- name: Run a registry with a generated password for one user
  groundwork.infra.registry_server:
    users: [{name: admin}]
"""

RETURN = """
address:
  description: C(HOST:PORT), with which the names of its images start.
  returned: success
  type: str
authority:
  description: The PEM certificate that clients must trust. Empty if their own suffice.
  returned: success
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.node import run_module
from ..module_utils.registry.server import converge

OPTIONS = {
    "host": {"type": "str", "default": ""},
    "port": {"type": "int", "default": 5000},
    "storage": {"type": "str", "default": "/srv/registry"},
    "allow_delete": {"type": "bool", "default": False},
    "authentication": {"type": "bool", "default": True},
    "users": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {"name": {"type": "str", "required": True}, "password": {"type": "str", "no_log": True}},
    },
    "tls": {"type": "bool", "default": True},
    "certificate_names": {"type": "list", "elements": "str", "default": []},
    "certificate": {"type": "str", "default": ""},
    "key": {"type": "str", "default": "", "no_log": True},
    "authority": {"type": "str", "default": ""},
    "packages": {"type": "str", "default": ""},
}


def main() -> None:
    run_module(AnsibleModule(OPTIONS, supports_check_mode=True), converge, "registry")


if __name__ == "__main__":
    main()
