"""Who may log in. The registry reads bcrypt hashes only."""

from __future__ import annotations

import ctypes
import re
import secrets
import string
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..node import Node, NodeError

CLUSTER_USER = "kubernetes"

# bcrypt ignores the rest.
_LONGEST_PASSWORD = 72
# The registry checks the hash in every request. A generated password needs no slow hash to be safe.
_GIVEN_COST, _GENERATED_COST = 10, 5


def problems(users: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    seen = set()
    for user in users:
        name, password = user["name"], user["password"]
        if not re.fullmatch(r"\w[\w.@-]{0,127}", name, re.ASCII):
            yield f"a user's name must be letters, digits, _, ., @ and -, not {name!r}"
        if name in seen:
            yield f"two users are named {name}"
        seen.add(name)
        if password is not None and not (
            0 < len(password.encode()) <= _LONGEST_PASSWORD and password.isprintable()
        ):
            yield f"the password of {name} must be 1 to {_LONGEST_PASSWORD} bytes, without a line end"


def configure(node: Node, folder: Path, given: Mapping[str, str | None]) -> dict[str, str]:
    """Writes the hashes of exactly these users, and returns the passwords. Only generated ones are kept."""
    passwords = {}
    for name, password in given.items():
        file = folder / "passwords" / name
        if not password:
            password = (file.read_text("utf-8").strip() if file.exists() else "") or secrets.token_hex(24)
            node.write(file, f"{password}\n", secret=True)
        passwords[name] = password

    file = folder / "htpasswd"
    lines = file.read_text("utf-8").splitlines() if file.exists() else []
    known = dict(line.partition(":")[::2] for line in lines)
    hashes = {
        name: _hash(password, known.get(name, ""), _GIVEN_COST if given[name] else _GENERATED_COST)
        for name, password in passwords.items()
    }
    node.write(file, "".join(f"{name}:{hashes[name]}\n" for name in sorted(hashes)) or None, secret=True)
    for file in sorted(folder.glob("passwords/*")):
        if file.is_file() and given.get(file.name, "gone"):
            node.write(file, None, secret=True)
    return passwords


def _hash(password: str, known: str, cost: int) -> str:
    if known.startswith("$2") and _crypt(password, known) == known:
        return known
    # The salt's last character holds two bits only.
    salt = "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(21)) + "."
    hashed = _crypt(password, f"$2b${cost:02}${salt}")
    if not hashed.startswith("$2b$"):
        raise NodeError("This host's libcrypt has no bcrypt, which the registry's logins need.")
    return hashed


def _crypt(password: str, setting: str) -> str:
    """Python 3.13 has no `crypt` module."""
    crypt = ctypes.CDLL("libcrypt.so.1").crypt
    crypt.restype = ctypes.c_char_p
    return bytes(crypt(password.encode(), setting.encode()) or b"").decode()
