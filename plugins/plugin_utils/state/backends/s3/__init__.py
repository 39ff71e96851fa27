"""State in an S3 bucket, or in Ceph or MinIO, under the keys that Terraform uses."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...format import empty_state
from ..interface import DEFAULT_WORKSPACE
from ..lease import lease_seconds
from .bucket import Bucket, Changed
from .settings import read_settings
from .storage import S3Storage


class S3Backend:
    def __init__(self, given: Mapping[str, object], folder: Path, environment: Mapping[str, str]) -> None:
        settings = read_settings(given, environment)
        self._bucket = Bucket(settings, folder, environment)
        self._key: str = settings["key"]
        self._prefix: str = settings["workspace_key_prefix"]
        self._lease = lease_seconds(environment) if settings["use_lockfile"] else None
        self.name = f"{self._bucket.describe(self._key)} (workspaces in {self._prefix}/)"

    def _key_of(self, workspace: str) -> str:
        if workspace == DEFAULT_WORKSPACE:
            return self._key
        return posixpath.normpath(posixpath.join(self._prefix, workspace, self._key))

    def storage(self, workspace: str) -> S3Storage:
        return S3Storage(self._bucket, self._key_of(workspace), self._lease)

    def workspaces(self) -> list[str]:
        start = f"{self._prefix}/" if self._prefix else ""
        # Like Terraform, allow for credentials that reach only the default workspace.
        keys = self._bucket.keys(start, unless_denied=self._prefix == "env:")
        parts = [key.removeprefix(start).partition("/") for key in keys]
        return [
            DEFAULT_WORKSPACE,
            *sorted({name for name, _, key in parts if key == self._key} - {DEFAULT_WORKSPACE}),
        ]

    def create_workspace(self, name: str) -> None:
        with suppress(Changed):
            self._bucket.replace(self._key_of(name), empty_state(), None)

    def delete_workspace(self, name: str) -> None:
        self.storage(name).delete()
