from __future__ import annotations

DOCUMENTATION = r"""
module: wait_for_ssh
short_description: Wait until a host accepts a login
description:
  - Tries to log in until the host answers, through whatever bastion and key its variables name.
  - Unlike M(ansible.builtin.wait_for_connection), it stops at once when the host's key is refused,
    needs no Python on the host, and leaves the connection open for the tasks that follow.
options:
  timeout:
    description: The number of seconds after which to give up.
    type: int
    default: 600
extends_documentation_fragment:
  - groundwork.infra.project.reads_on_controller
author: Groundwork contributors
"""

EXAMPLES = r"""
- name: Wait for a new machine
  groundwork.infra.wait_for_ssh:
    timeout: 300
"""

RETURN = r"""
elapsed:
  description: The number of seconds waited.
  returned: success
  type: int
"""
