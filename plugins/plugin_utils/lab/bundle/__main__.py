"""Prints the folder of `ensure_services`, for the site playbook."""

import functools
import sys

from ...lang.diagnostics import GroundworkError
from .services import ensure_services

if __name__ == "__main__":
    try:
        print(ensure_services(functools.partial(print, file=sys.stderr)))
    except GroundworkError as problem:
        sys.exit(str(problem))
