"""remote-exec: scripts on the new machine."""

from __future__ import annotations

import secrets
from collections.abc import Iterable

from ...lang.diagnostics import Diagnostic, error
from ...lang.values import Object
from ...providers.builtin.framework import STRING_LIST, exactly_one
from ...providers.interface import Operation, Surroundings
from ...providers.native import Record, body, optional, problem, to_record
from .connection import RemoteProvisioner
from .output import Output

_DEFAULT_SCRIPT_PATH = "/tmp/terraform_%RAND%.sh"


class RemoteExec(RemoteProvisioner):
    schema = body(inline=optional(STRING_LIST), script=optional(), scripts=optional(STRING_LIST))

    def validate(self, config: Object) -> Iterable[Diagnostic]:
        given = to_record(config)
        yield from exactly_one(given, "inline", "script", "scripts")
        for name in ("inline", "scripts"):
            if isinstance(given[name], list) and None in given[name]:
                yield problem("Invalid argument", f'"{name}" must not hold null.', name)

    def run(
        self, config: Object, connection: Object | None, surroundings: Surroundings, operation: Operation
    ) -> None:
        assert connection is not None
        self.require_valid(config)
        scripts = _scripts(to_record(config), surroundings)
        pattern = to_record(connection)["script_path"] or _DEFAULT_SCRIPT_PATH
        with self.connected(connection, surroundings, operation) as session:
            for name, script in scripts:
                output = Output(operation.note)
                path = pattern.replace("%RAND%", str(secrets.randbits(31)))
                status = session.run_script(
                    script if script.startswith(b"#!") else b"#!/bin/sh\n" + script, path, output.feed
                )
                output.flush()
                if status != 0:
                    ending = "without an exit status" if status is None else f"with exit status {status}"
                    raise error("remote-exec provisioner error", f"{name} ended {ending}.{output.ending()}")


def _scripts(given: Record, surroundings: Surroundings) -> list[tuple[str, bytes]]:
    if given["inline"] is not None:
        return [("The inline script", "".join(f"{line}\n" for line in given["inline"]).encode())]
    argument = "script" if given["scripts"] is None else "scripts"
    scripts = []
    for name in [given["script"]] if given["scripts"] is None else given["scripts"]:
        try:
            scripts.append((name, (surroundings.folder / name).read_bytes()))
        except OSError as failure:
            raise error(
                "Cannot read the script", f"{name}: {failure.strerror}.", attribute=(argument,)
            ) from None
    return scripts
