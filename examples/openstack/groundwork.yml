---
# The inventory of this folder's state: ansible-inventory -i groundwork.yml --graph
plugin: groundwork.infra.hosts
mapping_file: settings.yml
