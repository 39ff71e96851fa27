"""Evaluates every kind of block but resources, whose instances each kind of walk treats in its own way."""

from __future__ import annotations

from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ...config.addresses import MANAGED, Address, Key, ModuleAddress, ModulePath
from ...config.model import Repetition
from ...config.providers import ProviderAddress
from ...config.variables import fit
from ...lang.convert import ConversionError, convert
from ...lang.diagnostics import Diagnostic, GroundworkError, error
from ...lang.functions.context import FunctionContext
from ...lang.scope import Reference
from ...lang.values import (
    EPHEMERAL,
    SENSITIVE,
    Object,
    Value,
    ValuePath,
    has_marks,
    mark,
    mark_paths,
    unmark_deep,
)
from ...providers.catalog import provider_class
from ...providers.interface import Provider, ResourceType, Surroundings
from ...state.model import Slot
from .. import objects
from ..interrupts import Interrupts
from ..observer import Observer
from ..program import nodes
from ..program.body import CompiledBody
from ..program.program import Program, kind_of
from .conditions import enforce
from .repetition import MAX_EVALUATED_BLOCKS, MAX_INSTANCES, expand
from .scheduler import Cell, Scheduler, Skipped
from .scope import Expansion, ModuleInstance, Scope, Shape
from .workers import Workers


@dataclass
class Runtime:
    """What all the walks of one run share."""

    surroundings: Surroundings
    workspace: str
    # Where the user started the run, which -chdir does not change.
    started_in: str
    observer: Observer = field(default_factory=Observer)
    learn_secret: Callable[[Value], None] = lambda value: None
    interrupts: Interrupts = field(default_factory=Interrupts)
    parallelism: int | None = None


