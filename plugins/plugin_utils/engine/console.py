"""Evaluates expressions against a configuration and its state, changing nothing."""

from __future__ import annotations

from collections.abc import Mapping

from ..config.addresses import Address
from ..config.variables import collect_values, fit, unknown_value
from ..lang.diagnostics import Diagnostic
from ..lang.expressions import Expression
from ..lang.syntax.tree import Node
from ..lang.values import EPHEMERAL, Value, mark
from ..state.model import Slot, State
from . import objects
from .plan import Plan
from .program.nodes import ResourceNode
from .program.references import Place, node_for
from .project import Project
from .walk.scope import Scope
from .walk.walk import Walk


class StateWalk(Walk):
    """Evaluates only what it is asked for. An instance is as planned, as stored, or else unknown."""

    tolerates_unknown = True
    judges_conditions = False
    planning = False

    def __init__(
        self,
        project: Project,
        state: State,
        variables: Mapping[str, Value],
        planned: Mapping[Slot, Value] = {},
        timestamp: str = "",
    ) -> None:
        super().__init__(project.program(), project.runtime, variables, timestamp)
        self.constants["terraform", "applying"] = mark(False, EPHEMERAL)
        self._state = state
        self._planned = planned

    async def instance(self, node: ResourceNode, scope: Scope, address: Address) -> Value:
        slot = Slot(address)
        value = (
            self._planned[slot]
            if slot in self._planned
            else objects.stored_value(slot, self._state, node.kind)
        )
        self.runtime.learn_secret(value)
        return value


class Console:
    def __init__(self, project: Project, source: State | Plan) -> None:
        """Given a plan, expressions see what it would lead to."""
        self.warnings: list[Diagnostic] = []
        self._project = project
        if isinstance(source, Plan):
            self._state, self._variables, self._timestamp = source.state, source.variables, source.timestamp
            self._planned = {
                change.slot: change.after for change in source.changes if change.after is not None
            }
        else:
            self._state, self._variables, self._timestamp = source, self._known_variables(), ""
            self._planned = {}

    def _known_variables(self) -> dict[str, Value]:
        """A required variable that has no value is unknown, and is not asked for."""
        root, settings = self._project.configuration.root, self._project.settings
        given = collect_values(root, settings.folder, settings.environment, settings.inputs, self.warnings)
        values = {}
        for name, variable in root.variables.items():
            if name in given:
                values[name] = fit(variable, given[name].value, given[name].span)
            else:
                values[name] = (
                    unknown_value(variable) if variable.default is None else fit(variable, None, None)
                )
            settings.learn_secret(values[name])
        return values

    def evaluate(self, node: Node) -> Value:
        """The value, with its marks."""
        expression = Expression(node)
        walk = StateWalk(self._project, self._state, self._variables, self._planned, self._timestamp)
        for reference in expression.references:
            node_for(reference, Place(), (), walk.program.modules)

        async def answer() -> Value:
            scope = Scope(walk.root)
            await walk.wait(expression.references, scope)
            return expression.evaluate(scope)

        result = walk.scheduler.spawn(answer())
        walk.run()
        return result.value
