---
provision_wait: true
provision_wait_timeout: 600
