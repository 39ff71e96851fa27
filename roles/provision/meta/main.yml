---
galaxy_info:
  author: Groundwork contributors
  description: Applies a project, adds its hosts to the running play and waits for SSH
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
  standalone: false
dependencies: []
