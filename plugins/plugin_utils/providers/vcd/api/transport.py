"""HTTP to the one configured host."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from ....lang.diagnostics import error
from ..settings import Settings
from .errors import NoAnswer, failure_of

if TYPE_CHECKING:
    from requests import Response

_TIMEOUTS = (15, 600)  # to connect, to read
_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_DIR")

logger = logging.getLogger(__name__)


class Transport:
    def __init__(self, settings: Settings) -> None:
        import requests
        import urllib3

        from ....proxies import proxy_from

        self._origin = settings.origin
        self._session = requests.Session()
        # The process's variables and .netrc are not the task's.
        self._session.trust_env = False
        self._session.verify = settings.verify_tls and _authorities(settings)
        self._session.mount(self._origin, requests.adapters.HTTPAdapter(pool_maxsize=256))
        if proxy := proxy_from(settings.environment, urllib3.util.parse_url(self._origin)):
            self._session.proxies = {"all": proxy}
        if not settings.verify_tls:
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)

    def send(
        self, method: str, href: str, headers: Mapping[str, str], data: bytes | dict[str, str] | None = None
    ) -> Response:
        """Only the path and query of `href` are used, so no answer can send credentials elsewhere."""
        import requests

        parts = urlsplit(href)
        path = "/" + parts.path.lstrip("/")
        doing = f"{method} {self._origin}{path}"
        if not {".", ".."}.isdisjoint(unquote(path).split("/")):
            # HTTP resolves these, so deleting the metadata key ".." would delete its VM.
            raise error("A request was not sent", f'{doing}: "." and ".." cannot be named in a URL.')
        url = self._origin + path + (f"?{parts.query}" if parts.query else "")
        try:
            response = self._session.request(
                method, url, headers=headers, data=data, timeout=_TIMEOUTS, allow_redirects=False
            )
        except requests.exceptions.SSLError as failure:
            if "CERTIFICATE_VERIFY_FAILED" not in str(failure):
                raise NoAnswer(doing, _root_cause(failure)) from None
            advice = "Name the certificate of its authority in SSL_CERT_FILE."
            raise error(
                "Cloud Director's certificate is not trusted", f"{_root_cause(failure)}. {advice}"
            ) from None
        except requests.exceptions.InvalidURL:
            # Its message would quote the proxy's password.
            raise error("Invalid vCD provider configuration", "The url or the proxy is malformed.") from None
        except requests.RequestException as failure:
            logger.debug("%s %s: no answer", method, path)
            raise NoAnswer(doing, _root_cause(failure)) from None
        # Never headers or bodies, which hold credentials.
        logger.debug(
            "%s %s: %d in %.3f s", method, path, response.status_code, response.elapsed.total_seconds()
        )
        if response.status_code >= 300:
            raise failure_of(doing, response.status_code, response.content)
        return response

    def close(self) -> None:
        self._session.close()


def _authorities(settings: Settings) -> str | bool:
    import ssl

    for variable in _CA_VARIABLES:
        if value := settings.environment.get(variable):
            if not (settings.folder / value).exists():
                raise error(
                    "Invalid vCD provider configuration", f"{variable} names {value}, which is missing."
                )
            return str(settings.folder / value)
    # A private cloud's authority is usually in the system's store, which requests does not read.
    system = ssl.get_default_verify_paths().openssl_cafile
    return system if Path(system).exists() else True


def _root_cause(failure: BaseException) -> str:
    while cause := failure.__cause__ or failure.__context__:
        failure = cause
    return str(failure) or type(failure).__name__
