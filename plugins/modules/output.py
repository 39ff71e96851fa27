from __future__ import annotations

DOCUMENTATION = r"""
module: output
short_description: Read the outputs of a project
description:
  - Reads outputs from the project's state, on the controller.
  - It needs no cloud credentials and takes no lock.
  - It takes the options of C(cloud.terraform.terraform_output).
  - A sensitive value is given only when O(name) asks for it. Set C(no_log) on such a task.
options:
  project_path:
    description: The folder of the root module. A relative path starts at the playbook's folder.
    type: path
    default: .
  name:
    description: The one output to return, as RV(value).
    type: str
  format:
    description: With V(raw), the output named by O(name) is returned as text, and must not be a collection.
    type: str
    choices: [json, raw]
    default: json
extends_documentation_fragment:
  - groundwork.infra.project
  - groundwork.infra.project.binary_path
  - groundwork.infra.project.reads_on_controller
author: Groundwork contributors
"""

EXAMPLES = r"""
- name: Read every output
  groundwork.infra.output:
    project_path: infrastructure
  register: project

- name: Read a sensitive output
  groundwork.infra.output:
    project_path: infrastructure
    name: admin_password
  register: password
  no_log: true
"""

RETURN = r"""
outputs:
  description: Each output's C(value), C(type) and C(sensitive). The value of a sensitive one is null.
  returned: when O(name) is not given
  type: dict
  sample: {address: {value: 10.0.0.5, type: string, sensitive: false}}
value:
  description: The value of the output, sensitive or not.
  returned: when O(name) is given
  type: raw
"""
