"""Where a node's programs and images come from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from ...module_utils.kubernetes.model import Artifact, Image
from .settings import Settings

DEFAULT_VERSION = "1.34.3"
BIN = "/usr/local/bin"
CNI = "/opt/cni/bin"
CONTAINERD_PROGRAMS = ("containerd", "containerd-shim-runc-v2", "ctr")
CNI_PLUGINS = ("host-local", "loopback", "portmap", "ptp")


def kubernetes_programs(control_plane: bool) -> tuple[str, ...]:
    return ("kubeadm", "kubelet", "kubectl") if control_plane else ("kubeadm", "kubelet")


@dataclass(frozen=True, kw_only=True)
class Release(ABC):
    version: str
    architectures: tuple[str, ...]
    image_repository: str
    pause_image: str
    # Empty for kubeadm's own choice.
    etcd_tag: str
    coredns_tag: str

    @abstractmethod
    def artifacts(self, architecture: str, control_plane: bool) -> list[Artifact]: ...

    @abstractmethod
    def images(self, control_plane: bool) -> list[Image]:
        """Those to send to the node. It pulls any other itself."""


@dataclass(frozen=True, kw_only=True)
class Upstream(Release):
    """The projects' own release files, or mirrors with the same paths."""

    settings: Settings

    def artifacts(self, architecture: str, control_plane: bool) -> list[Artifact]:
        settings, system = self.settings, f"linux-{architecture}"
        found = []

        def add(url: str, checksum_url: str, programs: dict[str, str], runtime: bool = False) -> None:
            pinned = settings.checksums.get(url, "")
            found.append(
                Artifact(
                    source=url, sha256=pinned, checksum_url=checksum_url, programs=programs, runtime=runtime
                )
            )

        def folder(url: str, version: str) -> tuple[str, str]:
            version = version.removeprefix("v")
            return f"{url.rstrip('/')}/v{version}", version

        base, _ = folder(settings.download_url, self.version)
        for name in kubernetes_programs(control_plane):
            url = f"{base}/bin/linux/{architecture}/{name}"
            add(url, f"{url}.sha256", {"": f"{BIN}/{name}"})

        base, version = folder(settings.containerd_url, settings.containerd_version)
        # The other build needs a newer glibc than the RHEL family has.
        url = f"{base}/containerd-static-{version}-{system}.tar.gz"
        add(url, f"{url}.sha256sum", {f"bin/{name}": f"{BIN}/{name}" for name in CONTAINERD_PROGRAMS}, True)

        base, _ = folder(settings.runc_url, settings.runc_version)
        add(f"{base}/runc.{architecture}", f"{base}/runc.sha256sum", {"": f"{BIN}/runc"}, True)

        base, version = folder(settings.cni_url, settings.cni_version)
        url = f"{base}/cni-plugins-{system}-v{version}.tgz"
        add(url, f"{url}.sha256", {name: f"{CNI}/{name}" for name in CNI_PLUGINS})
        return found

    def images(self, control_plane: bool) -> list[Image]:
        return []


def upstream(settings: Settings, version: str) -> Upstream:
    pause = "3.10" if int(version.split(".")[1]) < 34 else "3.10.1"
    return Upstream(
        settings=settings,
        version=version,
        architectures=("amd64", "arm64"),
        image_repository=settings.image_repository,
        pause_image=f"{settings.image_repository}/pause:{pause}",
        etcd_tag=settings.etcd_tag,
        coredns_tag=settings.coredns_tag,
    )
