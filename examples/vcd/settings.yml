---
# What the HCL does not say. site.yml takes this file with `-e @`, and groundwork.yml reads it too.
groundwork_groups:
  kube_control_plane: [module.control_plane]
  kube_node: [module.worker]

groundwork_ssh:
  user: root

disks_layout:
  - {unit: 1, fstype: swap}
  - {unit: 2, fstype: ext4, mount: /app}
  - {unit: 3, fstype: xfs, mount: /db}
