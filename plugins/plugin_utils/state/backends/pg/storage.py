"""One workspace's rows.

The lock is Terraform's: an advisory lock on the id of the state's row or, while there is no row, on -1. It
belongs to a session, and every write goes through that session, so a holder that lost it cannot write.
"""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..interface import Emptied, Holder, LockLost, Snapshot, Storage, parse_holder
from ..lease import Heartbeat
from .database import Database, Disconnected, Session

_NO_ROW = -1
_HOLDERS = """
    SELECT pid, application_name, usename, host(client_addr), backend_start::text
    FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND datname = current_database()
      AND (classid::bigint << 32 | objid::bigint) IN (-1, %s)
    ORDER BY classid
"""
_PUT_RECORD = """
    INSERT INTO {records} VALUES (%s, %s, 0, %s)
    ON CONFLICT (name, kind, position) DO UPDATE SET data = excluded.data
"""
_APPEND = """
    INSERT INTO {records} SELECT %s, 'journal', max(position) + 1, %s
    FROM {records} WHERE name = %s AND kind = 'journal'
"""


class PgStorage(Storage):
    def __init__(self, database: Database, workspace: str, lease: int) -> None:
        self.name = f"{database.name}, workspace {workspace}"
        self._database = database
        self._workspace = workspace
        self._lease = lease
        self._locking: Session | None = None
        self._heartbeat: Heartbeat | None = None
        self._holder: Holder = {}
        self._key = _NO_ROW

    @contextmanager
    def _session(self, writing: bool = False) -> Iterator[Session]:
        if self._locking:
            try:
                yield self._locking
            except Disconnected:
                raise LockLost(self.name) from None
            return
        with self._database.connect() as session:
            if writing:
                self._database.prepare(session)
            yield session

    def read(self) -> Snapshot:
        with self._session() as session:
            # The journal first: one that is older than the state is harmless, while a missed one is not.
            query = "SELECT data FROM {records} WHERE name = %s AND kind = 'journal' ORDER BY position"
            journal = "".join([data for (data,) in session.select(query, self._workspace)])
            return Snapshot(self._state(session), journal.encode())

    def read_state(self) -> bytes | None:
        with self._session() as session:
            return self._state(session)

    def _state(self, session: Session) -> bytes | None:
        rows = session.select("SELECT data FROM {states} WHERE name = %s", self._workspace)
        if rows and not rows[0][0]:
            raise Emptied(self.name)
        return str(rows[0][0]).encode() if rows else None

    def write_state(self, content: bytes) -> None:
        with self._session(writing=True) as session:
            ((row,),) = session.run(
                "INSERT INTO {states} (name, data) VALUES (%s, %s) "
                "ON CONFLICT (name) DO UPDATE SET data = excluded.data RETURNING id",
                self._workspace,
                content.decode(),
            )
            # The lock on -1 keeps out the runs of every workspace, so it is given up as soon as it can be.
            if self._locking and self._key == _NO_ROW and _try(session, row):
                self._key = row
                session.run("SELECT pg_advisory_unlock(-1)")

    def write_backup(self, content: bytes) -> None:
        with self._session(writing=True) as session:
            session.run(_PUT_RECORD, self._workspace, "backup", content.decode())

    def write_journal(self, content: bytes) -> None:
        with self._session(writing=True) as session, session.transaction():
            session.run("DELETE FROM {records} WHERE name = %s AND kind = 'journal'", self._workspace)
            if content:
                session.run(_PUT_RECORD, self._workspace, "journal", content.decode())

    def append_journal(self, content: bytes) -> None:
        with self._session(writing=True) as session:
            session.run(_APPEND, self._workspace, content.decode(), self._workspace)

    def try_lock(self, holder: Holder) -> Holder | None:
        session = self._database.connect(f"groundwork {holder['ID']}")
        try:
            self._expire_when_silent(session)
            self._database.prepare(session)
            if not self._take(session):
                return self._describe_holder(session) or {}
            self._holder = {**holder, "Path": self.name, "Lease": str(self._lease)}
            session.run(_PUT_RECORD, self._workspace, "lock", self._record(0))
            self._locking = session
        finally:
            if not self._locking:
                session.close()
        self._heartbeat = Heartbeat(self._renew, self._lease)
        return None

    def _expire_when_silent(self, session: Session) -> None:
        """The server itself then ends the session of a holder whose machine is frozen or gone."""
        limits = {"tcp_keepalives_idle": self._lease // 2, "tcp_keepalives_interval": self._lease // 4 or 1}
        limits |= {"tcp_keepalives_count": 2, "idle_in_transaction_session_timeout": self._lease * 1000}
        if session.version >= 14:
            limits["idle_session_timeout"] = self._lease * 1000
        query = "SELECT set_config(key, value, false) FROM json_each_text(%s::json)"
        session.run(query, json.dumps(limits))

    def _row(self, session: Session) -> int:
        rows = session.select("SELECT id FROM {states} WHERE name = %s", self._workspace)
        return int(rows[0][0]) if rows else _NO_ROW

    def _take(self, session: Session) -> bool:
        self._key = key = self._row(session)
        if key != _NO_ROW and not _try(session, key):
            return False
        # Whoever locks any workspace holds -1 for a moment.
        for pause in (0.05, 0.1, 0.2, 0):
            if _try(session, _NO_ROW):
                break
            time.sleep(pause)
        else:
            return False
        if self._row(session) != key:
            session.run("SELECT pg_advisory_unlock_all()")
            return self._take(session)
        if key != _NO_ROW:
            session.run("SELECT pg_advisory_unlock(-1)")
        return True

    def _record(self, beat: int) -> str:
        return json.dumps({**self._holder, "Heartbeat": str(beat)})

    def _renew(self, beat: int) -> None:
        with self._session() as session:
            update = "UPDATE {records} SET data = %s WHERE name = %s AND kind = 'lock'"
            session.run(update, self._record(beat), self._workspace)

    def check_lock(self) -> None:
        if self._heartbeat:
            self._heartbeat.check()

    def unlock(self) -> None:
        if not (self._locking and self._heartbeat):
            return
        self._heartbeat.stop()
        with self._locking as session, suppress(OSError):
            self._locking = self._heartbeat = None
            session.run("DELETE FROM {records} WHERE name = %s AND kind = 'lock'", self._workspace)
            # Closing would do it too, but not before the next run may ask.
            session.run("SELECT pg_advisory_unlock_all()")

    def current_holder(self, asker: Holder) -> Holder | None:
        with self._database.connect() as session:
            return self._describe_holder(session)

    def _describe_holder(self, session: Session) -> Holder | None:
        ((own,),) = session.run("SELECT pg_backend_pid()")
        for pid, application, user, address, since in session.run(_HOLDERS, self._row(session)):
            if pid == own:
                continue
            for (record,) in session.select("SELECT data FROM {records} WHERE kind = 'lock'"):
                if f"groundwork {(holder := parse_holder(record)).get('ID')}" == application:
                    return {**holder, "Session": str(pid)}
            # Terraform leaves no record, so the server's own has to do.
            who = f"{user}@{address}" if address else user
            facts = {
                "ID": f"session-{pid}",
                "Who": who,
                "Info": application,
                "Created": since,
                "Session": pid,
            }
            return {name: str(value) for name, value in facts.items() if value}
        return None

    def break_lock(self, holder: Holder) -> None:
        with self._database.connect() as session:
            # With a second argument it waits until the session has ended.
            wait = ", 10000" if session.version >= 14 else ""
            session.run(f"SELECT pg_terminate_backend(%s::int{wait})", holder["Session"])


def _try(session: Session, key: int) -> bool:
    return bool(session.run("SELECT pg_try_advisory_lock(%s::bigint)", key)[0][0])
