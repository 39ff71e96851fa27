---
# Starts the lab and makes a copy of an example its project. The lab stands in for a cloud, without which
# nothing can be planned, so this much happens in check mode too.
- name: Keep real machines out of the lab's cluster
  ansible.builtin.fail:
    msg: >-
      No groundwork_project was given, so this run would use the lab, but the inventory has hosts of its own in
      Kubernetes, service or groundwork groups. Give their project with -e groundwork_project=FOLDER, or leave it out.
  vars:
    ours: kube_|k8s_cluster|groundwork|registry$|nfs_server$
  when: groups | dict2items | selectattr('key', 'match', ours) | selectattr('value') | list | length > 0

# Extra variables would overrule the lab's, and send the example to a real cloud or network.
- name: Keep a real project's settings away from the lab
  ansible.builtin.fail:
    msg: "{{ given | join(', ') }} cannot be used with the lab. Name your project with -e groundwork_project=FOLDER."
  vars:
    given: "{{ query('varnames', '^groundwork_(environment|ssh|groups|configure|state_file|plan_file|backend_.*)$') }}"
  when: given | length > 0

- name: Refuse an unknown example
  ansible.builtin.fail:
    msg: groundwork_example must be vcd or openstack.
  when: groundwork_example | default('vcd') not in ['vcd', 'openstack']

- name: Prepare the lab
  check_mode: false
  environment:
    # A Galaxy install has no `groundwork` script, and is not on Python's path.
    PYTHONPATH: "{{ (site_installed_in + [lookup('env', 'PYTHONPATH')]) | select | join(':') }}"
  vars:
    site_installed_in: "{{ playbook_dir | regex_findall('^(.*)/ansible_collections/groundwork/infra/playbooks$') }}"
    site_lab_command:
      - "{{ ansible_playbook_python }}"
      - -m
      - ansible_collections.groundwork.infra.plugins.plugin_utils.cli
      - lab
    site_example: "{{ playbook_dir | dirname }}/examples/{{ groundwork_example | default('vcd') }}"
    # Both examples can be up in one lab.
    site_own: "{{ site_examples[site_example | basename] }}"
    site_examples:
      vcd: {folder: "", modules: [modules/machine/]}
      openstack: {folder: /openstack, modules: [modules/network/, modules/nodes/]}
  block:
    - name: Start the lab (the first start builds its nodes' system, which takes a minute or two)
      ansible.builtin.command:
        argv: "{{ site_lab_command + ['up'] + ([] if groundwork_lab_nodes | default(true) | bool else ['--no-nodes']) }}"
      register: site_lab_start
      changed_when: "'already running' not in site_lab_start.stdout"

    - name: Ask for the lab's address
      ansible.builtin.command:
        argv: "{{ site_lab_command + ['env', '--json'] }}"
      register: site_lab_env
      changed_when: false

    - name: Read the example's settings
      ansible.builtin.include_vars:
        file: "{{ site_example }}/settings.yml"
        name: site_settings

    - name: Fetch what the NFS node needs (the first time only)
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, ansible_collections.groundwork.infra.plugins.plugin_utils.lab.bundle]
      register: site_lab_fetch
      changed_when: false
      when: "'nfs_server' in site_settings.groundwork_groups and (site_lab_env.stdout | from_json).nodes"

    - name: Point the run at the lab
      ansible.builtin.set_fact:
        site_lab: "{{ lab }}"
        groundwork_project: "{{ lab.home }}{{ site_own.folder }}/project"
        groundwork_groups: "{{ site_settings.groundwork_groups }}"
        groundwork_ssh: "{{ site_settings.groundwork_ssh | combine(way_in) }}"
        groundwork_configure: "{{ site_settings.groundwork_groups | list if lab.nodes else [] }}"
        groundwork_environment: "{{ dict.fromkeys(real_settings) | combine(lab.environment) }}"
        site_lab_node_variables:
          ansible_python_interpreter: /usr/bin/python3
          disks_layout: "{{ site_settings.disks_layout }}"
          kubernetes_bundle: "{{ lab.bundle }}"
          kubernetes_kubeconfig: "{{ lab.home }}{{ site_own.folder }}/kubeconfig"
          nfs_server_packages: "{{ services }}/nfs-server.tar"
          site_lab_services: "{{ services }}"
      vars:
        services: "{{ site_lab_fetch.stdout | default('') }}"
        lab: "{{ site_lab_env.stdout | from_json }}"
        # Without nodes, the machines' addresses must not be looked for on the real network.
        way_in: "{{ {'config_file': lab.ssh_config} if lab.nodes else {'options': {'ProxyCommand': 'false'}} }}"
        # Credentials, Terraform's settings and proxies, none of which is meant for the lab.
        real_settings: >-
          {{ query('lines', "awk 'BEGIN { for (name in ENVIRON) print name }'")
             | select('match', '(?i)(VCD|TF|OS|AWS)_|.*_proxy$') | list }}

    # Only the configuration: a state or variables that were left beside the example are not the lab's.
    - name: Copy the example into the lab's home
      ansible.builtin.copy:
        src: "{{ original }}"
        dest: "{{ duplicate | dirname }}/"
        mode: "0644"
      loop: "{{ folders | product(['main.tf', 'variables.tf']) | map('join') }}"
      vars:
        # The default is in the account's home, which some accounts lack.
        ansible_remote_tmp: "{{ site_lab.home }}/tmp"
        folders: "{{ [''] + site_own.modules }}"
        original: "{{ site_example }}/{{ item }}"
        duplicate: "{{ groundwork_project }}/{{ item }}"
      # The module would find the same, at half a second a file.
      when: duplicate is not file or lookup('file', duplicate) != lookup('file', original)

    - name: Write the lab's inventory file
      ansible.builtin.copy:
        content: "{{ inventory | to_nice_yaml }}"
        dest: "{{ groundwork_project }}/groundwork.yml"
        mode: "0644"
      vars:
        ansible_remote_tmp: "{{ site_lab.home }}/tmp"
        inventory:
          plugin: groundwork.infra.hosts
          groundwork_groups: "{{ groundwork_groups }}"
          groundwork_ssh: "{{ groundwork_ssh }}"
