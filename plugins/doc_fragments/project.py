"""Options that several plugins share."""

from __future__ import annotations


class ModuleDocFragment:
    # Which state to read.
    DOCUMENTATION = r"""
options:
  workspace:
    description: The workspace to read. By default E(TF_WORKSPACE), or else the one selected in the project.
    type: str
  state_file:
    description: A state file to read in place of the project's own. A relative path starts in the project.
    type: str
  backend_config:
    description: Settings for the configuration's C(backend) block. They win over O(backend_config_files).
    type: dict
  backend_config_files:
    description:
      - Files of such settings. Relative paths start in the project.
      - They win over the file that E(TF_BACKEND_CONFIG_FILE) names.
    type: list
    elements: str
"""

    BINARY_PATH = r"""
options:
  binary_path:
    description: Accepted so that tasks written for C(cloud.terraform) run unchanged. No program is run.
    type: str
"""

    MAPPING = r"""
options:
  groundwork_groups:
    description:
      - Maps the name of each group to address patterns, such as V(module.db) or V(vcd_vm.web[*]).
      - A module covers everything inside it, and V(*) stands for any part of a name.
      - A pattern that matches no host draws a warning.
    type: dict
  groundwork_ssh:
    description:
      - One mapping of SSH settings, or a list of them of which later ones win.
      - C(match) limits a mapping to the hosts that its address patterns match.
      - >-
        The settings are C(host), C(port), C(user), C(private_key_file), C(agent), C(nic), C(cluster_nic),
        C(bastion), C(bastion_machine), C(bastion_port), C(bastion_user), C(bastion_private_key_file),
        C(host_key_checking), C(known_hosts_file), C(config_file) and C(options).
      - "A value written as C({output: NAME}) comes from that output. Relative paths start in the project."
    type: raw
"""

    # What a module that only reads, on the controller, supports.
    READS_ON_CONTROLLER = r"""
options: {}
attributes:
  check_mode:
    description: Nothing is changed, in check mode or out of it.
    support: full
  diff_mode:
    description: There is never a difference to show.
    support: N/A
  async:
    description: The work is done inside the controller's process.
    support: none
"""
