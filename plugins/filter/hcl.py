from __future__ import annotations

DOCUMENTATION = r"""
name: hcl
short_description: Evaluate an HCL expression
description:
  - Evaluates one expression of Terraform's language, with all its built-in functions.
  - Each variable is reached as C(var.NAME), or by its bare name.
  - Lists, dictionaries, booleans and nulls keep their type.
  - Relative paths in functions such as C(file) start at the playbook's folder.
  - A sensitive result is returned like any other.
positional: variables
options:
  _input:
    description: The expression.
    type: str
    required: true
  variables:
    description: The variables by name. They can also be given as keyword arguments, which win.
    type: dict
author: Groundwork contributors
"""

EXAMPLES = r"""
- name: Work out a subnet as the configuration does
  ansible.builtin.debug:
    msg: "{{ 'cidrsubnet(var.network, 8, 3)' | groundwork.infra.hcl(network='10.0.0.0/16') }}"

- name: Use a dictionary of variables
  ansible.builtin.debug:
    msg: "{{ '[for d in disks : d.size_mb / 1024]' | groundwork.infra.hcl({'disks': groundwork_disks}) }}"
"""

RETURN = r"""
_value:
  description: The value. A set or a tuple becomes a list, and a map or an object a dictionary.
  type: raw
"""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleFilterError
from jinja2 import pass_context
from jinja2.runtime import Context

from ..plugin_utils.adapter import never_templated, plain
from ..plugin_utils.lang import codec
from ..plugin_utils.lang.convert import ConversionError
from ..plugin_utils.lang.diagnostics import GroundworkError
from ..plugin_utils.lang.expressions import render_template
from ..plugin_utils.lang.functions.context import FunctionContext
from ..plugin_utils.lang.syntax.files import parse_expression
from ..plugin_utils.lang.values import Object


@pass_context
def hcl(context: Context, expression: object, /, variables: object = None, **named: object) -> Any:
    text, given = plain(expression), plain({} if variables is None else variables)
    if not isinstance(text, str) or not isinstance(given, Mapping):
        raise AnsibleFilterError("hcl takes an expression as text, and its variables as a dictionary.")
    folder = Path(plain(context.get("playbook_dir", "."))).absolute()
    try:
        values = {str(name): codec.from_python(value) for name, value in {**given, **plain(named)}.items()}
        node = parse_expression(text.strip(), "<expression>")
        result = render_template(
            node, {"var": Object(values), **values}, FunctionContext(folder, os.environ, False, "")
        )
        return never_templated(codec.to_python(result))
    except (GroundworkError, ConversionError) as problem:
        raise AnsibleFilterError(f"hcl: {problem}") from None


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"hcl": hcl}
