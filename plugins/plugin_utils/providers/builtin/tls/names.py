"""Distinguished names, ordered, encoded and printed as Go does.

Verifiers compare names byte by byte, so an authority that is renewed here must keep the bytes it had.
"""

from __future__ import annotations

import re
import warnings

from cryptography import x509
from cryptography.x509.name import _ASN1Type
from cryptography.x509.oid import NameOID

from ...native import Record, blocks, body, optional
from ..framework import STRING_LIST

_PARTS = {
    "country": (NameOID.COUNTRY_NAME, "C"),
    "province": (NameOID.STATE_OR_PROVINCE_NAME, "ST"),
    "locality": (NameOID.LOCALITY_NAME, "L"),
    "street_address": (NameOID.STREET_ADDRESS, "STREET"),
    "postal_code": (NameOID.POSTAL_CODE, "POSTALCODE"),
    "organization": (NameOID.ORGANIZATION_NAME, "O"),
    "organizational_unit": (NameOID.ORGANIZATIONAL_UNIT_NAME, "OU"),
    "common_name": (NameOID.COMMON_NAME, "CN"),
    "serial_number": (NameOID.SERIAL_NUMBER, "SERIALNUMBER"),
}
_LABELS = dict(_PARTS.values())
_SINGLE = (NameOID.COMMON_NAME, NameOID.SERIAL_NUMBER)

SUBJECT = blocks(
    body(
        **{name: optional() for name in (*_PARTS, "email_address")}
        | {"street_address": optional(STRING_LIST)}
    ),
    max_items=1,
)

# Terraform takes a country of any length and a common name past 64 bytes, and configurations rely on it.
warnings.filterwarnings("ignore", "Attribute's length must be|Country names should be two", UserWarning)


def subject_of(config: Record) -> x509.Name:
    given = config["subject"][0] if config["subject"] else {}
    values = {}
    for name, (oid, _) in _PARTS.items():
        found = given.get(name)
        values[oid] = [text for text in (found if isinstance(found, list) else [found]) if text is not None]
    parts = _ordered(values)
    if (address := given.get("email_address")) is not None:
        parts.append(x509.RelativeDistinguishedName([x509.NameAttribute(NameOID.EMAIL_ADDRESS, address)]))
    return x509.Name(parts)


def standard_parts(name: x509.Name) -> x509.Name:
    """What Go keeps of a name that it has read."""
    return x509.Name(
        _ordered({oid: [str(part.value) for part in name.get_attributes_for_oid(oid)] for oid in _LABELS})
    )


def _ordered(values: dict[x509.ObjectIdentifier, list[str]]) -> list[x509.RelativeDistinguishedName]:
    parts = []
    for oid, texts in values.items():
        if kept := [text for text in texts[-1:] if text] if oid in _SINGLE else dict.fromkeys(texts):
            attributes = [x509.NameAttribute(oid, text, _encoding(text), _validate=False) for text in kept]
            parts.append(x509.RelativeDistinguishedName(attributes))
    return parts


def _encoding(text: str) -> _ASN1Type:
    printable = re.fullmatch(r"[A-Za-z0-9 '()+,./:=?-]*", text)
    return _ASN1Type.PrintableString if printable else _ASN1Type.UTF8String


def spelled(name: x509.Name) -> str:
    others = [[part] for part in name if part.oid not in _LABELS]
    return ",".join(
        "+".join(f"{_LABELS.get(part.oid, part.oid.dotted_string)}={_spelled_value(part)}" for part in parts)
        for parts in reversed([*others, *map(list, standard_parts(name).rdns)])
    )


def _spelled_value(part: x509.NameAttribute[str | bytes]) -> str:
    text = str(part.value)
    if part.oid in _LABELS:
        return re.sub(r'[,+"\\<>;]|\A[ #]| \Z', r"\\\g<0>", text)
    data = text.encode()
    size = len(data).to_bytes(max(1, (len(data).bit_length() + 7) // 8))
    long_form = bytes([0x80 | len(size)]) if len(data) > 127 else b""
    return "#" + (bytes([_encoding(text).value]) + long_form + size + data).hex()
