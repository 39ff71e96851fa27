---
- name: Provision, lay out disks and bootstrap Kubernetes
  ansible.builtin.import_playbook: playbooks/site.yml
