"""Names for hosts and groups, made from text that a cloud's users chose."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Sequence

from .model import Machine

EVERY_HOST = "groundwork"
# A machine called this would take over the controller's plays, or a whole group's.
_RESERVED = frozenset({"localhost", "127.0.0.1", "all", "ungrouped", EVERY_HOST})
_NOT_IN_HOST_NAME = re.compile(r"[^\w.-]+")
_NOT_IN_GROUP_NAME = re.compile(r"\W|^(?=\d)")


def digest(text: str, length: int) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:length]


def group_name(text: str) -> str:
    name = _NOT_IN_GROUP_NAME.sub("_", text.strip())
    return "kube_control_plane" if name == "kube_master" else name


def host_names(machines: Sequence[Machine], lineage: str, is_taken: Callable[[str], bool]) -> list[str]:
    """A different name for each machine.

    All who share a name get a suffix, so that removing one never hands its name to another.
    """
    wanted = [_cleaned(machine.name or "") or _cleaned(str(machine.address)) for machine in machines]
    uses = Counter(wanted)
    names: dict[str, None] = {}
    for machine, plain_name in zip(machines, wanted, strict=True):
        name = plain_name
        if uses[name] > 1 or name in _RESERVED:
            name = f"{name}-{digest(str(machine.address), 6)}"
        if name in names or (name != plain_name and name in uses) or is_taken(name):
            name = f"{plain_name}-{digest(f'{lineage}/{machine.address}', 12)}"
        names[name] = None
    return list(names)


def _cleaned(text: str) -> str:
    return _NOT_IN_HOST_NAME.sub("-", text).strip("-.")
