"""What one run must tell the next, kept on the node's root disk."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

from .errors import DiskError
from .node import Node, replace_file

PATH = "/var/lib/groundwork/disks.json"


@dataclass(frozen=True)
class Journal:
    # Partitions, by UUID, that were made here and have had no file system yet: nothing on them is data.
    unformatted: tuple[str, ...] = ()
    # Tokens that have wiped a disk, and so cannot again, even if the same data comes back.
    spent: tuple[str, ...] = ()


def read_journal(node: Node) -> Journal:
    try:
        saved = json.loads(node.path(PATH).read_bytes())
        return Journal(tuple(saved["unformatted"]), tuple(saved["spent"]))
    except FileNotFoundError:
        return Journal()
    except (ValueError, KeyError, TypeError) as error:
        raise DiskError(f"{PATH} is damaged ({error}); remove it, and any `wipe` from the layout") from error


def write_journal(node: Node, journal: Journal) -> None:
    replace_file(node.path(PATH), json.dumps(asdict(journal)).encode())
