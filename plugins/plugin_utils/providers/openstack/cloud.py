"""One provider configuration, which its resource types and data sources share."""

from __future__ import annotations

from threading import Lock
from typing import TYPE_CHECKING

from ...lang.diagnostics import GroundworkError
from ..interface import Operation, Surroundings
from ..native import Record
from .api.client import Client
from .api.login import resolve
from .api.sharing import Listings

if TYPE_CHECKING:
    from .api.session import Session


class Cloud:
    """It connects on first use."""

    def __init__(self, surroundings: Surroundings) -> None:
        self.block: Record = {}
        self.surroundings = surroundings
        self._session: Session | None = None
        self._listings = Listings()
        self._lock = Lock()
        self._rejection: GroundworkError | None = None
        self._logged_in = False

    def client(self, record: Record, operation: Operation, seconds: float = 600) -> Client:
        with self._lock:
            if self._session is None:
                login = resolve(self.block, self.surroundings)
                # Its imports are slow, and `resolve` says so if they are missing.
                from .api.session import Session

                self._session = Session(login, self.surroundings)
            session = self._session
        client = Client(session, self._listings, record.get("region") or session.region, operation, seconds)
        if not self._logged_in:
            self._log_in(client)
        return client

    def _log_in(self, client: Client) -> None:
        """One attempt answers for all, since a wrong password sent once per resource locks the account."""
        with client.operation.waiting(), self._lock:
            if not (self._logged_in or self._rejection):
                try:
                    self._logged_in = bool(client.access)
                except GroundworkError as problem:
                    self._rejection = problem
            if self._rejection:
                raise GroundworkError(*self._rejection.diagnostics)

    def close(self) -> None:
        if self._session:
            self._session.close()
