"""State behind a URL, in Terraform's http protocol. It has one document, one lock and no workspaces."""

from __future__ import annotations

import base64
import hashlib
import json
import re
import ssl
import time
from collections.abc import Container, Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlencode, urljoin

import urllib3
from urllib3.util import Url, parse_url

from ... import web
from ...lang.diagnostics import GroundworkError, error
from ...proxies import proxy_from
from .interface import DEFAULT_WORKSPACE, BackendFailure, Holder, LockLost, Snapshot, Storage, parse_holder
from .settings import Setting, Settings, invalid, resolve, scrub, shown_url


def _setting(name: str, kind: type = str, default: object = None) -> tuple[str, Setting]:
    return name, Setting(kind, (f"TF_HTTP_{name.upper()}",), default, required=name == "address")


_SETTINGS = dict(
    [
        *map(_setting, ("address", "lock_address", "unlock_address", "username", "password")),
        *map(_setting, ("client_ca_certificate_pem", "client_certificate_pem", "client_private_key_pem")),
        _setting("update_method", default="POST"),
        _setting("lock_method", default="LOCK"),
        _setting("unlock_method", default="UNLOCK"),
        _setting("retry_max", int, 2),
        _setting("retry_wait_min", int, 1),
        _setting("retry_wait_max", int, 30),
        ("skip_cert_verification", Setting(bool)),
    ]
)
_PAIRS = (("lock_address", "unlock_address"), ("client_certificate_pem", "client_private_key_pem"))
_TIMEOUT = urllib3.Timeout(connect=10, read=120)
_HELD = (409, 423)
_MAX_REDIRECTS = 10


class HttpBackend:
    def __init__(self, given: Settings, folder: Path, environment: Mapping[str, str]) -> None:
        self._client = _Client(resolve("http", _SETTINGS, given, environment), folder, environment)
        self.name = self._client.shown["address"]

    def storage(self, workspace: str) -> HttpStorage:
        if workspace != DEFAULT_WORKSPACE:
            raise _no_workspaces(workspace)
        return HttpStorage(self._client)

    def workspaces(self) -> list[str]:
        return [DEFAULT_WORKSPACE]

    def create_workspace(self, name: str) -> None:
        raise _no_workspaces(name)

    def delete_workspace(self, name: str) -> None:
        raise _no_workspaces(name)


def _no_workspaces(name: str) -> GroundworkError:
    return error("The http backend has no workspaces", f'Give "{name}" an address of its own.')


class HttpStorage(Storage):
    keeps_journal = False

    def __init__(self, client: _Client) -> None:
        self.name = client.shown["address"]
        self._client = client
        self._settings = client.settings
        self._held: Holder | None = None

    def read(self) -> Snapshot:
        return Snapshot(self.read_state(), b"")

    def read_state(self) -> bytes | None:
        response = self._client.send("GET", "address", (200, 204, 404))
        return response.data or None if response.status == 200 else None

    def write_state(self, content: bytes) -> None:
        query = {"ID": self._held["ID"]} if self._held else {}
        accepted = (200, 201, 204, *(_HELD if self._held else ()))
        if (
            self._client.send(self._settings["update_method"], "address", accepted, content, query).status
            in _HELD
        ):
            raise LockLost(self.name)

    def write_backup(self, content: bytes) -> None:
        """Earlier versions are the server's to keep."""

    def write_journal(self, content: bytes) -> None:
        raise NotImplementedError

    def append_journal(self, content: bytes) -> None:
        raise NotImplementedError

    def try_lock(self, holder: Holder) -> Holder | None:
        if not self._settings["lock_address"]:
            return None
        holder = {**holder, "Path": ""}
        response = self._ask("lock", holder, (200, *_HELD))
        # A request that was sent twice finds its own lock.
        if response.status in _HELD and (other := parse_holder(response.data)).get("ID") != holder["ID"]:
            return other
        self._held = holder
        return None

    def check_lock(self) -> None:
        """Only a write finds out."""

    def unlock(self) -> None:
        held, self._held = self._held, None
        if held:
            self._ask("unlock", held, (200, 204, *_HELD))

    def break_lock(self, holder: Holder) -> None:
        self._ask("unlock", holder, (200, 204))

    def _ask(self, verb: str, holder: Holder, accepted: Container[int]) -> urllib3.BaseHTTPResponse:
        method = self._settings[f"{verb}_method"]
        return self._client.send(method, f"{verb}_address", accepted, json.dumps(holder).encode())


