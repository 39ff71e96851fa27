"""Applies a plan to the state that it was made from."""

from __future__ import annotations

from ...config.addresses import DATA
from ...lang.diagnostics import Diagnostic, GroundworkError
from ...lang.values import Null, Value, is_wholly_known
from ...state.store import Store
from .. import objects
from ..plan import BUILDING, DELETING, Action, Mode, Plan, Reason
from ..planning.targets import Targeting
from ..program.program import Program
from ..walk.walk import Runtime
from .walk import ApplyWalk


def apply_plan(plan: Plan, program: Program, runtime: Runtime, store: Store) -> list[Diagnostic]:
    """Returns the warnings. Whatever happens, the state holds all that was done."""
    state = store.state = plan.state.copy()
    for change in plan.changes:
        if change.action == Action.FORGET:
            del state.objects[change.slot]
    outputs = {name: output.after for name, output in plan.outputs.items()}
    steps = sum(
        (c.action in BUILDING and c.reason != Reason.CHECK) + (c.action in DELETING) for c in plan.changes
    )
    walk = None
    if steps or (plan.has_changes and plan.options.mode == Mode.NORMAL):
        walk = ApplyWalk(program, runtime, plan, store)
    try:
        if walk:
            runtime.observer.applying(steps)
            walk.run()
            if walk.undone():
                raise GroundworkError(walk.stuck())
        if plan.options.mode == Mode.DESTROY:
            targeting = Targeting(program, plan.options, plan.state)
            for slot in [s for s in state.objects if s.address.mode == DATA and targeting.covers(s.address)]:
                del state.objects[slot]
    finally:
        _record_outputs(outputs | (walk.outputs if walk else {}), program, store)
        store.commit()
    return list(dict.fromkeys(walk.warnings)) if walk else []


def _record_outputs(outputs: dict[str, Value | None], program: Program, store: Store) -> None:
    for name, value in outputs.items():
        if value is None or isinstance(value, Null):
            store.state.outputs.pop(name, None)
        elif is_wholly_known(value):
            sensitive = program.configuration.root.outputs[name].sensitive
            store.state.outputs[name] = objects.stored_output(value, sensitive)
