"""local-exec: a command on the controller."""

from __future__ import annotations

import shlex

from ...lang.diagnostics import error
from ...lang.types import BOOL, STRING, ListType, MapType
from ...lang.values import Object
from ...providers.builtin.programs import Program, ending
from ...providers.interface import Operation, Surroundings
from ...providers.native import body, optional, required, to_record
from .interface import Provisioner
from .output import Output


class LocalExec(Provisioner):
    schema = body(
        command=required(),
        interpreter=optional(ListType(STRING)),
        working_dir=optional(),
        environment=optional(MapType(STRING)),
        quiet=optional(BOOL),
    )

    def run(
        self, config: Object, connection: Object | None, surroundings: Surroundings, operation: Operation
    ) -> None:
        given = to_record(config)
        if not given["command"]:
            raise error("Invalid local-exec provisioner command", "It is empty.", attribute=("command",))
        interpreter = [word for word in given["interpreter"] or () if word is not None]
        added = {name: value for name, value in (given["environment"] or {}).items() if value is not None}
        program = Program(
            [*(interpreter or ("/bin/sh", "-c")), given["command"]],
            surroundings.folder / (given["working_dir"] or ""),
            {**surroundings.environment, **added},
        )
        shown = "suppressed by quiet = true" if given["quiet"] else shlex.join(program.arguments)
        operation.note(f"Executing: {shown}")
        output = Output(operation.note)
        status = program.run(operation.stopping, output.feed)
        output.flush()
        if status:
            command = "The command" if given["quiet"] else f"The command '{given['command'].strip()}'"
            raise error(
                "local-exec provisioner error", f"{command} ended with {ending(status)}.{output.ending()}"
            )
