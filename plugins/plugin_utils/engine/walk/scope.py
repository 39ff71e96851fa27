"""The instances of modules and blocks during a walk, and how expressions see them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from ...config.addresses import Key, ModuleAddress
from ...config.model import Names
from ...lang.functions.context import FunctionContext
from ...lang.scope import Reference
from ...lang.types import NUMBER, STRING
from ...lang.values import UNKNOWN, Object, Tuple, Unknown, Value
from ..program.nodes import CLOSE, ModuleProgram
from .scheduler import Cell

if TYPE_CHECKING:
    from .walk import Walk

# "unknown" stands for any number of instances, with one of them there to be validated.
Shape: TypeAlias = Literal["single", "count", "for_each", "unknown"]


class ModuleInstance:
    __slots__ = ("address", "caller", "cells", "invariants", "origin", "program", "variables", "walk")

    def __init__(
        self, walk: Walk, program: ModuleProgram, address: ModuleAddress, caller: Scope | None
    ) -> None:
        self.walk = walk
        self.program = program
        self.address = address
        # Where its arguments are evaluated.
        self.caller = caller
        self.origin = walk.scheduler.current
        self.cells: dict[Names, Cell[Any]] = {}
        self.variables: dict[str, Value] = {}
        self.invariants: dict[object, Value] = {}

    def cell(self, names: Names) -> Cell[Any]:
        """The node's result in this instance. Asking for it is what starts its evaluation."""
        cell = self.cells.get(names)
        if cell is None:
            work = self.walk.visit(self.program.nodes[names], self)
            cell = self.cells[names] = self.walk.scheduler.spawn(work, self.origin)
        return cell


class Expansion:
    """The instances of one resource or module call in one module instance."""

    __slots__ = ("_whole", "members", "module", "shape")

    def __init__(
        self, module: ModuleInstance, shape: Shape, members: Mapping[Key, Cell[Value] | ModuleInstance]
    ) -> None:
        self.module = module
        self.shape = shape
        self.members = members
        self._whole: Cell[Value] | None = None

    def pick(self, reference: Reference, selected: Value) -> Key:
        """The key of the instance that a selector's value names, or None if it plainly names none."""
        if self.shape == "count" and type(selected) is int and self.members:
            key: Key = selected % len(self.members) if reference.wraps and selected >= 0 else selected
        elif self.shape == "for_each" and type(selected) is str and not reference.wraps:
            key = selected
        else:
            return None
        return key if key in self.members else None

    def cell(self, key: Key, reference: Reference | None = None) -> Cell[Value]:
        """What a reference to one instance waits for: of a module, only the output that it names."""
        member = self.members[key]
        if isinstance(member, Cell):
            return member
        output = reference and self._output(member, reference)
        return member.cell(("output", output) if output else CLOSE)

    def value(self, key: Key, reference: Reference) -> Value:
        value = self.cell(key, reference).value
        member = self.members[key]
        output = None if isinstance(member, Cell) else self._output(member, reference)
        return Object({output: value}) if output else value

    def _output(self, member: ModuleInstance, reference: Reference) -> str | None:
        return member.program.output_named(reference, self.shape != "single")

    def whole(self) -> Cell[Value]:
        """One barrier for all who need every instance, so that n of them and m of these cost n + m."""
        if self._whole is None:
            self._whole = self.module.walk.scheduler.spawn(self._gather())
        return self._whole

    async def _gather(self) -> Value:
        cells = {key: self.cell(key) for key in self.members}
        for cell in cells.values():
            await cell
        return self.assemble(lambda key: cells[key].value)

    def assemble(self, value_of: Callable[[Key], Value]) -> Value:
        if self.shape == "count":
            return Tuple([value_of(key) for key in self.members])
        if self.shape == "for_each":
            return Object({str(key): value_of(key) for key in self.members})
        return value_of(None) if self.shape == "single" else UNKNOWN


class Scope:
    """What an expression sees from one instance of a block. Its references must have been waited for."""

    __slots__ = ("bindings", "each_value", "key", "module", "own", "own_names")

    def __init__(self, module: ModuleInstance, key: Key = None, each_value: Value = UNKNOWN) -> None:
        self.module = module
        self.key = key
        self.each_value = each_value
        self.bindings: Mapping[str, Value] = {}
        self.own: Value = UNKNOWN
        self.own_names: Names = ()

    @property
    def context(self) -> FunctionContext:
        return self.module.walk.context

    @property
    def invariants(self) -> dict[object, Value]:
        # What mentions its own block changes as the block's instances are made.
        return {} if self.own_names else self.module.invariants

    def binding(self, name: str, value: Value) -> Scope:
        inner = copy(self)
        inner.bindings = {**self.bindings, name: value}
        return inner

    def with_self(self, names: Names, value: Value) -> Scope:
        inner = copy(self)
        inner.own_names, inner.own = names, value
        return inner

    def resolve(self, reference: Reference) -> Value:
        names, module = reference.names, self.module
        match names[0]:
            case "var":
                return module.variables[names[1]]
            case "local":
                local: Value = module.cells[names].value
                return local
            case "count":
                return Unknown(NUMBER) if self.key is None else self.key
            case "each" if names[1] == "key":
                return Unknown(STRING) if self.key is None else self.key
            case "each":
                return self.each_value
            case "self":
                return self.own
            case "path" if names[1] == "module":
                return module.program.folder
            case "path" | "terraform":
                return module.walk.constants[names]
        expansion: Expansion = module.cells[names].value
        if names == self.own_names:
            return expansion.assemble(lambda key: self._sibling(expansion, key))
        if expansion.shape == "single":
            return expansion.value(None, reference)
        return UNKNOWN if expansion.shape == "unknown" else expansion.whole().value

    def _sibling(self, expansion: Expansion, key: Key) -> Value:
        cell = expansion.cell(key)
        return self.own if key == self.key else cell.value if cell.done and not cell.failed else UNKNOWN

    def select(self, reference: Reference, key: Value) -> Value | None:
        if reference.names == self.own_names:
            return None
        expansion: Expansion = self.module.cells[reference.names].value
        picked = expansion.pick(reference, key)
        return None if picked is None else expansion.value(picked, reference)
