"""Short ways to spell OpenStack's schemas, and the translation of attributes to and from its JSON."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from ...lang.diagnostics import Diagnostic
from ...lang.functions import FunctionError
from ...lang.types import BOOL, NUMBER, STRING, ListType, MapType, ObjectType, SetType, Type
from ...lang.values import Value
from ..native import Record, blocks, body, computed, is_known, optional, optional_computed, problem
from ..native.members import Check
from ..schema import Attribute, Body, NestedBlock

TEXT_LIST = ListType(STRING)
TEXT_SET = SetType(STRING)
TEXT_MAP = MapType(STRING)


def fixed(type: Type = STRING, default: Value | None = None, check: Check | None = None) -> Attribute:
    """Optional, and changed only by replacement."""
    return Attribute(type, optional=True, default=default, forces_replacement=True, check=check)


def fixed_required(type: Type = STRING, check: Check | None = None) -> Attribute:
    return Attribute(type, required=True, forces_replacement=True, check=check)


def fixed_computed(type: Type = STRING) -> Attribute:
    return optional_computed(type, forces_replacement=True)


def texts(names: str, attribute: Attribute) -> dict[str, Attribute]:
    """The same attribute under several names."""
    return dict.fromkeys(names.split(), attribute)


def same(names: str, **renamed: str) -> dict[str, str]:
    """Attributes with the keys that the API has for them, which are mostly their own names."""
    return {name: name for name in names.split()} | renamed


def altered_by(**arguments: str) -> dict[str, list[str]]:
    return {name: names.split() for name, names in arguments.items()}


def seconds_in(duration: str) -> float:
    from ...lang.functions.times import parse_duration

    return parse_duration(duration) / 1e9


def _check_duration(value: Value) -> str | None:
    try:
        seconds_in(str(value))
    except FunctionError:
        return 'must be a duration such as "10m"'
    return None


def resource(timeouts: str = "", /, **members: Attribute | NestedBlock) -> Body:
    """A resource type's schema. `timeouts` names the verbs that its block of that name takes."""
    if timeouts:
        members["timeouts"] = blocks(body(**texts(timeouts, optional(check=_check_duration))), "single")
    return body(id=computed(), region=fixed_computed(), **members)


def source(**members: Attribute | NestedBlock) -> Body:
    return body(**{"id": computed(), "region": optional_computed(), **members})


def table(collection: type[ListType | SetType] = ListType, /, **columns: Type) -> Attribute:
    return computed(collection(ObjectType(columns)))


def vendor_options(*names: str) -> NestedBlock:
    return blocks(body(**dict.fromkeys(names, optional(BOOL, False))), "set", max_items=1)


def option(record: Record, name: str) -> bool:
    return any(options[name] for options in record["vendor_options"] or ())


NAMED = {"name": optional(), "description": optional()}
TAGGED = {"tags": optional(TEXT_SET), "all_tags": computed(TEXT_SET)}
# What most of neutron's types have.
NEUTRON = {**TAGGED, "tenant_id": fixed_computed(), "value_specs": fixed(TEXT_MAP)}


def is_set(value: object) -> bool:
    return value not in (None, "", [], {})


def conflicts(config: Record, *pairs: tuple[str, str]) -> Iterator[Diagnostic]:
    for one, other in pairs:
        if config[one] and config[other] and is_known(config[one], config[other]):
            yield problem("Conflicting arguments", f'"{one}" cannot be given with "{other}".', one)


def empty(type: Type) -> Any:
    """What the real provider stores for nothing."""
    if isinstance(type, ListType | SetType):
        return []
    if isinstance(type, MapType | ObjectType):
        return {}
    return "" if type == STRING else 0 if type == NUMBER else False


def from_api(value: Any, type: Type) -> Any:
    """Fitted to the type: nothing null, no unknown key, and text where text is expected."""
    if isinstance(type, ObjectType):
        return {name: from_api((value or {}).get(name), member) for name, member in type.attributes.items()}
    if not is_set(value):
        return empty(type)
    if isinstance(type, ListType | SetType):
        return [from_api(item, type.element) for item in value]
    if isinstance(type, MapType):
        return {key: from_api(item, type.element) for key, item in value.items()}
    return json.dumps(value) if type == STRING and not isinstance(value, str) else value


def decoded(schema: Body, fields: Mapping[str, str], found: Record, known: Record) -> Record:
    """A key is absent when the cloud lacks an extension or its policy hides it. Then what is known stands."""
    types = schema.type.attributes
    return {
        name: from_api(found.get(key), types[name])
        for name, key in fields.items()
        if key in found or known.get(name) is None
    }


def to_api(value: Any) -> Any:
    """Without the parts that are not set."""
    if isinstance(value, list):
        return [to_api(item) for item in value if item is not None]
    if isinstance(value, dict):
        return {key: to_api(item) for key, item in value.items() if is_set(item)}
    return value


def text_map(value: Record | None) -> dict[str, str]:
    """An empty text is a value here."""
    return {key: item for key, item in (value or {}).items() if item is not None}


def differs(prior: Record, planned: Record, *names: str) -> bool:
    return any((prior[name] or None) != (planned[name] or None) for name in names)


def managed_tags(state: Record, present: list[str]) -> Record:
    """Tags that others add are no difference."""
    return {"all_tags": present, "tags": [tag for tag in state["tags"] or () if tag in present]}


def wanted_tags(prior: Record, planned: Record) -> list[str]:
    others = {*(prior["all_tags"] or ())} - {*(prior["tags"] or ())}
    return sorted(others | {tag for tag in planned["tags"] or () if tag is not None})
