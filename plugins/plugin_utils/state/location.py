"""Which backend and workspace a folder uses."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..lang.diagnostics import GroundworkError, error
from .backends.catalog import open_backend
from .backends.interface import DEFAULT_WORKSPACE, Backend, Storage
from .backends.local import LocalBackend, LocalStorage
from .backends.settings import is_secret, same, without_nulls
from .locking import locked
from .model import Json
from .record import Record, digest, read_record, write_record

if TYPE_CHECKING:
    from ..config.backend import BackendBlock

# AWX's credential type "Terraform backend configuration" sets it.
_SETTINGS_FILE = "TF_BACKEND_CONFIG_FILE"
_MAY_DECLARE_BACKEND = re.compile(rb'\bbackend\b|\bcloud"?\s*[:{]')
_WORKSPACE_NAME = re.compile(r"(?!\.\.?\Z)[\w.~$&+:=@-]+", re.ASCII)
_CURES = (
    'Run "groundwork init -migrate-state" to copy the state over, or '
    '"groundwork init -reconfigure" (the provision option init_reconfigure) to leave it behind.'
)


def check_workspace_name(name: str) -> str:
    if not _WORKSPACE_NAME.fullmatch(name):
        raise error("Invalid workspace name", f"{name!r} must hold only characters that are safe in a URL.")
    return name


class Location:
    """Later settings win: the block's, those that `init` recorded, TF_BACKEND_CONFIG_FILE's, `settings`."""

    def __init__(
        self,
        folder: Path,
        environment: Mapping[str, str],
        workspace: str | None = None,
        state_file: Path | None = None,
        settings: Mapping[str, Json] = {},
    ) -> None:
        if not folder.is_dir():
            raise error("No such project folder", f"{folder} is not a folder.")
        self.folder = folder
        self.data_folder = folder / environment.get("TF_DATA_DIR", ".terraform")
        self._environment = environment
        self._state_file = state_file
        self._settings = settings
        self._selection = self.data_folder / "environment"
        self._record = self.data_folder / "terraform.tfstate"
        self._backend: Backend | None = None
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
        if not self._state_file:
            return self.backend().storage(self.workspace)
        path, declared = self.folder / self._state_file, self._declared
        if declared and declared.type != "local" and not path.exists():
            detail = (
                f'{path} does not exist, and the state of this project is in its "{declared.type}" backend.'
            )
            raise error("No such state file", detail)
        return LocalStorage(path)

    def backend(self) -> Backend:
        if self._backend is None:
            self._backend = self._backend_in_use(read_record(self._record))
        return self._backend

    def _backend_in_use(self, record: Record | None) -> Backend:
        declared, given = self._declared, {**self._from_file, **self._settings}
        if record is None:
            backend = self._open(given)
            if declared:
                self._refuse_to_strand(None, backend)
            return backend
        if not record.is_of(declared):
            detail = "The backend block differs from the one that this folder was initialised with"
            raise error(
                "Backend configuration changed",
                f"{detail}, so the state may be elsewhere. {_CURES}",
                declared.span if declared else None,
            )
        backend = self._open(record.settings | given)
        if given or record.withheld:
            place = record.place or self._open(record.settings).name
            if backend.name != place:
                raise _moved(place, backend)
        return backend

    def initialise(
        self,
        overrides: Mapping[str, Json],
        *,
        reconfigure: bool = False,
        migrate: bool = False,
        keep_credentials: bool = True,
        lock_timeout: float | None = 0,
    ) -> None:
        """Record the backend. State is left behind only on request. No `lock_timeout` means no locks."""
        declared, record = self._declared, read_record(self._record)
        overrides = {**self._settings, **overrides}
        earlier = record.settings if record and not reconfigure and record.is_of(declared) else {}
        given = {**earlier, **self._from_file, **overrides}
        new = self._open(given)
        settings = without_nulls({**(declared.settings if declared else {}), **given})
        if migrate:
            self._migrate(record, settings, new, lock_timeout)
        elif not reconfigure and (record or declared):
            self._refuse_to_strand(record, new, settings)
        self._backend = new
        if declared is None:
            self._record.unlink(missing_ok=True)
            return
        # Terraform's own record, rewritten, would send Terraform back to its init.
        if record and earlier and record.block is None and same(record.settings, settings):
            return
        allowed = {**earlier, **(declared.settings | overrides if keep_credentials else {})}
        withheld = [
            name for name, value in settings.items() if is_secret(name, value) and allowed.get(name) != value
        ]
        kept = {name: value for name, value in settings.items() if name not in withheld}
        updated = Record(declared.type, kept, digest(declared.settings), new.name, tuple(sorted(withheld)))
        if updated != record:
            write_record(self._record, updated)

    def _refuse_to_strand(
        self, record: Record | None, new: Backend, settings: Mapping[str, Json] = {}
    ) -> None:
        if old := self._earlier_backend(record, settings, new):
            from .migration import refuse_to_strand

            refuse_to_strand(old, new, was_in_use=record is not None)

    def _migrate(
        self, record: Record | None, settings: Mapping[str, Json], new: Backend, timeout: float | None
    ) -> None:
        if old := self._earlier_backend(record, settings, new):
            from .migration import migrate

            migrate(
                old,
                new,
                lambda storage: (
                    nullcontext()
                    if timeout is None
                    else locked(storage, "migration", timeout, self._environment)
                ),
            )

    def _earlier_backend(
        self, record: Record | None, settings: Mapping[str, Json], new: Backend
    ) -> Backend | None:
        """Where the state was, if that is elsewhere. Withheld credentials are taken from `settings`."""
        if record is None:
            old: Backend = LocalBackend({}, self.folder, self._environment)
        elif record.place == new.name:
            return None
        else:
            credentials = {name: settings.get(name) for name in record.withheld}
            try:
                old = open_backend(record.type, record.settings | credentials, self.folder, self._environment)
            except GroundworkError:
                if not record.place:
                    raise
                raise _moved(record.place, new, reachable=False) from None
            if record.place and old.name != record.place:
                raise _moved(record.place, new, reachable=False)
        return None if old.name == new.name else old

    @cached_property
    def _declared(self) -> BackendBlock | None:
        # Most folders declare none, and the inventory should not load the parser to learn that.
        files = [*self.folder.glob("[!.]*.tf"), *self.folder.glob("[!.]*.tf.json")]
        if not any(path.is_file() and _MAY_DECLARE_BACKEND.search(path.read_bytes()) for path in files):
            return None
        from ..config.backend import read_backend_block

        return read_backend_block(self.folder)

    @cached_property
    def _from_file(self) -> dict[str, Json]:
        if not self._environment.get(_SETTINGS_FILE):
            return {}
        from ..config.backend import read_backend_file

        return read_backend_file(self.folder, self._environment[_SETTINGS_FILE])

    def _open(self, given: Mapping[str, Json]) -> Backend:
        declared = self._declared
        if declared is None:
            if given:
                source = f" in {_SETTINGS_FILE}" if self._from_file else ""
                detail = (
                    f'Settings were given{source}, but the configuration has no "backend" block to take them.'
                )
                raise error("Missing backend configuration", detail)
            return LocalBackend({}, self.folder, self._environment)
        try:
            return open_backend(declared.type, {**declared.settings, **given}, self.folder, self._environment)
        except GroundworkError as problem:
            # An excerpt of a block on one line would show its credential.
            secret = any(is_secret(*item) for item in declared.settings.items())
            raise problem.at(None if secret else declared.span) from None


def _moved(place: str, new: Backend, *, reachable: bool = True) -> GroundworkError:
    advice = _CURES
    if not reachable:
        advice = (
            'The earlier credentials were not recorded. To copy the state over, run "groundwork init '
            '-reconfigure" with the earlier settings, then "groundwork init -migrate-state" with the new. '
            "To leave it behind, use -reconfigure (the provision option init_reconfigure) with the new."
        )
    detail = f"This folder was initialised for {place}, but the settings now point at {new.name}. {advice}"
    return error("Backend configuration changed", detail)
