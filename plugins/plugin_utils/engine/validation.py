"""Evaluates each block once with all inputs unknown, so that errors show even where count is zero."""

from __future__ import annotations

from ..config.addresses import Address, Key
from ..config.model import Repetition
from ..config.variables import unknown_value
from ..lang.diagnostics import Diagnostic
from ..lang.values import UNKNOWN, Null, Object, Unknown, Value
from .objects import plain, with_marks
from .program import nodes
from .program.program import Program
from .walk.conditions import enforce
from .walk.scope import ModuleInstance, Scope, Shape
from .walk.walk import Runtime, Walk


def validate(program: Program, runtime: Runtime, timestamp: str) -> list[Diagnostic]:
    """Raises the errors, and returns the warnings."""
    variables = dict.fromkeys(program.configuration.root.variables, UNKNOWN)
    walk = _ValidationWalk(program, runtime, variables, timestamp)
    walk.start_everything()
    for node in list(program.all_nodes()):
        if isinstance(node, nodes.ProviderNode) and node.span:
            walk.scheduler.spawn(walk.settings_of(node))
    walk.run()
    return [*program.warnings, *walk.warnings]


class _ValidationWalk(Walk):
    tolerates_unknown = True
    judges_conditions = False

    def expand(self, repetition: Repetition, scope: Scope) -> tuple[Shape, dict[Key, Value]]:
        shape, _ = super().expand(repetition, scope)
        return ("single" if shape == "single" else "unknown"), {None: UNKNOWN}

    def seen_as(self, node: nodes.VariableNode, value: Value) -> Value:
        return unknown_value(node.block)

    async def settings_of(self, node: nodes.ProviderNode) -> None:
        module: ModuleInstance = await self.only_instance(node.path)
        await module.cell(node.names)

    async def instance(self, node: nodes.ResourceNode, scope: Scope, address: Address) -> Value:
        schema, lifecycle = node.kind.schema, node.block.lifecycle
        config, _ = self.arguments(node, scope)
        for name, attribute in schema.attributes.items():
            if attribute.deprecated and not isinstance(config.items[name], Null):
                span = node.body.span_of((name,))
                self.warnings.append(
                    Diagnostic("Argument is deprecated", attribute.deprecated, span, warning=True)
                )
        value = with_marks(
            Object({name: Unknown(type) for name, type in schema.type.attributes.items()}), node.kind, ()
        )
        if lifecycle.preconditions or lifecycle.postconditions or node.provisioners:
            inside = scope.with_self(node.names, value)
            enforce((*lifecycle.preconditions, *lifecycle.postconditions), inside, None)
            for step in node.provisioners:
                self.report(step.body, step.provisioner.validate(plain(step.body.evaluate(inside))))
                if step.connection:
                    connection = plain(step.connection.evaluate(inside))
                    self.report(step.connection, step.provisioner.validate_connection(connection))
        return value
