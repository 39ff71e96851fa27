---
disks_layout: []
disks_wait: 15
