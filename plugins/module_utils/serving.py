"""What the roles `registry` and `nfs_server` share: a folder of data, a port, and an offer to clusters."""

from __future__ import annotations

import json
import os
import re
import socket
from collections.abc import Iterable
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any

from .node import HEADER, STATE, UNITS, Node, NodeError, attempt, default_address, read_json, run

_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
DNS_NAME = re.compile(rf"{_LABEL}(?:\.{_LABEL})*")

_SYSTEM_FOLDERS = {"bin", "boot", "dev", "etc", "lib", "lib64", "proc", "root", "run", "sbin", "sys", "usr"}
_UNIT = """\
[Unit]
Description={description}
Wants=network-online.target
After=network-online.target
{mounts}
[Service]
{service}Restart=on-failure
RestartSec=2
LimitNOFILE=65536

[Install]
WantedBy=multi-user.target
"""

FSTAB = "/etc/fstab"


def refuse(problems: Iterable[str]) -> None:
    lines = "".join(f"\n- {problem}" for problem in problems)
    if lines:
        raise NodeError(f"This host was not changed, because:{lines}")


def require_root_and_systemd() -> None:
    if os.geteuid() != 0 or not Path("/run/systemd/system").is_dir():
        raise NodeError("This role needs systemd, and root: allow `become` on this host.")


def is_address(text: str) -> bool:
    try:
        IPv4Address(text)
    except ValueError:
        return False
    return True


def is_host(text: str) -> bool:
    return is_address(text) if re.fullmatch(r"[\d.]+", text) else bool(DNS_NAME.fullmatch(text))


def own_host(given: str, variable: str) -> str:
    """The name or address at which the cluster reaches this host."""
    host = given or default_address()
    if not is_host(host):
        refuse([f"{variable} must be an IPv4 address or a lower-case DNS name, not {host!r}"])
    return host


def folder_problem(text: str) -> str | None:
    """Why data cannot be kept in this folder."""
    # These characters have a meaning in a unit or in a list of exports.
    if not text.startswith("/") or ".." in Path(text).parts or re.search(r'["\\%#\x00-\x1f\x7f]|\s$', text):
        return f'{text!r} must be an absolute path without .., ", \\, % or #'
    path = Path(text).resolve()
    if len(path.parts) < 2 or path.parts[1] in _SYSTEM_FOLDERS or path in (STATE, *STATE.parents):
        return f"{text} belongs to the system"
    if path.exists() and not path.is_dir():
        return f"{text} is not a folder"
    mount = data_mount(path)
    if mount and not os.path.ismount(mount):
        return f"{mount} is in /etc/fstab but is not mounted, so {text} would be on the wrong disk"
    return None


def data_mount(path: Path) -> Path | None:
    """The mount point that /etc/fstab gives this folder, unless that is the root."""
    table = attempt("findmnt", "--fstab", f"--tab-file={FSTAB}", "--json", "--output=TARGET")
    listed = json.loads(table.stdout or "{}")
    targets = {Path(entry["target"]) for entry in listed.get("filesystems", ())} - {Path("/")}
    path = path.resolve()
    return next((folder for folder in (path, *path.parents) if folder in targets), None)


def is_active(unit: str) -> bool:
    return attempt("systemctl", "is-active", "--quiet", unit).returncode == 0


def port_is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("", port))
        except OSError:
            return False
    return True


def write_unit(node: Node, name: str, description: str, service: str, folders: Iterable[Path]) -> str:
    """Data disks are mounted with `nofail`, so the unit itself must refuse to start without them."""
    mounts = sorted(set(filter(None, map(data_mount, folders))))
    needs = "".join(f'RequiresMountsFor="{mount}"\nAssertPathIsMountPoint={mount}\n' for mount in mounts)
    text = HEADER + _UNIT.format(description=description, mounts=needs, service=service)
    node.write(UNITS / name, text)
    return text


def reload_for(node: Node, settings: str, *command: str) -> None:
    """Runs the command unless it has been run for these settings."""
    if node.stamps.get("loaded") != settings and node.will(f"run {' '.join(command)}"):
        run(*command)
        node.stamp("loaded", settings)


def write_offer(node: Node, items: list[dict[str, Any]], *, secret: bool = False) -> None:
    """Leaves what role `kubernetes` needs to know. Call it last, so that only what works is offered."""
    node.write(node.state / "offer.json", json.dumps(items, indent=2) + "\n", secret=secret)


def read_offer(role: str) -> Any:
    return read_json(STATE / role / "offer.json")
