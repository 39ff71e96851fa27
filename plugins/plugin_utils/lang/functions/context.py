"""What a function may know about the run that calls it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class FunctionContext:
    # Relative paths start here, never at the process's working directory.
    folder: Path
    environment: Mapping[str, str]
    # While planning, timestamp, uuid and bcrypt are unknown.
    planning: bool
    # RFC 3339, or empty when no plan has begun.
    plan_time: str
    # "templatefile" or "templatestring" while that function renders, since it bars some others.
    template: str = ""
