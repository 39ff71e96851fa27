"""One run of the command: its words, its folder and its terminal."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..lang.diagnostics import Diagnostic, error
from ..report.secrets import Secrets
from .flags import Arguments, Flag, describe_flags, parse_flags

_EVERYWHERE = {
    "help": Flag(""),
    "h": Flag(""),
    "no-color": Flag("Print no colours"),
    "compact-warnings": Flag("Show only the summaries of warnings"),
    # TF_CLI_ARGS gives it to every command.
    "input": Flag("With =false, never ask for anything"),
}


class Invocation:
    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        self.started_in = self.folder = folder
        self.environment = environment
        self.command = ""
        self.words: list[str] = []
        self.color = sys.stdout.isatty() and not environment.get("NO_COLOR")
        self.may_ask = environment.get("TF_INPUT", "").lower() not in ("0", "false")
        self.secrets = Secrets()
        # The files read so far, for showing the source of an error.
        self.sources: Mapping[str, bytes] = {}
        self._compact_warnings = False

    def change_folder(self, name: str) -> None:
        self.folder = (self.folder / name).resolve()
        if not name or not self.folder.is_dir():
            raise error("Invalid -chdir option", f'"{name}" is not a folder.')

    def parse(
        self, flags: Mapping[str, Flag], positional: str = "", least: int = 0, most: int | None = 0
    ) -> Arguments:
        """`positional` describes the other words, of which there may be from `least` to `most`."""
        known = {**_EVERYWHERE, **flags}
        arguments = parse_flags(self.words, known)
        usage = f"Usage: groundwork {self.command} [OPTIONS] {positional}".rstrip()
        if arguments.switch("help") or arguments.switch("h"):
            print(f"{usage}\n\n{describe_flags(known)}")
            raise SystemExit(0)
        self.color &= not arguments.switch("no-color")
        self.may_ask &= arguments.switch("input", True)
        self._compact_warnings = arguments.switch("compact-warnings")
        count = len(arguments.positional)
        if count < least or (most is not None and count > most):
            raise error(f"Too {'few' if count < least else 'many'} command line arguments", usage)
        return arguments

    def say(self, text: str) -> None:
        print(text.removesuffix("\n"), flush=True)

    def ask(self, question: str, *, hidden: bool = False) -> str | None:
        """None when the input has ended."""
        prompt = f"{question}\n\n  Enter a value: "
        try:
            if hidden and sys.stdin.isatty():
                from getpass import getpass

                return getpass(prompt)
            return input(prompt).removesuffix("\r")
        except EOFError:
            return None
        finally:
            print()

    def report(self, diagnostics: Sequence[Diagnostic]) -> None:
        """Warnings go to standard output, and errors to standard error."""
        for warning, stream in ((True, sys.stdout), (False, sys.stderr)):
            chosen = [diagnostic for diagnostic in diagnostics if diagnostic.warning == warning]
            if warning and self._compact_warnings:
                chosen = [Diagnostic(diagnostic.summary, warning=True) for diagnostic in chosen]
            if chosen:
                from ..report.diagnostics import render_diagnostics

                text = render_diagnostics(chosen, self.sources, color=self.color)
                print(self.secrets.redact(text), file=stream, flush=True)
