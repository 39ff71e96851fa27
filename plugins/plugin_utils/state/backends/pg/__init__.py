"""State in PostgreSQL, in Terraform's table and under its advisory locks."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ...format import empty_state
from ..interface import DEFAULT_WORKSPACE
from ..lease import lease_seconds
from ..settings import Settings
from .database import Database
from .storage import PgStorage


class PgBackend:
    def __init__(self, given: Settings, folder: Path, environment: Mapping[str, str]) -> None:
        self._database = Database(given, environment)
        self._lease = lease_seconds(environment)
        self.name = self._database.name

    def storage(self, workspace: str) -> PgStorage:
        return PgStorage(self._database, workspace, self._lease)

    def workspaces(self) -> list[str]:
        with self._database.connect() as session:
            names = {name for (name,) in session.select("SELECT name FROM {states}")}
        return [DEFAULT_WORKSPACE, *sorted(names - {DEFAULT_WORKSPACE})]

    def create_workspace(self, name: str) -> None:
        with self._database.connect() as session:
            self._database.prepare(session)
            insert = "INSERT INTO {states} (name, data) VALUES (%s, %s) ON CONFLICT (name) DO NOTHING"
            session.run(insert, name, empty_state().decode())

    def delete_workspace(self, name: str) -> None:
        with self._database.connect() as session:
            self._database.prepare(session)
            with session.transaction():
                session.run("DELETE FROM {records} WHERE name = %s", name)
                session.run("DELETE FROM {states} WHERE name = %s", name)
