"""The exports that were asked for, checked, and their folders."""

from __future__ import annotations

import grp
import os
import pwd
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from ipaddress import IPv4Network
from pathlib import Path
from typing import Any, NamedTuple

from ..node import Node
from ..serving import DNS_NAME, folder_problem, refuse

_WIDEST_PREFIX = 8


class Volume(NamedTuple):
    name: str
    size: str
    uid: int
    gid: int
    mode: int


class Export(NamedTuple):
    path: Path
    clients: list[str]
    read_only: bool
    root_squash: bool
    volumes: list[Volume]


def read_exports(given: Sequence[Mapping[str, Any]], clients: Sequence[str]) -> list[Export]:
    """`clients` are for the exports that name none."""
    exports, problems = [], []
    for item in given:
        problems.append(folder_problem(item["path"]))
        try:
            allowed = _clients(clients if item["clients"] is None else item["clients"])
            volumes = [_volume(volume) for volume in item["volumes"]]
        except ValueError as problem:
            problems.append(f"{item['path']}: {problem}")
        else:
            exports.append(
                Export(Path(item["path"]), allowed, item["read_only"], item["root_squash"], volumes)
            )
    refuse([*filter(None, problems), *_clashes(exports)])
    return exports


def _clients(given: Sequence[str]) -> list[str]:
    if not given or not all(given):
        raise ValueError(
            "set nfs_server_clients, or give every host of kube_control_plane and kube_node an `ip`"
        )
    networks = set()
    for text in given:
        try:
            network = IPv4Network(text)
        except ValueError as problem:
            raise ValueError(f"a client must be an IPv4 address or network: {problem}") from None
        # NFS believes whatever a client says about its users.
        if network.prefixlen < _WIDEST_PREFIX or network.network_address.is_unspecified:
            raise ValueError(f"{text} would open the export to far more than a cluster")
        networks.add(network)
    return [str(n.network_address if n.prefixlen == 32 else n) for n in sorted(networks)]


def _volume(given: Mapping[str, Any]) -> Volume:
    name, size, mode = given["name"], given["size"], given["mode"]
    if not DNS_NAME.fullmatch(name) or len(name) > 253:
        raise ValueError(f"a volume's name must be a lower-case DNS name, not {name!r}")
    if not re.fullmatch(r"[1-9]\d*(\.\d+)?[MGTP]i?", size):
        raise ValueError(f"the size of {name} must be like 500Mi or 10Gi, not {size!r}")
    if not isinstance(mode, str) or not re.fullmatch(r"0?[0-7]{3,4}", mode):
        raise ValueError(f'the mode of {name} must be octal digits in quotes, such as "0770"')
    uid, gid = _number(given["owner"], pwd.getpwnam), _number(given["group"], grp.getgrnam)
    return Volume(name, size, uid, gid, int(mode, 8))


def _number(name: str, look_up: Callable[[str], Sequence[Any]]) -> int:
    try:
        return int(name if name.isdecimal() else look_up(name)[2])
    except KeyError:
        raise ValueError(f"this host has no user or group named {name!r}") from None


def _clashes(exports: Sequence[Export]) -> Iterator[str]:
    paths, names = [export.path.resolve() for export in exports], set()
    for number, export in enumerate(exports):
        others = paths[:number] + paths[number + 1 :]
        if {paths[number], *paths[number].parents}.intersection(others):
            yield f"{export.path} is the same as another export, or inside one"
        for volume in export.volumes:
            if volume.name in names:
                yield f"two volumes are named {volume.name}"
            names.add(volume.name)


def make_folders(node: Node, export: Export) -> None:
    """A folder that exists keeps its owner and mode, which may be a workload's doing."""
    if not export.path.is_dir() and node.will(f"create {export.path}"):
        export.path.mkdir(parents=True)
    for volume in export.volumes:
        folder = export.path / volume.name
        if not folder.is_dir() and node.will(f"create {folder}"):
            partial = folder.with_name(f".{volume.name}.partial")
            partial.mkdir(exist_ok=True)
            os.chown(partial, volume.uid, volume.gid)
            partial.chmod(volume.mode)
            partial.rename(folder)
