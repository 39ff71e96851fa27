"""Between the JSON that state holds and the typed, marked values that a walk works with."""

from __future__ import annotations

from collections.abc import Iterable

from ..lang import codec
from ..lang.convert import ConversionError
from ..lang.diagnostics import error
from ..lang.values import (
    Keyed,
    Map,
    Null,
    Object,
    Sequential,
    Unknown,
    Value,
    ValuePath,
    has_marks,
    is_wholly_known,
    map_children,
    mark_paths,
    marked_paths,
    type_of,
    unmark,
    unmark_deep,
)
from ..providers.interface import Kind, ResourceType
from ..state.model import MapKey, Slot, State, StoredObject, StoredOutput


def decode(slot: Slot, stored: StoredObject, kind: Kind) -> Object:
    """Unmarked, and in the provider's present schema."""
    attributes = stored.attributes
    if stored.schema_version > kind.schema_version:
        raise error(
            "Resource instance managed by newer provider version",
            f"{slot} has schema version {stored.schema_version}, and the newest is {kind.schema_version}.",
        )
    if stored.schema_version < kind.schema_version and isinstance(kind, ResourceType):
        attributes = kind.upgrade(stored.schema_version, attributes)
    try:
        value = codec.from_json(attributes, kind.schema.type)
    except ConversionError as problem:
        raise error("The state is damaged", f"{slot} does not fit its type's schema: {problem}.") from None
    assert isinstance(value, Object)
    return value


def encode(value: Value, kind: Kind, base: StoredObject) -> StoredObject:
    """`base` with this value and its marks. Attributes that the schema does not know stay."""
    plain, _ = unmark_deep(value)
    attributes = codec.to_json(plain, kind.schema.type)
    if base.attributes and base.schema_version == kind.schema_version:
        attributes |= {name: item for name, item in base.attributes.items() if name not in attributes}
    sensitive = tuple(_spelled(plain, path) for path in sensitive_paths(value))
    return base._replace(attributes=attributes, schema_version=kind.schema_version, sensitive=sensitive)


def _spelled(value: Value, path: ValuePath) -> ValuePath:
    steps: list[str | int] = []
    for step in path:
        steps.append(MapKey(step) if isinstance(value, Map) else step)
        value = step_into(value, step)
    return tuple(steps)


def step_into(value: Value, step: str | int) -> Value:
    """What is there, unknown if that cannot be told, and otherwise null."""
    value, _ = unmark(value)
    if isinstance(value, Keyed):
        return value.items.get(str(step), Null())
    if isinstance(value, Sequential) and isinstance(step, int) and 0 <= step < len(value.items):
        return value.items[step]
    return Unknown() if isinstance(value, Unknown) else Null()


def value_at(value: Value, path: ValuePath) -> Value:
    for step in path:
        value = step_into(value, step)
    return value


def sensitive_paths(value: Value) -> list[ValuePath]:
    return sorted((path for path, _ in marked_paths(value)), key=str) if has_marks(value) else []


def with_marks(value: Value, kind: Kind, paths: Iterable[ValuePath]) -> Value:
    """Marked at these paths, and wherever the schema says."""
    paths = [*paths, *kind.schema.sensitive_paths(value)]
    return mark_paths(value, paths) if paths else value


def stored_value(slot: Slot, state: State, kind: Kind) -> Value:
    """The marked value of an instance as state has it, or unknown."""
    stored = state.objects.get(slot)
    if stored is None:
        return Unknown(kind.schema.type)
    return with_marks(decode(slot, stored, kind), kind, stored.sensitive)


def plain(value: Value | None) -> Object:
    assert value is not None
    unmarked, _ = unmark_deep(value)
    assert isinstance(unmarked, Object)
    return unmarked


def unknowns_as_null(value: Value) -> Value:
    if isinstance(value, Unknown):
        return Null(value.type)
    return value if is_wholly_known(value) else map_children(value, unknowns_as_null)


def stored_output(value: Value, sensitive: bool) -> StoredOutput:
    return StoredOutput(codec.to_json(value), codec.type_to_json(type_of(value)), sensitive)


def output_value(stored: StoredOutput) -> Value:
    try:
        return codec.from_json(stored.value, codec.type_from_json(stored.type))
    except ConversionError as problem:
        raise error("The state is damaged", f"An output does not fit its type: {problem}.") from None
