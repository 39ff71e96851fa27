"""The sending side of the SCP protocol, which is all that Terraform asks of a machine."""

from __future__ import annotations

import os
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ....lang.diagnostics import GroundworkError, error

if TYPE_CHECKING:
    from paramiko import Channel

_CHUNK_BYTES = 1 << 18


class Entry(NamedTuple):
    name: str
    content: bytes | Path | list[Entry]
    # Of a file. As in Terraform, the source's own mode is not kept.
    mode: int = 0o644


def send(channel: Channel, entries: Iterable[Entry]) -> None:
    """To a channel that runs `scp -t`."""
    _await_consent(channel)
    for entry in entries:
        _send_entry(channel, entry)
    channel.shutdown_write()
    if channel.recv_exit_status():
        raise _refusal(channel, b"")


def _send_entry(channel: Channel, entry: Entry) -> None:
    name = os.fsencode(entry.name)
    if b"\n" in name:
        raise error("Upload failed", f"SCP cannot carry the line break in the name {entry.name!r}.")
    if isinstance(entry.content, list):
        _say(channel, b"D0755 0 %s\n" % name)
        for child in entry.content:
            _send_entry(channel, child)
        _say(channel, b"E\n")
        return
    with entry.content.open("rb") if isinstance(entry.content, Path) else BytesIO(entry.content) as file:
        remaining = file.seek(0, os.SEEK_END)
        file.seek(0)
        _say(channel, b"C%04o %d %s\n" % (entry.mode, remaining, name))
        while remaining:
            chunk = file.read(min(remaining, _CHUNK_BYTES))
            if not chunk:
                raise error("Upload failed", f"{entry.name} got shorter while it was sent.")
            channel.sendall(chunk)
            remaining -= len(chunk)
    _say(channel, b"\0")


def _say(channel: Channel, message: bytes) -> None:
    channel.sendall(message)
    _await_consent(channel)


def _await_consent(channel: Channel) -> None:
    if (answer := channel.recv(1)) != b"\0":
        raise _refusal(channel, answer)


def _refusal(channel: Channel, answer: bytes) -> GroundworkError:
    said = (
        answer.strip(b"\1\2") + channel.makefile("rb").readline(1024) if answer else channel.recv_stderr(1024)
    )
    return error("Upload failed", said.decode(errors="replace").strip() or "scp ended early on the machine.")
