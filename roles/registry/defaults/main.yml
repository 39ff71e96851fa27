---
registry_host: "{{ ip | default('') }}"
registry_port: 5000
registry_storage: /srv/registry
registry_allow_delete: false
registry_authentication: true
registry_users:
  - name: admin
registry_tls: true
registry_certificate_names: "{{ [ansible_host | default('')] | select('match', '([0-9]+[.]){3}[0-9]+$') | list }}"
registry_certificate: ""
registry_key: ""
registry_authority: ""
registry_packages: ""
