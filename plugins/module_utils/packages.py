"""The distribution's packages, from its repositories or from an archive."""

from __future__ import annotations

import shutil
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .node import Node, NodeError, attempt, find, run


class Package(NamedTuple):
    """`programs` are the names under which it may be installed. Several names are separated by spaces."""

    programs: str
    debian: str
    red_hat: str
    # A service that it would start with settings of its own.
    unwanted_unit: str = ""

    def program(self) -> str | None:
        return next(filter(None, map(find, self.programs.split())), None)


def install_packages(node: Node, packages: Sequence[Package], archive: str = "") -> None:
    """Installs those that are missing. `archive` is a tar file of packages to use instead of repositories."""
    apt = find("apt-get")
    # A program can be there although its installation was cut short.
    missing = [p for p in packages if not p.program() or p.programs in node.stamps.get("installing", ())]
    names = [name for package in missing for name in (package.debian if apt else package.red_hat).split()]
    if not missing or not node.will(f"install the packages {', '.join(names)}"):
        return
    if not apt and not find("dnf"):
        raise NodeError(f"Install {' and '.join(names)} first: this host has neither apt-get nor dnf.")
    node.stamp("installing", [package.programs for package in missing])
    for package in missing:
        if package.unwanted_unit:
            run("systemctl", "mask", package.unwanted_unit)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        wanted = unpack(Path(archive), ".deb" if apt else ".rpm", Path(folder)) if archive else names
        if apt:
            if not archive:
                # One broken source fails an update, although the packages can be had.
                attempt("apt-get", "update", proxy=True)
            options = ("--yes", "--no-install-recommends", "--option=DPkg::Lock::Timeout=300")
            run("apt-get", "install", *options, *wanted, proxy=True)
        else:
            offline = ["--disablerepo=*"] if archive else []
            run("dnf", "install", "--assumeyes", *offline, *wanted, proxy=True)
    if not all(package.program() for package in missing):
        raise NodeError(f"{archive or 'The repositories'} did not supply {', '.join(names)}.")
    node.stamp("installing", [])


def unpack(archive: Path, suffix: str, folder: Path) -> list[str]:
    """The archive's package files, under names of our own."""
    files = []
    try:
        with tarfile.open(archive) as tar:
            for number, entry in enumerate(tar):
                content = tar.extractfile(entry) if entry.isfile() and entry.name.endswith(suffix) else None
                if content:
                    files.append(folder / f"{number}{suffix}")
                    with files[-1].open("wb") as file:
                        shutil.copyfileobj(content, file)
    except (tarfile.TarError, EOFError):
        raise NodeError(f"{archive} is not a whole tar archive.") from None
    if not files:
        raise NodeError(f"{archive} holds no {suffix} file.")
    return [str(file) for file in files]
