"""Terraform's lock file, to which ours adds a heartbeat."""

from __future__ import annotations

import json
from contextlib import suppress

from ..interface import BackendFailure, Holder, LockLost, parse_holder
from ..lease import Heartbeat, ended_here, lease_of, this_process
from .bucket import Bucket, Changed, Stored


class LockFile:
    def __init__(self, bucket: Bucket, state_key: str, lease: int) -> None:
        self._bucket = bucket
        self._name = bucket.describe(state_key)
        self._key = f"{state_key}.tflock"
        self._lease = lease
        self._holder: Holder = {}
        self._heartbeat: Heartbeat | None = None

    def holder(self) -> Holder | None:
        found = self._bucket.get(self._key)
        return parse_holder(found.content) if found else None

    def try_lock(self, holder: Holder) -> Holder | None:
        self._holder = {**holder, "Path": self._name, "Lease": str(self._lease), "Process": this_process()}
        found = self._bucket.get(self._key)
        if found and not _abandoned(found):
            return parse_holder(found.content)
        try:
            self._bucket.replace(self._key, self._content(0), found.tag if found else None)
        except Changed:
            return self.holder() or {}
        self._require_conditions()
        self._heartbeat = Heartbeat(self._renew, self._lease)
        return None

    def _require_conditions(self) -> None:
        """A server that ignores the condition would give the lock to everyone."""
        with suppress(Changed):
            self._bucket.put(self._key, self._content(0), IfNoneMatch="*")
            self._bucket.delete(self._key)
            raise BackendFailure(
                f"The server of {self._name} ignores conditional writes, so it cannot hold a lock. "
                "Upgrade it, or set use_lockfile = false and see to it that only one run works at a time"
            )

    def _content(self, beat: int) -> bytes:
        return json.dumps({**self._holder, "Heartbeat": str(beat)}).encode()

    def _own(self) -> Stored:
        found = self._bucket.get(self._key)
        if not found or parse_holder(found.content).get("ID") != self._holder["ID"]:
            raise LockLost(self._name)
        return found

    def _renew(self, beat: int) -> None:
        self._bucket.replace(self._key, self._content(beat), self._own().tag)

    def confirm(self) -> None:
        """Ask the server whether the lock is still ours."""
        if self._heartbeat:
            self._own()

    def check(self) -> None:
        if self._heartbeat:
            self._heartbeat.check()

    def unlock(self) -> None:
        heartbeat, self._heartbeat = self._heartbeat, None
        if heartbeat:
            heartbeat.stop()
            with suppress(LockLost, Changed):
                self._bucket.delete(self._key, self._own().tag)

    def break_lock(self, holder: Holder) -> None:
        # A live holder's heartbeat may come in between.
        while (found := self._bucket.get(self._key)) and parse_holder(found.content).get("ID") in (
            holder["ID"],
            None,
        ):
            with suppress(Changed):
                self._bucket.delete(self._key, found.tag)
                return


def _abandoned(lock: Stored) -> bool:
    holder = parse_holder(lock.content)
    lease = lease_of(holder)
    return lease is not None and (lock.age > lease or ended_here(holder))
