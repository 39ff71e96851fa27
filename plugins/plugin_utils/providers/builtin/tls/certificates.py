"""Certificate requests, and certificates that are self-signed or signed by a local authority."""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes
from cryptography.hazmat.primitives.serialization import Encoding

from ....lang.diagnostics import error
from ....lang.types import BOOL, NUMBER
from ....lang.values import Object, Unknown
from ...interface import Operation, Planned
from ...native import Record, between, body, computed, is_known, optional, optional_computed, required
from ...schema import Attribute, NestedBlock
from ..framework import STRING_LIST, UtilityResource, defaulted, immutable
from . import extensions
from .keys import PrivateKey, algorithm_of, load_key, state_hash
from .names import SUBJECT, standard_parts, subject_of

# A thousand years.
_HOURS = between(0, 8_766_000)
_HOLDER: dict[str, Attribute | NestedBlock] = {
    "private_key_pem": required(sensitive=True),
    "key_algorithm": computed(),
    "subject": SUBJECT,
    "dns_names": optional(STRING_LIST),
    "ip_addresses": optional(STRING_LIST),
    "uris": optional(STRING_LIST),
}
_CERTIFICATE = {
    "id": computed(),
    "allowed_uses": required(STRING_LIST, check=extensions.check_uses),
    "validity_period_hours": required(NUMBER, check=_HOURS),
    "early_renewal_hours": defaulted(NUMBER, 0, _HOURS),
    "is_ca_certificate": defaulted(BOOL, False),
    "max_path_length": optional_computed(NUMBER, check=between(-1, 2**31)),
    "set_subject_key_id": defaulted(BOOL, False),
    "cert_pem": computed(),
    "ready_for_renewal": computed(BOOL),
    "validity_start_time": computed(),
    "validity_end_time": computed(),
}


def now() -> datetime:
    return datetime.now(UTC)


@contextmanager
def refusing(summary: str, *attribute: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension) as problem:
        detail = "It is not the PEM text that is expected here." if "PEM" in str(problem) else f"{problem}."
        raise error(summary, detail, attribute=attribute) from None


def _digest_for(key: PrivateKey) -> hashes.SHA256 | hashes.SHA384 | hashes.SHA512 | None:
    if isinstance(key, ed25519.Ed25519PrivateKey):
        return None
    if isinstance(key, ec.EllipticCurvePrivateKey) and key.key_size > 256:
        return hashes.SHA384() if key.key_size == 384 else hashes.SHA512()
    return hashes.SHA256()


class _Signed(UtilityResource):
    def replaces(self, name: str, prior: Object, planned: Object) -> bool:
        # Releases before 4.0 kept only a hash of each PEM argument, and filling in the text changes nothing.
        if name.endswith("_pem") and re.fullmatch("[0-9a-f]{40}", str(prior.items[name])):
            return False
        return super().replaces(name, prior, planned)


class CertRequest(_Signed):
    schema = immutable(body(id=computed(), cert_request_pem=computed(), **_HOLDER))

    def generate(self, planned: Record) -> Record:
        key = load_key(planned, "private_key_pem")
        with refusing("Cannot create the certificate request"):
            builder = x509.CertificateSigningRequestBuilder().subject_name(subject_of(planned))
            if names := extensions.alternative_names(planned):
                builder = builder.add_extension(x509.SubjectAlternativeName(names), critical=False)
            request = builder.sign(key, _digest_for(key))
        return {
            "id": state_hash(request.public_bytes(Encoding.DER)),
            "cert_request_pem": request.public_bytes(Encoding.PEM).decode(),
            "key_algorithm": algorithm_of(key),
        }


class _Holder(NamedTuple):
    subject: x509.Name
    key: CertificatePublicKeyTypes
    names: list[x509.GeneralName]


class _Issuer(NamedTuple):
    subject: x509.Name
    key: PrivateKey
    key_identifier: bytes | None


class _Certificate(_Signed):
    def plan(self, prior: Object | None, config: Object) -> Planned:
        value, paths, _ = super().plan(prior, config)
        if prior and _is_due(prior.items["validity_end_time"], value.items["early_renewal_hours"]):
            return Planned(
                Object({**value.items, "ready_for_renewal": Unknown(BOOL)}), (*paths, ("ready_for_renewal",))
            )
        return Planned(value, paths)

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        early, period = planned["early_renewal_hours"], planned["validity_period_hours"]
        planned["ready_for_renewal"] = early >= period if is_known(early, period) else Unknown(BOOL)

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        due = _is_due(state["validity_end_time"], state["early_renewal_hours"])
        return {"ready_for_renewal": True} if due else state


