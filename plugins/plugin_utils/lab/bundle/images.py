"""Container images in the format of `docker save`, made without a container runtime."""

from __future__ import annotations

import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile
from collections.abc import Mapping, Sequence
from pathlib import Path

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())


def layer(files: Mapping[str, Path], links: Mapping[str, str] | None = None) -> bytes:
    """A layer of programs and symbolic links, by their paths in the image."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, source in files.items():
            _add(archive, name, source.read_bytes())
        for name, target in (links or {}).items():
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
    return buffer.getvalue()


def layer_with_libraries(root: Path, paths: Sequence[str]) -> bytes:
    """A layer of these files of a root file system, and of the shared libraries that they load."""
    needs = _run_in(root, "ldd", *paths).decode()
    libraries = sorted(set(re.findall(r"(/\S+) \(0x", needs)))
    return _run_in(root, "tar", "--create", "--dereference", "--hard-dereference", *paths, *libraries)


def busybox_layer(root: Path) -> bytes:
    applets = _run_in(root, "busybox", "--list").decode().split()
    links = {f"bin/{name}": "busybox" for name in applets if name != "busybox"}
    return layer({"bin/busybox": root / "usr/bin/busybox"}, links)


def write_image(
    path: Path, name: str, architecture: str, layers: Sequence[bytes], entrypoint: Sequence[str] = ()
) -> None:
    digests = [hashlib.sha256(content).hexdigest() for content in layers]
    config = {
        "architecture": architecture,
        "os": "linux",
        "config": {"Env": ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"], "Entrypoint": entrypoint},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{digest}" for digest in digests]},
    }
    manifest = [{"Config": "config.json", "RepoTags": [name], "Layers": [f"{d}.tar" for d in digests]}]
    with tarfile.open(path, "w") as archive:
        _add(archive, "manifest.json", json.dumps(manifest).encode())
        _add(archive, "config.json", json.dumps(config).encode())
        for digest, content in zip(digests, layers, strict=True):
            _add(archive, f"{digest}.tar", content)


def _add(archive: tarfile.TarFile, name: str, content: bytes) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = len(content), 0o755
    archive.addfile(member, io.BytesIO(content))


def _run_in(root: Path, *command: str) -> bytes:
    return subprocess.run(["chroot", root, *command], check=True, capture_output=True).stdout
