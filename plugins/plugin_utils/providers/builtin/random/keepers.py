"""The arguments that all random resources share."""

from __future__ import annotations

from ...native import body, computed, optional
from ...schema import Attribute, Body
from ..framework import STRING_MAP, immutable

# Of characters, bytes, words or items in one result.
MAX_LENGTH = 1_000_000


def kept_body(**members: Attribute) -> Body:
    return immutable(body(id=computed(), keepers=optional(STRING_MAP), **members))
