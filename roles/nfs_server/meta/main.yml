---
galaxy_info:
  author: Groundwork contributors
  description: Export folders over NFS
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
    - name: Ubuntu
    - name: EL
dependencies: []
