"""A logged-in connection: the token, the catalog of services, TLS and proxies."""

from __future__ import annotations

import re
import ssl
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import requests
from keystoneauth1 import exceptions, session
from urllib3.util import parse_url

from ....lang.diagnostics import Diagnostic, error
from ....proxies import proxy_from
from ...interface import Surroundings
from ..settings import SECRETS, invalid
from .errors import ApiError, NoAnswer, NoService
from .login import Login

_SECONDS = 180
_CONNECTIONS = 128
# By service: what to append where the catalog gives an address without a version.
_VERSIONS = {
    "network": "/v2.0",
    "image": "/v2",
    "load-balancer": "/v2",
    "identity": "/v3",
    "compute": "/v2.1",
}
_VERSIONED = re.compile(r"/v\d+(\.\d+)?(/|$)")


class _Adapter(requests.adapters.HTTPAdapter):
    """Goes through the task's proxies."""

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(pool_maxsize=_CONNECTIONS)
        self._environment = surroundings.environment

    def send(self, request: requests.PreparedRequest, *arguments: Any, **options: Any) -> requests.Response:
        proxy = proxy_from(self._environment, parse_url(request.url or ""))
        options["proxies"] = {"all": proxy} if proxy else {}
        return super().send(request, *arguments, **options)


class Session:
    def __init__(self, login: Login, surroundings: Surroundings) -> None:
        self.arguments = arguments = login.arguments
        self.region: str = login.settings.get("region_name") or ""
        self._stored = stored = login.settings
        self._surroundings = surroundings
        self._secrets = [str(stored["auth"][name]) for name in SECRETS if stored["auth"].get(name)]
        self._scratch: TemporaryDirectory[str] | None = None
        self._endpoints: dict[tuple[str, str], str] = {}
        self._http = requests.Session()
        self._http.trust_env = False
        for scheme in ("http://", "https://"):
            self._http.mount(scheme, _Adapter(surroundings))
        certificate, key = self._file("cert", "cert"), self._file("key", "key")
        self._keystone = session.Session(
            auth=login.plugin,
            session=self._http,
            verify=self._authorities(),
            cert=(certificate, key) if certificate and key else certificate,
            timeout=_SECONDS,
            user_agent="groundwork",
            additional_headers={}
            if arguments.get("disable_no_cache_header")
            else {"Cache-Control": "no-cache"},
        )

    def _file(self, argument: str, key: str) -> str | None:
        """The argument is a path, or the PEM text itself."""
        value = self.arguments.get(argument) or self._stored.get(key)
        if not value:
            return None
        if "-----BEGIN" in value:
            self._scratch = self._scratch or TemporaryDirectory(prefix="groundwork-")
            path = Path(self._scratch.name, argument)
            path.write_text(value, "utf-8")
            return str(path)
        home = self._surroundings.environment.get("HOME", "~")
        path = self._surroundings.folder / (home + value[1:] if value.startswith("~/") else value)
        if len(value) > 255 or not path.exists():
            raise invalid(f'"{argument}" is neither PEM text nor the path of a file.')
        return str(path)

    def _authorities(self) -> str | bool:
        if self.arguments.get(
            "insecure", self._stored.get("insecure") or not self._stored.get("verify", True)
        ):
            return False
        if own := self._file("cacert_file", "cacert"):
            return own
        if named := self._surroundings.environment.get("SSL_CERT_FILE"):
            return str(self._surroundings.folder / named)
        # A private cloud's authority is usually in the system's store, which requests does not read.
        system = ssl.get_default_verify_paths().openssl_cafile
        return system if Path(system).exists() else True

    def access(self) -> Any:
        """keystoneauth's account of the token. It logs in when there is none, or it is about to expire."""
        auth: Any = self._keystone.auth
        try:
            return auth.get_access(self._keystone)
        except exceptions.HttpError as problem:
            detail = self.redacted(problem.message)
            raise ApiError("Cannot log in to OpenStack", detail, problem.http_status) from None
        except (exceptions.ClientException, OSError) as problem:
            raise ApiError(
                "Cannot log in to OpenStack", self.redacted(str(problem)), _status(problem)
            ) from None

    def endpoint(self, service: str, region: str) -> str:
        if (service, region) not in self._endpoints:
            url = self._catalog_entry(service, region).rstrip("/")
            if service == "identity":
                url = url.removesuffix("/v2.0")
            versioned = _VERSIONED.search(parse_url(url).path or "")
            self._endpoints[service, region] = url if versioned else url + _VERSIONS.get(service, "/v3")
        return self._endpoints[service, region]

    def _catalog_entry(self, service: str, region: str) -> str:
        overrides = self.arguments.get("endpoint_overrides") or {}
        for name in (service, "block-storage") if service == "volumev3" else (service,):
            if url := overrides.get(name) or self._stored.get(f"{name.replace('-', '_')}_endpoint_override"):
                return str(url)
        interface = (self.arguments.get("endpoint_type") or self._stored["interface"]).removesuffix("URL")
        catalog = self.access().service_catalog
        try:
            return str(catalog.url_for(service_type=service, interface=interface, region_name=region or None))
        except exceptions.CatalogException:
            place = f' in the region "{region}"' if region else ""
            detail = f'The catalog has no {interface} endpoint of the type "{service}"{place}.'
            raise NoService(Diagnostic("The cloud lacks a service", detail)) from None

    def send(self, method: str, url: str, body: object, headers: dict[str, str]) -> requests.Response:
        """One request. After a 401, which did nothing, it is sent again with a new token."""
        for last in (self.arguments.get("allow_reauth") is False, True):
            token = self.access().auth_token
            try:
                response = self._keystone.request(
                    url,
                    method,
                    json=body,
                    headers={"Accept": "application/json", "X-Auth-Token": token, **headers},
                    authenticated=False,
                    raise_exc=False,
                    redirect=False,
                    log=False,
                )
            except exceptions.SSLError as problem:
                raise error("Cannot connect to OpenStack securely", str(problem)) from None
            except (exceptions.ClientException, OSError) as problem:
                raise NoAnswer("OpenStack did not answer", f"{method}: {problem}", 0) from None
            if response.status_code != 401 or last:
                break
            if self.access().auth_token == token:
                self._keystone.invalidate()
        return response

    def redacted(self, text: str, *more: str) -> str:
        for secret in (*self._secrets, *more):
            text = text.replace(secret, "(sensitive)")
        return text

    def close(self) -> None:
        self._http.close()
        if self._scratch:
            self._scratch.cleanup()


def _status(problem: Exception) -> int:
    """Logging in changes nothing, so an unreachable Keystone counts as one that is not ready yet."""
    lasting = isinstance(problem, exceptions.SSLError) or "SSL" in str(problem)
    return (
        400
        if lasting or not isinstance(problem, exceptions.ConnectionError | exceptions.DiscoveryFailure)
        else 503
    )
