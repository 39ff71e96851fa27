"""version."""

from __future__ import annotations

import json

from ..config.versions import TERRAFORM_VERSION, VERSION
from .flags import Flag
from .invocation import Invocation


def version(invocation: Invocation) -> int:
    if invocation.parse({"json": Flag("Print JSON")}).switch("json"):
        invocation.say(
            json.dumps({"groundwork_version": VERSION, "terraform_version": TERRAFORM_VERSION}, indent=2)
        )
    else:
        invocation.say(f"Groundwork v{VERSION}\nLanguage and state format of Terraform v{TERRAFORM_VERSION}")
    return 0