def _is_due(end: object, early_hours: object) -> bool:
    if not isinstance(end, str) or not end:
        return False
    early = timedelta(hours=early_hours if isinstance(early_hours, int) else 0)
    return datetime.fromisoformat(end) - early <= now()


def _issue(planned: Record, holder: _Holder, issuer: _Issuer) -> Record:
    start = now()
    end = start + timedelta(hours=planned["validity_period_hours"])
    serial = secrets.randbelow(2**128 - 1) + 1
    builder = x509.CertificateBuilder(issuer.subject, holder.subject, holder.key, serial)
    builder = builder.not_valid_before(start).not_valid_after(end)
    for extension, critical in _extensions(planned, holder, issuer):
        builder = builder.add_extension(extension, critical)
    return {
        "id": str(serial),
        "cert_pem": builder.sign(issuer.key, _digest_for(issuer.key)).public_bytes(Encoding.PEM).decode(),
        "validity_start_time": f"{start:%Y-%m-%dT%H:%M:%S.%f}Z",
        "validity_end_time": f"{end:%Y-%m-%dT%H:%M:%S.%f}Z",
    }


def _extensions(
    planned: Record, holder: _Holder, issuer: _Issuer
) -> Iterator[tuple[x509.ExtensionType, bool]]:
    is_authority, depth = planned["is_ca_certificate"], planned["max_path_length"]
    if is_authority and not holder.subject:
        raise ValueError("A certificate authority needs a subject")
    if not is_authority and (depth or 0) > 0:
        raise ValueError("Only a certificate authority can have max_path_length")
    yield from extensions.usages(planned["allowed_uses"])
    yield x509.BasicConstraints(is_authority, depth if is_authority and depth != -1 else None), True
    if is_authority or planned["set_subject_key_id"]:
        yield x509.SubjectKeyIdentifier(extensions.key_identifier(holder.key)), False
    if issuer.key_identifier:
        yield x509.AuthorityKeyIdentifier(issuer.key_identifier, None, None), False
    if holder.names:
        yield x509.SubjectAlternativeName(holder.names), not holder.subject


class SelfSignedCert(_Certificate):
    schema = immutable(
        body(set_authority_key_id=defaulted(BOOL, False), **_HOLDER, **_CERTIFICATE),
        but=("early_renewal_hours",),
    )

    def generate(self, planned: Record) -> Record:
        key = load_key(planned, "private_key_pem")
        with refusing("Cannot create the certificate"):
            holder = _Holder(subject_of(planned), key.public_key(), extensions.alternative_names(planned))
            identifier = extensions.key_identifier(holder.key) if planned["set_authority_key_id"] else None
            if identifier and not (planned["is_ca_certificate"] or planned["set_subject_key_id"]):
                raise ValueError("set_authority_key_id needs set_subject_key_id or is_ca_certificate")
            issued = _issue(planned, holder, _Issuer(holder.subject, key, identifier))
        return issued | {"key_algorithm": algorithm_of(key)}


class LocallySignedCert(_Certificate):
    schema = immutable(
        body(
            cert_request_pem=required(),
            ca_cert_pem=required(),
            ca_private_key_pem=required(sensitive=True),
            ca_key_algorithm=computed(),
            **_CERTIFICATE,
        ),
        but=("early_renewal_hours",),
    )

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        with refusing("Failed to parse the certificate request", "cert_request_pem"):
            request = x509.load_pem_x509_csr(planned["cert_request_pem"].encode())
            holder = _Holder(
                standard_parts(request.subject), request.public_key(), extensions.requested_names(request)
            )
        key = load_key(planned, "ca_private_key_pem")
        with refusing("Invalid certificate authority", "ca_cert_pem"):
            authority = x509.load_pem_x509_certificate(planned["ca_cert_pem"].encode())
            if authority.public_key() != key.public_key():
                raise ValueError("ca_private_key_pem is not the key of this certificate")
            constraints = extensions.constraints_of(authority)
        if not (constraints and constraints.ca):
            operation.warn(
                "Potentially invalid certificate authority", "ca_cert_pem is not marked as an authority."
            )
        identifiers = (
            e.value.digest for e in authority.extensions if isinstance(e.value, x509.SubjectKeyIdentifier)
        )
        identifier = next(identifiers, None) if authority.subject != holder.subject else None
        with refusing("Cannot create the certificate"):
            issued = _issue(planned, holder, _Issuer(authority.subject, key, identifier))
        return issued | {"ca_key_algorithm": algorithm_of(key)}
