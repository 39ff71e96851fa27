"""A saved plan: JSON that carries the configuration, the variables, the refreshed state and the changes."""

from __future__ import annotations

import base64
from pathlib import Path
from typing import Any

from ..config.addresses import parse_address, parse_target
from ..config.files import Files
from ..config.loader import load_configuration
from ..config.model import Variable
from ..config.providers import ProviderAddress
from ..lang import codec
from ..lang.diagnostics import Diagnostic, error
from ..lang.values import List, Map, Marked, Null, Object, Set, Tuple, Unknown, Value, mark, same, unmark_deep
from ..state.files import write_private
from ..state.format import MALFORMED, encode_state, state_from_json
from ..state.model import Json, Slot
from .plan import Action, Casualty, Change, Mode, Order, OutputChange, Plan, PlanOptions, Reason, Step

VERSION = 1
_PLAIN_FIELDS = (
    "importing",
    "holds_data",
    "wipes",
    "create_before_destroy",
    "has_provisioners",
    "in_check",
    "settled",
)


def save_plan(plan: Plan, path: Path) -> None:
    options, declared = plan.options, plan.configuration.root.variables
    document = {
        "groundwork_plan": VERSION,
        "mode": options.mode,
        "targets": list(map(str, options.targets)),
        "timestamp": plan.timestamp,
        "fingerprint": plan.fingerprint,
        "workspace": plan.workspace,
        "sources": {
            name: base64.b64encode(text).decode() for name, text in plan.configuration.sources.items()
        },
        "variables": {
            name: _pack(value) for name, value in plan.variables.items() if not declared[name].ephemeral
        },
        "unsaved_variables": [
            name
            for name, value in plan.variables.items()
            if declared[name].ephemeral and not _is_default(declared[name], value)
        ],
        "casualties": [list(map(str, casualty)) for casualty in plan.casualties],
        "state": encode_state(plan.state).decode(),
        "changes": list(map(_pack_change, plan.changes)),
        "drift": list(map(_pack_change, plan.drift)),
        "outputs": {
            name: [o.action, _pack(o.before), _pack(o.after), *o[3:]] for name, o in plan.outputs.items()
        },
        "orders": [[_pack_step(first), _pack_step(then), why] for first, then, why in plan.orders],
        "warnings": [[warning.summary, warning.detail] for warning in plan.warnings],
    }
    try:
        write_private(path, codec.dumps(document).encode())
    except OSError as problem:
        raise error("Failed to write the plan file", f"{problem.strerror}: {path}.") from None


def _is_default(variable: Variable, value: Value) -> bool:
    return variable.default is not None and same(unmark_deep(value)[0], variable.default)


def load_plan(path: Path, folder: Path) -> Plan:
    """Ephemeral variables are not saved, and are missing from the result."""
    failure = f'Failed to load "{path.name}" as a plan file'
    try:
        content = path.read_bytes()
    except OSError as problem:
        raise error(failure, f"{problem.strerror}: {path}.") from None
    if content.startswith(b"PK"):
        raise error(failure, "Terraform saved it, and only Terraform can apply it. Make the plan again.")
    try:
        document = codec.loads(content)
        if document["groundwork_plan"] == VERSION:
            return _unpack_plan(document, folder)
    except MALFORMED:
        raise error(failure, "It is not a saved plan, or it is damaged.") from None
    raise error(
        failure, f"Its format version is {document['groundwork_plan']}, and only {VERSION} can be read."
    )


def _unpack_plan(document: Json, folder: Path) -> Plan:
    sources = {name: base64.b64decode(text) for name, text in document["sources"].items()}
    return Plan(
        PlanOptions(Mode(document["mode"]), tuple(map(parse_target, document["targets"]))),
        load_configuration(Files(folder, sources), allow_empty=True),
        {name: _unpack(data) for name, data in document["variables"].items()},
        document["timestamp"],
        document["fingerprint"],
        document["workspace"],
        state_from_json(codec.loads(document["state"])),
        list(map(_unpack_change, document["changes"])),
        {
            name: OutputChange(Action(action), _unpack(before), _unpack(after), was_sensitive, sensitive)
            for name, (action, before, after, was_sensitive, sensitive) in document["outputs"].items()
        },
        list(map(_unpack_change, document["drift"])),
        [Order(_unpack_step(first), _unpack_step(then), why) for first, then, why in document["orders"]],
        [Casualty(*map(parse_address, pair)) for pair in document["casualties"]],
        list(document["unsaved_variables"]),
        [Diagnostic(summary, detail, warning=True) for summary, detail in document["warnings"]],
    )


def _pack_step(step: Step) -> Json:
    return [str(step.slot.address), step.slot.deposed, step.deletes]


def _unpack_step(data: Json) -> Step:
    return Step(Slot(parse_address(data[0]), data[1]), data[2])


def _pack_change(change: Change) -> Json:
    return {
        "address": str(change.slot.address),
        "deposed": change.slot.deposed,
        "action": change.action,
        "provider": str(change.provider),
        "before": _pack(change.before),
        "after": _pack(change.after),
        "reason": change.reason,
        "replace_paths": change.replace_paths,
        "cause": change.cause and str(change.cause),
        "moved_from": change.moved_from and str(change.moved_from),
        "dependencies": change.dependencies,
        **{name: getattr(change, name) for name in _PLAIN_FIELDS},
    }


def _unpack_change(data: Json) -> Change:
    return Change(
        Slot(parse_address(data["address"]), data["deposed"]),
        Action(data["action"]),
        ProviderAddress.parse(data["provider"]),
        _unpack(data["before"]),
        _unpack(data["after"]),
        Reason(data["reason"]),
        tuple(map(tuple, data["replace_paths"])),
        data["cause"] and parse_address(data["cause"]),
        data["moved_from"] and parse_address(data["moved_from"]),
        dependencies=tuple(data["dependencies"]),
        **{name: data[name] for name in _PLAIN_FIELDS},
    )


def _pack(value: Value | None) -> Json:
    """Objects and known primitives are plain JSON. The rest are lists that begin with a tag."""
    match value:
        case None:
            return None
        case Object():
            return {key: _pack(item) for key, item in value.items.items()}
        case Tuple():
            return ["tuple", list(map(_pack, value.items))]
        case List() | Set():
            return [
                type(value).__name__.lower(),
                codec.type_to_json(value.element),
                list(map(_pack, value.items)),
            ]
        case Map():
            return ["map", codec.type_to_json(value.element), _pack(Object(value.items))]
        case Null() | Unknown():
            return [type(value).__name__.lower(), codec.type_to_json(value.type)]
        case Marked():
            return ["marked", sorted(value.marks), _pack(value.value)]
    return codec.to_json(value)


def _unpack(data: Json) -> Any:
    match data:
        case None:
            return None
        case dict():
            return Object({key: _unpack(item) for key, item in data.items()})
        case ["tuple", items]:
            return Tuple(list(map(_unpack, items)))
        case ["list" | "set" as tag, element, items]:
            return (List if tag == "list" else Set)(codec.type_from_json(element), list(map(_unpack, items)))
        case ["map", element, items]:
            return Map(codec.type_from_json(element), _unpack(items).items)
        case ["null" | "unknown" as tag, type]:
            return (Null if tag == "null" else Unknown)(codec.type_from_json(type))
        case ["marked", marks, inner]:
            return mark(_unpack(inner), frozenset(marks))
        case list():
            raise ValueError("an unknown tag")
    return codec.from_python(data)
