"""The nodes of the graph: one for each block of each module, however many instances it has."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ...config import model
from ...config.addresses import BlockAddress, ModulePath, module_text, unkeyed
from ...config.model import Names
from ...config.providers import ProviderAddress
from ...lang.diagnostics import Span
from ...lang.expressions import Expression
from ...lang.scope import Reference
from ...lang.static import Attr, Index
from ...lang.values import Value
from ...providers.interface import Kind
from ...state.model import Slot, StoredObject
from ..plan import Action, Change
from ..provisioners.interface import Provisioner
from .body import CompiledBody

CLOSE: Names = ("(close)",)


class Node:
    def __init__(self, path: ModulePath, names: Names, span: Span | None) -> None:
        self.path = path
        self.names = names
        self.span = span
        # What it waits for before it is evaluated: references to other nodes only.
        self.references: Sequence[Reference] = ()
        # The nodes that it needs: the graph's edges.
        self.needs: list[Node] = []

    def __str__(self) -> str:
        return ".".join(filter(None, (module_text(unkeyed(self.path)), *self.names)))


class VariableNode(Node):
    """A variable's value. Where it has rules, others wait for its `ValidationNode` instead."""

    def __init__(self, path: ModulePath, block: model.Variable, argument: Expression | None) -> None:
        super().__init__(path, self.names_of(block), argument.span if argument else block.span)
        self.block = block
        self.argument = argument

    @staticmethod
    def names_of(block: model.Variable) -> Names:
        return ("var", block.name, "(value)") if block.validations else ("var", block.name)


class ValidationNode(Node):
    def __init__(self, value: VariableNode) -> None:
        super().__init__(value.path, ("var", value.block.name), value.span)
        self.block = value.block


class LocalNode(Node):
    def __init__(self, path: ModulePath, name: str, expression: Expression) -> None:
        super().__init__(path, ("local", name), expression.span)
        self.expression = expression


class OutputNode(Node):
    def __init__(self, path: ModulePath, block: model.Output) -> None:
        super().__init__(path, ("output", block.name), block.span)
        self.block = block


class CallNode(Node):
    """The expansion of a module call, which everything in the module waits for."""

    def __init__(self, path: ModulePath, block: model.ModuleCall) -> None:
        super().__init__(path, ("module", block.name), block.span)
        self.block = block


class CloseNode(Node):
    """The end of everything in a module."""

    def __init__(self, path: ModulePath) -> None:
        super().__init__(path, CLOSE, None)


class ProviderNode(Node):
    def __init__(self, address: ProviderAddress, body: CompiledBody, span: Span | None) -> None:
        super().__init__(address.module, (f'provider["{address.source}"]', address.alias), span)
        self.body = body
        # The resources that its settings come from, by the graph.
        self.upstream: frozenset[BlockAddress] = frozenset()


class CheckNode(Node):
    def __init__(self, path: ModulePath, block: model.Check) -> None:
        super().__init__(path, ("check", block.name), block.span)
        self.block = block


class ImportNode(Node):
    def __init__(self, number: int, block: model.Import) -> None:
        super().__init__((), ("import", str(number)), block.target_span)
        self.block = block


class CompiledProvisioner(NamedTuple):
    block: model.Provisioner
    provisioner: Provisioner
    body: CompiledBody
    connection: CompiledBody | None

    @property
    def references(self) -> list[Reference]:
        return [*self.body.references, *(self.connection.references if self.connection else ())]


class ResourceNode(Node):
    def __init__(
        self,
        path: ModulePath,
        block: model.Resource,
        provider: ProviderAddress,
        kind: Kind,
        body: CompiledBody,
    ) -> None:
        super().__init__(path, block.names, block.span)
        self.block = block
        self.address = BlockAddress(path, block.mode, block.type, block.name)
        self.provider = provider
        self.provider_text = str(provider)
        # Of an unconfigured provider: good for its schema and for validation only.
        self.kind = kind
        self.body = body
        self.provisioners: list[CompiledProvisioner] = []
        self.imports: list[ImportNode] = []
        # The references that pick one instance, which each of this block's instances waits for by itself.
        self.instance_references: Sequence[Reference] = ()
        # These three come from the graph.
        self.dependencies: tuple[str, ...] = ()
        self.create_before_destroy = False
        # A data source is read during apply when one of these is going to change.
        self.deferred_by: frozenset[BlockAddress] = frozenset()

    def change(self, slot: Slot, action: Action, before: Value | None) -> Change:
        return Change(
            slot,
            action,
            self.provider,
            before,
            None,
            dependencies=self.dependencies,
            create_before_destroy=self.create_before_destroy,
            has_provisioners=bool(self.provisioners),
            in_check=bool(self.block.check),
        )

    @cached_property
    def blank(self) -> StoredObject:
        return self.with_settings(StoredObject("", {}))

    def with_settings(self, stored: StoredObject) -> StoredObject:
        """With what state remembers of the block, for the day when the block is gone."""
        settings = (self.provider_text, self.dependencies, self.create_before_destroy)
        if settings == (stored.provider, stored.dependencies, stored.create_before_destroy):
            return stored
        return stored._replace(
            provider=settings[0], dependencies=settings[1], create_before_destroy=settings[2]
        )


class ModuleProgram:
    def __init__(self, path: ModulePath, module: model.Module) -> None:
        self.path = path
        self.module = module
        self.folder = module.folder
        self.nodes: dict[Names, Node] = {}
        # What a full walk starts, in an order that seldom has to wait.
        self.order: list[Node] = []
        # What must be done for the module to count as done.
        self.contents: list[Node] = []

    def output_named(self, reference: Reference, repeated: bool) -> str | None:
        """The output in `module.m.name` or `module.m[0].name`. Anything else needs the whole module."""
        match reference.steps[:2]:
            case (Attr(name), *_) if not repeated and name in self.module.outputs:
                return name
            case (Index(), Attr(name)) if repeated and reference.selector and name in self.module.outputs:
                return name
        return None
