# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ansible's way in to module_utils/disks."""

from __future__ import annotations

DOCUMENTATION = r"""
module: disk_layout
short_description: Partition, format, mount and grow a node's data disks
version_added: 0.1.0
author: Groundwork contributors
description:
  - Finds each declared disk by controller and unit or by serial, never by its kernel name.
  - A blank disk gets a GPT with one partition and the declared file system. A disk that has that file
    system already is adopted. Either is mounted, recorded in C(/etc/fstab) by UUID, and grown with its disk.
  - All disks are planned before any is changed, and one refusal stops them all.
  - In a container, swap is formatted and recorded but not switched on.
requirements:
  - Linux, root, Python 3.8 or later
  - util-linux with sfdisk; e2fsprogs for ext4; xfsprogs for XFS
attributes:
  check_mode:
    description: Reports the plan. Disks are still rescanned, and new UUIDs differ from the real run's.
    support: full
  diff_mode:
    description: Shows the steps and the changed lines of C(/etc/fstab).
    support: full
options:
  layout:
    description: The data disks. Any disk that is not listed is left alone.
    type: list
    elements: dict
    required: true
    suboptions:
      unit:
        description: The disk's unit number on its controller. Give this or O(layout[].serial).
        type: int
      bus:
        description: The controller's bus number. Bus 0 if left out.
        type: int
      bus_type:
        description:
          - The kind of controller, needed where two kinds have a disk at the same bus and unit.
          - V(paravirtual), V(parallel), V(sas) and V(scsi) share their bus numbers and mean the same here.
        type: str
        choices: [paravirtual, parallel, sas, scsi, sata, nvme, ide]
      serial:
        description: The disk's serial number or volume id. Where known, this is what finds the disk.
        type: str
      size_mb:
        description: The size that the whole disk must have, in MiB.
        type: int
      fstype:
        description: The file system.
        type: str
        choices: [ext4, xfs, swap]
        required: true
      mount:
        description: The folder to mount on. Required, except for swap.
        type: str
      options:
        description:
          - Mount or swap options, as a list or separated by commas. C(nofail) is added.
          - If left out, an existing line in C(/etc/fstab) keeps its options.
        type: list
        elements: str
      label:
        description: The label for a new file system. An adopted one keeps its own.
        type: str
      owner:
        description: The user, by name or number, who owns the top folder of the file system.
        type: str
      group:
        description: The group, by name or number, of the top folder.
        type: str
      mode:
        description: The top folder's permissions, as octal digits in quotes.
        type: raw
      grow:
        description: Whether the partition and file system grow to fill the disk.
        type: bool
        default: true
      wipe:
        description:
          - Consent to destroy what the disk holds, given as the token that the refusal printed.
          - A token stands for that data on that disk of that host, and works once. List several where
            hosts share a layout.
        type: list
        elements: str
  inventory:
    description:
      - The host's C(groundwork_disks). It supplies each disk's size, bus type and serial.
      - Unless it is empty, a declared disk that it lacks is an error.
    type: list
    elements: dict
    default: []
  wait:
    description: How many seconds to wait for a disk that was just added or grown.
    type: float
    default: 15
"""

EXAMPLES = r"""
- name: Lay out swap, /app and /db
  become: true
  groundwork.infra.disk_layout:
    layout:
      - {unit: 1, fstype: swap}
      - {unit: 2, fstype: ext4, mount: /app, size_mb: 20480}
      - {bus: 1, unit: 0, fstype: xfs, mount: /db, options: noatime, owner: postgres, mode: "0750"}
"""

RETURN = r"""
disks:
  description: Each disk as it is after the run, swap first and then in mounting order.
  returned: always
  type: list
  elements: dict
  sample:
    - {bus: 0, unit: 2, serial: null, disk: /dev/sdc, device: /dev/sdc1, size_mb: 20480, fstype: ext4,
       uuid: 0b6c4f0e-7d1c-4a55-9a57-3f2f5c1d8e42, mount: /app}
actions:
  description: What was done, or in check mode what would be.
  returned: always
  type: list
  elements: str
  sample: ["disk 0:2 (/dev/sdc): format as ext4"]
wipe_tokens:
  description: The token for O(layout[].wipe), for each disk that was refused for what it holds.
  returned: after a refusal
  type: dict
  sample: {"disk 0:2": data-5d41c09be3a7f218}
"""

from pathlib import Path

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.disks.converge import converge
from ..module_utils.disks.layout import FAMILIES, LABEL_BYTES
from ..module_utils.disks.node import Node

DISK_OPTIONS = {
    "unit": {"type": "int"},
    "bus": {"type": "int"},
    "bus_type": {"type": "str", "choices": list(FAMILIES)},
    "serial": {"type": "str"},
    "size_mb": {"type": "int"},
    "fstype": {"type": "str", "choices": list(LABEL_BYTES), "required": True},
    "mount": {"type": "str"},
    "options": {"type": "list", "elements": "str"},
    "label": {"type": "str"},
    "owner": {"type": "str"},
    "group": {"type": "str"},
    "mode": {"type": "raw"},
    "grow": {"type": "bool", "default": True},
    "wipe": {"type": "list", "elements": "str"},
}
ARGUMENTS = {
    "layout": {"type": "list", "elements": "dict", "required": True, "options": DISK_OPTIONS},
    "inventory": {"type": "list", "elements": "dict", "default": []},
    "wait": {"type": "float", "default": 15},
}


def main() -> None:
    module = AnsibleModule(ARGUMENTS, supports_check_mode=True)
    given = module.params
    result = converge(Node(Path("/")), given["layout"], given["inventory"], given["wait"], module.check_mode)
    for warning in result.pop("warnings", ()):
        module.warn(warning)
    if result.pop("failed", False):
        module.fail_json(**result)
    module.exit_json(**result)


if __name__ == "__main__":
    main()
