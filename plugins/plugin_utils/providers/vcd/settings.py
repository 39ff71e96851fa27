"""The provider block, completed from the VCD_* variables."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from ...lang.diagnostics import GroundworkError, error
from ...lang.types import BOOL, NUMBER
from ...lang.values import Object
from ..interface import Surroundings
from ..native import (
    Record,
    between,
    blocks,
    body,
    check_body,
    is_known,
    one_of,
    optional,
    to_object,
    to_record,
    unsupported,
)

# Each auth_type, and the arguments that it needs.
_LOGINS = {
    "integrated": ("user", "password"),
    "token": ("token",),
    "api_token": ("api_token",),
    "api_token_file": ("api_token_file",),
    "service_account_token_file": ("service_account_token_file",),
}

SCHEMA = body(
    url=optional(),
    org=optional(),
    vdc=optional(),
    sysorg=optional(),
    auth_type=optional(check=one_of("", *_LOGINS)),
    user=optional(),
    password=optional(sensitive=True),
    token=optional(sensitive=True),
    api_token=optional(sensitive=True),
    api_token_file=optional(),
    service_account_token_file=optional(),
    allow_api_token_file=optional(BOOL),
    allow_service_account_token_file=optional(BOOL),
    saml_adfs_rpt_id=unsupported(optional(), "Log in with an API token."),
    saml_adfs_cookie=unsupported(optional(), "Log in with an API token."),
    allow_unverified_ssl=optional(BOOL),
    max_retry_timeout=optional(NUMBER, check=between(0)),
    logging=optional(BOOL),
    logging_file=optional(),
    import_separator=optional(),
    ignore_metadata_changes=blocks(
        body(
            resource_type=optional(),
            resource_name=optional(),
            key_regex=optional(),
            value_regex=optional(),
            conflict_action=optional(),
        ),
        "set",
    ),
)

_VARIABLES = {
    name: f"VCD_{name.upper()}" for name in SCHEMA.attributes if not name.endswith("token_file")
} | {
    "sysorg": "VCD_SYS_ORG",
    "api_token_file": "VCD_API_TOKEN_FILE",
    "service_account_token_file": "VCD_SA_TOKEN_FILE",
    "logging": "VCD_API_LOGGING",
    "logging_file": "VCD_API_LOGGING_FILE",
}
_BOOLEANS = {"1": True, "t": True, "true": True, "0": False, "f": False, "false": False}


@dataclass(frozen=True)
class Settings:
    # Scheme, host and port: the only place that credentials go.
    origin: str
    login_org: str
    auth_type: str
    user: str
    # The password, the token or the token file's path.
    secret: str = field(repr=False)
    verify_tls: bool
    retry_seconds: int
    folder: Path
    environment: Mapping[str, str] = field(repr=False)
    warnings: tuple[str, ...] = ()

    @property
    def is_administrator(self) -> bool:
        return self.login_org.lower() == "system"


def completed(config: Object, environment: Mapping[str, str]) -> Record:
    """The provider's arguments with the environment's filled in. They may still be unknown or missing."""
    arguments = to_record(config)
    for name, variable in _VARIABLES.items():
        if arguments[name] is None and environment.get(variable):
            arguments[name] = _from_variable(name, variable, environment[variable])
    if problems := list(check_body(SCHEMA, to_object(SCHEMA, arguments))):
        raise GroundworkError(*problems)
    if arguments["ignore_metadata_changes"]:
        raise _invalid('"ignore_metadata_changes" is not supported by the built-in provider.')
    return arguments


def settings_from(arguments: Record, surroundings: Surroundings) -> Settings:
    if unknown := [name for name, value in arguments.items() if not is_known(value)]:
        raise _invalid(f'"{unknown[0]}" is known only after apply. Apply what it depends on first.')
    auth_type = arguments["auth_type"] or "integrated"
    if auth_type == "integrated":
        if arguments["token"] or arguments["api_token"]:
            raise _invalid('To use a token, set "auth_type" (VCD_AUTH_TYPE) to "token" or "api_token".')
        auth_type = next(
            (n for n in ("service_account_token_file", "api_token_file") if arguments[n]), auth_type
        )
    for name in ("url", "sysorg" if arguments["sysorg"] else "org", *_LOGINS[auth_type]):
        if not arguments[name]:
            raise _invalid(f'Set "{name}" in the provider block, or the variable {_VARIABLES[name]}.')
    warnings = []
    if arguments["logging"]:
        warnings.append('"logging" has no effect. TF_LOG_PROVIDER=DEBUG lists the requests, without bodies.')
    if auth_type.endswith("_file") and not arguments[f"allow_{auth_type}"]:
        warnings.append(f'Whoever reads "{auth_type}" can log in. Set "allow_{auth_type}" to accept that.')
    return Settings(
        origin=_origin(arguments["url"]),
        login_org=arguments["sysorg"] or arguments["org"],
        auth_type=auth_type,
        user=arguments["user"] or "",
        secret=arguments[_LOGINS[auth_type][-1]],
        verify_tls=not arguments["allow_unverified_ssl"],
        retry_seconds=60 if arguments["max_retry_timeout"] is None else arguments["max_retry_timeout"],
        folder=surroundings.folder,
        environment=surroundings.environment,
        warnings=tuple(warnings),
    )


def _from_variable(name: str, variable: str, value: str) -> str | int | bool:
    type = SCHEMA.attributes[name].type
    try:
        return _BOOLEANS[value.strip().lower()] if type is BOOL else int(value) if type is NUMBER else value
    except (KeyError, ValueError):
        raise _invalid(
            f"{variable} must be {'true or false' if type is BOOL else 'a whole number'}."
        ) from None


def _origin(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or "@" in parts.netloc or parts.path.rstrip("/") not in ("", "/api"):
        raise _invalid('"url" must look like https://vcd.example.com/api.')
    return f"{parts.scheme}://{parts.netloc}"


def _invalid(detail: str) -> GroundworkError:
    return error("Invalid vCD provider configuration", detail)
