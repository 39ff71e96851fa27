class ModuleDocFragment:
    DOCUMENTATION = """
options: {}
author:
  - Groundwork contributors
notes:
  - This is one step of the role C(groundwork.infra.kubernetes), which is the way to use it.
attributes:
  check_mode:
    description: Can say what it would change without changing it.
    support: full
  diff_mode:
    description: Shows what it changes.
    support: full
"""

    MEMBER = """
options:
  cluster:
    description: The cluster's fixed settings, from M(groundwork.infra.kubernetes_plan).
    type: dict
    required: true
  member:
    description: This node's C(name), C(ip) and C(control_plane), from M(groundwork.infra.kubernetes_plan).
    type: dict
    required: true
"""
