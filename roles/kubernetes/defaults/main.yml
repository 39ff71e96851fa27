---
kubernetes_cluster_name: groundwork
kubernetes_version: ""
kubernetes_endpoint: ""
kubernetes_certificate_names: []
kubernetes_kubeconfig: ~/.kube/{{ kubernetes_cluster_name }}.yaml
kubernetes_kubeconfig_server: ""

kubernetes_network_plugin: vxlan
kubernetes_pod_subnet: 10.244.0.0/16
kubernetes_service_subnet: 10.96.0.0/12
kubernetes_node_prefix: 24
kubernetes_dns_domain: cluster.local
kubernetes_vxlan_port: 4789

kubernetes_bundle: ""
kubernetes_download_url: https://dl.k8s.io/release
kubernetes_image_repository: registry.k8s.io
kubernetes_etcd_tag: ""
kubernetes_coredns_tag: ""
kubernetes_registry_mirrors: {}
kubernetes_containerd_url: https://github.com/containerd/containerd/releases/download
kubernetes_containerd_version: 2.1.4
kubernetes_runc_url: https://github.com/opencontainers/runc/releases/download
kubernetes_runc_version: 1.3.3
kubernetes_cni_url: https://github.com/containernetworking/plugins/releases/download
kubernetes_cni_version: 1.8.0
kubernetes_checksums: {}

kubernetes_service_hosts: []
kubernetes_registries: []

kubernetes_node_name: "{{ inventory_hostname }}"
kubernetes_kubelet_config: {}
kubernetes_ignore_preflight_errors: []
kubernetes_timeout: 300
