"""The machine that is being laid out: its files and its commands."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .errors import DiskError

# sudo's PATH often lacks the sbin folders.
_SYSTEM_FOLDERS = ("/usr/local/sbin", "/usr/sbin", "/sbin", "/usr/bin", "/bin")

PACKAGES = {
    "blkid": "util-linux",
    "partx": "util-linux",
    "mkswap": "util-linux",
    "sfdisk": "fdisk on Debian and Ubuntu, util-linux elsewhere",
    "mount": "mount on Debian and Ubuntu, util-linux elsewhere",
    "swapon": "mount on Debian and Ubuntu, util-linux elsewhere",
    "swapoff": "mount on Debian and Ubuntu, util-linux elsewhere",
    "mkfs.ext4": "e2fsprogs",
    "e2fsck": "e2fsprogs",
    "resize2fs": "e2fsprogs",
    "mkfs.xfs": "xfsprogs",
    "xfs_growfs": "xfsprogs",
    "systemctl": "systemd",
    "udevadm": "udev",
}


def missing_tool(tool: str) -> str:
    return f"{tool} is not installed (package {PACKAGES[tool]})"


class Node:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._search_path = os.pathsep.join([*os.get_exec_path(), *_SYSTEM_FOLDERS])

    def path(self, name: str) -> Path:
        return self.root / name.lstrip("/")

    def real_path(self, name: str) -> str:
        return str("/" / Path(os.path.realpath(self.path(name))).relative_to(self.root))

    def has_tool(self, tool: str) -> bool:
        return shutil.which(tool, path=self._search_path) is not None

    def run(
        self, *command: str, stdin: str = "", accept: tuple[int, ...] = (0,)
    ) -> subprocess.CompletedProcess[str]:
        if not self.has_tool(command[0]):
            raise DiskError(missing_tool(command[0]))
        result = subprocess.run(
            command,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "PATH": self._search_path, "LC_ALL": "C"},
        )
        if result.returncode not in accept:
            output = result.stderr.strip() or result.stdout.strip()
            raise DiskError(f"`{' '.join(command)}` failed with status {result.returncode}: {output}")
        return result

    def device_number(self, name: str) -> str | None:
        """The major:minor that /dev/NAME leads to, which can lag behind the kernel."""
        try:
            number = self.path(f"/dev/{name}").stat().st_rdev
        except FileNotFoundError:
            return None
        return f"{os.major(number)}:{os.minor(number)}"

    def is_container(self) -> bool:
        markers = ("/run/systemd/container", "/run/.containerenv", "/.dockerenv")
        return any(self.path(marker).exists() for marker in markers) or any(
            variable.startswith("container=")
            for variable in attribute(self.path("/proc/1/environ")).split("\0")
        )


def attribute(path: Path) -> str:
    """A small kernel file, or "" where this kernel or device has none."""
    try:
        return path.read_bytes().decode("utf-8", "replace").strip()
    except OSError:
        return ""


def replace_file(path: Path, content: bytes) -> None:
    """After a crash the file is whole, old or new. Its owner, mode and SELinux label stay."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            draft.chmod(0o644)
            if path.exists():
                os.chown(draft, path.stat().st_uid, path.stat().st_gid)
                shutil.copystat(path, draft)
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
