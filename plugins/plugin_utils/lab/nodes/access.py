"""The ways in from the host: the lab's key, its `ssh_config` and known hosts, and `in-network`."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Collection
from pathlib import Path

from .host import locked, run
from .layout import Lab, Node


def generate_key(path: Path) -> None:
    for leftover in (path, path.with_suffix(".pub")):
        leftover.unlink(missing_ok=True)
    run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path)


def public_key(path: Path) -> str:
    return path.with_suffix(".pub").read_text().strip()


def write_entrances(lab: Lab) -> None:
    if not lab.key.with_suffix(".pub").exists():
        generate_key(lab.key)
    _replace(lab.in_network, f'#!/bin/sh\nexec nsenter --net={shlex.quote(str(lab.hub))} -- "$@"\n', 0o755)
    script = Path(__file__).with_name("connect.py")
    connect = shlex.join(["nsenter", f"--net={lab.hub}", sys.executable, "-IS", str(script)])
    settings = (
        "User root",
        f"IdentityFile {_quoted(lab.key)}",
        "IdentitiesOnly yes",
        "IdentityAgent none",
        f"UserKnownHostsFile {_quoted(lab.known_hosts)}",
        "GlobalKnownHostsFile none",
        "StrictHostKeyChecking yes",
        "UpdateHostKeys no",
        f"ProxyCommand {connect.replace('%', '%%')} '%h' %p",
        "ProxyUseFdpass yes",
        # The cheapest choices: the defaults cost several times as much for each login and each byte.
        "KexAlgorithms curve25519-sha256",
        "Ciphers aes128-gcm@openssh.com",
    )
    _replace(lab.ssh_config, "".join(f"{line}\n" for line in settings), 0o644)


def trust(node: Node, address: str | None, host_key: str = "", floating: Collection[str] = ()) -> None:
    """Makes this the only key known for the addresses. Without an address, forgets the node's key."""
    lab = node.lab
    with locked(lab.lock):
        lines = lab.known_hosts.read_text().splitlines() if lab.known_hosts.exists() else []
        lines = [line for line in lines if not {address, *floating, node.name} & set(line.split())]
        if address:
            lines += [f"{name} {host_key} {node.name}" for name in (address, *floating)]
        _replace(lab.known_hosts, "".join(f"{line}\n" for line in lines), 0o644)


def _quoted(path: Path) -> str:
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _replace(path: Path, text: str, mode: int) -> None:
    """Whoever reads the file meanwhile sees all of the old text or all of the new."""
    draft = path.with_suffix(".new")
    draft.write_text(text)
    draft.chmod(mode)
    draft.replace(path)
