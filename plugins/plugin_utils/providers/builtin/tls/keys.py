"""tls_private_key and tls_public_key."""

from __future__ import annotations

import hashlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat

from ....lang.diagnostics import Diagnostic, error
from ....lang.text import SPACES
from ....lang.types import NUMBER, STRING
from ...interface import Operation
from ...native import NativeDataSource, Record, between, body, computed, one_of, optional, required
from ..framework import UtilityResource, defaulted, exactly_one, immutable

PrivateKey: TypeAlias = rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey | ed25519.Ed25519PrivateKey

_CURVES = {"P224": ec.SECP224R1(), "P256": ec.SECP256R1(), "P384": ec.SECP384R1(), "P521": ec.SECP521R1()}
_PUBLIC = {
    name: computed()
    for name in (
        "id",
        "public_key_pem",
        "public_key_openssh",
        "public_key_fingerprint_md5",
        "public_key_fingerprint_sha256",
    )
}
_SECRET = computed(sensitive=True)


def state_hash(data: bytes) -> str:
    """The real provider trims white space first, even from DER."""
    trimmed = data.decode(errors="surrogateescape").strip(SPACES).encode(errors="surrogateescape")
    return hashlib.sha1(trimmed, usedforsecurity=False).hexdigest()


def load_key(record: Mapping[str, object], name: str) -> PrivateKey:
    data = str(record.get(name)).encode()
    openssh = b"BEGIN OPENSSH" in data and name.endswith("openssh")
    try:
        key = (serialization.load_ssh_private_key if openssh else serialization.load_pem_private_key)(
            data, None
        )
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, PrivateKey):
        detail = f"{name} must be an unencrypted RSA, ECDSA or ED25519 key in the format that its name says."
        raise error("Failed to parse private key", detail, attribute=(name,))
    return key


def algorithm_of(key: PrivateKey) -> str:
    if isinstance(key, rsa.RSAPrivateKey):
        return "RSA"
    return "ECDSA" if isinstance(key, ec.EllipticCurvePrivateKey) else "ED25519"


def _suits_openssh(key: PrivateKey) -> bool:
    return not isinstance(key, ec.EllipticCurvePrivateKey) or key.curve.name in (
        "secp256r1",
        "secp384r1",
        "secp521r1",
    )


def _public_forms(key: PrivateKey) -> Record:
    public = key.public_key()
    forms = dict.fromkeys(_PUBLIC, "") | {
        "id": state_hash(public.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)),
        "public_key_pem": public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode(),
    }
    if not _suits_openssh(key):
        return forms
    line = public.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
    blob = b64decode(line.split()[1])
    return forms | {
        "public_key_openssh": line + "\n",
        "public_key_fingerprint_md5": hashlib.md5(blob, usedforsecurity=False).digest().hex(":"),
        "public_key_fingerprint_sha256": "SHA256:"
        + b64encode(hashlib.sha256(blob).digest()).decode().rstrip("="),
    }


def _private_forms(key: PrivateKey) -> Record:
    def spelled(form: PrivateFormat) -> str:
        return key.private_bytes(Encoding.PEM, form, serialization.NoEncryption()).decode()

    pkcs8 = spelled(PrivateFormat.PKCS8)
    return {
        "private_key_pem": pkcs8
        if algorithm_of(key) == "ED25519"
        else spelled(PrivateFormat.TraditionalOpenSSL),
        "private_key_pem_pkcs8": pkcs8,
        "private_key_openssh": spelled(PrivateFormat.OpenSSH) if _suits_openssh(key) else "",
    }


class PrivateKeyResource(UtilityResource):
    # State has the only copy, and machines that trust it are out of reach without it.
    holds_data = True
    # A long RSA key takes seconds, in which other work can go on.
    blocking = True
    schema_version = 1
    schema = immutable(
        body(
            algorithm=required(check=one_of("RSA", "ECDSA", "ED25519")),
            rsa_bits=defaulted(NUMBER, 2048, between(0, 16384)),
            ecdsa_curve=defaulted(STRING, "P224", one_of(*_CURVES)),
            private_key_pem=_SECRET,
            private_key_pem_pkcs8=_SECRET,
            private_key_openssh=_SECRET,
            **_PUBLIC,
        )
    )

    def generate(self, planned: Record) -> Record:
        key: PrivateKey
        if planned["algorithm"] == "ED25519":
            key = ed25519.Ed25519PrivateKey.generate()
        elif planned["algorithm"] == "ECDSA":
            key = ec.generate_private_key(_CURVES[planned["ecdsa_curve"]])
        elif planned["rsa_bits"] >= 1024:
            key = rsa.generate_private_key(65537, planned["rsa_bits"])
        else:
            raise error(
                "Unable to generate the key", "rsa_bits must be at least 1024.", attribute=("rsa_bits",)
            )
        return _private_forms(key) | _public_forms(key)

    def upgrade(self, version: int, attributes: Mapping[str, object]) -> Mapping[str, object]:
        key = load_key(attributes, "private_key_pem")
        return (
            _private_forms(key) | {n: value for n, value in attributes.items() if value} | _public_forms(key)
        )


class PublicKeyFacts(NativeDataSource):
    blocking = False
    schema = body(
        private_key_pem=optional(sensitive=True),
        private_key_openssh=optional(sensitive=True),
        algorithm=computed(),
        **_PUBLIC,
    )

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return exactly_one(config, "private_key_pem", "private_key_openssh")

    def read_record(self, config: Record, operation: Operation) -> Record:
        key = load_key(
            config, "private_key_openssh" if config["private_key_pem"] is None else "private_key_pem"
        )
        return {"algorithm": algorithm_of(key), **_public_forms(key)}
