"""output."""

from __future__ import annotations

import sys

from ..lang import codec
from ..lang.diagnostics import Diagnostic, did_you_mean, error
from ..state.store import read_state
from .flags import Flag
from .invocation import Invocation
from .options import STATE_FLAG, state_file


def output(invocation: Invocation) -> int:
    flags = {
        **STATE_FLAG,
        "json": Flag("Print JSON"),
        "raw": Flag("Print one string, number or bool as it is"),
    }
    arguments = invocation.parse(flags, "[NAME]", most=1)
    as_json, raw = arguments.switch("json"), arguments.switch("raw")
    if raw and (as_json or not arguments.positional):
        raise error("Invalid output format", "-raw takes the name of one output, and does not go with -json.")
    outputs = read_state(
        invocation.folder, state_file=state_file(arguments), environment=invocation.environment
    ).outputs
    if not arguments.positional:
        if as_json:
            from ..report.outputs import outputs_document

            invocation.say(codec.dumps(outputs_document(outputs), indent=2))
        elif outputs:
            from ..report.outputs import render_outputs

            invocation.say(render_outputs(outputs))
        else:
            invocation.report([Diagnostic("No outputs found", "The state holds none.", warning=True)])
        return 0
    name = arguments.positional[0]
    if name not in outputs:
        raise error(
            f'Output "{name}" not found', f"The state holds no such output.{did_you_mean(name, outputs)}"
        )
    stored = outputs[name]
    if raw and isinstance(stored.value, list | dict):
        raise error(
            "Unsupported value for raw output", "-raw prints only strings, numbers and bools. Use -json."
        )
    if raw:
        sys.stdout.write(stored.value if isinstance(stored.value, str) else codec.dumps(stored.value))
    elif as_json:
        invocation.say(codec.dumps(stored.value))
    else:
        from ..engine.objects import output_value
        from ..lang.render import render

        invocation.say(render(output_value(stored)))
    return 0
