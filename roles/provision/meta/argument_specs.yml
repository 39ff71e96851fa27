---
argument_specs:
  main:
    short_description: Apply a project, add its hosts to the running play and wait for SSH
    description:
      - Run it in a play on C(localhost). The result of M(groundwork.infra.provision) is left in
        C(provision_result), and that of M(groundwork.infra.hosts) in C(provision_hosts).
      - In check mode it shows the plan, and adds the hosts that exist already.
    options:
      groundwork_project:
        description: The folder of the root module. A relative path starts at the current folder.
        type: path
        required: true
      groundwork_state:
        description: V(absent) destroys everything in the project's state.
        type: str
        choices: [present, absent]
        default: present
      groundwork_variables:
        description: Values for the project's variables.
        type: dict
      groundwork_variables_files:
        description: Files of values. A relative path starts in the project.
        type: list
        elements: str
      groundwork_workspace:
        description: The workspace to use.
        type: str
      groundwork_state_file:
        description: A state file to use in place of the project's own.
        type: str
      groundwork_backend_config:
        description: Settings that complete the project's C(backend) block.
        type: dict
      groundwork_backend_config_files:
        description: Files of such settings.
        type: list
        elements: str
      groundwork_replace:
        description: Addresses of instances to replace although they have not changed.
        type: list
        elements: str
      groundwork_targets:
        description: Addresses to which the run is limited.
        type: list
        elements: str
      groundwork_plan_file:
        description: A saved plan to apply.
        type: str
      groundwork_parallelism:
        description: The most operations to run at once.
        type: int
      groundwork_lock_timeout:
        description: The seconds to wait for another run's lock.
        type: int
      groundwork_allow_destroy:
        description: Consent to delete or replace what can hold data; V(true), or a list of address patterns.
        type: raw
      groundwork_environment:
        description: Environment variables for the run, such as credentials. Null unsets one.
        type: dict
      groundwork_groups:
        description: Address patterns for each group, as the inventory plugin takes them.
        type: dict
      groundwork_ssh:
        description: SSH settings, as the inventory plugin takes them.
        type: raw
      groundwork_configure:
        description:
          - The groups and hosts that join C(groundwork_configured) and are waited for.
          - By default, the groups of O(groundwork_groups) and the Kubernetes nodes.
        type: list
        elements: str
      provision_wait:
        description: Whether to wait for SSH.
        type: bool
        default: true
      provision_wait_timeout:
        description: The seconds to wait for each host.
        type: int
        default: 600
