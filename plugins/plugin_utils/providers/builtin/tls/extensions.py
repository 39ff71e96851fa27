"""The X.509 extensions that a configuration asks for."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from ipaddress import IPv6Address, ip_address

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes

from ....lang.values import Sequential, Value
from ...native import Record

# In the order of their bits.
_KEY_USES = (
    "digital_signature",
    "content_commitment",
    "key_encipherment",
    "data_encipherment",
    "key_agreement",
    "cert_signing",
    "crl_signing",
    "encipher_only",
    "decipher_only",
)
_EXTENDED_USES = {
    "any_extended": "2.5.29.37.0",
    "server_auth": "1.3.6.1.5.5.7.3.1",
    "client_auth": "1.3.6.1.5.5.7.3.2",
    "code_signing": "1.3.6.1.5.5.7.3.3",
    "email_protection": "1.3.6.1.5.5.7.3.4",
    "ipsec_end_system": "1.3.6.1.5.5.7.3.5",
    "ipsec_tunnel": "1.3.6.1.5.5.7.3.6",
    "ipsec_user": "1.3.6.1.5.5.7.3.7",
    "timestamping": "1.3.6.1.5.5.7.3.8",
    "ocsp_signing": "1.3.6.1.5.5.7.3.9",
    "microsoft_server_gated_crypto": "1.3.6.1.4.1.311.10.3.3",
    "netscape_server_gated_crypto": "2.16.840.1.113730.4.1",
    "microsoft_commercial_code_signing": "1.3.6.1.4.1.311.2.1.22",
    "microsoft_kernel_code_signing": "1.3.6.1.4.1.311.61.1.1",
}


def check_uses(value: Value) -> str | None:
    allowed = sorted((*_KEY_USES, *_EXTENDED_USES))
    assert isinstance(value, Sequential)
    return None if all(use in allowed for use in value.items) else f"may hold only {', '.join(allowed)}"


def usages(uses: list[str]) -> Iterator[tuple[x509.ExtensionType, bool]]:
    """Each with whether it is critical."""
    if bits := "".join(str(int(use in uses)) for use in _KEY_USES).rstrip("0"):
        # Encoded here, because the library's own class refuses combinations that Terraform takes.
        spare = -len(bits) % 8
        data = int(bits + "0" * spare, 2).to_bytes((len(bits) + spare) // 8)
        yield x509.UnrecognizedExtension(x509.KeyUsage.oid, bytes([3, len(data) + 1, spare]) + data), True
    if extended := [x509.ObjectIdentifier(_EXTENDED_USES[use]) for use in uses if use in _EXTENDED_USES]:
        yield x509.ExtendedKeyUsage(extended), False


def key_identifier(key: CertificatePublicKeyTypes) -> bytes:
    if isinstance(key, Ed25519PublicKey):
        # The real provider hashes this kind with an OCTET STRING's header.
        return hashlib.sha1(b"\x04\x20" + key.public_bytes_raw(), usedforsecurity=False).digest()
    return x509.SubjectKeyIdentifier.from_public_key(key).digest


def alternative_names(config: Record) -> list[x509.GeneralName]:
    """Raises ValueError for one that is malformed."""
    if any(None in (config[name] or ()) for name in ("dns_names", "ip_addresses", "uris")):
        raise ValueError("dns_names, ip_addresses and uris must not hold null")
    addresses = map(ip_address, config["ip_addresses"] or ())
    return [
        *map(x509.DNSName, config["dns_names"] or ()),
        *(x509.IPAddress((a.ipv4_mapped or a) if isinstance(a, IPv6Address) else a) for a in addresses),
        *map(x509.UniformResourceIdentifier, config["uris"] or ()),
    ]


def requested_names(request: x509.CertificateSigningRequest) -> list[x509.GeneralName]:
    found = [e.value for e in request.extensions if isinstance(e.value, x509.SubjectAlternativeName)]
    kinds = (x509.DNSName, x509.IPAddress, x509.UniformResourceIdentifier)
    return [name for kind in kinds for names in found for name in names if isinstance(name, kind)]


def constraints_of(certificate: x509.Certificate) -> x509.BasicConstraints | None:
    return next((e.value for e in certificate.extensions if isinstance(e.value, x509.BasicConstraints)), None)
