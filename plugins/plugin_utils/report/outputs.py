"""The root module's outputs, as `output` prints them."""

from __future__ import annotations

from collections.abc import Mapping

from ..engine.objects import output_value
from ..lang.render import render
from ..state.model import Json, StoredOutput
from .style import harmless


def render_outputs(outputs: Mapping[str, StoredOutput]) -> str:
    return "".join(
        harmless(f"{name} = {'<sensitive>' if output.sensitive else render(output_value(output))}\n")
        for name, output in sorted(outputs.items())
    )


def outputs_document(outputs: Mapping[str, StoredOutput]) -> dict[str, Json]:
    return {
        name: {"sensitive": output.sensitive, "type": output.type, "value": output.value}
        for name, output in sorted(outputs.items())
    }
