"""The role's variables, checked."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from ipaddress import IPv4Network
from typing import Any
from urllib.parse import urlsplit

from ...module_utils.serving import DNS_NAME

PREFIX = "kubernetes_"
# The first with both kubeadm's v1beta4 format and no need for crictl and conntrack.
OLDEST_MINOR = 32

_HOST_AND_PORT = re.compile(rf"{DNS_NAME.pattern}(?::(?P<port>\d{{1,5}}))?")
_VERSION = re.compile(r"\d+\.\d+\.\d+")
SHA256 = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class Settings:
    """Each field is the role variable of that name after `kubernetes_`."""

    bundle: str
    certificate_names: list[str]
    checksums: dict[str, str]
    cluster_name: str
    cni_url: str
    cni_version: str
    containerd_url: str
    containerd_version: str
    coredns_tag: str
    dns_domain: str
    download_url: str
    endpoint: str
    etcd_tag: str
    image_repository: str
    kubeconfig: str
    kubeconfig_server: str
    network_plugin: str
    node_prefix: int
    pod_subnet: str
    registry_mirrors: dict[str, list[str]]
    runc_url: str
    runc_version: str
    service_subnet: str
    version: str
    vxlan_port: int

    def networks(self) -> dict[str, IPv4Network]:
        return {PREFIX + name: IPv4Network(getattr(self, name)) for name in ("pod_subnet", "service_subnet")}


def version_problem(version: str) -> str | None:
    if not _VERSION.fullmatch(version):
        return f"must be a full version such as 1.34.3, not {version!r}"
    if tuple(map(int, version.split(".")[:2])) < (1, OLDEST_MINOR):
        return f"must be 1.{OLDEST_MINOR} or later, not {version}"
    return None


def setting_problems(settings: Settings) -> list[str]:
    checks = (_names(settings), _networks(settings), _sources(settings))
    return [f"{PREFIX}{name} {problem}" for check in checks for name, problem in check]


def _names(settings: Settings) -> Iterator[tuple[str, str]]:
    for name in ("cluster_name", "dns_domain"):
        if not DNS_NAME.fullmatch(getattr(settings, name)):
            yield name, f"must be a lower-case DNS name, not {getattr(settings, name)!r}"
    for text in settings.certificate_names:
        if not DNS_NAME.fullmatch(text.removeprefix("*.")):
            yield "certificate_names", f"must hold lower-case DNS names or IPv4 addresses, not {text!r}"
    for name in ("endpoint", "kubeconfig_server"):
        if (text := getattr(settings, name)) and not _is_host_and_port(text):
            yield name, f"must be HOST or HOST:PORT, not {text!r}"


def _networks(settings: Settings) -> Iterator[tuple[str, str]]:
    networks = {}
    for name in ("pod_subnet", "service_subnet"):
        try:
            networks[name] = IPv4Network(getattr(settings, name))
        except ValueError as problem:
            yield name, f"must be an IPv4 network such as 10.244.0.0/16: {problem}"
    pods, services = networks.get("pod_subnet"), networks.get("service_subnet")
    if pods and services and pods.overlaps(services):
        yield "pod_subnet", f"({pods}) overlaps {PREFIX}service_subnet ({services})"
    # The limits are kubeadm's.
    if services and not 12 <= services.prefixlen <= 28:
        yield "service_subnet", f"must be between a /12 and a /28, not {services}"
    if pods and not pods.prefixlen <= settings.node_prefix <= min(pods.prefixlen + 16, 29):
        yield "node_prefix", f"of {settings.node_prefix} does not suit the pod subnet {pods}"
    if not 0 < settings.vxlan_port < 65536:
        yield "vxlan_port", f"must be a port, not {settings.vxlan_port}"


def _sources(settings: Settings) -> Iterator[tuple[str, str]]:
    if settings.version and (problem := version_problem(settings.version.removeprefix("v"))):
        yield "version", problem
    for part in ("cni", "containerd", "runc"):
        if not _VERSION.fullmatch(version := getattr(settings, f"{part}_version").removeprefix("v")):
            yield f"{part}_version", f"must be a full version such as 1.2.3, not {version!r}"
    for name in ("coredns_tag", "etcd_tag"):
        if not re.fullmatch(r"(\w[\w.-]*)?", getattr(settings, name), re.ASCII):
            yield name, f"must be an image's tag, not {getattr(settings, name)!r}"
    # A URL is never quoted back, since it may hold a password.
    for name in ("cni_url", "containerd_url", "download_url", "runc_url"):
        if not _is_url(getattr(settings, name)):
            yield name, "must be an http or https URL without a user or password"
    if not re.fullmatch(rf"{_HOST_AND_PORT.pattern}(/[a-z0-9._-]+)*", settings.image_repository):
        yield "image_repository", "must be a registry and an optional path, without a scheme"
    for file, digest in settings.checksums.items():
        if not SHA256.fullmatch(str(digest)):
            yield "checksums", f"must give a SHA-256 digest in lower-case hexadecimal for {file}"
    mirrors: Mapping[str, Any] = settings.registry_mirrors
    for registry, urls in mirrors.items():
        if not (_is_host_and_port(str(registry)) and isinstance(urls, list) and all(map(_is_url, urls))):
            yield (
                "registry_mirrors",
                "must map a registry's HOST or HOST:PORT to a list of http or https URLs",
            )


def _is_host_and_port(text: str) -> bool:
    match = _HOST_AND_PORT.fullmatch(text)
    return match is not None and 0 < int(match["port"] or 1) < 65536


def _is_url(text: object) -> bool:
    return bool(re.fullmatch(r"https?://[^\s/@\[\]]+(/\S*)?", str(text))) and bool(
        urlsplit(str(text)).hostname
    )
