"""Connecting, and the tables: Terraform's for states, and ours for what goes beside them."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import psycopg
from psycopg import errors, pq, sql
from psycopg.conninfo import conninfo_to_dict

from ....lang.diagnostics import error
from ..interface import BackendFailure
from ..settings import Setting, Settings, invalid, resolve, scrub

_SETTINGS = {
    "conn_str": Setting(str, ("PG_CONN_STR",), ""),
    "schema_name": Setting(str, ("PG_SCHEMA_NAME",), "terraform_remote_state"),
    **{
        name: Setting(bool, (f"PG_{name.upper()}",))
        for name in ("skip_schema_creation", "skip_table_creation", "skip_index_creation")
    },
}
# Terraform's driver requires TLS unless told otherwise. The rest keep a dead server from hanging a run.
_DEFAULTS = {
    "sslmode": "require",
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "4",
    "tcp_user_timeout": "30000",
}
_CREATE = {
    "states": (
        "CREATE SEQUENCE IF NOT EXISTS public.global_states_id_seq AS bigint",
        "CREATE TABLE {states} (id bigint NOT NULL DEFAULT nextval('public.global_states_id_seq') "
        "PRIMARY KEY, name text UNIQUE, data text)",
    ),
    "groundwork_records": (
        "CREATE TABLE {records} (name text, kind text, position bigint, data text NOT NULL, "
        "PRIMARY KEY (name, kind, position))",
    ),
}
# A pair of keys, which cannot collide with Terraform's single ones.
_CREATION_LOCK = "SELECT pg_advisory_xact_lock(1735553648, 1)"


class Disconnected(BackendFailure):
    """The session is over, and so are its locks."""


class Database:
    def __init__(self, given: Settings, environment: Mapping[str, str]) -> None:
        self._settings = settings = resolve("pg", _SETTINGS, given, environment)
        self.schema: str = settings["schema_name"]
        self._parameters = found = _parameters(settings["conn_str"], environment)
        server = found.get("host") or found.get("hostaddr") or found.get("service") or ""
        database = found.get("dbname") or found.get("user") or ""
        if not (server or database):
            detail = (
                'The pg backend needs "conn_str": in the backend block, as a backend setting, PG_CONN_STR.'
            )
            raise error("Missing backend setting", detail)
        self.name = f"postgres://{server}:{found.get('port') or 5432}/{database}, schema {self.schema}"

    def connect(self, application: str = "groundwork") -> Session:
        parameters: dict[str, Any] = {"application_name": application, "client_encoding": "UTF8"}
        parameters = {**self._parameters, **parameters}
        try:
            connection = psycopg.connect(autocommit=True, **parameters)
        except psycopg.Error as problem:
            raise BackendFailure(self.explain(problem)) from None
        return Session(self, connection)

    def explain(self, problem: psycopg.Error) -> str:
        # The rest of a server's message may quote the statement, and so the state.
        words = problem.diag.message_primary or str(problem).partition("\n")[0]
        return f"{self.name}: {scrub(words, map(self._parameters.get, ('password', 'sslpassword')))}"

    def prepare(self, session: Session) -> None:
        """Create what is missing. A user who may create nothing can still use tables that exist."""
        if not self._missing(session):
            return
        with session.transaction():
            session.run(_CREATION_LOCK)
            missing = self._missing(session)
            statements = [statement for table in missing for statement in _CREATE[table]]
            if statements and self._settings["skip_table_creation"]:
                needed = "; ".join(session.compose(statement).as_string() for statement in statements)
                raise BackendFailure(
                    f"{self.name} lacks a table, and skip_table_creation is set. Run: {needed}"
                )
            there = session.run("SELECT 1 FROM pg_namespace WHERE nspname = %s", self.schema)
            if not there and not self._settings["skip_schema_creation"]:
                statements.insert(0, "CREATE SCHEMA {schema}")
            if "states" in missing and not self._settings["skip_index_creation"]:
                statements.append("CREATE UNIQUE INDEX states_by_name ON {states} (name)")
            for statement in statements:
                session.run(statement)

    def _missing(self, session: Session) -> list[str]:
        tables = session.run("SELECT tablename FROM pg_tables WHERE schemaname = %s", self.schema)
        return [name for name in _CREATE if (name,) not in tables]


class Session:
    """One connection, which the heartbeat's thread shares."""

    def __init__(self, database: Database, connection: psycopg.Connection[Any]) -> None:
        self._database = database
        self._connection = connection
        self._turn = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    @property
    def version(self) -> int:
        return self._connection.info.server_version // 10000

    def compose(self, statement: str, *, escaped: bool = False) -> sql.Composed:
        schema = self._database.schema.replace("%", "%%") if escaped else self._database.schema
        return sql.SQL(statement).format(
            schema=sql.Identifier(schema),
            states=sql.Identifier(schema, "states"),
            records=sql.Identifier(schema, "groundwork_records"),
        )

    def run(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        with self._using():
            return self._rows(statement, values)

    def select(self, statement: str, *values: object) -> list[tuple[Any, ...]]:
        """A table that was never created holds nothing."""
        with self._using():
            try:
                return self._rows(statement, values)
            except errors.UndefinedTable:
                return []

    def _rows(self, statement: str, values: tuple[object, ...]) -> list[tuple[Any, ...]]:
        cursor = self._connection.execute(self.compose(statement, escaped=True), values)
        return cursor.fetchall() if cursor.description else []

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._using(), self._connection.transaction():
            yield

    @contextmanager
    def _using(self) -> Iterator[None]:
        with self._turn:
            try:
                yield
            except psycopg.Error as problem:
                kind = Disconnected if self._connection.closed else BackendFailure
                raise kind(self._database.explain(problem)) from None


def _parameters(text: str, environment: Mapping[str, str]) -> dict[str, str]:
    try:
        given = {name: str(value) for name, value in conninfo_to_dict(text).items()}
    except psycopg.Error:
        given = None
    # A character that was not escaped puts the rest of the password where errors would show it.
    if (
        given is None
        or "@" in given.get("host", "")[1:] + given.get("dbname", "")
        or given.get("port", "").strip("0123456789,")
    ):
        raise invalid(
            "conn_str", "is not a PostgreSQL connection string. In a URL, percent-encode the password"
        )
    found = {}
    for option in pq.Conninfo.get_defaults():
        name, variable = option.keyword.decode(), (option.envvar or b"").decode()
        if variable in environment:
            found[name] = environment[variable]
        # libpq fills in what is left unsaid from the process's variables, which are not the task's.
        elif variable in os.environ and name not in _DEFAULTS:
            found[name] = (option.compiled or b"").decode()
    return _DEFAULTS | found | given
