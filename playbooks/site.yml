---
# From HCL to machines, disks and Kubernetes. Without groundwork_project it runs the example on the lab.
# docs/site.md lists the variables.
- name: Provision
  hosts: localhost
  gather_facts: false
  vars:
    ansible_pipelining: true
  tasks:
    - name: Keep the kubeconfig out of the collection's own folder
      ansible.builtin.fail:
        msg: kubernetes_kubeconfig must start with / or ~ here, or it would be written inside the collection.
      when: kubernetes_kubeconfig | default('') is match('[^/~]')

    - name: Use the lab, since no project was given
      ansible.builtin.include_tasks: tasks/lab.yml
      when: groundwork_project is not defined

    - name: Apply the project
      ansible.builtin.import_role:
        name: groundwork.infra.provision
      vars:
        # The next play waits, for all hosts side by side.
        provision_wait: false

    - name: Tell the lab's nodes what to become
      ansible.builtin.add_host: "{{ site_lab_node_variables | combine({'name': item}) }}"
      loop: "{{ provision_hosts.configured if site_lab is defined else [] }}"
      changed_when: false

    - name: Refuse a disk layout that is for nobody
      ansible.builtin.fail:
        msg: >-
          disks_layout is set, but no host is to be configured. Put hosts in groups with groundwork_groups,
          or choose them all with groundwork_configure: [groundwork].
      when:
        - disks_layout | default([], true) | length > 0
        - provision_hosts.hosts | length > 0 and provision_hosts.configured | length == 0
        - groundwork_configure is not defined and groundwork_state | default('present') == 'present'

- name: Configure the machines
  hosts: "{{ 'groundwork_configured' if 'groundwork_configured' in groups else '!all' }}"
  gather_facts: false
  vars:
    ansible_pipelining: true
    site_has_disks: "{{ disks_layout | default([], true) | length > 0 }}"
    site_is_node: "{{ 'k8s_cluster' in group_names and groundwork_kubernetes | default(true) | bool }}"
  tasks:
    - name: Wait for SSH
      groundwork.infra.wait_for_ssh:
        timeout: "{{ provision_wait_timeout | default(omit) }}"
      when: site_has_disks | bool or site_is_node | bool

    - name: Lay out the disks
      ansible.builtin.include_role:
        name: groundwork.infra.disks
      when: site_has_disks | bool

    - name: Bootstrap Kubernetes
      ansible.builtin.include_role:
        name: groundwork.infra.kubernetes
        public: true
      when: site_is_node | bool

    - name: Note where the kubeconfig is
      ansible.builtin.set_fact:
        site_kubeconfig: "{{ kubernetes_kubeconfig | expanduser }}"
      when: site_is_node | bool

- name: Report
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Show the hosts, their disks and what to do next
      ansible.builtin.debug:
        # JSON shows text on one line, and YAML folds the items of a list. Neither leaves commands fit to paste.
        msg: "{{ report if result_format == 'yaml' else report.splitlines() }}"
      vars:
        report: "{{ lookup('template', 'report.j2') }}"
        result_format: "{{ lookup('config', 'result_format', plugin_type='callback', plugin_name='default') }}"
