"""What goes into the lab's bundle: Kubernetes from conda-forge, the rest from the nodes' Debian."""

from __future__ import annotations

import hashlib
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from platformdirs import user_cache_path

from ..nodes.host import Say, locked
from ..nodes.root import ensure_root
from .conda import fetch_programs
from .images import ARCHITECTURE, busybox_layer, layer, layer_with_libraries, write_image

KUBERNETES = "1.34.3"
REPOSITORY = "lab.invalid/k8s"
# Serves and fetches HTTP, for trying a cluster out.
BUSYBOX_IMAGE = f"{REPOSITORY}/busybox:lab"

# Raise this with every change to what a bundle holds, so that cached ones are built again.
_REVISION = 1
_COREDNS = "1.8.4"
# kubeadm chooses etcd's flags by its tag.
_ETCD_TAG = "3.5.16-0"
_CONTROL_PLANE = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")


def ensure_bundle(say: Say, version: str = KUBERNETES) -> Path:
    """The bundle's folder, built on first use. Building it needs root."""
    cache = user_cache_path("groundwork") / "lab"
    bundle = cache / f"kubernetes-{version}-r{_REVISION}"
    if bundle.is_dir():
        return bundle
    cache.mkdir(parents=True, exist_ok=True)
    with locked(cache / "bundle.lock"):
        if not bundle.is_dir():
            say(f"Building the offline bundle of Kubernetes {version} (once)")
            work = cache / "bundle.partial"
            shutil.rmtree(work, ignore_errors=True)
            packages = {f"kubernetes-{part}": version for part in ("server", "node", "client")}
            with ThreadPoolExecutor() as pool:
                root = pool.submit(ensure_root, say)
                programs = fetch_programs({**packages, "coredns": _COREDNS}, work / "conda")
            _assemble(work / "bundle", version, programs, root.result())
            (work / "bundle").rename(bundle)
            shutil.rmtree(work)
    return bundle


def _assemble(bundle: Path, version: str, programs: Path, root: Path) -> None:
    for folder in ("bin", "cni", "images"):
        (bundle / folder).mkdir(parents=True)
    for name in ("kubeadm", "kubelet", "kubectl"):
        (programs / name).rename(bundle / "bin" / name)
    for path in ("bin/containerd", "bin/containerd-shim-runc-v2", "bin/ctr", "sbin/runc"):
        shutil.copy(root / "usr" / path, bundle / "bin")
    for name in ("host-local", "loopback", "portmap", "ptp"):
        shutil.copy(root / "usr/lib/cni" / name, bundle / "cni")

    manifest = {
        "format": 1,
        "kubernetes_version": version,
        "architecture": ARCHITECTURE,
        "images": _write_images(bundle, version, programs, root),
    }
    (bundle / "manifest.json").write_text(json.dumps(manifest, indent=2) + "\n")
    with (bundle / "SHA256SUMS").open("w") as sums:
        for file in sorted(bundle.glob("*/*")):
            with file.open("rb") as content:
                print(
                    hashlib.file_digest(content, "sha256").hexdigest(),
                    "",
                    file.relative_to(bundle),
                    file=sums,
                )


def _write_images(bundle: Path, version: str, programs: Path, root: Path) -> dict[str, str]:
    """Writes each image and returns the files by image name."""
    files = {}

    def write(name: str, *layers: bytes, entrypoint: tuple[str, ...] = ()) -> None:
        files[name] = f"images/{name.rpartition('/')[2].partition(':')[0]}.tar"
        write_image(bundle / files[name], name, ARCHITECTURE, layers, entrypoint)

    def program(name: str) -> bytes:
        return layer({f"usr/local/bin/{name}": programs / name})

    busybox = busybox_layer(root)
    # conda-forge's programs ask for the dynamic loader.
    libc = layer_with_libraries(root, ["/usr/bin/env"])
    write(BUSYBOX_IMAGE, busybox)
    write(f"{REPOSITORY}/pause:3.10.1", busybox, entrypoint=("sleep", "2147483647"))
    write(f"{REPOSITORY}/etcd:{_ETCD_TAG}", layer_with_libraries(root, ["/usr/bin/etcd", "/usr/bin/etcdctl"]))
    write(f"{REPOSITORY}/coredns:v{_COREDNS}", libc, program("coredns"), entrypoint=("coredns",))
    for name in _CONTROL_PLANE:
        write(f"{REPOSITORY}/{name}:v{version}", libc, program(name))

    extensions = [f"/{path.relative_to(root)}" for path in sorted(root.glob("usr/lib/*/xtables/*.so"))]
    tools = [f"/usr/sbin/{name}" for name in ("xtables-nft-multi", "nft", "conntrack")]
    commands = (
        f"{family}{verb}" for family in ("iptables", "ip6tables") for verb in ("", "-save", "-restore")
    )
    write(
        f"{REPOSITORY}/kube-proxy:v{version}",
        layer_with_libraries(root, tools + extensions),
        layer({}, {f"usr/sbin/{command}": "xtables-nft-multi" for command in commands}),
        program("kube-proxy"),
    )
    return files
