"""Loop devices that the kernel frees by itself.

A device lives as long as its descriptor here or a mount in the node. Nothing is ever detached by name, so no
crash can leak a device and no clean-up can hit somebody else's.
"""

from __future__ import annotations

import errno
import fcntl
import os
import struct
import subprocess
from contextlib import suppress
from pathlib import Path

from .host import wait_until

_SET_CAPACITY, _CONFIGURE, _GET_FREE = 0x4C07, 0x4C0A, 0x4C82
_AUTOCLEAR, _PARTSCAN = 4, 8
# struct loop_config, of which only the backing file's descriptor and the flags are set.
_CONFIG = struct.Struct("=I56xI240x")


class Loop:
    def __init__(self, image: Path) -> None:
        with image.open("r+b") as backing, Path("/dev/loop-control").open("r+b", buffering=0) as control:
            config = _CONFIG.pack(backing.fileno(), _AUTOCLEAR | _PARTSCAN)
            while True:
                self.name = f"loop{fcntl.ioctl(control, _GET_FREE)}"
                self._device = os.open(f"/dev/{self.name}", os.O_RDWR)
                try:
                    fcntl.ioctl(self._device, _CONFIGURE, config)
                    break
                except OSError as problem:
                    self.close()
                    # Busy means that somebody else took this free device first.
                    if problem.errno != errno.EBUSY:
                        raise
        # Some kernels read no partition tables themselves. A disk without a table makes partx fail.
        subprocess.run(["partx", "--update", f"/dev/{self.name}"], capture_output=True)

    def follow_size(self) -> None:
        fcntl.ioctl(self._device, _SET_CAPACITY)

    def devices(self) -> dict[str, int]:
        """The kernel's names and device numbers for the disk and its partitions."""
        disk = Path("/sys/block", self.name)
        found = {}
        for folder in (disk, *disk.glob(f"{self.name}p*")):
            # A partition can vanish while it is being read.
            with suppress(OSError):
                major, minor = (folder / "dev").read_text().split(":")
                found[folder.name] = os.makedev(int(major), int(minor))
        return found

    def close(self) -> None:
        os.close(self._device)


def backed_by(folder: Path) -> list[str]:
    names = []
    for path in Path("/sys/block").glob("loop*"):
        with suppress(OSError):
            if (path / "loop/backing_file").read_bytes().startswith(bytes(folder) + b"/"):
                names.append(path.name)
    return names


def wait_until_freed(folder: Path) -> None:
    wait_until(lambda: not backed_by(folder), f"the host to let go of the loop devices on files in {folder}")
