"""The SSH settings and the values that each accepts.

Values come from clouds and outputs as well as from users, and end up on ssh's command line.
Each shape is an allow-list, so that no value can add an option or reach a shell.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..config.patterns import AddressPattern
from ..lang.diagnostics import error
from ..state.model import Json


class _Shape(NamedTuple):
    description: str
    # Gives the value to use, or None to refuse it.
    read: Callable[[Json], Json]


def _text(pattern: str) -> Callable[[Json], str | None]:
    whole = re.compile(pattern).fullmatch
    return lambda value: value if isinstance(value, str) and whole(value) else None


_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}
_digits = _text(r"[0-9]{1,5}")
_one_line = _text(r"[^\x00-\x1f]+")
# ssh itself expands `%` and `${}` in paths, and reads double quotes and backslashes.
_path_text = _text(r"[^\x00-\x1f\"\\%$]+")
_option_name = _text(r"[A-Za-z][A-Za-z0-9]*")


def _port(value: Json) -> int | None:
    return int(value) if _digits(str(value)) and 0 < int(value) < 65536 else None


def _nic(value: Json) -> int | str | None:
    return int(value) if _digits(str(value)) else _one_line(value)


def _path(value: Json) -> Path | None:
    return Path(value) if _path_text(value) else None


def _agent(value: Json) -> bool | Path | None:
    # Outputs and templates give booleans as text, and nobody calls a socket "false".
    return _BOOLEANS.get(str(value).lower(), _path(value))


def _options(value: Json) -> dict[str, str] | None:
    if not isinstance(value, dict) or not all(isinstance(item, str | int) for item in value.values()):
        return None
    # YAML reads ssh's `yes` and `no` as booleans.
    options = {
        name: "yes" if item is True else "no" if item is False else str(item) for name, item in value.items()
    }
    return options if all(_option_name(name) and _one_line(item) for name, item in options.items()) else None


_HOST = _Shape("a host name or an IP address", _text(r"[A-Za-z0-9_:][A-Za-z0-9_.:-]*"))
_USER = _Shape("a user name", _text(r"\w[\w.@\\-]*"))
_PORT = _Shape("a port from 1 to 65535", _port)
_NIC = _Shape("a NIC's index or its network's name", _nic)
_PATH = _Shape("a path without double quotes, backslashes, % or $", _path)

SETTINGS = {
    "host": _HOST,
    "port": _PORT,
    "user": _USER,
    "private_key_file": _PATH,
    "agent": _Shape("true, false or a socket's path", _agent),
    "nic": _NIC,
    "cluster_nic": _NIC,
    "bastion": _HOST,
    "bastion_machine": _Shape("an address pattern", AddressPattern),
    "bastion_port": _PORT,
    "bastion_user": _USER,
    "bastion_private_key_file": _PATH,
    "host_key_checking": _Shape("pin, strict or ssh_config", _text("pin|strict|ssh_config")),
    "known_hosts_file": _PATH,
    "config_file": _PATH,
    "options": _Shape("a mapping of ssh's option names to single values", _options),
}


def checked(name: str, value: Json, source: str) -> Json:
    shape = SETTINGS[name]
    result = shape.read(value)
    if result is None:
        # The value is not repeated: a private key given in place of its path is a likely mistake.
        raise error("Invalid SSH setting", f"{name}, from {source}, must be {shape.description}.")
    return result
