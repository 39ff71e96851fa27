"""What an AWX job means for the state: who holds the lock, and which folders do not last."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ..lang.diagnostics import error
from .backends.interface import Storage

# AWX gives the user only as an Ansible variable, which the action plugins pass on under this name.
USER_VARIABLE = "GROUNDWORK_AWX_USER"
_JOB_FOLDER = "AWX_PRIVATE_DATA_DIR"
# The variable has the folder's path on the host. This is its path in the job's container.
_MOUNTED_AT = "/runner"


def describe_job(environment: Mapping[str, str]) -> str | None:
    if not environment.get(_JOB_FOLDER):
        return None
    job, user = environment.get("JOB_ID"), environment.get(USER_VARIABLE)
    return (f"AWX job {job}" if job else "an AWX job") + (f", started by {user}" if user else "")


def require_lasting(storage: Storage, environment: Mapping[str, str]) -> None:
    folder = environment.get(_JOB_FOLDER)
    if not folder or not storage.file:
        return
    if any(storage.file.is_relative_to(Path(each).resolve()) for each in (folder, _MOUNTED_AT)):
        raise error(
            "The state would be lost with this job",
            f"{storage.name} is in the folder that AWX deletes when the job ends, so the next job would "
            'create everything again. Nothing was changed. Declare a backend "s3", "pg" or "http" in the '
            'terraform block, or give backend "local" a path on a volume that outlives the job.',
        )
