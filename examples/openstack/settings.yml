---
# What the HCL does not say. site.yml takes this file with `-e @`, and groundwork.yml reads it too.
groundwork_groups:
  kube_control_plane: [module.control_plane]
  kube_node: [module.workers]
  registry: [module.registry]
  nfs_server: [module.nfs]

groundwork_ssh:
  user: debian

# The registry keeps its images in /srv/registry, and the NFS server exports /srv/nfs.
disks_layout:
  - {unit: 1, fstype: ext4, mount: /srv}
