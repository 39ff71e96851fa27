"""A state's objects as values, and as `show` and `state show` print them."""

from __future__ import annotations

from collections.abc import Iterable

from ..config.addresses import DATA
from ..config.providers import ProviderAddress
from ..engine import objects
from ..engine.state_edits import in_order
from ..lang import codec
from ..lang.values import NO_MARKS, SENSITIVE, Keyed, Sequential, Value, ValuePath, is_null, mark
from ..providers.interface import Kind
from ..state.model import Json, Slot, State
from .diff import Differ
from .schemas import kind_for
from .secrets import HIDDEN, Secrets
from .style import BOLD, one_line, paint


def stored_kind(state: State, slot: Slot) -> Kind:
    return kind_for(ProviderAddress.parse(state.objects[slot].provider).source, slot.address)


def stored_value(state: State, slot: Slot) -> Value:
    return objects.stored_value(slot, state, stored_kind(state, slot))


def learn_state(secrets: Secrets, state: State) -> None:
    """From what the state itself calls sensitive, so that no provider is needed."""
    for stored in state.objects.values():
        for path in stored.sensitive:
            secrets.learn(_at(stored.attributes, path), sensitive=True)
    for output in state.outputs.values():
        if output.sensitive:
            secrets.learn(objects.output_value(output), sensitive=True)


def _at(data: Json, path: ValuePath) -> Value | None:
    for step in (*path, None):
        if isinstance(data, dict) and data.keys() == {"value", "type"} and step not in data:
            data = data["value"]
        try:
            data = data if step is None else data[step]
        except (LookupError, TypeError):
            return None
    return codec.from_python(data)


def visible(value: Value, secrets: Secrets) -> Json:
    """Plain data, with each secret replaced by a note that there is one."""
    if isinstance(value, Keyed):
        return {secrets.redact(key): visible(item, secrets) for key, item in sorted(value.items.items())}
    if isinstance(value, Sequential):
        return [visible(item, secrets) for item in value.items]
    return HIDDEN if secrets.holds_secret(value) and not is_null(value) else codec.to_python(value)


def render_objects(state: State, slots: Iterable[Slot], secrets: Secrets, *, color: bool = False) -> str:
    learn_state(secrets, state)
    values = {slot: stored_value(state, slot) for slot in slots}
    for value in values.values():
        secrets.learn(value)
    differ, paragraphs = Differ(secrets, color, signs=False), []
    for slot, value in values.items():
        address, note = slot.address, " (tainted)" if state.objects[slot].tainted else ""
        body = differ.resource(value, value, stored_kind(state, slot).schema, whole=True)
        header = one_line(
            f'{"data" if address.mode == DATA else "resource"} "{address.type}" "{address.name}"'
        )
        paragraphs.append(f"{paint(one_line(f'# {slot}:{note}'), BOLD, color)}\n{header} {body}")
    return "\n\n".join(paragraphs)


def render_state(state: State, secrets: Secrets, *, color: bool = False) -> str:
    paragraphs = (
        [render_objects(state, in_order(state.objects), secrets, color=color)] if state.objects else []
    )
    differ, lines = Differ(secrets, color, signs=False), []
    for name, output in sorted(state.outputs.items()):
        value = mark(objects.output_value(output), SENSITIVE if output.sensitive else NO_MARKS)
        lines.append(differ.assignment(one_line(name), value, value, whole=True))
    if lines:
        paragraphs += ["Outputs:", "\n".join(lines)]
    return "\n\n".join(paragraphs) or "The state is empty."
