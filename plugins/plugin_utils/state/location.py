"""Which backend and workspace a folder uses, and the record of that which `init` keeps, as Terraform does."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ..lang.diagnostics import did_you_mean, error
from .backends.interface import DEFAULT_WORKSPACE, Backend, Storage
from .backends.local import LocalBackend, LocalStorage
from .files import write_private
from .model import Json

if TYPE_CHECKING:
    from ..config.backend import BackendBlock

_MAY_DECLARE_BACKEND = re.compile(rb'\bbackend\b|\bcloud"?\s*[:{]')
_WORKSPACE_NAME = re.compile(r"(?!\.\.?\Z)[\w.~$&+:=@-]+", re.ASCII)


def check_workspace_name(name: str) -> str:
    if not _WORKSPACE_NAME.fullmatch(name):
        raise error("Invalid workspace name", f"{name!r} must hold only characters that are safe in a URL.")
    return name


class Location:
    def __init__(
        self,
        folder: Path,
        environment: Mapping[str, str],
        workspace: str | None = None,
        state_file: Path | None = None,
    ) -> None:
        if not folder.is_dir():
            raise error("No such project folder", f"{folder} is not a folder.")
        self.folder = folder
        self.data_folder = folder / environment.get("TF_DATA_DIR", ".terraform")
        self._state_file = state_file
        self._selection = self.data_folder / "environment"
        self._record = self.data_folder / "terraform.tfstate"
        self.workspace = check_workspace_name(
            workspace or environment.get("TF_WORKSPACE") or self._selected_workspace()
        )

    def _selected_workspace(self) -> str:
        selected = self._selection.read_text("utf-8-sig").strip() if self._selection.exists() else ""
        return selected or DEFAULT_WORKSPACE

    def select_workspace(self, name: str) -> None:
        self.data_folder.mkdir(parents=True, exist_ok=True)
        self._selection.write_text(check_workspace_name(name))
        self.workspace = name

    def delete_workspace(self, name: str) -> None:
        self.backend().delete_workspace(name)
        if self._selected_workspace() == name:
            self._selection.unlink()

    def storage(self) -> Storage:
        backend = self.backend()
        if self._state_file:
            return LocalStorage(self.folder / self._state_file)
        return backend.storage(self.workspace)

    def backend(self) -> Backend:
        declared, recorded = self._declared(), self._recorded()
        if recorded is None:
            backend = self._open(declared, {})
            if declared:
                self._carry_over(LocalBackend(self.folder, {}), backend, migrate=False)
            return backend
        if not _agree(declared, recorded):
            raise error(
                "Backend configuration changed",
                "The backend block differs from the one that this folder was initialised with, so the state "
                'may be elsewhere. Run "groundwork init -migrate-state" to copy the state over, or '
                '"groundwork init -reconfigure" (the provision option init_reconfigure) to leave it behind.',
                declared.span if declared else None,
            )
        return self._open(declared, recorded["config"])

    def initialise(
        self, overrides: Mapping[str, Json], *, reconfigure: bool = False, migrate: bool = False
    ) -> None:
        """Record the backend. State is left behind only on request: an empty one rebuilds everything."""
        declared, recorded = self._declared(), self._recorded()
        if declared is None and overrides:
            raise error(
                "Missing backend configuration",
                'Backend settings were given, but the configuration has no "backend" block to take them.',
            )
        if recorded and not reconfigure and _agree(declared, recorded):
            overrides = {**recorded["config"], **overrides}
        new = self._open(declared, overrides)
        if not reconfigure:
            if recorded and recorded["type"] != "local":
                raise error(
                    "Unsupported backend",
                    f'This folder was set up for the "{recorded["type"]}" backend, which cannot be read.',
                )
            self._carry_over(LocalBackend(self.folder, recorded["config"] if recorded else {}), new, migrate)
        if declared is None:
            self._record.unlink(missing_ok=True)
            return
        settings = dict.fromkeys(LocalBackend.SETTINGS) | declared.settings | dict(overrides)
        record = {"type": declared.type, "config": settings, "hash": 0, "declared": declared.settings}
        if record != recorded:
            self.data_folder.mkdir(parents=True, exist_ok=True)
            write_private(self._record, json.dumps({"version": 3, "backend": record}, indent=2).encode())

    def _carry_over(self, old: Backend, new: Backend, migrate: bool) -> None:
        for workspace in old.workspaces():
            source, target = old.storage(workspace), new.storage(workspace)
            if source.name == target.name or (snapshot := source.read()).state is None:
                continue
            existing = target.read()
            # With no record of an earlier backend, a state at the new place is the one in use.
            if existing == snapshot or (existing.state and not self._record.exists()):
                continue
            if not migrate or existing.state is not None:
                advice = (
                    f"{target.name} holds a state too, so choose one by hand"
                    if existing.state
                    else 'Run "groundwork init -migrate-state" to copy it'
                )
                raise error(
                    "Backend configuration changed",
                    f"The state is in {source.name}, but the backend now points at {target.name}. {advice}; "
                    '"groundwork init -reconfigure" (for provision, init_reconfigure) leaves it behind.',
                )
            target.write_state(snapshot.state)
            target.write_journal(snapshot.journal)

    def _declared(self) -> BackendBlock | None:
        # Most folders declare none, and the inventory should not load the parser to learn that.
        files = [*self.folder.glob("[!.]*.tf"), *self.folder.glob("[!.]*.tf.json")]
        if not any(path.is_file() and _MAY_DECLARE_BACKEND.search(path.read_bytes()) for path in files):
            return None
        from ..config.backend import read_backend_block

        return read_backend_block(self.folder)

    def _recorded(self) -> Json:
        if not self._record.exists():
            return None
        try:
            record = json.loads(self._record.read_bytes()).get("backend")
            return record and {**record, "type": record["type"], "config": dict(record["config"])}
        except (ValueError, AttributeError, LookupError, TypeError):
            raise error(
                "The backend record is damaged", f'Delete {self._record} and run "groundwork init" again.'
            ) from None

    def _open(self, declared: BackendBlock | None, overrides: Mapping[str, Json]) -> Backend:
        if declared is None:
            return LocalBackend(self.folder, {})
        if declared.type != "local":
            raise error(
                "Unsupported backend",
                f'State cannot be kept in the "{declared.type}" backend; only "local" is supported.',
                declared.span,
            )
        settings = {**declared.settings, **overrides}
        for name in settings.keys() - set(LocalBackend.SETTINGS):
            raise error(
                "Unsupported argument",
                f'The local backend has no setting "{name}".{did_you_mean(name, LocalBackend.SETTINGS)}',
                declared.span,
            )
        return LocalBackend(self.folder, settings)


def _agree(declared: BackendBlock | None, recorded: Json) -> bool:
    if declared is None or declared.type != recorded["type"]:
        return False
    if "declared" in recorded:
        return bool(recorded["declared"] == declared.settings)
    # Terraform's record holds only the settings in force.
    return all(recorded["config"].get(name) == value for name, value in declared.settings.items())
