---
argument_specs:
  main:
    short_description: Export folders over NFS
    description:
      - Installs and starts the kernel's NFS server, or nfs-ganesha where there is none. It never
        deletes a file.
      - Name the host in C(kubernetes_service_hosts) for a cluster to use it.
    author: Groundwork contributors
    options:
      nfs_server_exports:
        description:
          - The folders to export. One that is no longer listed stops being exported, and keeps
            its files.
          - By default C(/srv/nfs), with one volume of 10Gi that is named after the host.
        type: list
        elements: dict
        options:
          path:
            description: The folder, which is created if need be. Clients use the same path.
            type: str
            required: true
          clients:
            description: The clients of this export, if they differ from the others'.
            type: list
            elements: str
          read_only:
            description: Whether clients may only read.
            type: bool
            default: false
          root_squash:
            description: Whether a client's root acts as nobody.
            type: bool
            default: true
          volumes:
            description: Folders inside the export, each of which becomes a persistent volume
              of the cluster.
            type: list
            elements: dict
            default: []
            options:
              name:
                description: The name of the folder and of the volume, a lower-case DNS name.
                type: str
                required: true
              size:
                description: What claims are matched against, such as V(10Gi). It is not a quota.
                type: str
                required: true
              owner:
                description: The user, by name or number, who owns a new folder.
                type: str
                default: "0"
              group:
                description: The group, by name or number, of a new folder.
                type: str
                default: "0"
              mode:
                description: The permissions of a new folder, as octal digits in quotes.
                type: raw
                default: "1777"
      nfs_server_clients:
        description: The IPv4 addresses and networks that may mount the exports. By default, the
          C(ip) of each host in C(kube_control_plane) and C(kube_node).
        type: list
        elements: str
      nfs_server_host:
        description: The address or DNS name at which the cluster reaches this host. By default
          its C(ip), or else that of its default route.
        type: str
      nfs_server_implementation:
        description: With V(auto), the server in use, else the kernel's, else nfs-ganesha.
        type: str
        choices:
          - auto
          - kernel
          - ganesha
        default: auto
      nfs_server_storage_class:
        description: The storage class of the volumes.
        type: str
        default: nfs
      nfs_server_packages:
        description: A tar file of .deb or .rpm files on the controller, to install from instead
          of the host's repositories.
        type: str
        default: ""
