---
- name: Send the packages
  become: true
  ansible.builtin.copy:
    src: "{{ registry_packages }}"
    dest: /var/cache/groundwork-registry.tar
    mode: "0644"
  when: registry_packages | length > 0

- name: Run a container registry
  become: true
  groundwork.infra.registry_server:
    host: "{{ registry_host }}"
    port: "{{ registry_port }}"
    storage: "{{ registry_storage }}"
    allow_delete: "{{ registry_allow_delete }}"
    authentication: "{{ registry_authentication }}"
    users: "{{ registry_users }}"
    tls: "{{ registry_tls }}"
    certificate_names: "{{ registry_certificate_names }}"
    certificate: "{{ registry_certificate }}"
    key: "{{ registry_key }}"
    authority: "{{ registry_authority }}"
    packages: "{{ '/var/cache/groundwork-registry.tar' if registry_packages else '' }}"
  register: registry_result
