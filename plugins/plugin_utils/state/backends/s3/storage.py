"""One workspace's objects.

An object cannot be appended to, so the journal is a head and numbered parts. The head's first line is a
random name that its parts share, so replacing the head drops them all at once.
"""

from __future__ import annotations

import re
import uuid
from concurrent.futures import ThreadPoolExecutor

from ..interface import Emptied, Holder, Snapshot, Storage
from .bucket import Bucket
from .client import CONNECTIONS
from .lock import LockFile


class S3Storage(Storage):
    def __init__(self, bucket: Bucket, key: str, lease: int | None) -> None:
        self.name = bucket.describe(key)
        self._bucket = bucket
        self._key = key
        self._head = f"{key}.journal"
        self._lock = LockFile(bucket, key, lease) if lease else None
        # Of the state as it was last seen.
        self._tag: str | None = None
        self._series = ""
        self._parts = 0

    def read(self) -> Snapshot:
        # The journal first: one that is older than the state is harmless, while a missed one is not.
        journal = self._read_journal()
        return Snapshot(self.read_state(), journal)

    def _read_journal(self) -> bytes:
        head = self._bucket.get(self._head)
        if head is None:
            return b""
        series, _, content = head.content.partition(b"\n")
        name = series.decode(errors="replace")
        count = len(self._bucket.keys(f"{self._head}.{name}."))
        pieces = [content]
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            for part in pool.map(self._bucket.get, [self._part(name, number) for number in range(count)]):
                if part is None:
                    break
                pieces.append(part.content)
        return b"".join(pieces)

    def _part(self, series: str, number: int) -> str:
        return f"{self._head}.{series}.{number:08}"

    def read_state(self) -> bytes | None:
        found = self._bucket.get(self._key)
        self._tag = found.tag if found else None
        if found and not found.content:
            raise Emptied(self.name)
        return found.content if found else None

    def write_state(self, content: bytes) -> None:
        self._confirm()
        self._tag = self._bucket.replace(self._key, content, self._tag)

    def write_backup(self, content: bytes) -> None:
        self._confirm()
        self._bucket.put(f"{self._key}.backup", content)

    def write_journal(self, content: bytes) -> None:
        # Seen before the lock is confirmed, so none of it can be a later holder's.
        head, parts = self._bucket.get(self._head), self._all_parts()
        self._confirm()
        self._series, self._parts = uuid.uuid4().hex, 0
        if content:
            self._bucket.replace(
                self._head, f"{self._series}\n".encode() + content, head.tag if head else None
            )
            self._confirm()
        elif head:
            self._bucket.delete(self._head, head.tag)
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            list(pool.map(self._bucket.delete, parts))

    def _all_parts(self) -> list[str]:
        form = re.compile(re.escape(self._head) + r"\.[0-9a-f]{32}\.\d{8}")
        return list(filter(form.fullmatch, self._bucket.keys(f"{self._head}.")))

    def append_journal(self, content: bytes) -> None:
        self._bucket.put(self._part(self._series, self._parts), content)
        self._parts += 1
        # If the lock is ours after the write, whoever has it next will read this part.
        self._confirm()

    def delete(self) -> None:
        self.write_journal(b"")
        self._bucket.delete(f"{self._key}.backup")
        self._bucket.delete(self._key)

    def _confirm(self) -> None:
        if self._lock:
            self._lock.confirm()

    def try_lock(self, holder: Holder) -> Holder | None:
        return self._lock.try_lock(holder) if self._lock else None

    def check_lock(self) -> None:
        if self._lock:
            self._lock.check()

    def unlock(self) -> None:
        if self._lock:
            self._lock.unlock()

    def current_holder(self, asker: Holder) -> Holder | None:
        return self._lock.holder() if self._lock else None

    def break_lock(self, holder: Holder) -> None:
        if self._lock:
            self._lock.break_lock(holder)
