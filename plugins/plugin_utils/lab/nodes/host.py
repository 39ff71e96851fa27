"""What nodes need from the machine that runs them."""

from __future__ import annotations

import fcntl
import os
import platform
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ...lang.diagnostics import error
from .kernel import PROCESSORS

Say = Callable[[str], None]

# A program on PATH or an absolute path, and the Debian package that has it.
NODE_TOOLS = {
    "ip": "iproute2",
    "nsenter": "util-linux",
    "unshare": "util-linux",
    "setsid": "util-linux",
    "partx": "util-linux",
    "umount": "mount",
    "ssh": "openssh-client",
    "ssh-keygen": "openssh-client",
}
_CAP_SYS_ADMIN = 21


def why_unavailable() -> str | None:
    """Why this machine cannot run nodes, or None if it can."""
    if platform.system() != "Linux" or platform.machine() not in PROCESSORS:
        return f"nodes need Linux on {' or '.join(PROCESSORS)}"
    if os.geteuid() != 0:
        return "nodes need root"
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    if not int(status["CapEff"], 16) >> _CAP_SYS_ADMIN & 1:
        return "nodes need root with CAP_SYS_ADMIN, which an unprivileged container lacks"
    if not os.access("/dev/loop-control", os.W_OK):
        return "nodes need loop devices, and /dev/loop-control is missing or closed to this user"
    return None


def install_missing(tools: dict[str, str], say: Say) -> None:
    packages = sorted({package for tool, package in tools.items() if not shutil.which(tool, os.F_OK)})
    if not packages:
        return
    names = ", ".join(packages)
    if not shutil.which("apt-get"):
        raise error("The lab's nodes need more packages", f"Install {names} (these are Debian's names).")
    say(f"Installing {names} on this machine with apt-get")
    install = ("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "--yes")
    options = ("--no-install-recommends", "--option=DPkg::Lock::Timeout=120")
    # The package lists are usually good enough, and one broken source would fail an update.
    if subprocess.run([*install, *options, *packages], capture_output=True).returncode:
        subprocess.run(["apt-get", "update"], capture_output=True)
        run(*install, *options, *packages)


def run(*command: str | Path, feed: str = "", keep_open: tuple[int, ...] = ()) -> None:
    done = subprocess.run(
        command, input=feed, capture_output=True, text=True, errors="replace", pass_fds=keep_open
    )
    if done.returncode:
        last_words = "\n".join((done.stdout + done.stderr).splitlines()[-15:])
        raise error(f"`{' '.join(map(str, command[:4]))}` failed", last_words)


@contextmanager
def locked(path: Path) -> Iterator[int]:
    """Excludes other threads and processes. A child that inherits the descriptor holds the lock too."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield file.fileno()


def wait_until(done: Callable[[], bool], what: str, seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            raise error(f"Gave up after {seconds:g} s of waiting for {what}")
        time.sleep(0.02)
