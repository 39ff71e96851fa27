"""A local copy of a state that could not be saved."""

from __future__ import annotations

import shlex
import tempfile
from itertools import count
from pathlib import Path

from . import journal
from .files import write_private
from .format import encode_state
from .model import State


def keep_copy(state: State, folder: Path | None) -> str:
    """Returns what to tell the user. The project's disk may be the one that is full."""
    content = encode_state(journal.packed(state))
    for place in (folder, None) if folder else (None,):
        try:
            path = _free_name(place or Path(tempfile.mkdtemp(prefix="groundwork-")))
            write_private(path, content)
        except OSError:
            continue
        return (
            f"The state as this run knows it is in {path}. Once the cause is cured, and if no other run has "
            f'worked since, store it with "groundwork state push {shlex.quote(str(path))}".'
        )
    return "No local copy could be written either. The next run finds what the journal recorded."


def _free_name(folder: Path) -> Path:
    """An earlier copy may not have been pushed yet."""
    paths = (folder / f"errored{f'-{number}' if number else ''}.tfstate" for number in count())
    return next(path for path in paths if not path.exists())
