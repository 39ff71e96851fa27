from __future__ import annotations

import base64
from collections.abc import Mapping
from typing import Any

from ..modules.kubernetes_kubeconfig import DOCUMENTATION
from ..plugin_utils.adapter import ControllerAction, documented_options
from ..plugin_utils.kubernetes import kubeconfig
from ..plugin_utils.lang.diagnostics import error


class ActionModule(ControllerAction):
    ARGUMENTS = documented_options(DOCUMENTATION)

    def act(self, arguments: dict[str, Any], task_vars: Mapping[str, Any]) -> dict[str, Any]:
        path, name, server = self.path(arguments["path"]), arguments["name"], arguments["server"]
        if self._task.check_mode:
            changed = True
        elif arguments["admin_conf"]:
            changed = kubeconfig.update(path, name, server, base64.b64decode(arguments["admin_conf"]))
        else:
            raise error("Invalid arguments", "admin_conf is required outside check mode")
        diff = {"diff": {"prepared": f"write {path} for {server}"}} if changed and self._task.diff else {}
        return {"changed": changed, "path": str(path), **diff}
