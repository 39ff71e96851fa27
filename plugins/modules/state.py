from __future__ import annotations

DOCUMENTATION = r"""
module: state
short_description: List, show and edit what a project's state holds
description:
  - Works on the state only, on the controller. No real object is created, changed or destroyed.
  - Run again, an edit changes nothing. A move is done when only its destination is in the state, and an
    import when the same object is at its address.
  - Sensitive values are hidden in what it returns.
options:
  project_path:
    description: The folder of the root module. A relative path starts at the playbook's folder.
    type: path
    default: .
  command:
    description:
      - V(list) returns the addresses of all instances, or of those that O(address) and O(id) pick.
      - V(show) returns the attributes of one instance.
      - V(move) gives a module, a resource or an instance the address O(destination).
      - V(remove) forgets modules, resources or instances, without destroying them.
      - V(import) takes the existing object O(id) into the state. The configuration must declare O(address).
      - V(taint) marks instances for replacement at the next apply, and V(untaint) takes that mark away.
      - V(unlock) breaks the lock whose id is O(id). Without that id it fails, and names the holder.
    type: str
    default: list
    choices: [list, show, move, remove, import, taint, untaint, unlock]
  address:
    description:
      - An address, such as V(module.db) or V(vcd_vm.web[0]).
      - V(list), V(remove), V(taint) and V(untaint) also take a list of them.
    type: raw
  destination:
    description: The new address, for V(move).
    type: str
  id:
    description:
      - For V(import), the id as the resource type spells it.
      - For V(list), the id to look for, and for V(unlock), that of the lock.
    type: str
  variables:
    description: Values of the root module's variables, for V(import).
    type: dict
  variables_files:
    description: Files of such values, for V(import). A relative path starts in the project.
    type: list
    elements: str
  lock:
    description: Whether an edit locks the state.
    type: bool
    default: true
  lock_timeout:
    description: How many seconds to wait for the lock.
    type: int
    default: 0
extends_documentation_fragment:
  - groundwork.infra.project
attributes:
  check_mode:
    description: The state is neither locked nor written. An import still reads the object.
    support: full
  diff_mode:
    description: Shows the addresses that come, go or change their mark.
    support: full
  async:
    description: The work is done inside the controller's process.
    support: none
author: Groundwork contributors
"""

EXAMPLES = r"""
- name: List the workers and their disks
  groundwork.infra.state:
    project_path: infrastructure
    address: module.worker_node
  register: workers

- name: Follow a rename in the configuration
  groundwork.infra.state:
    project_path: infrastructure
    command: move
    address: vcd_vm.db
    destination: vcd_vm.database["main"]

- name: Take in a machine that was made by hand
  groundwork.infra.state:
    project_path: infrastructure
    command: import
    address: vcd_vm.legacy
    id: my-org.my-vdc.legacy
"""

RETURN = r"""
addresses:
  description: The instances that were listed, or that the edit changed. After a move, their new addresses.
  returned: except for V(show) and V(unlock)
  type: list
  elements: str
  sample: ['vcd_vm.web[0]']
attributes:
  description: The instance's attributes. A sensitive one reads "(sensitive value)".
  returned: for V(show)
  type: dict
tainted:
  description: Whether the instance is marked for replacement.
  returned: for V(show)
  type: bool
stdout:
  description: The instance as C(groundwork state show) prints it.
  returned: for V(show)
  type: str
"""
