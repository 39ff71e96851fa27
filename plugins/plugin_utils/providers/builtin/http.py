"""hashicorp/http."""

from __future__ import annotations

import math
import ssl
from base64 import b64encode
from collections.abc import Iterable
from functools import partial
from itertools import count

from urllib3 import BaseHTTPResponse
from urllib3.exceptions import SSLError

from ... import web
from ...lang.diagnostics import Diagnostic, error
from ...lang.types import BOOL, NUMBER
from ...proxies import proxy_from
from ..interface import Operation, Provider, Surroundings
from ..native import (
    NativeDataSource,
    Record,
    between,
    blocks,
    body,
    computed,
    one_of,
    optional,
    problem,
    required,
)
from .framework import STRING_MAP, at_most_one, together
from .programs import as_text
from .waiting import patiently

_COUNT = optional(NUMBER, check=between(0, 2**31))
_RETRY_DEFAULTS = {"attempts": 0, "min_delay_ms": 1000, "max_delay_ms": 30000}


class Http(NativeDataSource):
    schema = body(
        id=computed(),
        url=required(),
        method=optional(check=one_of("GET", "POST", "HEAD")),
        request_headers=optional(STRING_MAP),
        request_body=optional(),
        request_timeout_ms=optional(NUMBER, check=between(1)),
        ca_cert_pem=optional(),
        client_cert_pem=optional(),
        client_key_pem=optional(),
        insecure=optional(BOOL),
        retry=blocks(body(attempts=_COUNT, min_delay_ms=_COUNT, max_delay_ms=_COUNT), "single"),
        body=computed(deprecated="Use response_body instead."),
        response_body=computed(),
        response_body_base64=computed(),
        response_headers=computed(STRING_MAP),
        status_code=computed(NUMBER),
    )

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings

    def check(self, config: Record) -> Iterable[Diagnostic]:
        yield from at_most_one(config, "ca_cert_pem", "insecure")
        yield from together(config, "client_cert_pem", "client_key_pem")
        if isinstance(retry := config["retry"], dict):
            low, high = retry["min_delay_ms"], retry["max_delay_ms"]
            if isinstance(low, int) and isinstance(high, int) and high < low:
                yield problem("Invalid argument", "max_delay_ms is less than min_delay_ms.", "retry")

    def read_record(self, config: Record, operation: Operation) -> Record:
        response = self._respond(config, operation)
        try:
            response.data.decode()
        except UnicodeDecodeError:
            operation.warn(
                "Response body is not recognized as UTF-8", "Use response_body_base64 for its bytes."
            )
        headers = {
            "-".join(map(str.capitalize, name.split("-"))): value
            for name, value in response.headers.itermerged()
        }
        # Go keeps to itself the headers that are about the connection.
        headers.pop("Transfer-Encoding", None)
        if headers.get("Connection") == "close" and response.version > 10:
            del headers["Connection"]
        return {
            "id": config["url"],
            "status_code": response.status,
            "response_headers": headers,
            "response_body_base64": b64encode(response.data).decode(),
            **dict.fromkeys(("body", "response_body"), as_text(response.data)),
        }

    def _respond(self, config: Record, operation: Operation) -> BaseHTTPResponse:
        retry = _RETRY_DEFAULTS | {name: n for name, n in (config["retry"] or {}).items() if n is not None}
        # Headers are sent as Latin-1, and Terraform sends UTF-8.
        headers = {
            name: value.encode().decode("latin-1")
            for name, value in (config["request_headers"] or {}).items()
            if value is not None
        }
        request = partial(
            web.send,
            config["method"] or "GET",
            config["url"],
            headers,
            config["request_body"].encode() if config["request_body"] else None,
            self._context(config),
            partial(proxy_from, self._surroundings.environment),
        )
        for attempt in count(1):
            delay = min(retry["min_delay_ms"] * 2 ** min(attempt - 1, 32), retry["max_delay_ms"]) / 1000
            hopeless = False
            try:
                response = patiently(
                    request, operation.stopping, (config["request_timeout_ms"] or math.inf) / 1000
                )
            except web.FAILURES as failure:
                reason = web.describe(config["url"], failure)
                untrusted = isinstance(failure, SSLError) and "CERTIFICATE_VERIFY_FAILED" in reason
                hopeless = untrusted or isinstance(failure, ValueError)
            else:
                if response.status != 429 and (response.status < 500 or response.status == 501):
                    return response
                reason = f"The server answered {response.status} {response.reason}."
                if (
                    response.status in (429, 503)
                    and (asked := response.headers.get("Retry-After", "")).isdecimal()
                ):
                    delay = int(asked[:9])
            if hopeless or attempt > retry["attempts"]:
                break
            with operation.waiting():
                if operation.stopping.wait(delay):
                    break
        tries = f" Gave up after {attempt} attempts." if attempt > 1 else ""
        raise error("Error making request", reason + tries, attribute=("url",))

    def _context(self, config: Record) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        folder, environment = self._surroundings.folder, self._surroundings.environment
        web.secure(context, folder, environment, not config["insecure"], config["ca_cert_pem"])
        certificate = config["client_cert_pem"]
        if certificate is not None and not web.identify(context, certificate, config["client_key_pem"]):
            detail = "client_key_pem must be the unencrypted key of client_cert_pem, both in PEM."
            raise error("Invalid client certificate", detail, attribute=("client_cert_pem",))
        return context


class HttpProvider(Provider):
    version = "3.6.0"

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self.data_sources = {"http": Http(surroundings)}
