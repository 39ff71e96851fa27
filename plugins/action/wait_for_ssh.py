"""Waits for a login. Its documentation is in modules/wait_for_ssh.py."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError

from ..modules.wait_for_ssh import DOCUMENTATION
from ..plugin_utils.adapter import ControllerAction, documented_options
from ..plugin_utils.lang.diagnostics import error

_PAUSE_SECONDS = 1
_KEY_REFUSED = "Host key verification failed"


class ActionModule(ControllerAction):
    _requires_connection = True

    ARGUMENTS = documented_options(DOCUMENTATION)

    def act(self, arguments: dict[str, Any], task_vars: Mapping[str, Any]) -> dict[str, Any]:
        host = self.host(task_vars)
        start = time.monotonic()
        while (problem := self._try_login()) is not None:
            if _KEY_REFUSED in problem:
                raise error(f"The SSH host key of {host} is not trusted", problem)
            if time.monotonic() - start >= arguments["timeout"]:
                raise error(f"{host} accepted no login in {arguments['timeout']} seconds", problem)
            time.sleep(_PAUSE_SECONDS)
        return {"elapsed": int(time.monotonic() - start)}

    def _try_login(self) -> str | None:
        try:
            result = self._low_level_execute_command("true", sudoable=False)
        except AnsibleError as problem:
            return str(problem)
        # Cloud images answer the wrong user with advice in place of a shell.
        return f"{result['stdout']}{result['stderr']}".strip() if result["rc"] else None
