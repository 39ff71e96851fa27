"""Which providers and modules a folder was initialised for. Nothing is installed, so this is only a list."""

from __future__ import annotations

import re
from pathlib import Path

from ..state.location import Location

_RECORD = "groundwork-initialised"


def initialised(location: Location) -> set[str]:
    """Provider sources and dotted module paths, from our record and from Terraform's two."""
    return {
        *_text(location.data_folder / _RECORD).split(),
        *re.findall(r'provider "([^"]+)"', _text(location.folder / ".terraform.lock.hcl")),
        *re.findall(r'"Key": ?"([^"]+)"', _text(location.data_folder / "modules" / "modules.json")),
    }


def record_initialised(location: Location, names: set[str]) -> None:
    location.data_folder.mkdir(parents=True, exist_ok=True)
    (location.data_folder / _RECORD).write_text("".join(f"{name}\n" for name in sorted(names)), "utf-8")


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""
