---
argument_specs:
  main:
    short_description: Build a Kubernetes cluster with containerd and kubeadm
    description:
      - Use it in a play over C(kube_control_plane:kube_node). The first control plane initialises the cluster,
        and a control plane takes workloads only if it is also in C(kube_node).
      - Each host's C(ip) is the address that the cluster uses. Without it, that of the default route is taken.
      - It stops before any change if the input is bad, or if a host or cluster was built by something else.
    author: Groundwork contributors
    options:
      kubernetes_cluster_name:
        description: The name of the cluster and of its context in the kubeconfig.
        type: str
        default: groundwork
      kubernetes_version:
        description:
          - A full version, 1.32 or later.
          - When empty, that of the bundle, or else of the running cluster, or else 1.34.3.
        type: str
        default: ""
      kubernetes_endpoint:
        description:
          - C(HOST) or C(HOST:PORT) of a load balancer or DNS name that leads to port 6443 of the control planes.
          - Needed for more than one control plane. It cannot be added later.
        type: str
        default: ""
      kubernetes_certificate_names:
        description: More names and addresses for the API's certificate.
        type: list
        elements: str
        default: []
      kubernetes_kubeconfig:
        description:
          - The administrator's kubeconfig on the controller. A relative path starts at the playbook's folder.
          - By default it is in C(~/.kube) and named after the cluster. When empty, none is written.
        type: str
      kubernetes_kubeconfig_server:
        description:
          - C(HOST) or C(HOST:PORT) at which the controller reaches the API.
          - When empty, the endpoint, or else a control plane's C(ansible_host) if that is an address, or else its C(ip).
        type: str
        default: ""
      kubernetes_network_plugin:
        description: The pod network. With V(none) you install one, and the role does not wait for nodes to be Ready.
        type: str
        choices: [vxlan, none]
        default: vxlan
      kubernetes_pod_subnet:
        description: The IPv4 network of pods.
        type: str
        default: 10.244.0.0/16
      kubernetes_service_subnet:
        description: The IPv4 network of Services.
        type: str
        default: 10.96.0.0/12
      kubernetes_node_prefix:
        description: The prefix length of each node's share of the pod subnet.
        type: int
        default: 24
      kubernetes_dns_domain:
        description: The cluster's DNS domain.
        type: str
        default: cluster.local
      kubernetes_vxlan_port:
        description: The UDP port of pod traffic between nodes.
        type: int
        default: 4789
      kubernetes_bundle:
        description: A folder on the controller that holds every program and image. With it, nodes download none.
        type: str
        default: ""
      kubernetes_download_url:
        description: Where kubeadm, kubelet and kubectl are published.
        type: str
        default: https://dl.k8s.io/release
      kubernetes_image_repository:
        description: Where the images of Kubernetes are published.
        type: str
        default: registry.k8s.io
      kubernetes_etcd_tag:
        description: The tag of etcd's image. When empty, kubeadm chooses.
        type: str
        default: ""
      kubernetes_coredns_tag:
        description: The tag of CoreDNS's image. When empty, kubeadm chooses.
        type: str
        default: ""
      kubernetes_registry_mirrors:
        description: For each registry, a list of URLs that containerd tries first. Plain HTTP registries go here.
        type: dict
        default: {}
      kubernetes_containerd_url:
        description: Where containerd is published. A host that has containerd and runc keeps its own.
        type: str
        default: https://github.com/containerd/containerd/releases/download
      kubernetes_containerd_version:
        description: The version of containerd to download.
        type: str
        default: 2.1.4
      kubernetes_runc_url:
        description: Where runc is published.
        type: str
        default: https://github.com/opencontainers/runc/releases/download
      kubernetes_runc_version:
        description: The version of runc to download.
        type: str
        default: 1.3.3
      kubernetes_cni_url:
        description: Where the CNI plugins are published.
        type: str
        default: https://github.com/containernetworking/plugins/releases/download
      kubernetes_cni_version:
        description: The version of the CNI plugins to download.
        type: str
        default: 1.8.0
      kubernetes_checksums:
        description: SHA-256 digests by URL. Any other download is checked against the digest published beside it.
        type: dict
        default: {}
      kubernetes_service_hosts:
        description:
          - Hosts that the roles C(registry) and C(nfs_server) have set up. They need not be in the play.
          - Every node trusts their registries and logs in to them, and the cluster gets their volumes.
        type: list
        elements: str
        default: []
      kubernetes_registries:
        description: Other private registries that this host's containerd is to trust and log in to.
        type: list
        elements: dict
        default: []
        options:
          address:
            description: C(HOST) or C(HOST:PORT), as in the names of images.
            type: str
            required: true
          tls:
            description: Whether the registry speaks HTTPS.
            type: bool
            default: true
          authority:
            description: The PEM certificates to trust for it, besides the host's.
            type: str
          username:
            description: Who to log in as, with basic authentication.
            type: str
          password:
            description: That user's password.
            type: str
            no_log: true
      kubernetes_node_name:
        description: This host's name in the cluster. By default, its name in the inventory.
        type: str
      kubernetes_kubelet_config:
        description: Fields of this host's KubeletConfiguration. A change restarts its kubelet.
        type: dict
        default: {}
      kubernetes_ignore_preflight_errors:
        description: The checks of kubeadm that are only to warn on this host, such as V(NumCPU) or V(Mem).
        type: list
        elements: str
        default: []
      kubernetes_timeout:
        description: Seconds to allow for each wait.
        type: int
        default: 300
