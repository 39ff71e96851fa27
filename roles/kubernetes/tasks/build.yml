---
- name: Install containerd, the kubelet and kubeadm
  groundwork.infra.kubernetes_host:
    artifacts: "{{ _kubernetes_host.artifacts }}"
    images: "{{ _kubernetes_host.images }}"
    bundle: "{{ _kubernetes_plan.bundle }}"
    pause_image: "{{ _kubernetes_plan.pause_image }}"
    network_plugin: "{{ kubernetes_network_plugin }}"
    registry_mirrors: "{{ kubernetes_registry_mirrors }}"
    registries: "{{ kubernetes_registries + _kubernetes_offered | map(attribute='registries') | flatten }}"
    nfs_client: "{{ _kubernetes_volumes | length > 0 }}"
    kubelet_config: "{{ kubernetes_kubelet_config }}"

- name: Enrol the hosts that are not members yet
  ansible.builtin.import_tasks: enrol.yml
  when: _kubernetes_plan.enrolling

- name: Set up the pod network
  groundwork.infra.kubernetes_network:
    cluster: "{{ _kubernetes_plan.cluster }}"
    member: "{{ _kubernetes_host.member }}"
    registered: "{{ _kubernetes_enrolled.registered | default(_kubernetes_plan.registered) }}"
  when: kubernetes_network_plugin == 'vxlan'

- name: Hand the cluster over
  run_once: true  # noqa: run-once[task]
  block:
    - name: Read the administrator's credentials
      ansible.builtin.slurp:
        src: /etc/kubernetes/admin.conf
      delegate_to: "{{ _kubernetes_plan.leader }}"
      no_log: true
      register: _kubernetes_admin
      when: _kubernetes_plan.kubeconfig.stale and not _kubernetes_plan.check_mode

    - name: Write the kubeconfig
      groundwork.infra.kubernetes_kubeconfig:
        path: "{{ _kubernetes_plan.kubeconfig.path }}"
        name: "{{ kubernetes_cluster_name }}"
        server: "{{ _kubernetes_plan.kubeconfig.server }}"
        admin_conf: "{{ _kubernetes_admin.content | default(omit) }}"
      become: false
      delegate_to: localhost
      when: _kubernetes_plan.kubeconfig.stale

    - name: Wait until the nodes and DNS are Ready
      groundwork.infra.kubernetes_cluster:
        nodes: "{{ _kubernetes_plan.addresses }}"
        wait_for: "{{ 'ready' if kubernetes_network_plugin == 'vxlan' else 'registered' }}"
        schedulable: "{{ _kubernetes_plan.schedulable }}"
        volumes: "{{ _kubernetes_volumes }}"
        timeout: "{{ kubernetes_timeout }}"
      delegate_to: "{{ _kubernetes_plan.leader }}"
      when: _kubernetes_plan.running or not _kubernetes_plan.check_mode
