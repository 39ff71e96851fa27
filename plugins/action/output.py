"""Reads outputs. Its documentation is in modules/output.py."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from ..doc_fragments.project import ModuleDocFragment as Shared
from ..modules.output import DOCUMENTATION
from ..plugin_utils.adapter import ControllerAction, chosen_state, documented_options
from ..plugin_utils.outputs import listed_outputs, output_text, output_value


class ActionModule(ControllerAction):
    ARGUMENTS = documented_options(DOCUMENTATION, Shared.DOCUMENTATION, Shared.BINARY_PATH)
    RULES: ClassVar = {"required_if": [("format", "raw", ["name"])]}

    def act(self, arguments: dict[str, Any], task_vars: Mapping[str, Any]) -> dict[str, Any]:
        state = chosen_state(self.path(arguments["project_path"]), arguments.get, self.environment())
        if arguments["name"] is None:
            return {"outputs": listed_outputs(state)}
        read = output_text if arguments["format"] == "raw" else output_value
        return {"value": read(state, arguments["name"])}
