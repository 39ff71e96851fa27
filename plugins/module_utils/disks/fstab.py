"""/etc/fstab as lines, so that one can change while the others keep every byte."""

from __future__ import annotations

import os
import posixpath
import re
from dataclasses import dataclass, field, replace

from .layout import is_beneath

PATH = "/etc/fstab"
_TAG_FOLDERS = r"/dev/disk/by-(uuid|label|partuuid|partlabel)/(.+)"


@dataclass(frozen=True)
class Entry:
    source: str
    target: str
    fstype: str
    options: tuple[str, ...]
    rest: str = "0 0"  # dump, pass and any comment
    line: int = field(default=0, compare=False)

    @property
    def folder(self) -> str:
        return posixpath.normpath(self.target)

    @property
    def tag(self) -> tuple[str, str] | None:
        """("UUID", value) and the like, however it is spelled; None for a device or a remote source."""
        match = re.fullmatch(r"(UUID|LABEL|PARTUUID|PARTLABEL)=(.+)", self.source) or re.fullmatch(
            _TAG_FOLDERS, self.source
        )
        if not match:
            return None
        name, value = match[1].upper(), unescape_hex(match[2].strip("\"'"))
        return name, value.lower() if name.endswith("UUID") else value

    def __str__(self) -> str:
        fields = (self.source, self.target, self.fstype, ",".join(self.options) or "defaults")
        escaped = (re.sub(r"[ \t\n\\]", lambda match: f"\\{ord(match[0]):03o}", text) for text in fields)
        return " ".join([*escaped, self.rest]).rstrip()


@dataclass(frozen=True)
class Fstab:
    lines: tuple[str, ...] = ()

    @classmethod
    def parse(cls, content: bytes) -> Fstab:
        return cls(tuple(re.findall(r"[^\n]*\n|[^\n]+", content.decode("utf-8", "surrogateescape"))))

    def content(self) -> bytes:
        return "".join(self.lines).encode("utf-8", "surrogateescape")

    def entries(self) -> list[Entry]:
        found = []
        for number, line in enumerate(self.lines, 1):
            fields = re.split(r"[ \t]+", line.strip(" \t\r\n\ufeff"), maxsplit=4)
            if len(fields) >= 2 and not fields[0].startswith("#"):
                source, target, fstype, options, rest = fields + [""] * (5 - len(fields))
                listed = tuple(filter(None, unescape(options).split(",")))
                found.append(Entry(unescape(source), unescape(target), fstype, listed, rest, number))
        return found

    def without(self, entry: Entry) -> Fstab:
        return Fstab(self.lines[: entry.line - 1] + self.lines[entry.line :])

    def replacing(self, old: Entry, new: Entry) -> Fstab:
        if old == new:
            return self
        return Fstab((*self.lines[: old.line - 1], f"{new}\n", *self.lines[old.line :]))

    def adding(self, new: Entry) -> Fstab:
        """`mount -a` goes from the top, so a line comes before those that need its folder."""
        for entry in self.entries():
            if is_beneath(entry.folder, new.folder) or is_beneath(entry.source + "/", new.folder):
                return Fstab((*self.lines[: entry.line - 1], f"{new}\n", *self.lines[entry.line - 1 :]))
        ended = (line if line.endswith("\n") else line + "\n" for line in self.lines)
        return replace(self, lines=(*ended, f"{new}\n"))


def unescape(text: str) -> str:
    """Undoes the octal escapes of fstab, mountinfo and /proc/swaps."""
    return re.sub(r"\\([0-3][0-7]{2})", lambda match: chr(int(match[1], 8)), text)


def unescape_hex(text: str) -> str:
    """Undoes the escapes of udev's names and of util-linux's output."""
    raw = re.sub(rb"\\x([0-9a-f]{2})", lambda match: bytes([int(match[1], 16)]), os.fsencode(text))
    return raw.decode("utf-8", "replace")
