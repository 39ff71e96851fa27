"""A state's outputs as a play may see them: a sensitive value only when it is asked for by name."""

from __future__ import annotations

import json

from .lang import codec
from .lang.diagnostics import did_you_mean, error
from .state.model import Json, State


def output_value(state: State, name: str) -> Json:
    if name not in state.outputs:
        hint = (
            did_you_mean(name, state.outputs) if state.outputs else " It has none; apply the project first."
        )
        raise error("No such output", f'The state has no output "{name}".{hint}')
    # Exact fractions become floats, since Ansible takes only JSON's types.
    return json.loads(codec.dumps(state.outputs[name].value))


def output_text(state: State, name: str) -> str:
    """As `output -raw` prints it."""
    value = output_value(state, name)
    if value is None or isinstance(value, list | dict):
        raise error(
            "Unsupported value for raw output",
            f'The output "{name}" is not a string, a number or a boolean. Use the json format.',
        )
    return value if isinstance(value, str) else codec.dumps(state.outputs[name].value)


def listed_outputs(state: State) -> dict[str, Json]:
    return {
        name: {
            "value": None if output.sensitive else output_value(state, name),
            "type": output.type,
            "sensitive": output.sensitive,
        }
        for name, output in state.outputs.items()
    }
