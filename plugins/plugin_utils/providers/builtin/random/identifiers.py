"""random_id, random_bytes, random_pet and the UUIDs."""

from __future__ import annotations

import re
import secrets
import time
from base64 import b64encode, urlsafe_b64decode, urlsafe_b64encode
from decimal import Decimal
from uuid import UUID

from ....lang.functions.encoding import from_base64
from ....lang.types import NUMBER, STRING
from ...interface import Operation
from ...native import Record, between, body, computed, optional, required
from ..framework import TRIGGERS, Kept, UtilityResource, bad_identifier, defaulted
from .keepers import MAX_LENGTH, kept_body
from .words import ADJECTIVES, ADVERBS, ANIMALS

# Spelling one in decimal takes quadratic time.
_MAX_ID_BYTES = 65536


class RandomId(Kept):
    schema = kept_body(
        byte_length=required(NUMBER, check=between(0, _MAX_ID_BYTES)),
        prefix=optional(),
        b64_std=computed(),
        b64_url=computed(),
        dec=computed(),
        hex=computed(),
    )

    def generate(self, planned: Record) -> Record:
        return _spellings(secrets.token_bytes(planned["byte_length"]), planned["prefix"] or "")

    def import_record(self, identifier: str, operation: Operation) -> Record:
        prefix, _, text = identifier.rpartition(",")
        if not re.fullmatch(r"[\w-]*", text, re.ASCII) or len(text) % 4 == 1:
            raise bad_identifier("B64_URL or PREFIX,B64_URL")
        data = urlsafe_b64decode(text + "==")
        return {"byte_length": len(data), "prefix": prefix or None, **_spellings(data, prefix)}


def _spellings(data: bytes, prefix: str) -> Record:
    identifier = urlsafe_b64encode(data).decode().rstrip("=")
    return {
        "id": identifier,
        "b64_url": prefix + identifier,
        "b64_std": prefix + b64encode(data).decode(),
        "hex": prefix + data.hex(),
        # str() refuses an int of more than 4,300 digits.
        "dec": f"{prefix}{Decimal(int.from_bytes(data))}",
    }


class RandomBytes(UtilityResource):
    # Usually an encryption key, of which state has the only copy.
    holds_data = True
    schema = body(
        length=required(NUMBER, check=between(1, MAX_LENGTH), forces_replacement=True),
        keepers=TRIGGERS,
        base64=computed(sensitive=True),
        hex=computed(sensitive=True),
    )

    def generate(self, planned: Record) -> Record:
        data = secrets.token_bytes(planned["length"])
        return {"base64": b64encode(data).decode(), "hex": data.hex()}

    def import_record(self, identifier: str, operation: Operation) -> Record:
        data = from_base64(identifier)
        if data is None:
            raise bad_identifier("the bytes in Base64")
        return {"length": len(data), "base64": identifier, "hex": data.hex()}


class RandomPet(Kept):
    schema = kept_body(
        length=defaulted(NUMBER, 2, between(0, MAX_LENGTH)),
        prefix=optional(),
        separator=defaulted(STRING, "-"),
    )

    def generate(self, planned: Record) -> Record:
        length, separator = planned["length"], planned["separator"]
        lists = [*[ADVERBS] * (length - 2), ADJECTIVES, ANIMALS][-length:] if length else []
        name = separator.join(map(secrets.choice, lists)).lower()
        return {"id": f"{planned['prefix']}{separator}{name}" if planned["prefix"] else name}


class RandomUuid(Kept):
    schema = kept_body(result=computed())

    def __init__(self, version: int | None) -> None:
        """Without a version, all 128 bits are random."""
        self._version = version

    def generate(self, planned: Record) -> Record:
        bits = secrets.randbits(128)
        if self._version == 7:
            bits = time.time_ns() // 10**6 << 80 | bits >> 48
        if self._version:
            bits = bits & ~(15 << 76 | 3 << 62) | self._version << 76 | 2 << 62
        return dict.fromkeys(("id", "result"), str(UUID(int=bits)))

    def import_record(self, identifier: str, operation: Operation) -> Record:
        try:
            return dict.fromkeys(("id", "result"), str(UUID(identifier)))
        except ValueError:
            raise bad_identifier("a UUID") from None
