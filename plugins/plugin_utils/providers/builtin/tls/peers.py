"""Asks a server for its certificates."""

from __future__ import annotations

import socket
import ssl
from collections.abc import Sequence
from typing import Any

from urllib3.util import Url, parse_url

from .... import web
from ....lang.diagnostics import error
from ....proxies import proxy_from
from ...interface import Surroundings


class _Recording(ssl.SSLContext):
    chain: Sequence[str] = ()

    def wrap_socket(self, *arguments: Any, **options: Any) -> ssl.SSLSocket:
        wrapped: Any = super().wrap_socket(*arguments, **options)
        # The socket itself offers this only from Python 3.13.
        self.chain = [certificate.public_bytes() for certificate in wrapped._sslobj.get_unverified_chain()]
        connection: ssl.SSLSocket = wrapped
        return connection


def served_chain(address: str, verify: bool, proxy: str | None, surroundings: Surroundings) -> list[str]:
    """In PEM, the server's own first. For https, it is the server at the end of any redirects."""
    context = _Recording(ssl.PROTOCOL_TLS_CLIENT)
    web.secure(context, surroundings.folder, surroundings.environment, verify)

    def proxy_for(url: Url) -> str | None:
        return proxy_from(surroundings.environment, url) if proxy is None else proxy

    try:
        url = parse_url(address)
        if url.scheme == "https":
            web.send("HEAD", address, {}, None, context, proxy_for)
        else:
            host = (url.host or "").strip("[]")
            with socket.create_connection((host, url.port or 0), web.CONNECT_SECONDS) as plain:
                context.wrap_socket(plain, server_hostname=host).close()
        if not context.chain:
            raise ValueError("certificates cannot be read through an https:// proxy")
    except web.FAILURES as failure:
        raise error(
            "Failed to fetch the certificates", web.describe(address, failure), attribute=("url",)
        ) from None
    return list(context.chain)
