"""Gives objects in state the addresses that moved blocks, and adding or removing count, call for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...config.addresses import MANAGED, Address, ModulePath, Target, module_path
from ...config.model import Configuration, Moved, resource_names
from ...config.providers import ProviderAddress
from ...config.settings import BUILTIN_SOURCE
from ...lang.diagnostics import Diagnostic, Problems, error
from ...state.model import Slot, State, StoredObject

_RETYPING = {("null_resource", "terraform_data")}


def relocated(address: Address, source: Target, destination: Target, depth: int = 0) -> Address | None:
    """Where a move takes an address, if it applies. The targets start `depth` modules down.

    When neither end has a key, the whole resource or module call moves and each instance keeps its own.
    """
    outer, inner = address.module[:depth], address.module[depth:]
    if source.resource and destination.resource:
        whole = source.key is None and destination.key is None
        if (inner, address[1:4]) != source[:2] or not (whole or address.key == source.key):
            return None
        return Address(
            outer + destination.module, *destination.resource, address.key if whole else destination.key
        )
    length = len(source.module)
    (name, key), (new_name, new_key) = source.module[-1], destination.module[-1]
    if len(inner) < length or inner[: length - 1] != source.module[:-1] or inner[length - 1][0] != name:
        return None
    if key is None and new_key is None:
        new_key = inner[length - 1][1]
    elif key != inner[length - 1][1]:
        return None
    return address._replace(module=(*outer, *destination.module[:-1], (new_name, new_key), *inner[length:]))


class _Statement(NamedTuple):
    path: ModulePath
    block: Moved

    def apply(self, address: Address) -> Address | None:
        if address.mode != MANAGED:
            return None
        return relocated(address, self.block.source, self.block.destination, len(self.path))


class Moves:
    def __init__(self, configuration: Configuration) -> None:
        self._modules = configuration.modules
        self._statements = [
            _Statement(path, block)
            for path, module in configuration.modules.items()
            for block in module.moved
        ]
        # A resource that a moved block mentions gets no automatic move.
        self._mentioned = {
            ((*path, *module_path(end.module)), *end.resource)
            for path, block in self._statements
            for end in (block.source, block.destination)
            if end.resource
        }
        self._by_source = {(s.path, s.block.source): s for s in self._statements}
        self._check_statements()

    def _check_statements(self) -> None:
        problems = Problems()
        by_source: dict[tuple[ModulePath, Target], Moved] = {}
        by_destination: dict[tuple[ModulePath, Target], Moved] = {}
        for path, block in self._statements:
            for other in (
                by_source.setdefault((path, block.source), block),
                by_destination.setdefault((path, block.destination), block),
            ):
                if other[:2] != block[:2]:
                    detail = f"{other.span} already moves {other.source} to {other.destination}."
                    problems.add("Ambiguous move statements", detail, block.span)
            ends = block.source.resource, block.destination.resource
            if (
                ends[0]
                and ends[1]
                and ends[0][:2] != ends[1][:2]
                and (ends[0][1], ends[1][1]) not in _RETYPING
            ):
                problems.add(
                    "Resource type mismatch", f"{ends[0][1]} cannot become {ends[1][1]}.", block.span
                )
        followed: dict[tuple[ModulePath, Target], int] = {}
        for number, place in enumerate(by_source):
            while place in by_source and place not in followed:
                followed[place] = number
                place = (place[0], by_source[place].destination)
            while followed.get(place) == number:
                detail = f"{place[1]} would be moved back to itself."
                problems.add("Cyclic dependency in move statements", detail, by_source[place].span)
                followed[place] = -1
                place = (place[0], by_source[place].destination)
        problems.check()

    def apply(self, state: State, warnings: list[Diagnostic]) -> dict[Address, Address]:
        """Returns the former address of each instance that moved, by its new one."""
        present = dict.fromkeys(slot.address for slot in state.objects)
        routes = {old: route for old in present if (route := self._route(old))}
        former: dict[Address, Address] = {}
        taken = set(present)
        # Those nearest to the end of a chain go first, making way for the rest.
        for old, route in sorted(routes.items(), key=lambda item: len(item[1])):
            taken.remove(new := old)
            for stop in route:
                if stop in taken:
                    detail = f"{new} could not move to {stop}, where an object already is."
                    warnings.append(
                        Diagnostic("Unresolved resource instance address changes", detail, warning=True)
                    )
                    break
                new = stop
            taken.add(new)
            if new != old:
                former[new] = old
        if former:
            renamed = {old: new for new, old in former.items()}
            state.objects = {
                Slot(renamed.get(slot.address, slot.address), slot.deposed): _retyped(stored, slot, renamed)
                for slot, stored in state.objects.items()
            }
        return former

    def _route(self, address: Address) -> list[Address]:
        route = []
        used: set[_Statement] = set()
        while found := next((match for match in self._matches(address) if match[0] not in used), None):
            used.add(found[0])
            route.append(address := found[1])
        if address.key in (None, 0) and address.block not in self._mentioned:
            module = self._modules.get(address.block.module)
            resource = module and module.resources.get(resource_names(*address[1:4]))
            if resource and not resource.repetition.for_each:
                wanted = 0 if resource.repetition.count else None
                route += [address._replace(key=wanted)] if wanted != address.key else []
        return route

    def _matches(self, address: Address) -> Iterator[tuple[_Statement, Address]]:
        """The narrowest first, so that a resource leaves a module before the module itself moves."""
        if not self._statements:
            return
        path = module_path(address.module)
        for end in Target.containing(address):
            for depth in range(len(end.module), -1, -1):
                statement = self._by_source.get((path[:depth], end._replace(module=end.module[depth:])))
                if statement and (new := statement.apply(address)):
                    yield statement, new

    def refuse_declared_sources(self, declared: Iterable[Address]) -> None:
        for address in declared:
            for (_, block), _ in self._matches(address):
                detail = f"This says that {block.source} moved, but {address} is still declared."
                raise error("Moved object still exists", detail, block.span)


def _retyped(stored: StoredObject, slot: Slot, renamed: dict[Address, Address]) -> StoredObject:
    """terraform_data is the one type that takes over objects of another."""
    if renamed.get(slot.address, slot.address).type == slot.address.type:
        return stored
    triggers = stored.attributes.get("triggers")
    typed = triggers and {"value": triggers, "type": ["object", dict.fromkeys(triggers, "string")]}
    attributes = {
        "id": stored.attributes.get("id"),
        "input": None,
        "output": None,
        "triggers_replace": typed or None,
    }
    return stored._replace(
        provider=str(ProviderAddress((), BUILTIN_SOURCE)), attributes=attributes, sensitive=()
    )
