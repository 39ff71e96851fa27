"""Runs a program on the controller, for the provisioner and the data sources that do."""

from __future__ import annotations

import os
import selectors
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from threading import Event
from typing import NamedTuple

from ...lang.diagnostics import error
from ...lang.text import normalize

_POLL_SECONDS = 0.1


class Program(NamedTuple):
    arguments: Sequence[str]
    folder: Path
    environment: Mapping[str, str]
    stdin: bytes = b""

    def capture(self, stopping: Event) -> tuple[int, bytes, bytes]:
        """The exit status, standard output and standard error."""
        output, errors = bytearray(), bytearray()
        return self.run(stopping, output.extend, errors.extend), bytes(output), bytes(errors)

    def run(
        self, stopping: Event, output: Callable[[bytes], None], errors: Callable[[bytes], None] | None = None
    ) -> int:
        """The exit status, negative for a signal. Without `errors`, both streams go to `output`, in order."""
        with self._start(merged=errors is None) as process, selectors.DefaultSelector() as streams:
            for stream, receiver in ((process.stdout, output), (process.stderr, errors)):
                if stream:
                    streams.register(stream, selectors.EVENT_READ, receiver)
            while not stopping.is_set():
                if not streams.get_map():
                    try:
                        return process.wait(_POLL_SECONDS)
                    except subprocess.TimeoutExpired:
                        continue
                for ready, _ in streams.select(_POLL_SECONDS):
                    if chunk := os.read(ready.fd, 65536):
                        ready.data(chunk)
                    else:
                        streams.unregister(ready.fileobj)
            if (status := process.poll()) is not None:
                return status
            process.kill()
        raise error("Interrupted", "The run was stopped, and the program with it.")

    def _start(self, merged: bool) -> subprocess.Popen[bytes]:
        if not self.folder.is_dir():
            raise error(
                "The program cannot be started", f"Its working folder, {self.folder}, does not exist."
            )
        # A file, so that a program that reads late or never cannot block the writer.
        with tempfile.TemporaryFile() as stdin:
            stdin.write(self.stdin)
            stdin.seek(0)
            try:
                return subprocess.Popen(
                    self.arguments,
                    cwd=self.folder,
                    env={**self.environment, "PWD": str(self.folder.absolute())},
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT if merged else subprocess.PIPE,
                )
            except (OSError, ValueError) as problem:
                reason = problem.strerror if isinstance(problem, OSError) else problem
                raise error("The program cannot be started", f"{self.arguments[0]}: {reason}.") from None


def ending(status: int) -> str:
    return f"exit status {status}" if status >= 0 else f"signal {-status}"


def as_text(data: bytes) -> str:
    return normalize(data.decode(errors="replace"))