class Walk:
    # Whether a count or for_each may be unknown.
    tolerates_unknown = False
    planning = True
    # Without this, conditions are only tried out, and trouble in a check block is an error like any other.
    judges_conditions = True

    def __init__(
        self,
        program: Program,
        runtime: Runtime,
        variables: Mapping[str, Value],
        timestamp: str,
        included: Collection[nodes.Node] | None = None,
    ) -> None:
        """`included` narrows the walk to some nodes, as targets do."""
        self.program = program
        self.runtime = runtime
        self.scheduler = Scheduler()
        self.workers = Workers(self.scheduler, runtime.observer, runtime.interrupts, runtime.parallelism)
        self.warnings = self.workers.warnings
        folder, environment = runtime.surroundings.folder, runtime.surroundings.environment
        self.context = FunctionContext(folder, environment, self.planning, timestamp)
        self.constants: dict[tuple[str, ...], Value] = {
            ("path", "root"): ".",
            ("path", "cwd"): runtime.started_in,
            ("terraform", "workspace"): runtime.workspace,
            ("terraform", "applying"): mark(not self.planning, EPHEMERAL),
        }
        self.root = ModuleInstance(self, program.modules[()], (), None)
        self.modules: dict[ModuleAddress, ModuleInstance] = {(): self.root}
        # The root module's outputs that were reached, unmarked.
        self.outputs: dict[str, Value] = {}
        self._variables = variables
        self._included = included
        self._everything = False
        self._providers: dict[ProviderAddress, Cell[Provider]] = {}
        self._opened: list[Provider] = []
        self._instances = self._blocks = 0
        self._said_stopping = False

    async def instance(self, node: nodes.ResourceNode, scope: Scope, address: Address) -> Value:
        """The value of one resource instance, whose references are ready."""
        raise NotImplementedError

    def start_everything(self) -> None:
        """Without this, only what is asked for is evaluated."""
        self._everything = True
        self._start(self.root)

    def _start(self, module: ModuleInstance) -> None:
        for node in module.program.order:
            if self.includes(node):
                module.cell(node.names)

    def includes(self, node: nodes.Node) -> bool:
        return self._included is None or node in self._included

    def run(self, then: Callable[[], None] | None = None) -> None:
        """Do all that can be done, and raise every error met. If there is none, `then` may start more."""
        interrupts = self.runtime.interrupts
        try:
            ended = self.scheduler.run(self.idle)
            if then and ended and not self.scheduler.errors and not interrupts.stopping.is_set():
                then()
                ended = self.scheduler.run(self.idle)
        except BaseException:
            interrupts.abort()
            raise
        finally:
            self.workers.close()
            for provider in self._opened:
                provider.close()
        errors = self.scheduler.errors
        if interrupts.stopping.is_set() and not errors:
            errors.append(
                Diagnostic("Interrupted", "The run stopped early. What it finished is in the state.")
            )
        if not ended and not errors:
            errors.append(self.stuck())
        if errors:
            raise GroundworkError(*dict.fromkeys([*self.warnings, *errors]))

    def stuck(self) -> Diagnostic:
        return Diagnostic(
            "Cycle", "Some modules wait for each other through an instance that does not exist."
        )

    def idle(self) -> None:
        if self.runtime.interrupts.stopping.is_set() and not self._said_stopping:
            self._said_stopping = True
            self.runtime.observer.stopping()
        self.runtime.observer.idle()

    async def wait(self, references: Iterable[Reference], scope: Scope) -> None:
        """Until what these refer to is there: one instance where they pick one, otherwise the whole block."""
        module = scope.module
        for reference in references:
            found = await module.cell(reference.names)
            if not isinstance(found, Expansion):
                continue
            if found.shape == "single":
                await found.cell(None, reference)
            elif (key := _picked(found, reference, scope)) is not None:
                await found.cell(key, reference)
            elif found.shape != "unknown":
                await found.whole()

    def visit(self, node: nodes.Node, module: ModuleInstance) -> Coroutine[Any, None, object]:
        match node:
            case nodes.VariableNode():
                return self._variable(node, module)
            case nodes.ResourceNode():
                return self._resource(node, module)
            case nodes.LocalNode():
                return self._local(node, module)
            case nodes.OutputNode():
                return self._output(node, module)
            case nodes.CloseNode():
                return self._close(module)
            case nodes.CallNode():
                return self._call(node, module)
            case nodes.ValidationNode():
                return self._validation(node, module)
            case nodes.ProviderNode():
                return self.provider_settings(node, module)
            case nodes.CheckNode():
                return self._check(node, module)
        assert isinstance(node, nodes.ImportNode)
        return self.imports(node, module)

    async def imports(self, node: nodes.ImportNode, module: ModuleInstance) -> None:
        """Only a plan has a use for import blocks."""

    async def _variable(self, node: nodes.VariableNode, module: ModuleInstance) -> None:
        if module.caller is None:
            value = self._variables[node.block.name]
        elif node.argument is None:
            value = fit(node.block, None, None)
        else:
            await self.wait(node.references, module.caller)
            value = fit(node.block, node.argument.evaluate(module.caller), node.argument.span)
        module.variables[node.block.name] = self.seen_as(node, value)

    def seen_as(self, node: nodes.VariableNode, value: Value) -> Value:
        return value

    async def _validation(self, node: nodes.ValidationNode, module: ModuleInstance) -> None:
        scope = Scope(module)
        await self.wait(node.references, scope)
        enforce(node.block.validations, scope, "Invalid value for variable", node.span)

    async def _local(self, node: nodes.LocalNode, module: ModuleInstance) -> Value:
        scope = Scope(module)
        await self.wait(node.references, scope)
        return node.expression.evaluate(scope)

    async def _output(self, node: nodes.OutputNode, module: ModuleInstance) -> Value:
        scope, block = Scope(module), node.block
        await self.wait(node.references, scope)
        if block.preconditions:
            summary = "Module output value precondition failed"
            enforce(block.preconditions, scope, summary if self.judges_conditions else None)
        value = block.value.evaluate(scope)
        if block.type:
            try:
                value = convert(value, block.type)
            except ConversionError as problem:
                raise error(
                    "Invalid output value", f"It does not fit its type: {problem}.", block.span
                ) from None
        plain, marks = unmark_deep(value)
        if marks >= EPHEMERAL and not block.ephemeral:
            detail = "This output is not declared ephemeral, so it cannot hold an ephemeral value."
            raise error("Ephemeral value not allowed", detail, block.value.span)
        if module is self.root:
            if marks and not block.sensitive:
                detail = "If it is meant to export sensitive data, say so with sensitive = true."
                raise error("Output refers to sensitive values", detail, block.span)
            self.outputs[block.name] = plain
        value = mark(value, SENSITIVE) if block.sensitive else value
        return mark(value, EPHEMERAL) if block.ephemeral else value

    def expand(self, repetition: Repetition, scope: Scope) -> tuple[Shape, dict[Key, Value]]:
        shape, items = expand(repetition, scope, self.tolerates_unknown)
        if repetition.expression:
            self._instances += len(items)
            if self._instances > MAX_INSTANCES:
                self.runtime.interrupts.stopping.set()
                detail = f"A configuration may have {MAX_INSTANCES:,} instances of resources and modules."
                raise error("Too many instances", detail, repetition.expression.span)
        return shape, items

    async def _call(self, node: nodes.CallNode, module: ModuleInstance) -> Expansion:
        await self.expandable(node, module)
        shape, items = self.expand(node.block.repetition, Scope(module))
        program = self.program.modules[(*node.path, node.block.name)]
        self._blocks += len(items) * program.module.size
        if self._blocks > MAX_EVALUATED_BLOCKS:
            self.runtime.interrupts.stopping.set()
            detail = f"All the instances of modules together may hold {MAX_EVALUATED_BLOCKS:,}."
            raise error("Too many blocks", detail, node.span)
        members: dict[Key, ModuleInstance] = {}
        for key, each_value in items.items():
            address = (*module.address, (node.block.name, key))
            members[key] = self.modules[address] = ModuleInstance(
                self, program, address, Scope(module, key, each_value)
            )
            if self._everything:
                self._start(members[key])
        return Expansion(module, shape, members)

    async def expandable(self, node: nodes.Node, module: ModuleInstance) -> None:
        await self.wait(node.references, Scope(module))
        if self.runtime.interrupts.stopping.is_set():
            raise Skipped

    async def _close(self, module: ModuleInstance) -> Value:
        outputs = {}
        for node in module.program.contents:
            if self.includes(node):
                found = await module.cell(node.names)
                if isinstance(found, Expansion):
                    await found.whole()
                elif isinstance(node, nodes.OutputNode):
                    outputs[node.block.name] = found
        return Object(outputs)

    async def _resource(self, node: nodes.ResourceNode, module: ModuleInstance) -> Expansion:
        await self.expandable(node, module)
        shape, items = self.expand(node.block.repetition, Scope(module))
        block, here = node.block, self.scheduler.current
        members = {}
        for key, each_value in items.items():
            address = Address(module.address, block.mode, block.type, block.name, key)
            members[key] = self.scheduler.spawn(
                self._instance(node, Scope(module, key, each_value), address), here
            )
        expansion = Expansion(module, shape, members)
        self.expanded(node, expansion)
        return expansion

    def expanded(self, node: nodes.ResourceNode, expansion: Expansion) -> None:
        """Told of a resource's instances before any is evaluated."""

    async def _instance(self, node: nodes.ResourceNode, scope: Scope, address: Address) -> Value:
        if node.instance_references:
            await self.wait(node.instance_references, scope)
        if self.runtime.interrupts.stopping.is_set():
            raise Skipped
        try:
            return await self.instance(node, scope, address)
        except GroundworkError as problem:
            located = node.body.locate(problem).at(node.span, str(address))
            if not node.block.check or not self.judges_conditions:
                raise located from None
            self.warn(located)
            raise Skipped from None

    def arguments(self, node: nodes.ResourceNode, scope: Scope) -> tuple[Object, list[ValuePath]]:
        """An instance's arguments, checked by its provider and unmarked, and where they were sensitive."""
        config, marked = node.body.evaluate(scope), []
        if has_marks(config):
            self.runtime.learn_secret(config)
            node.body.refuse_ephemeral(config)
            config, marked = objects.plain(config), objects.sensitive_paths(config)
        self.report(node.body, node.kind.validate(config))
        return config, marked

    def report(self, body: CompiledBody, found: Iterable[Diagnostic]) -> None:
        """Keep the warnings among a provider's findings, and raise the errors."""
        if found := tuple(found):
            located = body.locate(GroundworkError(*found)).at(body.span).diagnostics
            self.warnings += [diagnostic for diagnostic in located if diagnostic.warning]
            if errors := [diagnostic for diagnostic in located if not diagnostic.warning]:
                raise GroundworkError(*errors)

    async def read_data(
        self, node: nodes.ResourceNode, slot: Slot, config: Object, marked: list[ValuePath]
    ) -> Value:
        source = (await self.provider(node.provider)).data_sources[slot.address.type]
        found = await self.workers.call(slot, "read", lambda call: source.read(config, call), source.blocking)
        return objects.with_marks(found, source, marked)

    async def resource_type(self, provider: ProviderAddress, type: str) -> ResourceType:
        kind = kind_of(await self.provider(provider), MANAGED, type)
        assert isinstance(kind, ResourceType)
        return kind

    async def _check(self, node: nodes.CheckNode, module: ModuleInstance) -> None:
        scope = Scope(module)
        await self.wait(node.references, scope)
        try:
            enforce(
                node.block.assertions,
                scope,
                "Check block assertion failed" if self.judges_conditions else None,
            )
        except GroundworkError as problem:
            if not self.judges_conditions:
                raise
            self.warn(problem)

    def warn(self, problem: GroundworkError) -> None:
        self.warnings += [replace(diagnostic, warning=True) for diagnostic in problem.diagnostics]

    async def provider_settings(self, node: nodes.ProviderNode, module: ModuleInstance) -> Object:
        scope = Scope(module)
        await self.wait(node.references, scope)
        given = node.body.evaluate(scope)
        settings = objects.plain(given)
        self.runtime.learn_secret(mark_paths(given, node.body.schema.sensitive_paths(settings)))
        return settings

    def provider(self, address: ProviderAddress) -> Cell[Provider]:
        """The configured provider."""
        if address not in self._providers:
            self._providers[address] = self.scheduler.spawn(self._configure(address))
        return self._providers[address]

    async def _configure(self, address: ProviderAddress) -> Provider:
        return self.configured(address, await self.settings_for(address))

    async def settings_for(self, address: ProviderAddress) -> Object:
        node = self.program.provider_node(address)
        # An empty block may stand in a module that repeats.
        if not node.body.references:
            return await self.provider_settings(node, self.root)
        settings: Object = await (await self.only_instance(address.module)).cell(node.names)
        return settings

    def configured(self, address: ProviderAddress, settings: Object) -> Provider:
        node = self.program.provider_node(address)
        provider = provider_class(address.source)(self.runtime.surroundings)
        self._opened.append(provider)
        try:
            provider.configure(settings)
        except GroundworkError as problem:
            raise node.body.locate(problem).at(node.span, str(address)) from None
        return provider

    async def only_instance(self, path: ModulePath) -> ModuleInstance:
        module = self.root
        for name in path:
            module = (await module.cell(("module", name))).members[None]
        return module


def _picked(expansion: Expansion, reference: Reference, scope: Scope) -> Key:
    if reference.selector is None:
        return None
    try:
        return expansion.pick(reference, reference.selector.evaluate(scope))
    except GroundworkError:
        # Evaluating the whole expression will report it, unless try() is there to catch it.
        return None
