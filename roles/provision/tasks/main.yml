---
- name: Refuse an empty project path
  ansible.builtin.fail:
    msg: groundwork_project is empty. Give the project's folder, or "." for the current one.
  when: groundwork_project | default('', true) | trim == ''

- name: Provision the project
  groundwork.infra.provision:
    project_path: "{{ provision_folder }}"
    state: "{{ groundwork_state | default(omit) }}"
    variables: "{{ groundwork_variables | default(omit) }}"
    complex_vars: true
    variables_files: "{{ groundwork_variables_files | default(omit) }}"
    workspace: "{{ groundwork_workspace | default(omit) }}"
    state_file: "{{ groundwork_state_file | default(omit) }}"
    backend_config: "{{ groundwork_backend_config | default(omit) }}"
    backend_config_files: "{{ groundwork_backend_config_files | default(omit) }}"
    replace: "{{ groundwork_replace | default(omit) }}"
    targets: "{{ groundwork_targets | default(omit) }}"
    plan_file: "{{ groundwork_plan_file | default(omit) }}"
    parallelism: "{{ groundwork_parallelism | default(omit) }}"
    lock_timeout: "{{ groundwork_lock_timeout | default(omit) }}"
    allow_destroy: "{{ groundwork_allow_destroy | default(omit) }}"
  environment: "{{ groundwork_environment | default({}) }}"
  register: provision_result

# add_host cannot take away a destroyed machine that the inventory plugin listed when the run began.
- name: Read the inventory again
  ansible.builtin.include_tasks: refresh.yml
  when: provision_result is changed and 'groundwork' in groups and not ansible_check_mode

- name: Read the hosts from state
  groundwork.infra.hosts:
    project_path: "{{ provision_folder }}"
    workspace: "{{ groundwork_workspace | default(omit) }}"
    state_file: "{{ groundwork_state_file | default(omit) }}"
    backend_config: "{{ groundwork_backend_config | default(omit) }}"
    backend_config_files: "{{ groundwork_backend_config_files | default(omit) }}"
    groundwork_groups: "{{ groundwork_groups | default(omit) }}"
    groundwork_ssh: "{{ groundwork_ssh | default(omit) }}"
    configure: "{{ [] if provision_destroying | bool else groundwork_configure | default(omit) }}"
  environment: "{{ groundwork_environment | default({}) }}"
  register: provision_hosts

- name: Add the hosts to the play
  ansible.builtin.add_host: "{{ item.variables | combine({'name': item.name, 'groups': item.groups}) }}"
  loop: "{{ provision_hosts.hosts }}"
  loop_control:
    label: "{{ item.name }}"
  changed_when: false

- name: Wait for the hosts that are to be configured
  groundwork.infra.wait_for_ssh:
    timeout: "{{ provision_wait_timeout }}"
  delegate_to: "{{ item }}"
  loop: "{{ provision_hosts.configured if provision_wait | bool else [] }}"
  # A play on localhost often says `connection: local`, which would make this wait for nothing.
  connection: ssh
