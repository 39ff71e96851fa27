"""HTTP and TLS as Go does them, with the task's proxies and authorities in place of the process's."""

from __future__ import annotations

import ssl
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import unquote, urljoin

import urllib3
from urllib3.util import Url, make_headers, parse_url

from .lang.diagnostics import error

CONNECT_SECONDS = 30
# What a request or a handshake can raise.
FAILURES = (urllib3.exceptions.HTTPError, OSError, ValueError)
_MAX_REDIRECTS = 10
_CREDENTIAL_HEADERS = ("Authorization", "Cookie")


def secure(
    context: ssl.SSLContext,
    project: Path,
    environment: Mapping[str, str],
    verify: bool,
    authorities: str | None = None,
    setting: str = "ca_cert_pem",
) -> None:
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        return
    context.hostname_checks_common_name = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    file, folder = (environment.get(name) for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"))
    try:
        if authorities is not None:
            # Bundles often have comments in other scripts, and only ASCII is taken.
            context.load_verify_locations(cadata=authorities.encode("ascii", "ignore").decode())
            return
        if folder:
            context.load_verify_locations(capath=project / folder)
        if file:
            context.load_verify_locations(project / file)
        else:
            context.load_default_certs()
    except (OSError, ValueError):
        source = "SSL_CERT_FILE" if authorities is None else setting
        raise error(
            "Cannot load the certificate authorities", f"{source} gives no PEM certificate."
        ) from None


def identify(context: ssl.SSLContext, certificate: str, key: str) -> bool:
    """Present this client certificate. False if the key is not its own, or either is not PEM."""
    # The ssl module takes a key only from a file. This one is private to the user.
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as pair:
        pair.write(f"{certificate}\n{key}")
        pair.flush()
        try:
            context.load_cert_chain(pair.name, password="")
        except ssl.SSLError:
            return False
    return True


def send(
    method: str,
    address: str,
    headers: Mapping[str, str],
    content: bytes | None,
    context: ssl.SSLContext,
    proxy_for: Callable[[Url], str | None],
) -> urllib3.BaseHTTPResponse:
    """Follows redirects. Credentials go only to the first host and those under it."""
    sent = urllib3.HTTPHeaderDict(headers)
    first = parse_url(address)
    if first.auth:
        sent.setdefault("Authorization", make_headers(basic_auth=unquote(first.auth))["authorization"])
    for _ in range(_MAX_REDIRECTS):
        url = parse_url(address)._replace(auth=None)
        if url.scheme not in ("http", "https"):
            raise ValueError("the URL must begin with http:// or https://")
        if url.netloc != first.netloc:
            sent.discard("Host")
        if not f".{url.host}".endswith(f".{first.host}"):
            for name in _CREDENTIAL_HEADERS:
                sent.discard(name)
        with pool(proxy_for(url), context) as connections:
            response = connections.request(
                method,
                url.url,
                body=content,
                headers=sent,
                retries=False,
                redirect=False,
                decode_content=False,
                timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=None),
            )
        if not (location := response.get_redirect_location()):
            return response
        address = urljoin(url.url, location)
        if response.status < 307 and method != "HEAD":
            method, content = "GET", None
    raise ValueError(f"stopped after {_MAX_REDIRECTS} redirects")


def pool(proxy: str | None, context: ssl.SSLContext) -> urllib3.PoolManager:
    if context.verify_mode == ssl.CERT_NONE:
        urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
    if not proxy:
        return urllib3.PoolManager(ssl_context=context, cert_reqs=context.verify_mode)
    url = parse_url(proxy if "://" in proxy else f"http://{proxy}")
    return urllib3.ProxyManager(
        url._replace(auth=None).url,
        proxy_headers=make_headers(proxy_basic_auth=url.auth and unquote(url.auth)),
        ssl_context=context,
        cert_reqs=context.verify_mode,
    )


def describe(address: str, failure: BaseException) -> str:
    """Without the parts of a URL or a header that can be secret."""
    if isinstance(failure, urllib3.exceptions.LocationValueError):
        return "The URL or the proxy is malformed, or its scheme is not http or https."
    if str(failure).startswith("Invalid header"):
        return "A request header holds a character that is not allowed."
    while cause := failure.__cause__:
        failure = cause
    return f"{parse_url(address).netloc or 'url'}: {failure}."
