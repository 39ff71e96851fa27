"""The provider block, and the variables that stand in for its arguments."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...lang.diagnostics import GroundworkError, error
from ...lang.types import BOOL, NUMBER, STRING, MapType
from ..native import Record, between, body, optional, unsupported

SECRETS = ("password", "token", "application_credential_secret")
# By argument: its variables, without the prefix OS_.
_TEXT = {
    "auth_url": ("AUTH_URL",),
    "region": ("REGION_NAME",),
    "user_name": ("USERNAME",),
    "user_id": ("USER_ID",),
    "password": ("PASSWORD",),
    "token": ("TOKEN", "AUTH_TOKEN"),
    "application_credential_id": ("APPLICATION_CREDENTIAL_ID",),
    "application_credential_name": ("APPLICATION_CREDENTIAL_NAME",),
    "application_credential_secret": ("APPLICATION_CREDENTIAL_SECRET",),
    "tenant_id": ("TENANT_ID", "PROJECT_ID"),
    "tenant_name": ("TENANT_NAME", "PROJECT_NAME"),
    "user_domain_name": ("USER_DOMAIN_NAME",),
    "user_domain_id": ("USER_DOMAIN_ID",),
    "project_domain_name": ("PROJECT_DOMAIN_NAME",),
    "project_domain_id": ("PROJECT_DOMAIN_ID",),
    "domain_id": ("DOMAIN_ID",),
    "domain_name": ("DOMAIN_NAME",),
    "default_domain": ("DEFAULT_DOMAIN",),
    "endpoint_type": ("ENDPOINT_TYPE", "INTERFACE"),
    "cacert_file": ("CACERT",),
    "cert": ("CERT",),
    "key": ("KEY",),
    "cloud": ("CLOUD",),
}
_SWITCHES = {"insecure": "INSECURE", "system_scope": "SYSTEM_SCOPE", "allow_reauth": "ALLOW_REAUTH"}
_TRUTHS = {"1": True, "t": True, "true": True, "all": True, "0": False, "f": False, "false": False}

SCHEMA = body(
    **{name: optional(sensitive=name in (*SECRETS, "key")) for name in _TEXT},
    **{name: optional(BOOL) for name in _SWITCHES},
    max_retries=optional(NUMBER, check=between(0)),
    endpoint_overrides=optional(MapType(STRING)),
    disable_no_cache_header=optional(BOOL),
    # Logging in always waits for the first request, and load balancers are always Octavia's.
    delayed_auth=optional(BOOL),
    use_octavia=optional(BOOL),
    swauth=unsupported(optional(BOOL), "Log in through Keystone."),
    enable_logging=unsupported(optional(BOOL), "Requests hold secrets, and are never logged."),
)


def invalid(detail: str) -> GroundworkError:
    return error("Invalid OpenStack provider configuration", detail)


def from_variables(environment: Mapping[str, str]) -> Record:
    """The arguments that OS_* variables give."""
    found: dict[str, Any] = {}
    for name, variables in _TEXT.items():
        if value := next(filter(None, (environment.get(f"OS_{each}") for each in variables)), None):
            found[name] = value
    for name, variable in _SWITCHES.items():
        if text := environment.get(f"OS_{variable}"):
            if text.lower() not in _TRUTHS:
                raise invalid(f"OS_{variable} must be true or false.")
            found[name] = _TRUTHS[text.lower()]
    return found
