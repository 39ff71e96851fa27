---
provision_folder: "{{ groundwork_project | expanduser | realpath }}"
provision_destroying: "{{ groundwork_state | default('present') == 'absent' }}"
