"""What an NFS node, and a trial of it and of a registry, need on the lab. Only such a lab pays for it."""

from __future__ import annotations

import shutil
import tarfile
from pathlib import Path

from ..nodes.host import Say, locked, run
from ..nodes.root import ensure_root
from .images import ARCHITECTURE, busybox_layer, layer, write_image

# It is in no node's containerd at first, so a pod that runs it has pulled it.
GREETER_IMAGE = "lab.invalid/greeter:lab"
GREETING = "Pulled from the registry node"

# Raise this with every change to what the folder holds.
_REVISION = 1
_ARCHIVES = {
    "nfs-server.tar": ("nfs-ganesha", "nfs-ganesha-vfs"),
    "nfs-client.tar": ("libnfs-utils",),
}


def ensure_services(say: Say) -> Path:
    """A folder with greeter.tar and archives of Debian packages, built on first use. That needs root."""
    root = ensure_root(say)
    # Which packages are missing depends on the root file system.
    folder = root.with_name(f"services-{root.name}-r{_REVISION}")
    with locked(root.with_name("services.lock")):
        if not folder.is_dir():
            say("Fetching the packages of the NFS node (once)")
            work = root.with_name("services.partial")
            shutil.rmtree(work, ignore_errors=True)
            (work / "done").mkdir(parents=True)
            _fetch_packages(root, work)
            (work / "greeting").write_text(f"{GREETING}\n")
            layers = [busybox_layer(root), layer({"greeting": work / "greeting"})]
            write_image(work / "done/greeter.tar", GREETER_IMAGE, ARCHITECTURE, layers)
            (work / "done").rename(folder)
            shutil.rmtree(work)
    return folder


def _fetch_packages(root: Path, work: Path) -> None:
    """Uses this machine's apt, with the nodes' sources, keys and installed packages."""
    settings = {
        "Dir::Etc": root / "etc/apt",
        "Dir::State": work,
        "Dir::State::status": root / "var/lib/dpkg/status",
        "Dir::Cache": work,
        "Acquire::Languages": "none",
        "APT::Install-Recommends": "false",
        "APT::Sandbox::User": "root",
        # The root file system is not to be written to.
        "Debug::NoLocking": "true",
    }
    options = [f"--option={name}={value}" for name, value in settings.items()]
    for name in ("lists", "archives"):
        (work / name / "partial").mkdir(parents=True)
    run("apt-get", "update", "--error-on=any", *options)
    for name, packages in _ARCHIVES.items():
        run("apt-get", "install", "--download-only", "--yes", *packages, *options)
        with tarfile.open(work / "done" / name, "w") as archive:
            for file in sorted(work.glob("archives/*.deb")):
                archive.add(file, file.name)
                file.unlink()
