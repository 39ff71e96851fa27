"""Installs programs and images, each checked against its digest first."""

from __future__ import annotations

import hashlib
import http.client
import re
import shutil
import tarfile
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from ..node import Node, NodeError, attempt, find, replacing, run
from ..packages import Package, install_packages
from .model import Artifact, Image

_CTR = ("ctr", "--namespace=k8s.io", "images")
_ATTEMPTS = 3


def install_tools(node: Node, nfs_client: bool) -> None:
    needed = [Package(tool, tool, tool) for tool in ("iptables", "ethtool")]
    if nfs_client:
        needed.append(Package("mount.nfs", "nfs-common", "nfs-utils"))
    install_packages(node, needed)


def own_containerd(node: Node) -> str | None:
    """The containerd that the host came with, if it is complete."""
    programs = [find(name) for name in ("containerd", "containerd-shim-runc-v2", "ctr", "runc")]
    return programs[0] if all(path and path not in node.stamps for path in programs) else None


def outdated_artifacts(node: Node, artifacts: Sequence[Artifact]) -> list[Artifact]:
    return [
        artifact
        for artifact in artifacts
        if not (artifact["runtime"] and own_containerd(node))
        and any(node.stamps.get(path) != _stamp(artifact, path) for path in artifact["programs"].values())
    ]


def _stamp(artifact: Artifact, path: str) -> list[object]:
    """Cheaper than hashing 200 MB in every run. The digest was checked when the file was installed."""
    status = Path(path).stat() if Path(path).exists() else None
    return [
        artifact["sha256"] or artifact["source"],
        status and status.st_size,
        status and status.st_mtime_ns,
    ]


def install_artifact(node: Node, artifact: Artifact, uploads: Mapping[str, str]) -> None:
    source, programs = artifact["source"], artifact["programs"]
    if not node.will(f"install {', '.join(programs.values())} from {source}"):
        return
    # /tmp is often small, or in memory.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        sha256 = artifact["sha256"] or _published_digest(artifact, Path(folder, "checksums"))
        file = Path(uploads[source]) if source in uploads else _download(source, Path(folder, "download"))
        _verify(file, sha256, source)
        for member, path in programs.items():
            # Claimed first, so that half an installation is never taken for the host's own.
            node.stamp(path, None)
            with replacing(Path(path), 0o755) as program:
                _extract(file, member, program, source)
            node.stamp(path, _stamp(artifact, path))


def _extract(file: Path, member: str, target: IO[bytes], source: str) -> None:
    if not member:
        with file.open("rb") as whole:
            shutil.copyfileobj(whole, target)
        return
    try:
        with tarfile.open(file) as archive:
            for entry in archive:
                content = archive.extractfile(entry) if Path(entry.name) == Path(member) else None
                if content:
                    shutil.copyfileobj(content, target)
                    return
    except tarfile.TarError:
        raise NodeError(f"{source} is not a tar archive.") from None
    raise NodeError(f"{source} holds no {member}.")


def _download(url: str, path: Path, attempts: int = _ATTEMPTS) -> Path:
    try:
        with urllib.request.urlopen(url, timeout=60) as response, path.open("wb") as file:
            shutil.copyfileobj(response, file)
            if getattr(response, "length", None):
                raise http.client.IncompleteRead(b"", response.length)
    except (OSError, http.client.HTTPException) as problem:
        hopeless = isinstance(problem, urllib.error.HTTPError) and problem.code < 500 and problem.code != 429
        if hopeless or attempts == 1:
            raise NodeError(f"{url} could not be downloaded: {problem}") from None
        time.sleep(1)
        return _download(url, path, attempts - 1)
    return path


def _published_digest(artifact: Artifact, scratch: Path) -> str:
    """Reads a bare digest, or sha256sum's lines, which may be inside a signature."""
    name = artifact["source"].rpartition("/")[2]
    text = _download(artifact["checksum_url"], scratch).read_text("utf-8", "replace")
    found = re.search(rf"^([0-9a-f]{{64}})(?: +\*?(?:\S*/)?{re.escape(name)})?\s*$", text, re.MULTILINE)
    if not found:
        raise NodeError(f"{artifact['checksum_url']} has no SHA-256 digest for {name}.")
    return found[1]


def _verify(file: Path, sha256: str, source: str) -> None:
    digest = hashlib.sha256()
    with file.open("rb") as content:
        for chunk in iter(lambda: content.read(1 << 20), b""):
            digest.update(chunk)
    if digest.hexdigest() != sha256:
        raise NodeError(f"{source} has the SHA-256 digest {digest.hexdigest()}, not {sha256}.")


def outdated_images(node: Node, images: Sequence[Image]) -> list[Image]:
    stamped = [image["name"] for image in images if node.stamps.get(image["name"]) == image["sha256"]]
    listed = (
        attempt("ctr", "--connect-timeout=2s", *_CTR[1:], "list", "-q") if stamped and find("ctr") else None
    )
    present = set(stamped).intersection(listed.stdout.split() if listed else ())
    return [image for image in images if image["name"] not in present]


def import_image(node: Node, image: Image, uploads: Mapping[str, str]) -> None:
    name, source = image["name"], image["source"]
    if not node.will(f"import the image {name}"):
        return
    _verify(Path(uploads[source]), image["sha256"], source)
    run(*_CTR, "import", uploads[source])
    if name not in run(*_CTR, "list", "-q").split():
        raise NodeError(f"The bundle's {source} does not hold an image named {name}.")
    # Without a registry, an image that the kubelet collects as garbage could not come back.
    run(*_CTR, "label", name, "io.cri-containerd.pinned=pinned")
    node.stamp(name, image["sha256"])
