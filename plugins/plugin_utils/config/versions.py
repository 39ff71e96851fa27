"""Version constraints, such as `>= 1.2, != 1.4.0` and `~> 3.14`."""

from __future__ import annotations

import operator
import re

VERSION = "0.1.0"
# The release of Terraform whose language and state format this is.
TERRAFORM_VERSION = "1.15.5"

_CONSTRAINT = re.compile(
    r"\s*(=|!=|>=|<=|>|<|~>)?\s*v?(\d{1,18}(?:\.\d{1,18}){0,2})(-[\w.-]+)?(?:\+[\w.-]+)?\s*"
)
_COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}


def satisfies(version: str, constraints: str) -> bool:
    """Whether a release meets every comma-separated constraint. A malformed one is a ValueError."""
    release = (*map(int, version.split(".")), 1)
    verdicts = []
    for constraint in constraints.split(","):
        match = _CONSTRAINT.fullmatch(constraint)
        if not match:
            raise ValueError(f"{constraint.strip()!r} is not a version constraint")
        given = [int(part) for part in match[2].split(".")]
        # The fourth part puts a pre-release before its release.
        bound = (*[*given, 0, 0][:3], 0 if match[3] else 1)
        if match[1] == "~>":
            fixed = max(len(given) - 1, 1)
            verdicts.append(release >= bound and release[:fixed] == bound[:fixed])
        else:
            verdicts.append(_COMPARISONS[match[1] or "="](release, bound))
    return all(verdicts)
