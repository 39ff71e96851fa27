"""Lists the hosts for a running play. Its documentation is in modules/hosts.py."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..doc_fragments.project import ModuleDocFragment as Shared
from ..modules.hosts import DOCUMENTATION
from ..plugin_utils.adapter import ControllerAction, chosen_state, documented_options, plain
from ..plugin_utils.hosts.build import LINEAGE, build_inventory
from ..plugin_utils.hosts.mapping import HostMapping
from ..plugin_utils.hosts.names import EVERY_HOST
from ..plugin_utils.hosts.play import for_play


class ActionModule(ControllerAction):
    ARGUMENTS = documented_options(DOCUMENTATION, Shared.DOCUMENTATION, Shared.MAPPING)

    def act(self, arguments: dict[str, Any], task_vars: Mapping[str, Any]) -> dict[str, Any]:
        mapping = HostMapping(arguments["groundwork_groups"], arguments["groundwork_ssh"])
        folder = self.path(arguments["project_path"])
        state = chosen_state(folder, arguments.get, self.environment())
        present = set(plain(task_vars["groups"].get(EVERY_HOST, [])))

        def lineage_of(name: str) -> Any:
            return plain(task_vars["hostvars"][name].get(LINEAGE)) if name in present else None

        inventory = build_inventory(state, mapping, folder, lineage_of)
        for warning in inventory.warnings:
            self._display.warning(warning)
        return for_play(inventory, mapping, arguments["configure"])
