---
argument_specs:
  main:
    short_description: Run a container registry
    description:
      - Installs and starts the distribution's registry, with TLS and logins unless they are turned
        off.
      - Generated keys and passwords stay on the host, and are in no result or diff.
      - Name the host in C(kubernetes_service_hosts) for a cluster to use it.
    author: Groundwork contributors
    options:
      registry_host:
        description: The address or DNS name at which the cluster reaches this host. By default
          its C(ip), or else that of its default route.
        type: str
      registry_port:
        description: The TCP port, on all of the host's addresses.
        type: int
        default: 5000
      registry_storage:
        description: The folder of the images. It must be new, empty or an earlier run's.
        type: str
        default: /srv/registry
      registry_allow_delete:
        description: Whether images may be deleted through the API.
        type: bool
        default: false
      registry_authentication:
        description: Whether every request needs a login.
        type: bool
        default: true
      registry_users:
        description: Who may pull and push, besides the cluster's own user, V(kubernetes). By
          default V(admin).
        type: list
        elements: dict
        options:
          name:
            description: The user's name.
            type: str
            required: true
          password:
            description: At most 72 bytes. If left out, one is generated and kept in C(/etc/groundwork/registry/passwords).
            type: str
            no_log: true
      registry_tls:
        description: Whether to speak HTTPS. Logins need it.
        type: bool
        default: true
      registry_certificate_names:
        description: More addresses and DNS names for the generated certificate. By default C(ansible_host),
          if that is an address.
        type: list
        elements: str
      registry_certificate:
        description: The PEM text of a certificate of your own, with its chain. When empty, one
          is generated.
        type: str
        default: ""
      registry_key:
        description: The PEM text of that certificate's key.
        type: str
        default: ""
        no_log: true
      registry_authority:
        description: The PEM text of that certificate's authority, unless hosts trust it already.
        type: str
        default: ""
      registry_packages:
        description: A tar file of .deb or .rpm files on the controller, to install from instead
          of the host's repositories.
        type: str
        default: ""
