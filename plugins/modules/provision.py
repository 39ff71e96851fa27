from __future__ import annotations

DOCUMENTATION = r"""
module: provision
short_description: Plan, apply or destroy a Terraform configuration, without Terraform
description:
  - Reads a folder of Terraform files and brings the cloud in line with it, on the controller.
  - It takes the options of C(cloud.terraform.terraform) and C(community.general.terraform).
  - >-
    With O(state=present) it refuses a plan that would delete or replace anything that can hold data,
    such as a machine or a disk, unless O(allow_destroy) consents.
  - Providers and C(TF_VAR_) variables see the task's C(environment).
options:
  project_path:
    description: The folder of the root module. A relative path starts at the playbook's folder.
    type: path
    required: true
  state:
    description:
      - V(present) applies the configuration, and V(absent) destroys all that the state holds.
      - V(planned) only saves a plan to O(plan_file).
    type: str
    choices: [present, absent, planned]
    default: present
  allow_destroy:
    description:
      - V(true) consents to every deletion and replacement in the plan.
      - A list of address patterns, such as V(vcd_vm.web[2]) or V(module.scratch), consents only to those.
      - It is needed for a saved plan too. O(state=absent) is consent in itself.
    type: raw
    default: false
  variables:
    description:
      - Values for the root module's variables. Lists, dictionaries, numbers, booleans and null stay such.
      - A string is read as C(-var) reads it, so it may spell a list or a map in HCL.
    type: dict
  variables_files:
    description:
      - Files of variables. Relative paths start in the project.
      - Later files win, and all of them win over O(variables), as they do in the modules that this replaces.
    type: list
    elements: path
    aliases: [variables_file]
  workspace:
    description:
      - The workspace to use, which is created if it is missing.
      - By default E(TF_WORKSPACE), or else the one selected in the project. The selection is not changed.
    type: str
  purge_workspace:
    description: With O(state=absent), delete the workspace once it is empty. V(default) is never deleted.
    type: bool
    default: false
  plan_file:
    description:
      - Where O(state=planned), or check mode, saves the plan. Otherwise, a saved plan to apply.
      - A relative path starts in the project. The file holds secrets, and has mode 0600.
    type: path
  state_file:
    description: A state file to use in place of the project's own. A relative path starts in the project.
    type: path
  targets:
    description: Only these modules and resources, with what they need.
    type: list
    elements: str
    default: []
  replace:
    description: Instances to replace although nothing about them changed. It does so on every run.
    type: list
    elements: str
    default: []
  refresh:
    description: Whether to check the state against the cloud before planning.
    type: bool
    default: true
  refresh_only:
    description: Only bring the state up to date with the cloud. In check mode, this reports drift.
    type: bool
    default: false
  lock:
    description: Whether to lock the state.
    type: bool
    default: true
  lock_timeout:
    description: Seconds to wait for another run to release the lock.
    type: int
  check_destroy:
    description:
      - Fail if the plan deletes any object for good, whether or not it can hold data.
      - It has no effect with O(state=absent).
    type: bool
    default: false
  parallelism:
    description:
      - At most this many operations at once.
      - By default ten work at once, and those that only wait for the cloud are not counted.
    type: int
  backend_config:
    description: Settings for the configuration's C(backend) block. They win over O(backend_config_files).
    type: dict
  backend_config_files:
    description: Files of such settings. Relative paths start in the project.
    type: list
    elements: path
  init_reconfigure:
    description: Use a changed backend although that leaves the state behind.
    type: bool
    default: false
  complex_vars:
    description: Accepted and not needed, since O(variables) always keeps its types.
    type: bool
    default: false
  force_init:
    description: Accepted and not needed, since every run initialises the project.
    type: bool
    default: false
  overwrite_init:
    description: Accepted and not needed, since every run initialises the project.
    type: bool
    default: true
  provider_upgrade:
    description: Accepted and not needed, since the providers are built in.
    type: bool
    default: false
  plugin_paths:
    description: Accepted and not needed, since the providers are built in.
    type: list
    elements: path
  no_color:
    description: With V(false), the plan in RV(stdout) and in the diff is coloured.
    type: bool
    default: true
extends_documentation_fragment:
  - groundwork.infra.project.binary_path
attributes:
  check_mode:
    description: Plans and changes nothing. A plan that a real run would refuse fails here too.
    support: full
  diff_mode:
    description: Shows the plan, with sensitive values hidden.
    support: full
  async:
    description: The work is done inside the controller's process.
    support: none
author: Groundwork contributors
"""

EXAMPLES = r"""
- name: Apply a configuration
  groundwork.infra.provision:
    project_path: infrastructure
    variables:
      workers: 3
      disks_mb: [51200, 102400]
  environment:
    VCD_PASSWORD: "{{ vault_vcd_password }}"
  register: infrastructure

- name: Take away the third worker and its disks
  groundwork.infra.provision:
    project_path: infrastructure
    variables:
      workers: 2
    allow_destroy:
      - module.worker[2]

- name: Save a plan for someone to read
  groundwork.infra.provision:
    project_path: infrastructure
    state: planned
    plan_file: next.plan

- name: Apply exactly that plan
  groundwork.infra.provision:
    project_path: infrastructure
    plan_file: next.plan
"""

RETURN = r"""
outputs:
  description:
    - Each output's C(value), C(type) and C(sensitive). When only planning, those that are stored.
    - The value of a sensitive one is null. Ask M(groundwork.infra.output) for it by name.
  returned: once the state has been read
  type: dict
  sample: {address: {value: 10.0.0.5, type: string, sensitive: false}}
changes:
  description: The C(address) and C(action) of each planned change, and whether it C(holds_data).
  returned: once there is a plan
  type: list
  elements: dict
  sample: [{address: "vcd_vm.web[0]", action: create, holds_data: true}]
state:
  description: The value of O(state).
  returned: always
  type: str
workspace:
  description: The workspace that was used.
  returned: once the project has been found
  type: str
stdout:
  description: The plan and the progress, as the command prints them.
  returned: always
  type: str
stderr:
  description: The errors, with their files and lines.
  returned: always
  type: str
command:
  description: The command that does the same, without its variables.
  returned: always
  type: str
"""
