"""Problems found in a user's input, each with the place that caused it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple


class Span(NamedTuple):
    """A stretch of source. Lines and columns count characters from 1; the end column is exclusive."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Diagnostic:
    summary: str
    detail: str = ""
    span: Span | None = None
    warning: bool = False
    # The object being worked on, such as `module.db.vcd_vm.server[0]`.
    address: str = ""
    # Statements such as `var.size is "big"`. They never hold a sensitive value.
    values: tuple[str, ...] = ()
    # A provider knows no source, so it names the argument at fault and the engine finds the span.
    attribute: tuple[str | int, ...] = ()


class GroundworkError(Exception):
    """One or more problems to show to the user, never with a traceback."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n".join(
            ": ".join(filter(None, (str(d.span or ""), d.summary, d.detail))) for d in self.diagnostics
        )

    def at(self, span: Span | None, address: str = "") -> GroundworkError:
        """The same problems, with a place and an address for those that have none."""
        return GroundworkError(
            *(replace(d, span=d.span or span, address=d.address or address) for d in self.diagnostics)
        )


def error(
    summary: str, detail: str = "", span: Span | None = None, *, attribute: tuple[str | int, ...] = ()
) -> GroundworkError:
    return GroundworkError(Diagnostic(summary, detail, span, attribute=attribute))


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence to append to an error's detail, or nothing when no name is near."""
    from difflib import get_close_matches

    near = get_close_matches(name, list(known), n=1, cutoff=0.7)
    return f' Did you mean "{near[0]}"?' if near else ""


class Problems:
    """Gathers errors from independent steps, so that a run reports all of them at once.

    Each `with problems:` block ends at its first error, and `check` raises those gathered.
    """

    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, problem: BaseException | None, traceback: object) -> bool:
        if isinstance(problem, GroundworkError):
            self.diagnostics += problem.diagnostics
        return isinstance(problem, GroundworkError)

    def add(self, summary: str, detail: str = "", span: Span | None = None) -> None:
        self.diagnostics.append(Diagnostic(summary, detail, span))

    def check(self) -> None:
        if self.diagnostics:
            raise GroundworkError(*dict.fromkeys(self.diagnostics))
