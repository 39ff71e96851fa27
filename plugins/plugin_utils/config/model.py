"""The blocks of a configuration, with their expressions compiled and nothing evaluated."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from ..lang.diagnostics import Diagnostic, Span
from ..lang.expressions import Expression
from ..lang.scope import Reference
from ..lang.types import Type
from ..lang.values import Value, ValuePath
from .addresses import DATA, ModulePath, Target
from .layers import Layers

# How expressions refer to a thing: ("var", "size"), ("data", "vcd_catalog", "lab"), ("vcd_vm", "web").
Names: TypeAlias = tuple[str, ...]


class Condition(NamedTuple):
    condition: Expression
    message: Expression
    span: Span

    @property
    def references(self) -> tuple[Reference, ...]:
        return (*self.condition.references, *self.message.references)


class Variable(NamedTuple):
    name: str
    span: Span
    # None when no type is declared.
    type: Type | None
    default: Value | None
    description: str
    sensitive: bool
    ephemeral: bool
    nullable: bool
    deprecated: str
    validations: list[Condition]


class Output(NamedTuple):
    name: str
    span: Span
    value: Expression
    type: Type | None
    sensitive: bool
    ephemeral: bool
    deprecated: str
    depends_on: list[Reference]
    preconditions: list[Condition]
    deprecated_span: Span | None = None


@dataclass(frozen=True, slots=True)
class Repetition:
    count: Expression | None = None
    for_each: Expression | None = None

    @property
    def expression(self) -> Expression | None:
        return self.count or self.for_each


class ProviderName(NamedTuple):
    """A provider configuration as one module calls it."""

    name: str
    alias: str = ""

    def __str__(self) -> str:
        return f"{self.name}.{self.alias}" if self.alias else self.name


class ProviderBlock(NamedTuple):
    name: ProviderName
    span: Span
    body: Layers


class Requirement(NamedTuple):
    # In full, or empty when the name implies it.
    source: str
    version: str
    span: Span
    aliases: tuple[str, ...] = ()


class Provisioner(NamedTuple):
    type: str
    span: Span
    body: Layers
    on_destroy: bool
    continues_on_failure: bool
    # The resource's connection block with the provisioner's own laid over it.
    connection: Layers | None


class Trigger(NamedTuple):
    """An item of replace_triggered_by."""

    reference: Reference
    # The attribute to watch; empty for the whole object.
    path: ValuePath


class Lifecycle(NamedTuple):
    # None when it is not written, since then it is inherited from dependents.
    create_before_destroy: bool | None = None
    prevent_destroy: bool = False
    ignore_all: bool = False
    ignore_changes: tuple[tuple[ValuePath, Span], ...] = ()
    replace_triggered_by: tuple[Trigger, ...] = ()
    preconditions: tuple[Condition, ...] = ()
    postconditions: tuple[Condition, ...] = ()


class Resource(NamedTuple):
    mode: str
    type: str
    name: str
    span: Span
    # The arguments that the provider's schema describes.
    body: Layers
    repetition: Repetition
    provider: ProviderName
    depends_on: list[Reference]
    lifecycle: Lifecycle
    provisioners: list[Provisioner]
    # The check block that a scoped data source belongs to.
    check: str = ""

    @property
    def names(self) -> Names:
        return resource_names(self.mode, self.type, self.name)


def resource_names(mode: str, type: str, name: str) -> Names:
    return (DATA, type, name) if mode == DATA else (type, name)


class ModuleCall(NamedTuple):
    name: str
    span: Span
    source: str
    source_span: Span
    arguments: dict[str, Expression]
    repetition: Repetition
    depends_on: list[Reference]
    # The child's names for the parent's providers; None when it inherits the default ones.
    providers: dict[ProviderName, ProviderName] | None


class Check(NamedTuple):
    name: str
    span: Span
    assertions: list[Condition]


class Moved(NamedTuple):
    source: Target
    destination: Target
    span: Span


class Removed(NamedTuple):
    target: Target
    destroy: bool
    provisioners: list[Provisioner]
    span: Span


class Import(NamedTuple):
    # Each name of the address, with the expression of its key.
    steps: tuple[tuple[str, Expression | None], ...]
    # The address without any key.
    target: Target
    target_span: Span
    identifier: Expression
    for_each: Expression | None
    provider: tuple[ProviderName, Span] | None


@dataclass
class Module:
    # Relative to the root module's folder, as `path.module` gives it.
    folder: str
    variables: dict[str, Variable] = field(default_factory=dict)
    locals: dict[str, Expression] = field(default_factory=dict)
    outputs: dict[str, Output] = field(default_factory=dict)
    resources: dict[Names, Resource] = field(default_factory=dict)
    calls: dict[str, ModuleCall] = field(default_factory=dict)
    providers: dict[ProviderName, ProviderBlock] = field(default_factory=dict)
    requirements: dict[str, Requirement] = field(default_factory=dict)
    # Each constraint on the language's version.
    required_versions: list[tuple[str, Span]] = field(default_factory=list)
    checks: dict[str, Check] = field(default_factory=dict)
    moved: list[Moved] = field(default_factory=list)
    removed: list[Removed] = field(default_factory=list)
    imports: list[Import] = field(default_factory=list)

    @property
    def size(self) -> int:
        return (
            len(self.variables) + len(self.locals) + len(self.outputs) + len(self.resources) + len(self.calls)
        )


class Configuration(NamedTuple):
    # Parents come before their children. Calls of one source share a Module.
    modules: dict[ModulePath, Module]
    # Every file that was read, by its name in spans.
    sources: dict[str, bytes]
    warnings: list[Diagnostic]

    @property
    def root(self) -> Module:
        return self.modules[()]

    def call(self, path: ModulePath) -> ModuleCall:
        return self.modules[path[:-1]].calls[path[-1]]
