---
- name: Initialise the cluster
  groundwork.infra.kubernetes_member:
    cluster: "{{ _kubernetes_plan.cluster }}"
    member: "{{ _kubernetes_host.member }}"
    ignore_preflight_errors: "{{ kubernetes_ignore_preflight_errors }}"
    timeout: "{{ kubernetes_timeout }}"
  when: inventory_hostname == _kubernetes_plan.leader and not _kubernetes_plan.running

- name: Make the secrets for joining
  ansible.builtin.set_fact:
    _kubernetes_token: >-
      {{ lookup('ansible.builtin.password', '/dev/null chars=ascii_lowercase,digits length=6') }}.{{
      lookup('ansible.builtin.password', '/dev/null chars=ascii_lowercase length=16') }}
    _kubernetes_certificate_key: "{{ lookup('ansible.builtin.password', '/dev/null length=64') | hash('sha256') }}"
  no_log: true
  run_once: true  # noqa: run-once[task]

- name: Issue a join token
  groundwork.infra.kubernetes_token:
    token: "{{ _kubernetes_token }}"
    certificate_key: "{{ _kubernetes_certificate_key if _kubernetes_plan.joining_control_planes else omit }}"
  delegate_to: "{{ _kubernetes_plan.leader }}"
  run_once: true  # noqa: run-once[task]
  register: _kubernetes_issued
  when: (_kubernetes_plan.joining_control_planes + _kubernetes_plan.joining_workers) | length > 0

- name: Join the other control planes
  groundwork.infra.kubernetes_member: &join
    cluster: "{{ _kubernetes_plan.cluster }}"
    member: "{{ _kubernetes_host.member }}"
    invitation: "{{ _kubernetes_issued.invitation }}"
    token: "{{ _kubernetes_token }}"
    certificate_key: "{{ _kubernetes_certificate_key if _kubernetes_host.member.control_plane else omit }}"
    ignore_preflight_errors: "{{ kubernetes_ignore_preflight_errors }}"
    timeout: "{{ kubernetes_timeout }}"
  # etcd takes in one member at a time.
  throttle: 1
  when: inventory_hostname in _kubernetes_plan.joining_control_planes

- name: Join the workers
  groundwork.infra.kubernetes_member: *join
  when: inventory_hostname in _kubernetes_plan.joining_workers

- name: Revoke the token, and wait for each node's pod range
  groundwork.infra.kubernetes_cluster:
    nodes: "{{ _kubernetes_plan.addresses }}"
    wait_for: registered
    timeout: "{{ kubernetes_timeout }}"
  delegate_to: "{{ _kubernetes_plan.leader }}"
  run_once: true  # noqa: run-once[task]
  register: _kubernetes_enrolled
  when: not _kubernetes_plan.check_mode
