"""Identifiers, password hashes and decryption."""

from __future__ import annotations

import os
import re
from uuid import NAMESPACE_DNS, NAMESPACE_OID, NAMESPACE_URL, NAMESPACE_X500, UUID, uuid5

from ..numbers import Number
from ..text import quote
from ..types import NUMBER, STRING
from ..values import Unknown, Value
from .context import FunctionContext
from .encoding import from_base64
from .function import FunctionError, Parameter, function, strings, whole

_NAMESPACES = {"dns": NAMESPACE_DNS, "url": NAMESPACE_URL, "oid": NAMESPACE_OID, "x500": NAMESPACE_X500}
_DASHED = r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
_UUID = re.compile(rf"(?:urn:uuid:)?{_DASHED}|.{_DASHED}.|([0-9a-f]{{32}})", re.IGNORECASE | re.ASCII)
_DEFAULT_COST = 10
_BCRYPT_MAX_BYTES = 72


@function("uuid", returns=STRING, contextual=True, impure=True)
def uuid(context: FunctionContext) -> Value:
    return Unknown(STRING) if context.planning else str(UUID(bytes=os.urandom(16)))


@function("uuidv5", *strings("namespace", "name"), returns=STRING)
def uuidv5(namespace: str, name: str) -> str:
    if namespace in _NAMESPACES:
        return str(uuid5(_NAMESPACES[namespace], name))
    if spelled := _UUID.fullmatch(namespace):
        return str(uuid5(UUID(spelled[1] or spelled[2] or spelled[3]), name))
    raise FunctionError(
        "namespace {} is neither a UUID nor one of dns, url, oid and x500", None, quote(namespace)
    )


@function(
    "bcrypt",
    *strings("str"),
    variadic=Parameter("cost", NUMBER),
    returns=STRING,
    contextual=True,
    impure=True,
)
def bcrypt(context: FunctionContext, password: str, cost: Number = _DEFAULT_COST, *spare: Number) -> Value:
    # Checked while planning too, so that a missing library does not stop an apply half way.
    try:
        from bcrypt import gensalt, hashpw
    except ImportError:
        raise FunctionError('it needs the bcrypt library: pip install "groundwork-infra[bcrypt]"') from None
    if context.planning:
        return Unknown(STRING)
    if spare:
        raise FunctionError("bcrypt() takes no more than two arguments")
    rounds = whole(cost)
    if rounds > 31:
        raise FunctionError("the cost must be between 4 and 31")
    if len(password.encode()) > _BCRYPT_MAX_BYTES:
        raise FunctionError(f"password length exceeds {_BCRYPT_MAX_BYTES} bytes")
    return hashpw(password.encode(), gensalt(rounds if rounds >= 4 else _DEFAULT_COST, b"2a")).decode()


@function("rsadecrypt", *strings("ciphertext", "privatekey"), returns=STRING)
def rsadecrypt(ciphertext: str, private_key: str) -> str:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
    from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_ssh_private_key

    data = from_base64(ciphertext)
    if data is None:
        raise FunctionError("cipher text must be base64-encoded", 0)
    load = load_ssh_private_key if "BEGIN OPENSSH PRIVATE KEY" in private_key else load_pem_private_key
    try:
        key = load(private_key.encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise FunctionError(
            "invalid private key: it must be in PEM or OpenSSH form, with no passphrase", 1
        ) from None
    if not isinstance(key, RSAPrivateKey):
        raise FunctionError("invalid private key type: an RSA key is required", 1)
    # OpenSSL answers bad padding with random bytes, so the wrong key would yield a wrong password silently.
    # Whoever writes the call holds the key already, so refusing tells them nothing new.
    numbers = key.private_numbers()
    modulus, size = numbers.public_numbers.n, (key.key_size + 7) // 8
    block = pow(int.from_bytes(data), numbers.d, modulus).to_bytes(size)
    end_of_padding = block.find(0, 2)
    if int.from_bytes(data) >= modulus or not block.startswith(b"\0\2") or end_of_padding < 10:
        raise FunctionError("failed to decrypt: the cipher text was not made for this key")
    return block[end_of_padding + 1 :].decode(errors="replace")
