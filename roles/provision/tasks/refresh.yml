---
- name: Forget the machines that are gone
  ansible.builtin.meta: refresh_inventory
