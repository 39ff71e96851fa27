from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):  # type: ignore[misc]
    """Runs the module, and runs it again with the bundle's files if it asks for any."""

    def run(self, tmp: None = None, task_vars: Mapping[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        try:
            result = self._prepare({}, task_vars)
            if "needed" in result:
                result = self._prepare(self._upload(result["needed"]), task_vars)
            if "needed" in result:
                return {"failed": True, "msg": "The host changed while files were sent to it. Run again."}
            return result
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def _prepare(self, uploads: Mapping[str, str], task_vars: Mapping[str, Any] | None) -> dict[str, Any]:
        arguments = {**self._task.args, "uploads": uploads}
        return dict(self._execute_module("groundwork.infra.kubernetes_host", arguments, task_vars=task_vars))

    def _upload(self, needed: list[str]) -> dict[str, str]:
        # The host says which files it needs, but can name only those that the task offers.
        offered = [item["source"] for key in ("artifacts", "images") for item in self._task.args.get(key, ())]
        folder = self._connection._shell.tmpdir or self._make_tmp_path()
        uploads = {source: f"{folder}/{number}" for number, source in enumerate(offered) if source in needed}
        for source, target in uploads.items():
            self._transfer_file(f"{Path(self._task.args['bundle'], source)}", target)
        return uploads
