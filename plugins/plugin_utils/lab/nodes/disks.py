"""A running node's disks: does for its /dev and /sys what udev and a real controller would."""

from __future__ import annotations

import os
import shutil
import stat
from pathlib import Path

from . import images
from .images import BOOT, Slot
from .loops import Loop


class Disks:
    def __init__(self, folder: Path, root: Path) -> None:
        """`folder` has the disks' files, and `root` is the node's root as the host sees it."""
        self._folder = folder
        self._root = root
        self._loops: dict[Slot, Loop] = {}
        # A device number or a link's target for each path, in the order of making.
        self._entries: dict[str, int | str] = {}

    def sync(self) -> None:
        """Plugs in, resizes and unplugs to match the files."""
        files = images.find(self._folder)
        removed = [self._loops.pop(slot) for slot in self._loops.keys() - files.keys()]
        # The node must lose a device before its number is free for others to take.
        self.show_devices()
        for loop in removed:
            loop.close()
        for slot, path in sorted(files.items()):
            if slot in self._loops:
                self._loops[slot].follow_size()
            else:
                self._loops[slot] = Loop(path)
        self._label_controllers()
        self.show_devices()

    def show_devices(self) -> None:
        wanted: dict[str, int | str] = {}
        for slot, loop in self._loops.items():
            wanted[f"sys/block/{loop.name}"] = f"../devices/virtual/block/{loop.name}"
            for name, number in loop.devices().items():
                suffix = name.removeprefix(loop.name).replace("p", "-part")
                wanted[f"dev/{name}"] = number
                for link in slot.links:
                    wanted[f"dev/disk/{link}{suffix}"] = f"../../{name}"
        for name in reversed(self._entries):
            if name not in wanted:
                (self._root / name).unlink(missing_ok=True)
        for name, entry in wanted.items():
            if self._entries.get(name) != entry:
                _make(self._root / name, entry)
        self._entries = wanted

    def _label_controllers(self) -> None:
        devices = self._root / "sys/bus/pci/devices"
        labels = {slot.pci_address: slot.label for slot in (BOOT, *self._loops)}
        for folder in devices.iterdir():
            if folder.name not in labels:
                shutil.rmtree(folder)
        for address, label in labels.items():
            if not (folder := devices / address).exists():
                folder.mkdir()
                if label:
                    (folder / "label").write_text(f"{label}\n")

    def close(self) -> None:
        while self._loops:
            self._loops.popitem()[1].close()


def _make(path: Path, entry: int | str) -> None:
    path.unlink(missing_ok=True)
    if isinstance(entry, str):
        path.symlink_to(entry)
    else:
        os.mknod(path, stat.S_IFBLK | 0o600, entry)
