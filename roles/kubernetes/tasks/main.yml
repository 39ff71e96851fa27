---
- name: Collect each host's settings
  ansible.builtin.set_fact:
    _kubernetes_wishes:
      ip: "{{ ip | default('') }}"
      kubernetes_node_name: "{{ kubernetes_node_name }}"
      settings:
        bundle: "{{ kubernetes_bundle }}"
        certificate_names: "{{ kubernetes_certificate_names }}"
        checksums: "{{ kubernetes_checksums }}"
        cluster_name: "{{ kubernetes_cluster_name }}"
        cni_url: "{{ kubernetes_cni_url }}"
        cni_version: "{{ kubernetes_cni_version }}"
        containerd_url: "{{ kubernetes_containerd_url }}"
        containerd_version: "{{ kubernetes_containerd_version }}"
        coredns_tag: "{{ kubernetes_coredns_tag }}"
        dns_domain: "{{ kubernetes_dns_domain }}"
        download_url: "{{ kubernetes_download_url }}"
        endpoint: "{{ kubernetes_endpoint }}"
        etcd_tag: "{{ kubernetes_etcd_tag }}"
        image_repository: "{{ kubernetes_image_repository }}"
        kubeconfig: "{{ kubernetes_kubeconfig }}"
        kubeconfig_server: "{{ kubernetes_kubeconfig_server }}"
        network_plugin: "{{ kubernetes_network_plugin }}"
        node_prefix: "{{ kubernetes_node_prefix }}"
        pod_subnet: "{{ kubernetes_pod_subnet }}"
        registry_mirrors: "{{ kubernetes_registry_mirrors }}"
        runc_url: "{{ kubernetes_runc_url }}"
        runc_version: "{{ kubernetes_runc_version }}"
        service_subnet: "{{ kubernetes_service_subnet }}"
        version: "{{ kubernetes_version }}"
        vxlan_port: "{{ kubernetes_vxlan_port }}"

- name: Inspect the hosts
  groundwork.infra.kubernetes_info:
  become: true
  register: _kubernetes_found

- name: Check the settings, and that no host belongs to another cluster
  groundwork.infra.kubernetes_plan:
    reports: _kubernetes_found
    wishes: _kubernetes_wishes
  become: false
  delegate_to: localhost
  run_once: true  # noqa: run-once[task]
  register: _kubernetes_plan

- name: Ask the registries and NFS servers what they offer
  ansible.builtin.include_tasks: offers.yml
  when: kubernetes_service_hosts | length > 0

- name: Build the cluster
  ansible.builtin.import_tasks: build.yml
  become: true
  any_errors_fatal: true
  vars:
    _kubernetes_host: "{{ _kubernetes_plan.hosts[inventory_hostname] }}"
    _kubernetes_offered: "{{ _kubernetes_offers.results if kubernetes_service_hosts else [] }}"
    _kubernetes_volumes: "{{ _kubernetes_offered | map(attribute='volumes') | flatten }}"
