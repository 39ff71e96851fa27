"""Who may log in, and the sessions that are open."""

import secrets
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from .errors import unauthorized
from .model import new_id

SYSTEM = "System"


class Account(NamedTuple):
    user: str
    org: str

    @property
    def is_system(self) -> bool:
        return self.org == SYSTEM


@dataclass
class Session:
    account: Account
    token: str
    legacy: bool
    id: str = field(default_factory=new_id)
    last_used: float = field(default_factory=time.monotonic)


class Sessions:
    def __init__(self, org: str, password: str) -> None:
        self.tenant = Account("lab-user", org)
        self.administrator = Account("administrator", SYSTEM)
        self.idle_seconds = 30 * 60.0
        self.logins = 0
        self._password = password
        self._open: dict[str, Session] = {}
        self._api_tokens: dict[str, tuple[Account, bool]] = {}

    def __len__(self) -> int:
        return len(self._open)

    def open(self, account: Account, *, legacy: bool = False) -> Session:
        session = Session(account, secrets.token_hex(16) if legacy else secrets.token_urlsafe(96), legacy)
        self._open[session.token] = session
        self.logins += 1
        return session

    def close(self, session: Session) -> None:
        self._open.pop(session.token, None)

    def expire(self) -> None:
        self._open.clear()

    def check_password(self, account: Account, login: str, password: str) -> None:
        right = secrets.compare_digest(password.encode(), self._password.encode())
        if not right or login.lower() != f"{account.user}@{account.org}".lower():
            raise unauthorized()

    def issue_api_token(self, account: Account, *, single_use: bool = False) -> str:
        token = secrets.token_hex(16)
        self._api_tokens[token] = (account, single_use)
        return token

    def redeem(self, token: str, org: str) -> tuple[Session, str | None] | None:
        """A session for an API token, and the token's successor if it was a service account's."""
        account, single_use = self._api_tokens.get(token, (None, False))
        if account is None or account.org.lower() != org.lower():
            return None
        if not single_use:
            return self.open(account), None
        del self._api_tokens[token]
        return self.open(account), self.issue_api_token(account, single_use=True)

    def authenticate(self, headers: dict[str, str]) -> Session:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        legacy = scheme.lower() != "bearer"
        session = self._open.get(headers.get("x-vcloud-authorization", "") if legacy else token)
        if session is None or session.legacy != legacy:
            raise unauthorized()
        if time.monotonic() - session.last_used > self.idle_seconds:
            self.close(session)
            raise unauthorized()
        session.last_used = time.monotonic()
        return session
