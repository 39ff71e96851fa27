"""tls_certificate: what a certificate says, given as text or served at a URL."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial
from urllib.parse import quote as escape

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import SignatureAlgorithmOID

from ....lang.diagnostics import Diagnostic, GroundworkError, error
from ....lang.text import quote
from ....lang.types import BOOL, NUMBER, STRING, ListType, ObjectType
from ....lang.values import Value
from ...interface import Operation, Surroundings
from ...native import NativeDataSource, Record, body, computed, optional
from ..framework import at_most_one, exactly_one
from ..waiting import patiently
from .certificates import refusing
from .extensions import constraints_of
from .keys import state_hash
from .names import spelled

# In the order in which they go into the id.
_FACTS = {
    "signature_algorithm": STRING,
    "public_key_algorithm": STRING,
    "serial_number": STRING,
    "is_ca": BOOL,
    "max_path_length": NUMBER,
    "version": NUMBER,
    "issuer": STRING,
    "subject": STRING,
    "not_before": STRING,
    "not_after": STRING,
    "sha1_fingerprint": STRING,
    "cert_pem": STRING,
}
# By the name of the key's class, since merely mentioning DSA's raises a warning.
_KEY_KINDS = {
    "RSAPublicKey": "RSA",
    "DSAPublicKey": "DSA",
    "ECPublicKey": "ECDSA",
    "Ed25519PublicKey": "Ed25519",
}


def _check_url(value: Value) -> str | None:
    if re.match(r"https://[^/]|tls://[^/]+:[0-9]+(/|$)", str(value), re.IGNORECASE):
        return None
    return "must be https://HOST or tls://HOST:PORT"


class CertificateFacts(NativeDataSource):
    schema = body(
        id=computed(),
        url=optional(check=_check_url),
        content=optional(),
        verify_chain=optional(BOOL, True),
        certificates=computed(ListType(ObjectType(_FACTS))),
    )

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        # None leaves it to the environment, and "" is no proxy.
        self._proxy: str | None = None

    def use_proxy(self, settings: Record) -> None:
        url, user, password = settings["url"], settings["username"], settings["password"]
        if problems := list(at_most_one(settings, "url", "from_env")):
            raise GroundworkError(*problems)
        if url and not re.match("https?://", url):
            raise error(
                "Unsupported proxy", "Its url must begin with http:// or https://.", attribute=("proxy",)
            )
        if url and user:
            url = url.replace("://", f"://{escape(user, '')}:{escape(password or '', '')}@", 1)
        self._proxy = "" if settings["from_env"] is False else url

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return [*exactly_one(config, "url", "content"), *at_most_one(config, "content", "verify_chain")]

    def read_record(self, config: Record, operation: Operation) -> Record:
        chain = [config["content"]]
        if config["url"]:
            # Keys and certificates alone should not pay for importing an HTTP library.
            from .peers import served_chain

            fetch = partial(
                served_chain, config["url"], config["verify_chain"], self._proxy, self._surroundings
            )
            chain = patiently(fetch, operation.stopping)
        with refusing("Unable to parse the certificate", "url" if config["url"] else "content"):
            found = [_facts(x509.load_pem_x509_certificate(text.encode())) for text in reversed(chain)]
        printed = " ".join(
            f"{{{' '.join(_as_go_prints(facts[name]) for name in _FACTS)}}}" for facts in found
        )
        return {"id": state_hash(f"[{printed}]".encode()), "certificates": found}


def _as_go_prints(fact: object) -> str:
    return quote(fact) if isinstance(fact, str) else str(fact).lower()


def _facts(certificate: x509.Certificate) -> Record:
    key, constraints = certificate.public_key(), constraints_of(certificate)
    depth = constraints.path_length if constraints else 0
    return {
        "signature_algorithm": _signature_algorithm(certificate),
        "public_key_algorithm": _KEY_KINDS.get(type(key).__name__, "0"),
        "serial_number": str(certificate.serial_number),
        "is_ca": bool(constraints and constraints.ca),
        "max_path_length": -1 if depth is None else depth,
        "version": certificate.version.value + 1,
        "issuer": spelled(certificate.issuer),
        "subject": spelled(certificate.subject),
        "not_before": f"{certificate.not_valid_before_utc:%Y-%m-%dT%H:%M:%SZ}",
        "not_after": f"{certificate.not_valid_after_utc:%Y-%m-%dT%H:%M:%SZ}",
        "sha1_fingerprint": certificate.fingerprint(hashes.SHA1()).hex(),
        "cert_pem": certificate.public_bytes(Encoding.PEM).decode(),
    }


def _signature_algorithm(certificate: x509.Certificate) -> str:
    oid, digest = certificate.signature_algorithm_oid, certificate.signature_hash_algorithm
    if digest is None:
        return "Ed25519" if oid == SignatureAlgorithmOID.ED25519 else "0"
    name = digest.name.upper()
    if oid.dotted_string.startswith("1.2.840.113549."):
        return f"{name}-RSAPSS" if oid == SignatureAlgorithmOID.RSASSA_PSS else f"{name}-RSA"
    return f"ECDSA-{name}" if oid.dotted_string.startswith("1.2.840.10045.") else f"DSA-{name}"
