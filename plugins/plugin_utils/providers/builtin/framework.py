"""What the utility providers share: the planning rules of Terraform's plugin framework, and argument checks.

Unlike the older SDK, the framework tells null from an empty value, so `{}` in place of null is a change.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from ...lang.diagnostics import Diagnostic, GroundworkError, error
from ...lang.types import STRING, ListType, MapType, Type
from ...lang.values import Map, Null, Object, Unknown, Value, same
from ..interface import Operation, Planned
from ..native import (
    NativeResource,
    Record,
    between,
    is_known,
    optional,
    optional_computed,
    problem,
    to_object,
    to_record,
)
from ..schema import Attribute, Body

STRING_LIST = ListType(STRING)
STRING_MAP = MapType(STRING)
TRIGGERS = optional(STRING_MAP, forces_replacement=True)
INT64 = between(-(2**63), 2**63 - 1)


class UtilityResource(NativeResource):
    """An object that lives in state alone, unless a subclass says otherwise."""

    blocking = False
    holds_data = False

    def generate(self, planned: Record) -> Record:
        """The computed attributes of a new object."""
        raise NotImplementedError

    def replaces(self, name: str, prior: Object, planned: Object) -> bool:
        """Whether this member, which has changed, cannot be updated."""
        return (self.schema.attributes.get(name) or self.schema.blocks[name]).forces_replacement

    def plan(self, prior: Object | None, config: Object) -> Planned:
        items = dict(config.items)
        for name, attribute in self.schema.attributes.items():
            if attribute.computed and isinstance(items[name], Null):
                kept = prior.items[name] if prior else Unknown(attribute.type)
                items[name] = kept if attribute.default is None else attribute.default
        if prior and not _changed(prior, Object(items)):
            return Planned(prior)
        record = to_record(Object(items))
        self.adjust(to_record(prior) if prior else None, record, to_record(config))
        planned = to_object(self.schema, record)
        if prior is None:
            return Planned(planned)
        changed = _changed(prior, planned)
        paths = tuple((name,) for name in changed if self.replaces(name, prior, planned))
        return Planned(planned if changed else prior, paths)

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        return self.generate(planned)

    def update_record(self, prior: Record, planned: Record, operation: Operation) -> Record:
        return {}

    def find_record(self, planned: Record, operation: Operation) -> Record | None:
        """An interrupted create can simply be done again."""
        return None

    def delete_record(self, prior: Record, operation: Operation) -> None:
        """There is nothing outside state."""


class Kept(UtilityResource):
    """A value that is kept until an argument changes, or the map that `watched` names."""

    watched = "keepers"

    def replaces(self, name: str, prior: Object, planned: Object) -> bool:
        if name != self.watched:
            return super().replaces(name, prior, planned)
        if isinstance(planned.items[name], Unknown):
            return True
        # Old releases left null entries out of state, so adding one is no reason for a new value.
        old, new = _entries(prior.items[name]), _entries(planned.items[name])
        return old != {key: item for key, item in new.items() if key in old or not isinstance(item, Null)}


def _entries(watched: Value) -> dict[str, Value]:
    return watched.items if isinstance(watched, Map) else {}


def _changed(prior: Object, planned: Object) -> list[str]:
    return sorted(name for name, item in planned.items.items() if not same(prior.items[name], item))


def defaulted(type: Type, default: Value, check: Callable[[Value], str | None] | None = None) -> Attribute:
    """The framework calls an argument with a default computed."""
    return replace(optional_computed(type), default=default, check=check)


def immutable(schema: Body, *, but: tuple[str, ...] = ()) -> Body:
    """The schema, with a change to any argument forcing replacement."""
    return Body(
        {
            name: replace(member, forces_replacement=(member.required or member.optional) and name not in but)
            for name, member in schema.attributes.items()
        },
        {name: replace(block, forces_replacement=True) for name, block in schema.blocks.items()},
    )


def bad_identifier(form: str) -> GroundworkError:
    return error("Unexpected format of import ID", f"It must be {form}.")


def at_least_one(config: Record, *names: str) -> Iterator[Diagnostic]:
    if all(config[name] is None for name in names):
        yield problem("Missing attribute configuration", f"Set at least one of {_listed(names)}.")


def at_most_one(config: Record, *names: str) -> Iterator[Diagnostic]:
    given = [name for name in names if config[name] is not None and is_known(config[name])]
    if len(given) > 1:
        yield problem("Invalid attribute combination", f"Set only one of {_listed(names)}.", given[1])


def exactly_one(config: Record, *names: str) -> Iterator[Diagnostic]:
    if all(config[name] is None for name in names):
        yield problem("Invalid attribute combination", f"Set exactly one of {_listed(names)}.")
    yield from at_most_one(config, *names)


def together(config: Record, *names: str) -> Iterator[Diagnostic]:
    if len({config[name] is None for name in names}) > 1 and is_known([config[name] for name in names]):
        yield problem("Invalid attribute combination", f"Set all of {_listed(names)}, or none.")


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(f'"{name}"' for name in names)
