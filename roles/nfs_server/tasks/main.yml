---
- name: Send the packages
  become: true
  ansible.builtin.copy:
    src: "{{ nfs_server_packages }}"
    dest: /var/cache/groundwork-nfs_server.tar
    mode: "0644"
  when: nfs_server_packages | length > 0

- name: Export folders over NFS
  become: true
  groundwork.infra.nfs_exports:
    exports: "{{ nfs_server_exports }}"
    clients: "{{ nfs_server_clients }}"
    host: "{{ nfs_server_host }}"
    implementation: "{{ nfs_server_implementation }}"
    storage_class: "{{ nfs_server_storage_class }}"
    packages: "{{ '/var/cache/groundwork-nfs_server.tar' if nfs_server_packages else '' }}"
  register: nfs_server_result
