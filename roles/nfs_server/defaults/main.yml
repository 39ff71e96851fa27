---
nfs_server_exports:
  - path: /srv/nfs
    volumes:
      - name: "{{ inventory_hostname | lower | regex_findall('[a-z0-9]+') | join('-') }}"
        size: 10Gi
nfs_server_clients: >-
  {{ (groups.kube_control_plane | default([]) + groups.kube_node | default([]))
     | map('extract', hostvars) | map(attribute='ip', default='') | list }}
nfs_server_host: "{{ ip | default('') }}"
nfs_server_implementation: auto
nfs_server_storage_class: nfs
nfs_server_packages: ""
