"""An offline bundle: a folder of programs and images. docs/kubernetes.md describes the format."""

from __future__ import annotations

import hashlib
import json
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from ...module_utils.kubernetes.model import Artifact, Image
from ..lang.diagnostics import GroundworkError, error
from .release import BIN, CNI, CNI_PLUGINS, CONTAINERD_PROGRAMS, Release, kubernetes_programs
from .settings import SHA256, version_problem

_CONTROL_PLANE_IMAGES = ("kube-apiserver", "kube-controller-manager", "kube-scheduler", "etcd")
_RUNTIME = tuple(f"bin/{name}" for name in (*CONTAINERD_PROGRAMS, "runc"))
_IMAGE_NAME = re.compile(r"(?P<repository>[a-z0-9][\w.:/-]*)/(?P<name>[\w.-]+):(?P<tag>\w[\w.-]*)", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class Bundle(Release):
    folder: Path
    # By path inside the folder.
    digests: dict[str, str]
    # Each image's file, by the image's full name.
    image_files: dict[str, str]

    def artifacts(self, architecture: str, control_plane: bool) -> list[Artifact]:
        places = {f"bin/{name}": BIN for name in kubernetes_programs(control_plane)}
        places |= dict.fromkeys(_RUNTIME, BIN)
        places |= {file: CNI for file in self.digests if file.startswith("cni/")}
        return [
            Artifact(
                source=file,
                sha256=self.digests[file],
                checksum_url="",
                programs={"": f"{place}/{PurePosixPath(file).name}"},
                runtime=file in _RUNTIME,
            )
            for file, place in places.items()
        ]

    def images(self, control_plane: bool) -> list[Image]:
        reserved = tuple(f"{self.image_repository}/{name}:" for name in _CONTROL_PLANE_IMAGES)
        return [
            Image(name=name, source=file, sha256=self.digests[file])
            for name, file in self.image_files.items()
            if control_plane or not name.startswith(reserved)
        ]

    def verify(self) -> None:
        def intact(file: str) -> bool:
            with (self.folder / file).open("rb") as content:
                return hashlib.file_digest(content, "sha256").hexdigest() == self.digests[file]

        with ThreadPoolExecutor() as pool:
            damaged = [
                f for f, good in zip(self.digests, pool.map(intact, self.digests), strict=True) if not good
            ]
        if damaged:
            raise _unusable(self.folder, f"SHA256SUMS does not match {', '.join(damaged)}")


def read_bundle(folder: Path) -> Bundle:
    """Checks that the bundle is complete. `verify` checks its content."""
    try:
        manifest = json.loads((folder / "manifest.json").read_text("utf-8-sig"))
        digests = _read_sums((folder / "SHA256SUMS").read_text("utf-8-sig"))
        bundle = _interpret(folder, manifest, digests)
    except json.JSONDecodeError as problem:
        raise _unusable(folder, f"manifest.json:{problem.lineno}: {problem.msg}") from None
    except (OSError, ValueError) as problem:
        raise _unusable(folder, str(problem)) from None
    needed = [f"bin/{name}" for name in kubernetes_programs(True)]
    needed += [*_RUNTIME, *(f"cni/{name}" for name in CNI_PLUGINS), *bundle.image_files.values()]
    if unlisted := [file for file in needed if file not in digests]:
        raise _unusable(folder, f"SHA256SUMS does not list {', '.join(unlisted)}")
    if absent := [file for file in digests if not (folder / file).is_file()]:
        raise _unusable(folder, f"it lacks {', '.join(absent)}")
    return bundle


def _read_sums(text: str) -> dict[str, str]:
    digests = {}
    for number, line in enumerate(text.splitlines(), 1):
        if match := re.fullmatch(rf"({SHA256.pattern}) [ *](.+)", line):
            path = PurePosixPath(match[2])
            if path.is_absolute() or ".." in path.parts:
                raise ValueError(f"SHA256SUMS:{number}: {path} is outside the bundle")
            digests[str(path)] = match[1]
        elif line.strip():
            raise ValueError(f"SHA256SUMS:{number}: this is not a line that sha256sum writes")
    return digests


def _interpret(folder: Path, manifest: Any, digests: dict[str, str]) -> Bundle:
    keys = {"format", "kubernetes_version", "architecture", "images"}
    if not isinstance(manifest, dict) or set(manifest) != keys or str(manifest["format"]) != "1":
        raise ValueError(
            f"manifest.json must be an object with format 1 and the keys {', '.join(sorted(keys))}"
        )
    version = str(manifest["kubernetes_version"]).removeprefix("v")
    if problem := version_problem(version):
        raise ValueError(f"kubernetes_version in manifest.json {problem}")
    if not isinstance(manifest["images"], dict):
        raise ValueError("images in manifest.json must map each image's name to its file")
    names = []
    for name in manifest["images"]:
        if not (match := _IMAGE_NAME.fullmatch(name)):
            raise ValueError(f"the image name {name!r} is not of the form REGISTRY/NAME:TAG")
        names.append(match)

    def image(name: str, repository: str = "", tag: str = "") -> re.Match[str]:
        for match in names:
            if (
                match["name"] == name
                and repository in ("", match["repository"])
                and tag in ("", match["tag"])
            ):
                return match
        raise ValueError(f"manifest.json has no image {repository or 'REGISTRY'}/{name}:{tag or 'TAG'}")

    repository = image("kube-apiserver", tag=f"v{version}")["repository"]
    for name in ("kube-controller-manager", "kube-scheduler", "kube-proxy"):
        image(name, repository, f"v{version}")
    # kubeadm looks one level deeper for CoreDNS in its default registry alone.
    coredns = image("coredns", f"{repository}/coredns" if repository == "registry.k8s.io" else repository)
    return Bundle(
        folder=folder,
        digests=digests,
        image_files={name: str(PurePosixPath(str(file))) for name, file in manifest["images"].items()},
        version=version,
        architectures=(str(manifest["architecture"]),),
        image_repository=repository,
        pause_image=image("pause", repository)[0],
        etcd_tag=image("etcd", repository)["tag"],
        coredns_tag=coredns["tag"],
    )


def _unusable(folder: Path, reason: str) -> GroundworkError:
    return error(f"The bundle {folder} cannot be used", reason)
