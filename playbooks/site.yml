---
# From HCL to machines, disks, services and Kubernetes. Without groundwork_project it runs an example on the lab.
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

    - name: Refuse an example together with a project
      ansible.builtin.fail:
        msg: groundwork_example is for the lab. Leave it out, or leave out groundwork_project.
      when: groundwork_example is defined and groundwork_project is defined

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
    site_services: "{{ ['nfs_server', 'registry'] | select('in', group_names) | list }}"
    site_is_node: "{{ 'k8s_cluster' in group_names and groundwork_kubernetes | default(true) | bool }}"
  tasks:
    - name: Wait for SSH
      groundwork.infra.wait_for_ssh:
        timeout: "{{ provision_wait_timeout | default(omit) }}"
      when: site_has_disks | bool or site_is_node | bool or site_services | length > 0

    - name: Lay out the disks
      ansible.builtin.include_role:
        name: groundwork.infra.disks
      when: site_has_disks | bool

    - name: Set up the NFS servers and registries
      ansible.builtin.include_role:
        name: groundwork.infra.{{ site_service }}
      loop: "{{ site_services }}"
      loop_control:
        loop_var: site_service

# A play of its own, since the role refuses one with other hosts in it.
- name: Build the cluster
  hosts: "{{ 'groundwork_configured:&k8s_cluster' if 'groundwork_configured' in groups and 'k8s_cluster' in groups else '!all' }}"
  gather_facts: false
  vars:
    ansible_pipelining: true
    site_is_node: "{{ groundwork_kubernetes | default(true) | bool }}"
    # A play's variable would otherwise hide the inventory's.
    kubernetes_service_hosts: >-
      {{ hostvars[inventory_hostname].kubernetes_service_hosts
         | default(groups.registry | default([]) + groups.nfs_server | default([])) }}
  tasks:
    - name: Bootstrap Kubernetes
      ansible.builtin.include_role:
        name: groundwork.infra.kubernetes
        public: true
      when: site_is_node | bool

    - name: Note where the kubeconfig is
      ansible.builtin.set_fact:
        site_kubeconfig: "{{ kubernetes_kubeconfig | expanduser }}"
      when: site_is_node | bool

    - name: Try the lab's registry and NFS server
      ansible.builtin.include_tasks: tasks/lab_trial.yml
      vars:
        site_trial:
          files: "{{ site_lab_services }}"
          image: "{{ hostvars[groups.registry[0]].registry_result.address }}/greeter:lab"
          volume: "{{ hostvars[groups.nfs_server[0]].nfs_server_result.volumes[0] }}"
      when: site_lab_services | default('') | length > 0 and site_is_node | bool and not ansible_check_mode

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
