"""Checks for the fields of a request. Each returns the value as it is stored, or raises ValueError."""

import ipaddress
import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

Check = Callable[[Any], Any]


def anything(value: Any) -> Any:
    return value


def text(shortest: int = 0, longest: int = 255, pattern: str = ".*") -> Check:
    def check(value: Any) -> str:
        if not isinstance(value, str):
            raise ValueError(f"{value!r} is not of type 'string'")
        if not shortest <= len(value) <= longest:
            raise ValueError(f"its length must be from {shortest} to {longest}")
        if not re.fullmatch(pattern, value, re.DOTALL):
            raise ValueError(f"{value!r} does not match {pattern!r}")
        return value

    return check


def integer(least: int = 0, most: int = 2**31 - 1) -> Check:
    def check(value: Any) -> int:
        if not re.fullmatch(r"-?[0-9]{1,20}", str(value)):
            raise ValueError(f"{value!r} is not of type 'integer'")
        if not least <= int(value) <= most:
            raise ValueError(f"{value} is not from {least} to {most}")
        return int(value)

    return check


def boolean(value: Any) -> bool:
    if (word := str(value).lower()) not in ("true", "false", "1", "0"):
        raise ValueError(f"{value!r} cannot be converted to boolean")
    return word in ("true", "1")


def uuid(value: Any) -> str:
    if not re.fullmatch(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", str(value), re.IGNORECASE):
        raise ValueError(f"{value!r} is not a valid UUID")
    return str(value)


def address(value: Any) -> str:
    return str(ipaddress.ip_address(string(value)))


def cidr(value: Any) -> str:
    """An address or a range, as it was given."""
    ipaddress.ip_network(string(value), strict=False)
    return str(value)


def one_of(*choices: object) -> Check:
    def check(value: Any) -> Any:
        if value not in choices:
            raise ValueError(f"{value!r} is not one of {list(choices)}")
        return value

    return check


def nullable(check: Check) -> Check:
    return lambda value: None if value is None else check(value)


def list_of(item: Check, most: int = 1000) -> Check:
    def check(value: Any) -> list[Any]:
        if not isinstance(value, list):
            raise ValueError(f"{value!r} is not of type 'array'")
        if len(value) > most:
            raise ValueError(f"the list has more than {most} items")
        return [item(entry) for entry in value]

    return check


def mapping(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{value!r} is not of type 'object'")
    return value


def metadata(value: Any) -> dict[str, str]:
    return {_metadata_key(key): string(item) for key, item in mapping(value).items()}


def record(fields: Mapping[str, Check], required: Collection[str] = ()) -> Check:
    def check(value: Any) -> dict[str, Any]:
        if unknown := sorted(mapping(value).keys() - fields.keys()):
            raise ValueError(f"Additional properties are not allowed ({unknown[0]!r} was unexpected)")
        if missing := [name for name in required if name not in value]:
            raise ValueError(f"{missing[0]!r} is a required property")
        checked = {}
        for name, item in value.items():
            try:
                checked[name] = fields[name](item)
            except ValueError as problem:
                raise ValueError(f"{name}: {problem}") from None
        return checked

    return check


string = text()
name = text(1, 255, r"\S(.*\S)?")
_metadata_key = text(1, 255, r"[a-zA-Z0-9_:. -]+")
