"""Where containerd pulls from, whom it trusts there, and how it logs in. It reads this at each pull."""

from __future__ import annotations

import base64
import json
import re
import ssl
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..node import HEADER, Node
from ..serving import DNS_NAME, refuse

REGISTRIES = Path("/etc/containerd/certs.d")

_AUTHORITY = "groundwork-authority.pem"


def check(registries: Sequence[Mapping[str, Any]]) -> None:
    addresses = [registry["address"] for registry in registries]
    refuse(
        f"the registry {registry['address']!r} {problem}"
        for registry in registries
        for problem in _problems(registry, addresses)
    )


def _problems(registry: Mapping[str, Any], addresses: list[str]) -> Iterator[str]:
    if not re.fullmatch(rf"{DNS_NAME.pattern}(:\d{{1,5}})?", registry["address"]):
        yield "must be given as HOST or HOST:PORT"
    if addresses.count(registry["address"]) > 1:
        yield "is given twice"
    if bool(registry["username"]) != bool(registry["password"]):
        yield "needs both a username and a password, or neither"
    if registry["password"] and not registry["tls"]:
        yield "would be sent its password without TLS"
    if registry["authority"]:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=registry["authority"])
        except (ssl.SSLError, TypeError):
            yield "has an authority that is not the text of PEM certificates"


def configure(
    node: Node, mirrors: Mapping[str, Sequence[str]], registries: Sequence[Mapping[str, Any]]
) -> None:
    private = {_url(registry): registry for registry in registries}
    own_urls = {registry["address"]: url for url, registry in private.items()}
    authorities = {
        REGISTRIES / r["address"] / _AUTHORITY: r["authority"] for r in registries if r["authority"]
    }
    for file, authority in authorities.items():
        node.write(file, authority)
    for name in {**mirrors, **own_urls}:
        text = ""
        if name in own_urls:
            text += f"server = {json.dumps(own_urls[name])}\n{_access(private[own_urls[name]], 'header')}"
        # Some versions ignore a file without a host table, so the registry itself is listed too.
        for url in dict.fromkeys([*mirrors.get(name, ()), *filter(None, [own_urls.get(name)])]):
            table = f"host.{json.dumps(url)}"
            text += f'\n[{table}]\ncapabilities = ["pull", "resolve"]\n'
            origin = "://".join(urlsplit(url)[:2])
            text += _access(private[origin], f"{table}.header") if origin in private else ""
        node.write(REGISTRIES / name / "hosts.toml", HEADER + text, secret="\nauthorization = " in text)

    for file in sorted(REGISTRIES.glob("*/hosts.toml")):
        if file.parent.name not in {*mirrors, *own_urls} and file.read_bytes().startswith(HEADER.encode()):
            node.write(file, None)
    for file in sorted(set(REGISTRIES.glob(f"*/{_AUTHORITY}")) - set(authorities)):
        node.write(file, None)


def _url(registry: Mapping[str, Any]) -> str:
    return f"{'https' if registry['tls'] else 'http'}://{registry['address']}"


def _access(registry: Mapping[str, Any], header_table: str) -> str:
    text = ""
    if registry["authority"]:
        text += f"ca = {json.dumps(str(REGISTRIES / registry['address'] / _AUTHORITY))}\n"
    if registry["password"]:
        login = base64.b64encode(f"{registry['username']}:{registry['password']}".encode()).decode()
        text += f'\n[{header_table}]\nauthorization = "Basic {login}"\n'
    return text
