"""Which proxy a request takes, by Go's rules and from the task's environment."""

from __future__ import annotations

from collections.abc import Mapping
from ipaddress import ip_address, ip_network

from urllib3.util import Url


def proxy_from(environment: Mapping[str, str], url: Url) -> str | None:
    """Loopback is never proxied, and NO_PROXY takes domains, networks and ports."""

    def variable(name: str) -> str:
        return environment.get(name.upper()) or environment.get(name, "")

    host = (url.host or "").strip("[]")
    port = url.port or (443 if url.scheme == "https" else 80)
    exempt = ("localhost", "127.0.0.0/8", "::1", *variable("no_proxy").lower().replace(",", " ").split())
    if any(_covers(entry, host) or _covers(entry.removesuffix(f":{port}"), host) for entry in exempt):
        return None
    return variable(f"{url.scheme}_proxy") or None


def _covers(entry: str, host: str) -> bool:
    try:
        return ip_address(host) in ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        domain = entry.removeprefix("*")
        return host.endswith(domain) if domain[:1] in ("", ".") else f".{host}".endswith(f".{domain}")
