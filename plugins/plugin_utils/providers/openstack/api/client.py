"""The requests of one operation in one region, and when they may be sent again."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import parse_qs, urlencode, urlsplit

from ....lang.diagnostics import error
from ...interface import Operation
from ...native import Record
from .collections import Collection
from .errors import ApiError, NoAnswer, message_of, tolerating
from .sharing import Listing, Listings

if TYPE_CHECKING:
    from requests import Response

    from .session import Session

T = TypeVar("T")

RETRIES = 5
FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 30
_LONGEST_POLL = 3
# Up to this many waiters ask for their own objects, which costs the cloud less than a list.
_FEW = 2
_BUSY = (429, 503)
_TRANSIENT = (*_BUSY, 0, 408, 500, 502, 504)
# Nova can answer 409 about a server that is being scheduled.
_RETRIED = {"POST": _BUSY, "GET": (*_TRANSIENT, 409)}
_SECRET_KEYS = ("adminPass", "user_data", "secret", "contents")


class Client:
    def __init__(
        self, session: Session, listings: Listings, region: str, operation: Operation, seconds: float
    ) -> None:
        self.session = session
        self.region = region
        self.operation = operation
        self._listings = listings
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds

    @property
    def access(self) -> Any:
        return self._retrying(self.session.access, _TRANSIENT)

    def call(
        self, method: str, collection: Collection, path: str, body: object = None, *, once: bool = False
    ) -> Record:
        """A POST, or anything sent `once`, may have been carried out although it failed.

        So the first is repeated only while the cloud says that it is busy, and the second only after a 429.
        """
        service, version = collection.service, collection.microversion
        url = self._retrying(lambda: self.session.endpoint(service, self.region), _TRANSIENT) + path
        headers = {}
        if version:
            headers["OpenStack-API-Version"] = f"{service.removesuffix('v3')} {version}"
            if service == "compute":
                headers["X-OpenStack-Nova-API-Version"] = version

        def attempt() -> Record:
            response = self.session.send(method, url, body, headers)
            return self._document(response, f"{method} {path.partition('?')[0]}", service, body)

        try:
            return self._retrying(attempt, (429,) if once else _RETRIED.get(method, _TRANSIENT))
        finally:
            if method != "GET":
                self._listings.note_change(collection.path)

    def _document(self, response: Response, request: str, service: str, body: object) -> Record:
        try:
            document = response.json() if response.content else {}
        except ValueError:
            document = None
        status = response.status_code
        if status < 300:
            if isinstance(document, dict):
                return document
            if response.request.method == "DELETE" or status == 202:
                return {}
            raise NoAnswer("OpenStack's answer makes no sense", f"{request} gave no JSON object.", 0)
        reason = self.session.redacted(message_of(document) or response.reason or "", *_secrets(body))
        detail = f"The {service} service answered {status} to {request}: {reason[:1000]}"
        problem = _Busy if status in _BUSY else ApiError
        failure = problem(
            "OpenStack refused a request" if status < 500 else "OpenStack failed", detail, status
        )
        if isinstance(failure, _Busy) and (after := response.headers.get("Retry-After", "")).isdecimal():
            failure.seconds = int(after)
        raise failure

    def _retrying(self, attempt: Callable[[], T], statuses: tuple[int, ...]) -> T:
        for pause in self.pauses():
            try:
                return attempt()
            except ApiError as problem:
                if problem.status not in statuses:
                    raise
                asked = problem.seconds if isinstance(problem, _Busy) else 0
                if asked > self._deadline - time.monotonic():
                    raise
            self.operation.sleep(max(pause, asked))
        return attempt()

    def pauses(self) -> list[float]:
        """How long to wait before each retry."""
        retries = max(RETRIES, self.session.arguments.get("max_retries", 0))
        return [min(FIRST_PAUSE * 2 ** min(number, 16), _LONGEST_PAUSE) for number in range(retries)]

    def get(self, collection: Collection, identifier: str) -> Record | None:
        with tolerating(404):
            document = self.call("GET", collection, collection.at(identifier))
            found: Record = document[collection.one] if collection.one else document
            return found
        return None

    def require(self, collection: Collection, identifier: str) -> Record:
        if found := self.get(collection, identifier):
            return found
        raise error(f"No such {collection.noun}", f'None has the id "{identifier}".')

    def put(self, collection: Collection, identifier: str, changes: Record) -> Record:
        answer = self.call("PUT", collection, collection.at(identifier), {collection.one: changes})
        updated: Record = answer[collection.one]
        return updated

    def act(self, collection: Collection, identifier: str, action: str, details: object = None) -> None:
        self.call("POST", collection, collection.at(identifier, "action"), {action: details})

    def delete(self, collection: Collection, *steps: str) -> None:
        with tolerating(404):
            self.call("DELETE", collection, collection.at(*steps))

    def search(self, collection: Collection, **filters: object) -> list[Record]:
        """Every page. Only the marker is taken from a link, whose host is often wrong behind a proxy."""
        query = {name: value for name, value in filters.items() if value not in (None, "")}
        if collection.service == "image":
            query["limit"] = 1000
        found: list[Record] = []
        markers = set()
        while True:
            path = f"{collection.path}{collection.detail}?{urlencode(query, doseq=True)}".removesuffix("?")
            page = self.call("GET", collection, path)
            # Key pairs are wrapped one by one.
            found += (item.get("keypair", item) for item in page[collection.many])
            links = [
                link["href"] for link in page.get(f"{collection.many}_links", ()) if link["rel"] == "next"
            ]
            marker = parse_qs(urlsplit(links[0] if links else page.get("next") or "").query).get("marker")
            if not marker or not page[collection.many]:
                return found
            if marker[0] in markers:
                raise error(
                    "OpenStack's answer makes no sense", f"The pages of {collection.path} go in a circle."
                )
            markers.add(marker[0])
            query["marker"] = marker[0]

    def remembered(self, collection: Collection, **filters: str) -> list[Record]:
        """`search`, asked once until this run changes something in the collection."""
        return list(
            self._shared(collection, self._listings.last_change(collection.path), filters).objects.values()
        )

    def _shared(self, collection: Collection, not_before: float, filters: dict[str, str]) -> Listing:
        def fetch() -> dict[str, Record]:
            return {item.get("id") or item["name"]: item for item in self.search(collection, **filters)}

        # No slot is held meanwhile, or the thread that fetches could not get its own back after a pause.
        with self.operation.waiting():
            return self._listings.get((self.region, collection, *filters.items()), not_before, fetch)

    def _own(self, collection: Collection) -> dict[str, str]:
        """Neutron and Octavia would give an administrator every project's objects."""
        filtered = collection.service in ("network", "load-balancer") and collection.one != "member"
        return {"project_id": self.access.project_id} if filtered else {}

    def listed(self, collection: Collection) -> dict[str, Record]:
        """The project's objects by id, from one call that the whole refresh shares."""
        return self._shared(
            collection, self._listings.last_change(collection.path), self._own(collection)
        ).objects

    def refreshed(self, collection: Collection, identifier: str) -> Record | None:
        """Lists can leave objects out, so only the answer about the one object shows that it is gone."""
        with tolerating(403):
            if found := self.listed(collection).get(identifier):
                # A server whose cell is down is listed as a mere outline.
                if found.get("status") != "UNKNOWN" or "name" in found:
                    return found
                raise error(f"The {collection.noun} cannot be read", "The cloud gives its status as UNKNOWN.")
        return self.get(collection, identifier)

    def watch(self, collection: Collection, identifier: str, goal: str) -> Iterator[Record | None]:
        """The object again and again, newer each time, or None while it is gone. Ends only by an error."""
        seen, pause, found = time.monotonic(), FIRST_PAUSE / 2, None
        with self.operation.waiting(), self._listings.watching((self.region, collection)) as watchers:
            while True:
                if watchers() <= _FEW:
                    found, cost = self.get(collection, identifier), 0.0
                    seen = time.monotonic()
                else:
                    objects, began, cost = self._shared(collection, seen, self._own(collection))
                    found = objects.get(identifier) or self.get(collection, identifier)
                    seen = max(began + 1e-6, time.monotonic() if found is None else 0)
                yield found
                status = found and (found.get("provisioning_status") or found.get("status"))
                self._check_time(
                    f"The {collection.noun} {identifier} is {status or 'missing'}, and not yet {goal}."
                )
                pause = min(pause * 1.4, _LONGEST_POLL)
                # A list that is slow to make is asked for less often.
                rest = max(pause, 2 * cost)
                self.operation.sleep(rest)
                seen = max(seen, time.monotonic() - rest / 2 - cost)

    def wait(
        self, collection: Collection, identifier: str, goal: str, reached: Callable[[Record], bool]
    ) -> Record:
        for found in self.watch(collection, identifier, goal):
            if found is None:
                break
            if reached(found):
                return found
        raise error(f"The {collection.noun} has vanished", f"{identifier} was deleted before it was {goal}.")

    def insist(self, attempt: Callable[[], T], *statuses: int, saying: str = "") -> T:
        """Repeat what is refused because something is still in use or busy, until the timeout."""
        pause = FIRST_PAUSE
        while True:
            try:
                return attempt()
            except ApiError as problem:
                out_of_time = time.monotonic() + pause > self._deadline
                passing = problem.status in statuses and saying in str(problem)
                if not passing or out_of_time or self.operation.stopping.is_set():
                    raise
                if pause == FIRST_PAUSE:
                    self.operation.note(f"Will try again: {problem.diagnostics[0].detail}")
            self.operation.sleep(pause)
            pause = min(pause * 1.4, _LONGEST_POLL)

    def _check_time(self, situation: str) -> None:
        if time.monotonic() > self._deadline:
            raise error(f"Timed out after {self._seconds:g} seconds", f"{situation} See the timeouts block.")


class _Busy(ApiError):
    # As the Retry-After header gives them.
    seconds = 0


def _secrets(body: object) -> Iterator[str]:
    """The services quote the value that they refuse."""
    if isinstance(body, list):
        for item in body:
            yield from _secrets(item)
    elif isinstance(body, dict):
        for key, value in body.items():
            yield from (
                [value] if key in _SECRET_KEYS and value and isinstance(value, str) else _secrets(value)
            )


def only(found: list[Record], collection: Collection, criteria: str) -> Record:
    if len(found) == 1:
        return found[0]
    if not found:
        raise error(f"No such {collection.noun}", f"None matches {criteria}.")
    examples = ", ".join(item["id"] for item in found[:5])
    raise error(f"More than one {collection.noun} matches", f"{len(found)} match {criteria}: {examples}.")
