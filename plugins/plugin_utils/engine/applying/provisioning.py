"""Runs an instance's provisioners."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from ...lang.diagnostics import GroundworkError, error
from ...lang.values import Object, has_marks, is_wholly_known
from ...state.model import Slot
from .. import objects
from ..program.nodes import CompiledProvisioner
from ..walk.scope import Scope
from ..walk.walk import Walk
from ..walk.workers import Call


async def provision(walk: Walk, steps: Iterable[CompiledProvisioner], scope: Scope, slot: Slot) -> None:
    for step in steps:
        config = step.body.evaluate(scope)
        connection = step.connection.evaluate(scope) if step.connection else None
        if not is_wholly_known(config) or (connection and not is_wholly_known(connection)):
            raise error(
                "Invalid provisioner arguments",
                "They refer to an instance that is not there yet.",
                step.block.span,
            )
        if connection:
            walk.runtime.learn_secret(connection)
        try:
            await walk.workers.call(slot, "provision", partial(_run, walk, step, config, connection), True)
        except GroundworkError as problem:
            located = step.body.locate(problem).at(step.block.span, str(slot))
            if has_marks(config):
                detail = "The details are hidden, because its arguments hold a sensitive or ephemeral value."
                located = error(f"{step.block.type} provisioner error", detail).at(step.block.span, str(slot))
            if not step.block.continues_on_failure:
                raise located from None
            walk.warn(located)


def _run(
    walk: Walk, step: CompiledProvisioner, config: Object, connection: Object | None, call: Call
) -> None:
    call.prefix = f"({step.block.type}) "
    if has_marks(config):
        call.note("output is suppressed, because the arguments hold a sensitive or ephemeral value")
        call.quiet = True
    settings = objects.plain(connection) if connection else None
    step.provisioner.run(objects.plain(config), settings, walk.runtime.surroundings, call)
