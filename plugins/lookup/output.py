from __future__ import annotations

DOCUMENTATION = r"""
name: output
short_description: Read the outputs of a project
description:
  - Reads outputs from the project's state. It needs no cloud credentials and takes no lock.
  - It takes the options of C(cloud.terraform.tf_output).
  - A sensitive value is given only when it is asked for by name.
options:
  _terms:
    description: The names of outputs. With none, all outputs are listed.
    type: list
    elements: str
  project_path:
    description: The folder of the root module. A relative path starts at the current folder.
    type: str
    default: .
extends_documentation_fragment:
  - groundwork.infra.project
  - groundwork.infra.project.binary_path
author: Groundwork contributors
"""

EXAMPLES = r"""
- name: Show one output
  ansible.builtin.debug:
    msg: "{{ lookup('groundwork.infra.output', 'address', project_path='infrastructure') }}"

- name: Show all outputs of another workspace
  ansible.builtin.debug:
    msg: "{{ lookup('groundwork.infra.output', project_path='infrastructure', workspace='staging') }}"
"""

RETURN = r"""
_raw:
  description:
    - The value of each output that was named.
    - With no names, one mapping from each output to its C(value), C(type) and C(sensitive),
      in which the value of a sensitive output is null.
  type: list
  elements: raw
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils.adapter import chosen_state, plain, refuse_unknown_options
from ..plugin_utils.lang.diagnostics import GroundworkError
from ..plugin_utils.outputs import listed_outputs, output_value


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[Any], variables: Mapping[str, Any] | None = None, **options: Any) -> list[Any]:
        self.set_options(var_options=variables, direct=options)
        try:
            refuse_unknown_options(options, self.option_definitions)
            folder = Path(plain(self.get_option("project_path"))).expanduser().absolute()
            state = chosen_state(folder, self.get_option, os.environ)
            return [output_value(state, str(name)) for name in plain(terms)] or [listed_outputs(state)]
        except GroundworkError as problem:
            raise AnsibleLookupError(str(problem)) from None
