from __future__ import annotations

DOCUMENTATION = r"""
module: hosts
short_description: List the hosts in a project's state
description:
  - Gives the same hosts as the inventory plugin C(groundwork.infra.hosts), in a form that suits
    M(ansible.builtin.add_host). The role C(groundwork.infra.provision) uses it.
options:
  project_path:
    description: The folder of the root module. A relative path starts at the playbook's folder.
    type: path
    required: true
  configure:
    description:
      - The groups and hosts that are to be configured. They join the group C(groundwork_configured),
        and it is an error if one of them has no address.
      - By default, the groups of O(groundwork_groups) and the Kubernetes nodes.
    type: list
    elements: str
extends_documentation_fragment:
  - groundwork.infra.project
  - groundwork.infra.project.mapping
  - groundwork.infra.project.reads_on_controller
author: Groundwork contributors
"""

EXAMPLES = r"""
- name: List the hosts
  groundwork.infra.hosts:
    project_path: infrastructure
    groundwork_groups:
      databases: [module.db]
  register: found

- name: Add them to the play
  ansible.builtin.add_host: "{{ item.variables | combine({'name': item.name, 'groups': item.groups}) }}"
  loop: "{{ found.hosts }}"
"""

RETURN = r"""
hosts:
  description: Each host's C(name), C(groups) and C(variables), in the order of their addresses.
  returned: success
  type: list
  elements: dict
configured:
  description: The names of the hosts that are to be configured.
  returned: success
  type: list
  elements: str
summary:
  description: Lines that show each host and its disks to a person.
  returned: success
  type: list
  elements: str
"""
