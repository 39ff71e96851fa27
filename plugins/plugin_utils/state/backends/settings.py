"""A backend's settings: which there are, their types, and the variables that stand in for them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias
from urllib.parse import urlsplit

from ...lang.diagnostics import GroundworkError, did_you_mean, error

Settings: TypeAlias = Mapping[str, Any]

_CREDENTIALS = frozenset(
    {
        "access_key",
        "client_private_key_pem",
        "conn_str",
        "password",
        "secret_key",
        "sse_customer_key",
        "token",
    }
)
_URL_WITH_CREDENTIAL = re.compile(r"://.*[@?]")
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_WANTED = {
    str: "a string",
    bool: "true or false",
    int: "a whole number",
    list: "a list of strings",
    dict: "a map of strings",
}


class Setting(NamedTuple):
    # A type, or the settings of a nested object.
    kind: type | Mapping[str, Setting] = str
    variables: tuple[str, ...] = ()
    default: object = None
    required: bool = False


def resolve(
    backend: str,
    known: Mapping[str, Setting],
    given: Settings,
    environment: Mapping[str, str],
    path: str = "",
) -> dict[str, Any]:
    """Every known setting, in its type. An error never quotes a value."""
    for name in sorted(without_nulls(given).keys() - known.keys()):
        detail = f'The {backend} backend does not support the setting "{path}{name}".'
        raise error("Unsupported argument", detail + did_you_mean(name, known))
    resolved: dict[str, Any] = {}
    for name, setting in known.items():
        value = given.get(name)
        if value is None or (value == "" and (setting.variables or setting.required)):
            value = next(filter(None, map(environment.get, setting.variables)), setting.default)
            if setting.kind is list and isinstance(value, str):
                value = [value]
        if value is None and setting.required:
            sources = ", ".join(("in the backend block", "as a backend setting", *setting.variables))
            raise error("Missing backend setting", f'The {backend} backend needs "{path}{name}": {sources}.')
        if value is None:
            resolved[name] = None
        elif isinstance(setting.kind, type):
            resolved[name] = _convert(value, setting.kind, path + name)
        elif isinstance(value, Mapping):
            resolved[name] = resolve(backend, setting.kind, value, environment, f"{path}{name}.")
        else:
            raise invalid(path + name, "must be an object")
    return resolved


def _convert(value: object, kind: type, name: str) -> object:
    if kind is list and isinstance(value, list):
        return [_convert(item, str, name) for item in value]
    if kind is dict and isinstance(value, Mapping):
        return {key: _convert(item, str, name) for key, item in value.items()}
    if isinstance(value, str | int | float):
        text = _text(value)
        if kind is str:
            return text
        if kind is bool and text.lower() in _BOOLEANS:
            return _BOOLEANS[text.lower()]
        if kind is int and text.isdecimal():
            return int(text)
    raise invalid(name, f"must be {_WANTED[kind]}")


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def invalid(name: str, complaint: str) -> GroundworkError:
    return error("Invalid backend setting", f'"{name}" {complaint}.')


def without_nulls(settings: Settings) -> dict[str, Any]:
    """Terraform's record lists every setting that it knows, most of them null."""
    return {
        name: without_nulls(value) if isinstance(value, Mapping) else value
        for name, value in settings.items()
        if value is not None
    }


def same(one: object, other: object) -> bool:
    """Whether two spellings mean one value, as `true` and `"true"` do."""
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return all(same(one.get(name), other.get(name)) for name in {*one, *other})
    return _text(one) == _text(other)


def is_secret(name: str, value: object) -> bool:
    if isinstance(value, Mapping):
        return any(is_secret(*item) for item in value.items())
    return name in _CREDENTIALS or bool(_URL_WITH_CREDENTIAL.search(str(value)))


def scrub(text: str, secrets: Iterable[str | None]) -> str:
    """A library's or a server's words on one line. They may quote what was sent."""
    for secret in filter(None, secrets):
        # A short one also occurs inside other words, and hiding it there would spell it out.
        pattern = re.escape(secret) if len(secret) > 5 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        text = re.sub(pattern, "(hidden)", text)
    return " ".join(text.split()).rstrip(".")


def shown_url(name: str, address: str) -> str:
    """Checks a URL, and gives it without the parts that can be secret."""
    try:
        url = urlsplit(address)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise invalid(name, "must be a URL that begins with http:// or https://")
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