class _Client:
    def __init__(self, settings: Settings, folder: Path, environment: Mapping[str, str]) -> None:
        for first, second in _PAIRS:
            if bool(settings[first]) != bool(settings[second]):
                raise invalid(first, f'and "{second}" must be given together')
        for name in ("update_method", "lock_method", "unlock_method"):
            if not re.fullmatch("[A-Za-z-]+", settings[name]):
                raise invalid(name, "must be the name of an HTTP method")
        self.settings = settings
        self.shown = {
            name: shown_url(name, settings[name])
            for name in ("address", "lock_address", "unlock_address")
            if settings[name]
        }
        self._folder = folder
        self._environment = environment
        self._pools: dict[str | None, urllib3.PoolManager] = {}

    def send(
        self,
        method: str,
        setting: str,
        accepted: Container[int],
        content: bytes | None = None,
        query: Mapping[str, str] = {},
    ) -> urllib3.BaseHTTPResponse:
        """Send a request to the address in this setting, again if the failure may pass."""
        settings = self.settings
        for attempt in range(settings["retry_max"] + 1):
            if attempt:
                time.sleep(min(settings["retry_wait_min"] * 2 ** (attempt - 1), settings["retry_wait_max"]))
            try:
                url = parse_url(settings[setting])
                url = url._replace(query="&".join(filter(None, (url.query, urlencode(query)))) or None)
                response = self._follow(method, url, content)
            except web.FAILURES as failure:
                reason = f"failed: {web.describe(settings[setting], failure)}"
                continue
            if response.status in accepted:
                return response
            reason = f"was answered with status {response.status}"
            if response.status in (401, 403):
                reason += ". Check the username and the password"
            elif response.get_redirect_location():
                reason += ". Use the address that it redirects to"
            if response.status != 429 and response.status < 500:
                break
        raise BackendFailure(scrub(f"{method} {self.shown[setting]} {reason}", [settings["password"]]))

    def _follow(self, method: str, first: Url, content: bytes | None) -> urllib3.BaseHTTPResponse:
        headers = {}
        if content is not None:
            digest = base64.b64encode(hashlib.md5(content, usedforsecurity=False).digest()).decode()
            headers = {"Content-Type": "application/json", "Content-MD5": digest}
        name, password = self.settings["username"], self.settings["password"] or ""
        login = f"{name}:{password}" if name else first.auth and unquote(first.auth)
        credential = {"Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"} if login else {}
        url = first
        for _ in range(_MAX_REDIRECTS):
            own = (url.scheme, url.netloc) == (first.scheme, first.netloc)
            response = self._pool(url).request(
                method,
                url._replace(auth=None).url,
                body=content,
                headers=headers | (credential if own else {}),
                retries=False,
                redirect=False,
                timeout=_TIMEOUT,
            )
            location = response.get_redirect_location()
            # The other redirects would turn a write into a read, which would seem to succeed.
            if not location or (method != "GET" and response.status < 307):
                break
            url = parse_url(urljoin(url.url, location))
        return response

    def _pool(self, url: Url) -> urllib3.PoolManager:
        proxy = proxy_from(self._environment, url)
        if proxy not in self._pools:
            self._pools[proxy] = web.pool(proxy, self._context)
        return self._pools[proxy]

    @cached_property
    def _context(self) -> ssl.SSLContext:
        settings, context = self.settings, ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        verify, authorities = not settings["skip_cert_verification"], settings["client_ca_certificate_pem"]
        web.secure(context, self._folder, self._environment, verify, authorities, "client_ca_certificate_pem")
        certificate, key = settings["client_certificate_pem"], settings["client_private_key_pem"]
        if certificate and not web.identify(context, certificate, key):
            raise invalid("client_private_key_pem", "must be the unencrypted key of the certificate, in PEM")
        return context
