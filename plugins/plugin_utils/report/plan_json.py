"""Plans and states in the formats of Terraform's `show -json`. As there, sensitive values are included."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeAlias

from ..config.addresses import ModuleAddress, module_text
from ..config.providers import ProviderAddress
from ..config.versions import TERRAFORM_VERSION
from ..engine.objects import stored_output
from ..engine.plan import Action, Change, OutputChange, Plan
from ..engine.program.program import Program
from ..engine.state_edits import in_order
from ..lang import codec
from ..lang.types import ListType, MapType, ObjectType, SetType, TupleType
from ..lang.values import (
    EPHEMERAL,
    Keyed,
    Marked,
    Null,
    Sequential,
    Unknown,
    Value,
    is_wholly_known,
    unmark,
    unmark_deep,
)
from ..state.model import Json, Slot, State
from .configuration_json import configuration_document, filled
from .outputs import outputs_document
from .schemas import kind_for
from .stored import stored_value

Document: TypeAlias = dict[str, Json]
_EMPTY: dict[type, type] = {ListType: list, SetType: list, TupleType: list, MapType: dict, ObjectType: dict}


def state_document(state: State) -> Document:
    if not state.objects and not state.outputs:
        return {"format_version": "1.0"}
    resources = [(slot, _stored(state, slot)) for slot in in_order(state.objects)]
    values = filled(outputs=outputs_document(state.outputs)) | {"root_module": _module_tree(resources)}
    return {"format_version": "1.0", "terraform_version": TERRAFORM_VERSION, "values": values}


def plan_document(plan: Plan, program: Program) -> Document:
    variables = {name: unmark_deep(value) for name, value in sorted(plan.variables.items())}
    planned = [
        (change.slot, _resource(change.slot, change.provider.source, change.after))
        for change in plan.changes
        if change.after is not None and not change.slot.deposed
    ]
    outputs = {name: _planned_output(item) for name, item in plan.outputs.items() if item.after is not None}
    prior = _prior_state(plan)
    return {
        "format_version": "1.2",
        "terraform_version": TERRAFORM_VERSION,
        "planned_values": filled(outputs=outputs) | {"root_module": _module_tree(planned)},
        **filled(
            variables={
                name: {"value": _data(value)}
                for name, (value, marks) in variables.items()
                if not marks >= EPHEMERAL
            },
            resource_drift=[_change(change) for change in plan.drift],
            resource_changes=[_change(change) for change in plan.changes],
            output_changes={name: _output_change(item) for name, item in plan.outputs.items()},
            prior_state=state_document(prior) if prior.objects or prior.outputs else None,
        ),
        "configuration": configuration_document(program),
        "timestamp": plan.timestamp,
        "applyable": plan.has_changes,
        "complete": not plan.options.targets,
        "errored": False,
    }


def _prior_state(plan: Plan) -> State:
    """Terraform's already holds the outputs whose new value is known."""
    state = plan.state.copy()
    for name, output in plan.outputs.items():
        if output.after is not None and not isinstance(output.after, Null) and is_wholly_known(output.after):
            state.outputs[name] = stored_output(output.after, output.after_sensitive)
    return state


def _identity(slot: Slot, source: str) -> Document:
    address = slot.address
    return {
        "address": str(address),
        "mode": address.mode,
        "type": address.type,
        "name": address.name,
        **({} if address.key is None else {"index": address.key}),
        "provider_name": source,
    }


def _resource(slot: Slot, source: str, value: Value) -> Document:
    return _identity(slot, source) | {
        "schema_version": kind_for(source, slot.address).schema_version,
        **filled(values=_data(value)),
        "sensitive_values": _sensitive(value),
    }


def _stored(state: State, slot: Slot) -> Document:
    stored = state.objects[slot]
    return _resource(slot, ProviderAddress.parse(stored.provider).source, stored_value(state, slot)) | filled(
        depends_on=list(stored.dependencies), tainted=stored.tainted, deposed_key=slot.deposed
    )


def _module_tree(resources: Iterable[tuple[Slot, Document]]) -> Document:
    modules: dict[ModuleAddress, Document] = {(): {}}

    def module(address: ModuleAddress) -> Document:
        if address not in modules:
            modules[address] = {"address": module_text(address)}
            module(address[:-1]).setdefault("child_modules", []).append(modules[address])
        return modules[address]

    for slot, document in resources:
        module(slot.address.module).setdefault("resources", []).append(document)
    return modules[()]


def _change(change: Change) -> Document:
    before = None if change.action == Action.READ else change.before
    details = {
        "actions": change.action.split("-then-"),
        "before": _data(before),
        "after": _data(change.after),
        "after_unknown": _unknown(change.after) or {},
        "before_sensitive": _sensitive(before),
        "after_sensitive": _sensitive(change.after),
        **filled(
            replace_paths=[list(path) for path in change.replace_paths],
            importing=change.importing is not None and {"id": change.importing},
        ),
    }
    return _identity(change.slot, change.provider.source) | filled(
        previous_address=change.moved_from and str(change.moved_from),
        module_address=module_text(change.slot.address.module),
        deposed=change.slot.deposed,
        change=details,
        action_reason=change.reason.value,
    )


def _planned_output(output: OutputChange) -> Document:
    if output.after is None or not is_wholly_known(output.after):
        return {"sensitive": output.after_sensitive}
    return stored_output(output.after, output.after_sensitive)._asdict()


def _output_change(output: OutputChange) -> Document:
    sensitive = output.before_sensitive or output.after_sensitive
    known = output.after is None or is_wholly_known(output.after)
    return {
        "actions": [output.action.value],
        "before": _data(output.before),
        **({} if isinstance(output.after, Unknown) else {"after": _data(output.after)}),
        "after_unknown": False if known else _unknown(output.after),
        "before_sensitive": sensitive,
        "after_sensitive": sensitive,
    }


def _data(value: Value | None) -> Json:
    """What is unknown is left out of an object, and null in a list."""
    if value is None:
        return None
    value = unmark_deep(value)[0]
    if is_wholly_known(value):
        return codec.to_json(value)
    if isinstance(value, Keyed):
        return {
            key: _data(item) for key, item in sorted(value.items.items()) if not isinstance(item, Unknown)
        }
    return [_data(item) for item in value.items] if isinstance(value, Sequential) else None


def _unknown(value: Value | None) -> Json:
    value = None if value is None else unmark(value)[0]
    return isinstance(value, Unknown) or _outline(value, _unknown)


def _sensitive(value: Value | None) -> Json:
    if isinstance(value, Unknown):
        return _EMPTY.get(type(value.type), bool)()
    return isinstance(value, Marked) or _outline(value, _sensitive)


def _outline(value: Value | None, judge: Callable[[Value], Json]) -> Json:
    """The value's shape with a verdict on each part. An object leaves out those that are false."""
    if isinstance(value, Keyed):
        verdicts = ((key, judge(value.items[key])) for key in sorted(value.items))
        return {key: verdict for key, verdict in verdicts if verdict is not False}
    return [judge(item) for item in value.items] if isinstance(value, Sequential) else False
