---
- name: Lay out the data disks
  become: true
  groundwork.infra.disk_layout:
    layout: "{{ disks_layout }}"
    inventory: "{{ groundwork_disks | default([], true) }}"
    wait: "{{ disks_wait }}"
  register: disks_result
  when: disks_layout | default([], true) | length > 0
