"""Digests of strings and of files."""

from __future__ import annotations

import hashlib
from base64 import b64encode
from collections.abc import Callable
from functools import partial
from typing import Any

from ..types import STRING
from .context import FunctionContext
from .files import opened
from .function import function, strings


def _base64(digest: bytes) -> str:
    return b64encode(digest).decode()


def _define(name: str, algorithm: str, spell: Callable[[bytes], str]) -> None:
    # Without the flag, a host in FIPS mode has no MD5.
    start: Callable[..., Any] = partial(hashlib.new, algorithm, usedforsecurity=False)

    @function(name, *strings("str"), returns=STRING)
    def of_text(text: str) -> str:
        return spell(start(text.encode()).digest())

    @function(f"file{name}", *strings("path"), returns=STRING, contextual=True)
    def of_file(context: FunctionContext, path: str) -> str:
        with opened(context, path, None) as stream:
            return spell(hashlib.file_digest(stream, start).digest())


for _algorithm in ("md5", "sha1", "sha256", "sha512"):
    _define(_algorithm, _algorithm, bytes.hex)
for _algorithm in ("sha256", "sha512"):
    _define(f"base64{_algorithm}", _algorithm, _base64)
