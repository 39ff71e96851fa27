---
# Asking the hosts, and not this run's variables, keeps a run with --limit from taking a registry away.
- name: Read the offer of each host in kubernetes_service_hosts
  groundwork.infra.kubernetes_offers:
  become: true
  delegate_to: "{{ item }}"
  loop: "{{ kubernetes_service_hosts | unique }}"
  no_log: true
  run_once: true  # noqa: run-once[task]
  register: _kubernetes_offers

- name: Refuse a service host that is not set up
  ansible.builtin.fail:
    msg: "No node was changed. Run the role registry or nfs_server on {{ unready | join(', ') }} first."
  vars:
    unready: "{{ _kubernetes_offers.results | selectattr('missing') | map(attribute='item') | list }}"
  run_once: true  # noqa: run-once[task]
  when: unready | length > 0
