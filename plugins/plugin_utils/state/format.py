"""Terraform's version 4 state file."""

from __future__ import annotations

import uuid
from itertools import groupby

from ..config.addresses import DATA, MANAGED, Address, module_text, parse_target
from ..config.versions import TERRAFORM_VERSION
from ..lang import codec
from ..lang.diagnostics import GroundworkError, error
from ..lang.values import ValuePath
from .model import Json, MapKey, Slot, State, StoredObject, StoredOutput

VERSION = 4
_STATE_FIELDS = {"version", "terraform_version", "serial", "lineage", "outputs", "resources"}
_RESOURCE_FIELDS = {"module", "mode", "type", "name", "each", "provider", "instances"}
_OBJECT_FIELDS = {
    "index_key",
    "deposed",
    "status",
    "schema_version",
    "attributes",
    "sensitive_attributes",
    "dependencies",
    "create_before_destroy",
}
# What reading JSON of the wrong shape raises.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, GroundworkError)


def decode_state(content: bytes, name: str) -> State:
    try:
        document = codec.loads(content.decode("utf-8-sig"))
        version = document["version"]
        if version == VERSION:
            return state_from_json(document)
    except MALFORMED as problem:
        cause = f"it has no {problem}" if isinstance(problem, KeyError) else str(problem)
        raise error(
            "The state is damaged",
            f"{name} cannot be read: {cause}. Nothing was changed. Restore it from a backup.",
        ) from None
    raise error(
        "Unsupported state format",
        f"{name} has format version {version}, and only version {VERSION} can be read. Nothing was changed.",
    )


def state_from_json(document: Json) -> State:
    state = State(_typed(document["lineage"], str), _typed(document["serial"], int))
    state.extra = {key: value for key, value in document.items() if key not in _STATE_FIELDS}
    for name, output in (document.get("outputs") or {}).items():
        state.outputs[name] = StoredOutput(output["value"], output["type"], bool(output.get("sensitive")))
    for resource in document.get("resources") or ():
        module = parse_target(resource["module"]).module if resource.get("module") else ()
        if resource["mode"] not in (MANAGED, DATA):
            raise ValueError(f"a resource has mode {resource['mode']!r}")
        keyless = Address(module, resource["mode"], _typed(resource["type"], str), resource["name"])
        if extra := {key: value for key, value in resource.items() if key not in _RESOURCE_FIELDS}:
            state.resource_extra[keyless] = extra
        for instance in resource["instances"] or ():
            key = _typed(instance.get("index_key"), int | str | None)
            slot = Slot(Address(*keyless[:4], key), instance.get("deposed") or "")
            if slot in state.objects:
                raise ValueError(f"it holds {slot} twice")
            state.objects[slot] = object_from_json(instance, resource["provider"])
    return state


def _typed(value: Json, kind: Json) -> Json:
    if not isinstance(value, kind):
        raise ValueError(f"it has a {type(value).__name__} where the format allows none")
    return value


def object_from_json(instance: Json, provider: str) -> StoredObject:
    return StoredObject(
        _typed(provider, str),
        _typed(instance["attributes"], dict),
        _typed(instance.get("schema_version", 0), int),
        tuple([_path_from_json(path) for path in instance.get("sensitive_attributes") or ()]),
        tuple(instance.get("dependencies") or ()),
        instance.get("status") == "tainted",
        bool(instance.get("create_before_destroy")),
        {key: value for key, value in instance.items() if key not in _OBJECT_FIELDS},
    )


def object_to_json(stored: StoredObject) -> dict[str, Json]:
    instance: dict[str, Json] = {"status": "tainted"} if stored.tainted else {}
    instance["schema_version"] = stored.schema_version
    instance["attributes"] = stored.attributes
    instance["sensitive_attributes"] = [_path_to_json(path) for path in stored.sensitive]
    instance.update(stored.extra)
    if stored.dependencies:
        instance["dependencies"] = stored.dependencies
    if stored.create_before_destroy:
        instance["create_before_destroy"] = True
    return instance


def _path_from_json(steps: Json) -> ValuePath:
    path: list[str | int] = []
    for step in steps:
        if step["type"] == "get_attr":
            path.append(_typed(step["value"], str))
        else:
            key = step["value"]["value"]
            path.append(MapKey(key) if isinstance(key, str) else _typed(key, int))
    return tuple(path)


def _path_to_json(path: ValuePath) -> Json:
    return [
        {"type": "index", "value": {"value": step, "type": "number" if isinstance(step, int) else "string"}}
        if isinstance(step, int | MapKey)
        else {"type": "get_attr", "value": step}
        for step in path
    ]


def encode_state(state: State) -> bytes:
    """One output or instance a line: it diffs well, and indenting further would leave json's C encoder."""
    dumps = codec.dumps
    outputs = [
        f"    {dumps(name)}: "
        + dumps({"value": o.value, "type": o.type} | ({"sensitive": True} if o.sensitive else {}))
        for name, o in sorted(state.outputs.items())
    ]
    slots = sorted(state.objects, key=lambda slot: (slot.address.order(), slot.deposed))
    resources = [
        _encode_resource(state, Address(*keyless), list(group))
        for keyless, group in groupby(slots, key=lambda slot: slot.address[:4])
    ]
    fields = [
        f'"version": {VERSION}',
        f'"terraform_version": "{TERRAFORM_VERSION}"',
        f'"serial": {state.serial}',
        f'"lineage": {dumps(state.lineage)}',
        f'"outputs": {{{_lines(outputs, "  ")}}}',
        f'"resources": [{_lines(resources, "  ")}]',
        *(f"{dumps(key)}: {dumps(value)}" for key, value in state.extra.items()),
    ]
    return ("{\n  " + ",\n  ".join(fields) + "\n}\n").encode()


def empty_state() -> bytes:
    """What makes a workspace exist in a remote backend."""
    return encode_state(State(str(uuid.uuid4())))


def _encode_resource(state: State, keyless: Address, slots: list[Slot]) -> str:
    head = {"module": module_text(keyless.module)} if keyless.module else {}
    head.update(mode=keyless.mode, type=keyless.type, name=keyless.name)
    head["provider"] = state.objects[slots[0]].provider
    head.update(state.resource_extra.get(keyless, {}))
    instances = []
    for slot in slots:
        instance: dict[str, Json] = {} if slot.address.key is None else {"index_key": slot.address.key}
        if slot.deposed:
            instance["deposed"] = slot.deposed
        instances.append("      " + codec.dumps(instance | object_to_json(state.objects[slot])))
    return f'    {codec.dumps(head)[:-1]},"instances":[{_lines(instances, "    ")}]}}'


def _lines(items: list[str], indent: str) -> str:
    return "\n" + ",\n".join(items) + "\n" + indent if items else ""
