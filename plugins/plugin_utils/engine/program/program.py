"""Builds the nodes of a configuration, with each block compiled against its provider's schema."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ...config import model
from ...config.addresses import MANAGED, BlockAddress, ModulePath, module_path
from ...config.providers import ProviderAddress, find_block, has_settings, resolve_provider
from ...lang.diagnostics import GroundworkError, Problems, Span, did_you_mean, error
from ...providers.catalog import provider_class
from ...providers.interface import Kind, Provider, Surroundings
from .. import provisioners
from . import nodes
from .body import CompiledBody
from .graph import analyse
from .linker import Linker
from .references import Place, node_for
from .requirements import check_providers


def kind_of(provider: Provider, mode: str, type: str) -> Kind:
    kinds = provider.resources if mode == MANAGED else provider.data_sources
    if type not in kinds:
        what = "resource type" if mode == MANAGED else "data source"
        hint = did_you_mean(type, kinds) or f" It has: {', '.join(sorted(kinds)) or 'none'}."
        raise error(f"Invalid {what}", f'The provider does not support the {what} "{type}".{hint}')
    return kinds[type]


class Program:
    def __init__(self, configuration: model.Configuration, surroundings: Surroundings) -> None:
        check_providers(configuration)
        self.configuration = configuration
        self.modules = {
            path: nodes.ModuleProgram(path, module) for path, module in configuration.modules.items()
        }
        self.resources: dict[BlockAddress, nodes.ResourceNode] = {}
        # Destroy provisioners that outlive their resource's block.
        self.removed_provisioners: dict[BlockAddress, list[nodes.CompiledProvisioner]] = {}
        self._surroundings = surroundings
        self._unconfigured: dict[str, Provider] = {}
        self._providers: dict[ProviderAddress, nodes.ProviderNode] = {}
        self._problems = Problems()
        for program in self.modules.values():
            self._declare(program)
        linker = Linker(configuration, self.modules, self.resources, self._problems)
        for node in self.all_nodes():
            linker.link(node)
        self._problems.check()
        self.warnings = list(dict.fromkeys([*configuration.warnings, *linker.warnings]))
        self.graph = analyse(list(self.all_nodes()), self.modules)

    def all_nodes(self) -> Iterator[nodes.Node]:
        for program in self.modules.values():
            yield from program.nodes.values()

    def unconfigured(self, source: str) -> Provider:
        if source not in self._unconfigured:
            self._unconfigured[source] = provider_class(source)(self._surroundings)
        return self._unconfigured[source]

    def provider_node(self, address: ProviderAddress) -> nodes.ProviderNode:
        """State may name a provider that no block uses any more; a default one needs no block."""
        if address not in self._providers:
            program = self.modules.get(address.module)
            block = find_block(program.module, address.source, address.alias) if program else None
            if program is None or (block is None and (address.alias or address.module)):
                raise error(
                    "Provider configuration not present",
                    f"The state has objects of {address}. Keep its block until they are destroyed.",
                )
            body = CompiledBody(block.body if block else None, self.unconfigured(address.source).schema)
            node = self._providers[address] = nodes.ProviderNode(address, body, block.span if block else None)
            program.nodes[node.names] = node
        return self._providers[address]

    def _declare(self, program: nodes.ModuleProgram) -> None:
        path, module = program.path, program.module
        arguments = self.configuration.call(path).arguments if path else {}
        declared: list[nodes.Node] = [nodes.CloseNode(path)]
        for name, variable in module.variables.items():
            value = nodes.VariableNode(path, variable, arguments.get(name))
            declared += [value, nodes.ValidationNode(value)] if variable.validations else [value]
        declared += [nodes.LocalNode(path, name, expression) for name, expression in module.locals.items()]
        declared += [nodes.OutputNode(path, block) for block in module.outputs.values()]
        declared += [nodes.CallNode(path, block) for block in module.calls.values()]
        declared += [nodes.CheckNode(path, block) for block in module.checks.values()]
        declared += [nodes.ImportNode(number, block) for number, block in enumerate(module.imports)]
        program.nodes.update((node.names, node) for node in declared)
        for provider in module.providers.values():
            with self._reported_at(provider.span):
                self._declare_provider(program, provider)
        for call in module.calls.values():
            for passed in (call.providers or {}).values():
                with self._reported_at(call.span):
                    resolve_provider(self.configuration, path, passed, call.span)
        for resource in module.resources.values():
            with self._reported_at(resource.span):
                self._declare_resource(program, resource)
        for removed in module.removed:
            with self._reported_at(removed.span):
                self._declare_removed(path, removed)

    @contextmanager
    def _reported_at(self, span: Span) -> Iterator[None]:
        try:
            yield
        except GroundworkError as problem:
            self._problems.diagnostics += problem.at(span).diagnostics

    def _declare_provider(self, program: nodes.ModuleProgram, block: model.ProviderBlock) -> None:
        path = program.path
        if path and not has_settings(block) and not block.name.alias:
            return
        for depth in range(1, len(path) + 1):
            call = self.configuration.call(path[:depth])
            if has_settings(block) and (call.repetition.expression or call.depends_on):
                raise error(
                    "Module is incompatible with count, for_each and depends_on",
                    f'It configures a provider at {block.span}. Pass one in with "providers" instead.',
                    call.span,
                )
        self.provider_node(resolve_provider(self.configuration, path, block.name, block.span))

    def _declare_resource(self, program: nodes.ModuleProgram, block: model.Resource) -> None:
        provider = resolve_provider(self.configuration, program.path, block.provider, block.span)
        kind = kind_of(self.unconfigured(provider.source), block.mode, block.type)
        node = nodes.ResourceNode(program.path, block, provider, kind, CompiledBody(block.body, kind.schema))
        node.provisioners = [_compile_provisioner(provisioner) for provisioner in block.provisioners]
        node.needs.append(self.provider_node(provider))
        for path, span in block.lifecycle.ignore_changes:
            if path[0] not in (known := kind.schema.type.attributes):
                detail = f'This resource has no argument "{path[0]}".{did_you_mean(str(path[0]), known)}'
                self._problems.add("Unsupported attribute", detail, span)
        program.nodes[node.names] = self.resources[node.address] = node

    def _declare_removed(self, path: ModulePath, block: model.Removed) -> None:
        inside = (*path, *module_path(block.target.module))
        module = self.configuration.modules.get(inside)
        if block.target.resource is None:
            if module:
                detail = f"{block.span} says that {block.target} was removed, but it is still declared."
                raise error("Removed module still exists", detail, self.configuration.call(inside).span)
            return
        if module and (resource := module.resources.get(model.resource_names(*block.target.resource))):
            detail = f"{block.span} says that {block.target} was removed, but it is still declared."
            raise error("Removed resource still exists", detail, resource.span)
        compiled = [_compile_provisioner(provisioner) for provisioner in block.provisioners]
        self.removed_provisioners[BlockAddress(inside, *block.target.resource)] = compiled
        place = Place(("count", "each"), has_self=True, on_destroy=True)
        for provisioner in compiled:
            for reference in provisioner.references:
                node_for(reference, place, path, self.modules)


def _compile_provisioner(block: model.Provisioner) -> nodes.CompiledProvisioner:
    try:
        provisioner = provisioners.find_provisioner(block.type)
    except GroundworkError as problem:
        raise problem.at(block.span) from None
    if provisioner.needs_connection and block.connection is None:
        detail = f"A {block.type} provisioner needs a connection block, in it or in its resource."
        raise error("Missing connection configuration for provisioner", detail, block.span)
    connection = CompiledBody(block.connection, provisioners.CONNECTION) if block.connection else None
    return nodes.CompiledProvisioner(
        block, provisioner, CompiledBody(block.body, provisioner.schema), connection
    )
