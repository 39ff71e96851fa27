"""Base classes that turn the provider interface into calls on records.

A subclass sets `schema` and writes the `*_record` methods. Those that return a record need only return what
they learned: the rest is taken from the state or the plan.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from ...lang.diagnostics import Diagnostic, GroundworkError
from ...lang.values import Null, Object, Value, is_wholly_known
from ..interface import DataSource, Kind, Operation, PartialFailure, Planned, ResourceType
from .planning import loosely_equal, propose, replacement_paths
from .records import Record, to_object, to_plain, to_record
from .validation import check_body


class _Checked(Kind):
    def validate(self, config: Object) -> Iterable[Diagnostic]:
        return list(check_body(self.schema, config)) or list(self.check(to_record(config)))

    def check(self, config: Record) -> Iterable[Diagnostic]:
        """Rules that span arguments, asked once each is valid by itself. Any part may be an `Unknown`."""
        return ()


class NativeDataSource(_Checked, DataSource):
    def read_record(self, config: Record, operation: Operation) -> Record:
        raise NotImplementedError

    def read(self, config: Object, operation: Operation) -> Object:
        given = to_record(propose(self.schema, None, config, lambda *_: False), unknowns=False)
        return to_object(self.schema, given | self.read_record(given, operation))


class NativeResource(_Checked, ResourceType):
    def equivalent(self, names: tuple[str, ...], prior: Any, wanted: Any) -> bool:
        """Whether two spellings of an attribute, such as ("network", "adapter_type"), mean the same."""
        return False

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        """Edit `planned`, or refuse it by raising. Not asked when nothing changes.

        Assign `UNKNOWN` to a computed attribute that the change will alter.
        """

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        return state

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        """Call `created` as soon as the id is known. An error after that leaves the object in state."""
        raise NotImplementedError

    def update_record(self, prior: Record, planned: Record, operation: Operation) -> Record:
        raise NotImplementedError

    def delete_record(self, prior: Record, operation: Operation) -> None:
        raise NotImplementedError

    def import_record(self, identifier: str, operation: Operation) -> Record:
        """Arguments that are left out get their defaults."""
        return to_record(super().import_(identifier, operation))

    def find_record(self, planned: Record, operation: Operation) -> Record | None:
        raise NotImplementedError

    def plan(self, prior: Object | None, config: Object) -> Planned:
        proposed = propose(self.schema, prior, config, self._equivalent)
        if proposed is prior:
            return Planned(proposed)
        record = to_record(proposed)
        self.adjust(to_record(prior) if prior else None, record, to_record(config))
        planned = to_object(self.schema, record)
        if prior is None:
            return Planned(planned)
        if loosely_equal(prior, planned):
            return Planned(prior)
        return Planned(planned, tuple(replacement_paths(self.schema, prior, planned)))

    def read(self, state: Object, operation: Operation) -> Object | None:
        found = self.read_record(to_record(state), operation)
        return None if found is None else self._merged(state, found)

    def create(self, planned: Object, operation: Operation) -> Object:
        partial: Object | None = None

        def created(known: Record) -> None:
            nonlocal partial
            partial = self._merged(planned, known)
            operation.checkpoint(partial)

        try:
            result = self.create_record(to_record(planned, unknowns=False), operation, created)
        except GroundworkError as failure:
            if partial is None or isinstance(failure, PartialFailure):
                raise
            raise PartialFailure(partial, *failure.diagnostics) from failure
        return self._merged(planned, result)

    def update(self, prior: Object, planned: Object, operation: Operation) -> Object:
        result = self.update_record(to_record(prior), to_record(planned, unknowns=False), operation)
        return self._merged(planned, result)

    def delete(self, prior: Object, operation: Operation) -> None:
        self.delete_record(to_record(prior), operation)

    def import_(self, identifier: str, operation: Operation) -> Object:
        defaults = {
            n: to_plain(a.default) for n, a in self.schema.attributes.items() if a.default is not None
        }
        return to_object(self.schema, defaults | self.import_record(identifier, operation))

    @property
    def can_find(self) -> bool:
        return type(self).find_record is not NativeResource.find_record

    def find(self, planned: Object, operation: Operation) -> Object | None:
        found = self.find_record(to_record(planned, unknowns=False), operation)
        return None if found is None else self._merged(planned, found)

    def _equivalent(self, names: tuple[str, ...], prior: Value, wanted: Value) -> bool:
        return is_wholly_known(wanted) and self.equivalent(names, to_plain(prior), to_plain(wanted))

    def _merged(self, base: Object, learned: Record) -> Object:
        """`base` with what was learned, and no unknowns. A mere difference of spelling is left as it was."""
        items = to_object(self.schema, to_record(base, unknowns=False) | learned).items
        for name, new in items.items():
            old = base.items[name]
            member = self.schema.attributes.get(name) or self.schema.blocks[name]
            # Expressions that read a computed attribute expect "" or [] of it, never null.
            if not (member.computed and isinstance(old, Null)) and loosely_equal(old, new):
                items[name] = old
        return base if all(item is base.items[name] for name, item in items.items()) else Object(items)
