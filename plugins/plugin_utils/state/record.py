"""The note in the data folder of the backend that a folder was initialised with. Terraform keeps it too."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..lang.diagnostics import error
from .backends.settings import same, without_nulls
from .files import write_private
from .model import Json

if TYPE_CHECKING:
    from ..config.backend import BackendBlock


class Record(NamedTuple):
    type: str
    # Those in force, apart from credentials that were withheld.
    settings: dict[str, Json]
    # The rest is only in our own record: a digest of the block, and the backend's name.
    block: str | None = None
    place: str | None = None
    withheld: tuple[str, ...] = ()

    def is_of(self, declared: BackendBlock | None) -> bool:
        if declared is None or declared.type != self.type:
            return False
        if self.block is not None:
            return self.block == digest(declared.settings)
        return all(same(self.settings.get(name), value) for name, value in declared.settings.items())


def digest(settings: Mapping[str, Json]) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()


def read_record(path: Path) -> Record | None:
    if not path.exists():
        return None
    try:
        found = json.loads(path.read_bytes()).get("backend")
        if not found:
            return None
        ours = found.get("groundwork", {})
        settings = without_nulls(found["config"])
        return Record(
            found["type"], settings, ours.get("block"), ours.get("place"), tuple(ours.get("withheld", ()))
        )
    except (ValueError, AttributeError, LookupError, TypeError):
        raise error(
            "The backend record is damaged", f'Delete {path} and run "groundwork init" again.'
        ) from None


def write_record(path: Path, record: Record) -> None:
    ours = {"block": record.block, "place": record.place, "withheld": record.withheld}
    backend = {"type": record.type, "config": record.settings, "hash": 0, "groundwork": ours}
    path.parent.mkdir(parents=True, exist_ok=True)
    write_private(path, json.dumps({"version": 3, "backend": backend}, indent=2).encode())
