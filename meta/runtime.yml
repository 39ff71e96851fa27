---
requires_ansible: ">=2.16.0"
action_groups:
  groundwork: [provision, output, state, hosts]
