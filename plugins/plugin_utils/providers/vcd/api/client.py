"""Reads, writes and tasks, on behalf of one operation of the engine."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from threading import Lock
from typing import Any, NamedTuple, TypeAlias, TypeVar
from urllib.parse import quote

from ...interface import Operation
from . import documents as xml
from .documents import Element
from .errors import NoAnswer, Refusal
from .session import Session, document_of

T = TypeVar("T")

_UNFINISHED = ("queued", "preRunning", "running")
_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.05, 3.0
_RESENDS = 2
# Another tool's task can keep a vApp busy for far longer than an outage is worth waiting out.
_BUSY_PATIENCE = 10
_ADMINISTRATOR_QUERIES = {"vm": "adminVM"}

# By UUID, and for the whole process, since two provider configurations may reach the same vApp.
_vapp_locks: dict[str, Lock] = {}


class Request(NamedTuple):
    method: str
    href: str
    # The `x` of application/vnd.vmware.vcloud.x+xml.
    kind: str = ""
    body: Element | None = None


# Given an entity as it is now, the request that changes it, or None when it is as wanted.
Step: TypeAlias = "Callable[[Element], Request | None]"


class Client:
    def __init__(self, session: Session, operation: Operation) -> None:
        self.session = session
        self.operation = operation
        # Whether the current `write` has sent a request whose outcome is unknown.
        self.in_doubt = False
        self._claimed = False

    def get(self, href: str) -> Element:
        return self._patiently(lambda: document_of(self.session.send("GET", href)))

    def get_json(self, href: str) -> Any:
        def fetch() -> Any:
            try:
                return self.session.send("GET", href).json()
            except ValueError:
                raise NoAnswer(f"GET {href}", "the answer is not JSON") from None

        return self._patiently(fetch)

    def shared(self, href: str) -> Element:
        """A reading that others may have taken since the last write. Do not edit it, or write from it."""
        key = href[href.index("/api/") :]
        return self._remembered(self.session.readings.get, key, href)

    def lasting(self, href: str) -> Element:
        """A reading of what no resource here changes."""
        return self._remembered(self.session.facts.get, href, href)

    def query(self, type: str, **equal: str) -> list[dict[str, str]]:
        """The records whose attributes are exactly these. The server ignores case and expands *"""
        if self.session.settings.is_administrator:
            type = _ADMINISTRATOR_QUERIES.get(type, f"admin{type[0].upper()}{type[1:]}")
        escapes = str.maketrans({character: f"\\{character}" for character in "(),;\\"})
        condition = ";".join(f"{name}=={value.translate(escapes)}" for name, value in equal.items())
        href = f"/api/query?type={type}&format=records&pageSize=128&sortAsc=name"
        href += f"&filter={quote(condition, safe='')}" if condition else ""
        records: list[dict[str, str]] = []
        page = 0
        while True:
            page += 1
            result = self.get(f"{href}&page={page}")
            found = records_of(result)
            records += found
            if not found or len(records) >= int(result.get("total", "0")):
                return [
                    r for r in records if all(r.get(name, value) == value for name, value in equal.items())
                ]

    @contextmanager
    def locked(self, vapp: str) -> Iterator[None]:
        """Cloud Director runs one change at a time in a vApp, and notices no write from a stale reading."""
        lock = _vapp_locks.setdefault(xml.uuid(vapp), Lock())
        held = lock.acquire(blocking=False)
        try:
            if not held:
                with self.operation.waiting():
                    while not (held := lock.acquire(timeout=1)):
                        self.operation.sleep(0)
            yield
        finally:
            if held:
                lock.release()

    def claim(self) -> None:
        """Record that the next request fills a free slot. That is withdrawn if it is certainly refused."""
        self.operation.claim()
        self._claimed = True

    def settled(self, href: str) -> Element:
        """An entity on which no task is running: what a running one is about to change cannot be seen."""
        entity = self.get(href)
        awaited: set[str] = set()
        while tasks := [task for task in running_tasks(entity) if xml.href(task) not in awaited]:
            for task in tasks:
                awaited.add(xml.href(task))
                self._finished(task, href)
            entity = self.get(href)
        return entity

    def change(self, entity: Element, *steps: Step) -> Element:
        """Take the steps on an entity just read under its vApp's lock, and return it as it is then."""
        for step in steps:

            def request_for(again: bool, step: Step = step) -> Request | None:
                nonlocal entity
                if again:
                    entity = self.settled(xml.href(entity))
                return step(entity)

            if self.write(request_for):
                entity = self.settled(xml.href(entity))
        return entity

    def delete(self, read: Callable[[], Element | None], *steps: Step) -> None:
        """The last step deletes the entity. `read` gives it settled, or None once it is gone."""
        entity = read()
        if entity is None:
            return
        ready = self.change(entity, *steps[:-1])

        def request_for(again: bool) -> Request | None:
            entity = read() if again else ready
            return None if entity is None else steps[-1](entity)

        self.write(request_for)

    def write(
        self, request_for: Callable[[bool], Request | None], accepted: Callable[[Element], None] | None = None
    ) -> bool:
        """Send a request and wait for its task. False when `request_for` saw no need for one.

        No body is sent twice. After a busy or lost answer `request_for(True)` must read again and decide.
        """
        self.in_doubt = again = False
        unanswered: list[NoAnswer] = []
        started = time.monotonic()
        while request := request_for(again):
            if len(unanswered) > _RESENDS:
                raise unanswered[-1]
            again, answer = True, None
            try:
                try:
                    answer = self._send(request)
                except NoAnswer as failure:
                    self.in_doubt = True
                    unanswered.append(failure)
                    self.operation.sleep(len(unanswered))
                    continue
                if answer is not None:
                    if accepted:
                        accepted(answer)
                    self._wait(answer)
                self._claimed = False
                return True
            except Refusal as refusal:
                # A refused poll says nothing of the task, and a lost request may yet take effect.
                if self._claimed and not self.in_doubt and (answer is None or refusal.of_task):
                    self.operation.claim(False)
                    self._claimed = False
                waited = time.monotonic() - started
                if not refusal.busy or waited > _BUSY_PATIENCE * self.session.settings.retry_seconds:
                    raise
                self.operation.sleep(pause_after(waited * 3))
        return False

    def _send(self, request: Request) -> Element | None:
        content = None if request.body is None else xml.serialize(request.body)
        media_type = request.kind and f"application/vnd.vmware.vcloud.{request.kind}+xml"
        try:
            response = self.session.send(request.method, request.href, content, media_type)
        finally:
            self.session.readings.clear()
        return document_of(response) if response.content else None

    def _wait(self, answer: Element) -> None:
        """The answer is a task, or a new entity that lists its own."""
        for task in [answer] if xml.local_name(answer) == "Task" else xml.find_all(answer, "Tasks/Task"):
            try:
                refusal = failure_of_task(self._finished(task))
            finally:
                self.session.readings.clear()
            if refusal:
                raise refusal

    def _finished(self, task: Element, owner: str = "") -> Element:
        """With an `owner`, the task may be someone else's, which only the owner's listing shows."""
        if task.get("status") not in _UNFINISHED:
            return task
        name, href = task.get("operationName", ""), xml.href(task)
        known = self.session.task_seconds
        started, running = time.monotonic(), 0.0
        # Polling before the quickest of its kind was done would only load the server.
        pause = 0.0 if owner else min(known.get(name, 0.0), _LONGEST_PAUSE)
        with self.operation.waiting():
            while True:
                self.operation.sleep(pause or _SHORTEST_PAUSE / 5)
                asked = time.monotonic() - started
                if owner:
                    if href not in map(xml.href, running_tasks(self.get(owner))):
                        return task
                elif (task := self.get(href)).get("status") not in _UNFINISHED:
                    known[name] = running or pause / 2
                    return task
                running = asked
                pause = pause_after(running)

    def _remembered(
        self, memo: Callable[[str, Callable[[], Element]], Element], key: str, href: str
    ) -> Element:
        return self._patiently(lambda: memo(key, lambda: document_of(self.session.send("GET", href))))

    def _patiently(self, read: Callable[[], T]) -> T:
        """Reads are safe to repeat. A server that has never answered gets little time."""
        started = time.monotonic()
        while True:
            try:
                return read()
            except (NoAnswer, Refusal) as failure:
                if isinstance(failure, Refusal) and failure.status != HTTPStatus.TOO_MANY_REQUESTS:
                    raise
                waited, limit = time.monotonic() - started, self.session.settings.retry_seconds
                if waited >= (limit if self.session.is_open else min(limit, 2)):
                    raise
            self.operation.sleep(pause_after(waited * 6))


def pause_after(seconds: float) -> float:
    """A share of the time waited so far, so the end is noticed soon, be it after seconds or hours."""
    return min(max(seconds * 0.15, _SHORTEST_PAUSE), _LONGEST_PAUSE)


def records_of(result: Element) -> list[dict[str, str]]:
    return [
        {str(name): str(value) for name, value in record.items()}
        for record in result
        if xml.local_name(record).endswith("Record")
    ]


def running_tasks(entity: Element) -> list[Element]:
    return [task for task in xml.find_all(entity, "Tasks/Task") if task.get("status") in _UNFINISHED]


def failure_of_task(task: Element) -> Refusal | None:
    """For a finished task. Being canceled or aborted is a failure too."""
    if task.get("status") == "success":
        return None
    reason = xml.find(task, "Error")
    return Refusal(
        f'Task "{task.get("operation") or task.get("operationName")}"',
        0,
        xml.attribute(reason, "minorErrorCode") or task.get("status", ""),
        xml.attribute(reason, "message") or "it did not succeed",
    )
