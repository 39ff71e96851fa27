"""hashicorp/cloudinit. The bytes are the real provider's, since a change of user data replaces a machine."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Iterable
from zlib import crc32

from ...lang.diagnostics import Diagnostic
from ...lang.functions.deflate import gzip
from ...lang.types import BOOL, STRING
from ...lang.values import Object, Value
from ..interface import Operation, Planned, Provider, Surroundings
from ..native import NativeDataSource, Record, blocks, body, computed, optional, problem, required
from ..native.planning import propose
from .framework import UtilityResource, defaulted, immutable

DEFAULT_BOUNDARY = "MIMEBOUNDARY"


def _check_boundary(value: Value) -> str | None:
    if re.fullmatch(r"[\w'()+,./:=? -]{1,70}(?<! )", str(value), re.ASCII):
        return None
    return "must be 1 to 70 letters, digits or '()+_,-./:=? and spaces, and not end in a space"


_SCHEMA = body(
    id=computed(),
    gzip=defaulted(BOOL, True),
    base64_encode=defaulted(BOOL, True),
    boundary=defaulted(STRING, DEFAULT_BOUNDARY, _check_boundary),
    rendered=computed(),
    part=blocks(
        body(
            content=required(),
            content_type=defaulted(
                STRING, "text/plain", lambda value: None if value else "must not be empty"
            ),
            filename=optional(),
            merge_type=optional(),
        ),
        min_items=1,
    ),
)


def check_encoding(config: Record) -> Iterable[Diagnostic]:
    if config["base64_encode"] is False and config["gzip"] in (None, True):
        detail = "base64_encode must be true unless gzip is false."
        yield problem("Invalid attribute configuration", detail, "base64_encode")


def render_parts(config: Record) -> Record:
    boundary = config.get("boundary", DEFAULT_BOUNDARY)
    text = f'Content-Type: multipart/mixed; boundary="{boundary}"\nMIME-Version: 1.0\r\n\r\n'
    for part in config["part"]:
        headers = {
            "Content-Disposition": part["filename"] and f'attachment; filename="{part["filename"]}"',
            "Content-Transfer-Encoding": "7bit",
            "Content-Type": part["content_type"] or "text/plain",
            "Mime-Version": "1.0",
            "X-Merge-Type": part["merge_type"],
        }
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
        text += f"--{boundary}\r\n{head}\r\n{part['content']}\r\n"
    text += f"--{boundary}--\r\n"
    if config["base64_encode"]:
        text = b64encode(gzip(text.encode(), flushed=False) if config["gzip"] else text.encode()).decode()
    return {"id": str(crc32(text.encode())), "rendered": text}


class CloudinitConfig(NativeDataSource):
    blocking = False
    schema = _SCHEMA

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return check_encoding(config)

    def read_record(self, config: Record, operation: Operation) -> Record:
        return render_parts(config)


class StoredCloudinitConfig(UtilityResource):
    schema = immutable(_SCHEMA)

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return check_encoding(config)

    def plan(self, prior: Object | None, config: Object) -> Planned:
        parts = propose(self.schema, None, config, lambda *_: False).items["part"]
        return super().plan(prior, Object({**config.items, "part": parts}))

    def generate(self, planned: Record) -> Record:
        return render_parts(planned)


class CloudinitProvider(Provider):
    version = "2.4.0"

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self.resources = {"cloudinit_config": StoredCloudinitConfig()}
        self.data_sources = {"cloudinit_config": CloudinitConfig()}
