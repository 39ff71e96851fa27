---
galaxy_info:
  author: Groundwork contributors
  description: Partition, format, mount and grow data disks, found by controller and unit
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
