from __future__ import annotations

DOCUMENTATION = r"""
name: hosts
short_description: The machines in a project's state
description:
  - Makes a host of every machine in every module of a state, with its address and its disks in order.
  - It reads state alone, so it needs no cloud credentials. Before the first apply it is empty.
  - The name of the file must end in C(groundwork.yml) or C(groundwork.yaml).
options:
  plugin:
    description: Marks the file as this plugin's.
    type: str
    required: true
    choices: [groundwork.infra.hosts]
  project_path:
    description: The folder of the root module. A relative path starts at the folder of the inventory file.
    type: str
    default: .
  mapping_file:
    description:
      - A YAML file of variables from which O(groundwork_groups) and O(groundwork_ssh) are read, so that
        the role C(groundwork.infra.provision) can use the same ones. What the inventory file says wins.
      - A relative path starts at the folder of the inventory file.
    type: str
extends_documentation_fragment:
  - groundwork.infra.project
  - groundwork.infra.project.mapping
  - ansible.builtin.constructed
author: Groundwork contributors
"""

EXAMPLES = r"""
# production.groundwork.yml
plugin: groundwork.infra.hosts
project_path: infrastructure
groundwork_groups:
  kube_control_plane: [module.control_plane]
  kube_node: [module.worker, "vcd_vm.gpu[*]"]
groundwork_ssh:
  - user: debian
    private_key_file: ~/.ssh/production
  - match: module.worker
    bastion: {output: bastion_address}
keyed_groups:
  - key: groundwork_metadata.team
    prefix: team
"""

import os
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.plugins.inventory import BaseInventoryPlugin, Constructable

from ..plugin_utils.adapter import (
    chosen_state,
    load_variables,
    never_templated,
    plain,
    refuse_unknown_options,
)
from ..plugin_utils.hosts.build import LINEAGE, build_inventory
from ..plugin_utils.hosts.mapping import HostMapping
from ..plugin_utils.hosts.model import Inventory
from ..plugin_utils.lang.diagnostics import GroundworkError, error

_MAPPING_OPTIONS = ("groundwork_groups", "groundwork_ssh")


class InventoryModule(BaseInventoryPlugin, Constructable):  # type: ignore[misc]
    NAME = "groundwork.infra.hosts"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith(("groundwork.yml", "groundwork.yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        written = self._read_config_data(path)
        here = Path(plain(path)).absolute().parent
        try:
            refuse_unknown_options(written, self.option_definitions)
            mapping = self._mapping(here)
            folder = here / Path(plain(self.get_option("project_path"))).expanduser()
            state = chosen_state(folder, self.get_option, os.environ)
            found = build_inventory(state, mapping, folder, self._lineage_of)
        except GroundworkError as problem:
            raise AnsibleParserError(str(problem)) from None
        for warning in found.warnings:
            self.display.warning(warning)
        self._add(found)
        self._construct(found)

    def _mapping(self, here: Path) -> HostMapping:
        variables: Any = {}
        if name := self.get_option("mapping_file"):
            path = here / Path(plain(name)).expanduser()
            variables = load_variables(self.loader, path) if path.is_file() else None
            if not isinstance(variables, dict) or variables.keys().isdisjoint(_MAPPING_OPTIONS):
                raise error(
                    "Invalid mapping_file", f"{path} is no file that sets {' or '.join(_MAPPING_OPTIONS)}."
                )
        # Templates are filled in as a play would, from the file's other variables and the extra ones.
        self.templar.available_variables = variables = variables | self._vars
        given = {name: self.get_option(name) for name in _MAPPING_OPTIONS}
        chosen = [variables.get(name) if value is None else value for name, value in given.items()]
        return HostMapping(*plain(self.templar.template(chosen)))

    def _lineage_of(self, name: str) -> Any:
        host = self.inventory.hosts.get(name)
        return host and host.vars.get(LINEAGE)

    def _add(self, found: Inventory) -> None:
        # Through the objects, since set_variable(name) takes a host for the group of the same name.
        groups = {name: self.inventory.groups[self.inventory.add_group(name)] for name in found.groups}
        for name, group in found.groups.items():
            groups[name].vars.update(never_templated(group.variables))
            for child in group.children:
                groups[name].add_child_group(groups[child])
        for host in found.hosts.values():
            added = self.inventory.hosts[self.inventory.add_host(never_templated(host.name))]
            added.vars.update(never_templated(host.variables))
            for name in host.groups:
                groups[name].add_host(added)

    def _construct(self, found: Inventory) -> None:
        compose, groups, keyed_groups = map(self.get_option, ("compose", "groups", "keyed_groups"))
        if not (compose or groups or keyed_groups):
            return
        strict = self.get_option("strict")
        for name in found.hosts:
            self._set_composite_vars(compose, self.inventory.hosts[name].get_vars(), name, strict)
            self._add_host_to_composed_groups(groups, {}, name, strict)
            self._add_host_to_keyed_groups(keyed_groups, {}, name, strict)
