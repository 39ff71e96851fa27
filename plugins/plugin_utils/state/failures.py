"""Turns a failure of the disk or of a backend into a message."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ..lang.diagnostics import error
from .backends.interface import BackendFailure


def reason(problem: OSError) -> str:
    if isinstance(problem, BackendFailure):
        return f"{problem}."
    return f"{problem.strerror}: {problem.filename or 'the state'}."


@contextmanager
def explained(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as problem:
        raise error(f"Cannot {action}", reason(problem)) from None
