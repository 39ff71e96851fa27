"""Joins nodes by their references."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from ...config import model
from ...config.addresses import MANAGED, BlockAddress, ModulePath
from ...lang.diagnostics import Diagnostic, Problems, error
from ...lang.scope import Reference
from . import nodes
from .references import Place, node_for

# Each looks for a near name among all that are declared.
MAX_ERRORS = 100


class Linker:
    def __init__(
        self,
        configuration: model.Configuration,
        modules: Mapping[ModulePath, nodes.ModuleProgram],
        resources: Mapping[BlockAddress, nodes.ResourceNode],
        problems: Problems,
    ) -> None:
        self._configuration = configuration
        self._modules = modules
        self._resources = resources
        self._problems = problems
        self.warnings: list[Diagnostic] = []

    def link(self, node: nodes.Node) -> None:
        if node.path:
            node.needs.append(self._modules[node.path[:-1]].nodes[("module", node.path[-1])])
        match node:
            case nodes.VariableNode() if node.argument:
                place = Place.inside(self._configuration.call(node.path).repetition)
                node.references = self._follow(node, node.argument.references, place, node.path[:-1])
            case nodes.ValidationNode():
                self._link_validation(node)
            case nodes.LocalNode():
                node.references = self._follow(node, node.expression.references)
            case nodes.OutputNode():
                block = node.block
                if block.ephemeral and not node.path:
                    self._problems.add(
                        "Ephemeral output not allowed", "The root module's are stored.", block.span
                    )
                if block.deprecated and not node.path:
                    detail = "Only the outputs of a called module have users to warn."
                    self._problems.add("Root module output deprecated", detail, block.deprecated_span)
                references = [*block.value.references, *block.depends_on, *_of_rules(block.preconditions)]
                node.references = self._follow(node, references)
            case nodes.CallNode():
                node.references = self._follow(node, _before_expansion(node.block))
            case nodes.ProviderNode():
                node.references = self._follow(node, node.body.references)
            case nodes.CheckNode():
                node.references = self._follow(
                    node, _of_rules(node.block.assertions), Place(check=node.block.name)
                )
            case nodes.ImportNode():
                self._link_import(node)
            case nodes.ResourceNode():
                self._link_resource(node)
            case nodes.CloseNode():
                self._link_close(node)

    def _follow(
        self,
        node: nodes.Node,
        references: Iterable[Reference],
        place: Place | None = None,
        path: ModulePath | None = None,
    ) -> list[Reference]:
        """Add an edge for each reference, and return those that have to be waited for."""
        waits: dict[object, Reference] = {}
        for reference in references:
            if len(self._problems.diagnostics) >= MAX_ERRORS:
                break
            with self._problems:
                needed = node_for(
                    reference, place or Place(), node.path if path is None else path, self._modules
                )
                if needed is node and place and place.has_self:
                    continue
                if needed is node:
                    raise error("Cycle", f"{node} refers to itself.", reference.span)
                if isinstance(needed, nodes.OutputNode) and needed.block.deprecated:
                    self._warn_of(needed.block.deprecated, node, reference)
                if needed:
                    node.needs.append(needed)
                    waits.setdefault((needed, reference.selector), reference)
        return list(waits.values())

    def _warn_of(self, advice: str, user: nodes.Node, reference: Reference) -> None:
        if not (isinstance(user, nodes.OutputNode) and user.block.deprecated):
            self.warnings.append(Diagnostic("Deprecated value used", advice, reference.span, warning=True))

    def _link_validation(self, node: nodes.ValidationNode) -> None:
        """Rules see variables before they are checked, so that two may mention each other."""
        program = self._modules[node.path]
        waits = []
        for reference in _of_rules(node.block.validations):
            variable = (
                program.module.variables.get(reference.names[1]) if reference.names[0] == "var" else None
            )
            if variable:
                names = nodes.VariableNode.names_of(variable)
                node.needs.append(program.nodes[names])
                waits.append(reference._replace(names=names))
            else:
                waits += self._follow(node, [reference])
        node.references = waits

    def _link_import(self, node: nodes.ImportNode) -> None:
        block = node.block
        expressions = [block.identifier, *(key for _, key in block.steps if key)]
        references = [r._replace(selector=None) for expression in expressions for r in expression.references]
        node.references = [
            *self._follow(node, block.for_each.references if block.for_each else ()),
            *self._follow(node, references, Place.inside(model.Repetition(for_each=block.for_each))),
        ]
        resource = self._resources.get(block.target.address().block)
        if resource and block.provider and block.provider[0] != resource.block.provider:
            detail = f"{block.target} uses {resource.block.provider}. Name the provider in its block."
            self._problems.add("Invalid import provider argument", detail, block.provider[1])
        elif resource:
            resource.imports.append(node)
            resource.needs.append(node)
        else:
            detail = f"Declare {block.target} before importing into it."
            self._problems.add("Configuration for import target does not exist", detail, block.target_span)

    def _link_resource(self, node: nodes.ResourceNode) -> None:
        block, lifecycle = node.block, node.block.lifecycle
        place = Place.inside(block.repetition)._replace(check=block.check)
        shared = self._follow(node, _before_expansion(block))
        own = [*node.body.references, *_of_rules(lifecycle.preconditions)]
        for trigger in lifecycle.replace_triggered_by:
            selector = trigger.reference.selector
            own += [*(selector.references if selector else ()), trigger.reference]
        waits = self._follow(node, own, place)
        waits += self._follow(node, _of_rules(lifecycle.postconditions), place._replace(has_self=True))
        for provisioner in node.provisioners:
            inside = place._replace(has_self=True, on_destroy=provisioner.block.on_destroy)
            waits += self._follow(node, provisioner.references, inside)
        if block.mode != MANAGED:
            # Whether it can be read at plan depends on every instance of what it refers to.
            waits += [r._replace(selector=None) for r in waits if r.selector and r.names[0] != "module"]
        node.references = shared + [reference for reference in waits if not reference.selector]
        node.instance_references = [reference for reference in waits if reference.selector]

    def _link_close(self, close: nodes.CloseNode) -> None:
        program = self._modules[close.path]
        for node in program.nodes.values():
            if isinstance(node, nodes.CallNode):
                close.needs.append(self._modules[(*node.path, node.block.name)].nodes[nodes.CLOSE])
            elif isinstance(node, nodes.OutputNode) or (
                isinstance(node, nodes.ResourceNode) and not node.block.check
            ):
                close.needs.append(node)
            else:
                continue
            program.contents.append(node)


def _of_rules(rules: Iterable[model.Condition]) -> list[Reference]:
    return [reference for rule in rules for reference in rule.references]


def _before_expansion(block: model.Resource | model.ModuleCall) -> list[Reference]:
    expression = block.repetition.expression
    return [*block.depends_on, *(expression.references if expression else ())]
