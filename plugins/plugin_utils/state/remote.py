"""The outputs of another configuration's state, for terraform_remote_state."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from .backends.catalog import open_backend
from .failures import explained
from .format import decode_state
from .location import check_workspace_name
from .model import Json, StoredOutput


def read_outputs(
    backend: str, settings: Mapping[str, Json], workspace: str, folder: Path, environment: Mapping[str, str]
) -> dict[str, StoredOutput] | None:
    """None where there is no state. The journal holds no outputs, so access to the state alone will do."""
    with explained("read the remote state"):
        storage = open_backend(backend, settings, folder, environment).storage(
            check_workspace_name(workspace)
        )
        content = storage.read_state()
    return decode_state(content, storage.name).outputs if content else None
