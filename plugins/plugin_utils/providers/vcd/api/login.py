"""Agreeing on an API version, and turning credentials into a session."""

from __future__ import annotations

import json
import os
import re
import tempfile
from base64 import b64encode
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ....lang.diagnostics import GroundworkError, error
from ..settings import Settings
from . import documents as xml
from .documents import Element
from .errors import Refusal
from .transport import Transport

Version = tuple[int, ...]

_OLDEST, _PREFERRED = (36, 0), (37, 1)
_LEGACY_TOKEN_LENGTH = 32


def choose_version(supported: Element) -> Version:
    """The newest from 36.0 to 37.1, whose documents are known here; else the oldest after them."""
    texts = [xml.text(info, "versions:Version") for info in xml.find_all(supported, "versions:VersionInfo")]
    offered = sorted(tuple(map(int, t.split("."))) for t in texts if re.fullmatch(r"\d+\.\d+", t))
    usable = [version for version in offered if version >= _OLDEST]
    if not usable:
        newest = (
            f"The newest API on offer is {spell(offered[-1])}" if offered else "No API version is on offer"
        )
        raise error("Unsupported Cloud Director", f"{newest}; 36.0 (release 10.3) or later is needed.")
    return max((version for version in usable if version <= _PREFERRED), default=usable[0])


def spell(version: Version) -> str:
    return ".".join(map(str, version))


def log_in(transport: Transport, settings: Settings, version: Version) -> dict[str, str]:
    """The headers that authorise later requests."""
    accept = {"Accept": f"application/json;version={spell(version)}"}
    try:
        if settings.auth_type == "token":
            token = settings.secret.strip()
        elif settings.auth_type == "integrated":
            token = _with_password(transport, settings, accept)
        else:
            token = _with_api_token(transport, settings, accept)
    except Refusal as refusal:
        if refusal.status not in (400, 401):
            raise
        who = f'user "{settings.user}"' if settings.auth_type == "integrated" else "the API token"
        raise _failed(f'{settings.origin} refused {who} of organization "{settings.login_org}".') from None
    if not re.fullmatch(r"[!-~]+", token):
        raise _failed("The access token is missing or holds characters that no token has.")
    if settings.auth_type == "token" and len(token) <= _LEGACY_TOKEN_LENGTH:
        return {"x-vcloud-authorization": token}
    return {"Authorization": f"Bearer {token}"}


def _with_password(transport: Transport, settings: Settings, accept: dict[str, str]) -> str:
    basic = b64encode(f"{settings.user}@{settings.login_org}:{settings.secret}".encode()).decode()
    path = "/cloudapi/1.0.0/sessions" + ("/provider" if settings.is_administrator else "")
    response = transport.send("POST", path, accept | {"Authorization": f"Basic {basic}"})
    return response.headers.get("X-VMWARE-VCLOUD-ACCESS-TOKEN", "")


def _with_api_token(transport: Transport, settings: Settings, accept: dict[str, str]) -> str:
    file = None if settings.auth_type == "api_token" else (settings.folder / settings.secret).resolve()
    stored = _read_token_file(file) if file else {"refresh_token": settings.secret}
    rotates = settings.auth_type == "service_account_token_file"
    if file and rotates and not os.access(file.parent, os.W_OK):
        raise _failed(f"Logging in uses up the token in {file}, and the next could not be saved there.")
    realm = "provider" if settings.is_administrator else f"tenant/{quote(settings.login_org, safe='')}"
    form = {"grant_type": "refresh_token", "refresh_token": stored["refresh_token"].strip()}
    try:
        granted = transport.send("POST", f"/oauth/{realm}/token", accept, form).json()
    except ValueError:
        raise _failed("The answer to the API token is not JSON.") from None
    if file and rotates and granted.get("refresh_token"):
        _save_token_file(file, stored | {"refresh_token": granted["refresh_token"]})
    return str(granted.get("access_token") or "")


def _read_token_file(file: Path) -> dict[str, Any]:
    try:
        stored = json.loads(file.read_bytes())
    except OSError as failure:
        raise _failed(f"Cannot read {file}: {failure.strerror}.") from None
    except ValueError:
        stored = None
    if not isinstance(stored, dict) or not isinstance(stored.get("refresh_token"), str):
        raise _failed(f'{file} must hold a JSON object with a "refresh_token".')
    return stored


def _save_token_file(file: Path, stored: dict[str, Any]) -> None:
    try:
        with tempfile.NamedTemporaryFile("w", dir=file.parent, prefix=f".{file.name}.", delete=False) as new:
            json.dump(stored, new)
            new.flush()
            os.fsync(new.fileno())
        Path(new.name).replace(file)
    except OSError as failure:
        raise _failed(f"Cannot save the account's next token in {file}: {failure.strerror}.") from None


def _failed(detail: str) -> GroundworkError:
    return error("Cannot log in to Cloud Director", detail)
