"""Makes a plan."""

from __future__ import annotations

from dataclasses import replace

from ...config.addresses import DATA, Address, Target, unkeyed
from ...lang.diagnostics import Diagnostic, Problems, error
from ...lang.equality import equals
from ...lang.values import Null, Value
from ...state.model import Slot
from .. import objects
from ..plan import DELETING, Action, Change, Mode, OutputChange, Plan, PlanOptions, Reason
from ..program.program import Program
from ..walk.scope import Expansion
from ..walk.walk import Runtime
from .moves import Moves
from .placement import Placements
from .targets import Targeting
from .walk import Forced, PlanWalk


def fill_plan(plan: Plan, program: Program, runtime: Runtime) -> None:
    """Given a plan that holds only its inputs and a copy of the stored state."""
    options = plan.options
    if plan.state.intents:
        _recover(plan, program, runtime)
    moves = Moves(program.configuration)
    former = moves.apply(plan.state, plan.warnings)
    targeting = Targeting(program, options, plan.state)
    _refuse_untargeted_moves(former, targeting)
    forced = {address: Forced(Reason.REQUESTED) for address in options.replace}
    walk = _walk(PlanWalk(program, runtime, plan, targeting, forced, options.refresh), plan, targeting)
    plan.drift = sorted(walk.refresher.drift, key=_by_address)
    # A parent that is replaced or gone takes its children with it, which shows once it has been planned.
    while True:
        placements = Placements(walk)
        lost, impostors = placements.lost_with_their_parent(), placements.impostors(plan.drift)
        if not lost and not impostors:
            break
        for change in impostors:
            del plan.state.objects[change.slot]
            detail = (
                f"{change.slot} was in an object that is gone. What is there now belongs to someone else."
            )
            plan.warnings.append(Diagnostic("An object is gone", detail, warning=True))
        forced |= {child: Forced(Reason.PARENT_REPLACED, parent) for child, parent in lost.items()}
        plan.warnings += walk.warnings
        imported = {slot: change.importing for slot, change in walk.changes.items()}
        walk = _walk(PlanWalk(program, runtime, plan, targeting, forced, False), plan, targeting)
        for slot, change in walk.changes.items():
            change.importing = imported.get(slot)
    moves.refuse_declared_sources(walk.declared)
    plan.changes = sorted(walk.changes.values(), key=_by_address)
    for change in plan.changes if options.mode != Mode.DESTROY else ():
        change.moved_from = former.get(change.slot.address)
        if change.moved_from and change.reason == Reason.NO_RESOURCE:
            change.reason = Reason.NO_MOVE_TARGET
    _check(plan, program, walk, targeting)
    plan.orders = placements.orders(plan.changes, plan.warnings)
    plan.casualties = placements.casualties()
    if listing := "".join(f"\n  {address}, in {parent}" for address, parent in plan.casualties):
        detail = f"The plan does not delete these, but it deletes what they are in:{listing}"
        plan.warnings.append(Diagnostic("More will be lost than the plan shows", detail, warning=True))
    plan.outputs = _output_changes(plan, program, walk)
    plan.warnings = list(dict.fromkeys([*plan.warnings, *walk.warnings]))


def _by_address(change: Change) -> tuple[object, ...]:
    return change.slot.address.order(), change.slot.deposed


def _recover(plan: Plan, program: Program, runtime: Runtime) -> None:
    options = PlanOptions(Mode.REFRESH_ONLY)
    everything = Targeting(program, options, plan.state)
    looking = PlanWalk(program, runtime, replace(plan, options=options), everything, {}, False)
    for address, intent in list(plan.state.intents.items()):
        looking.scheduler.spawn(looking.refresher.recover(address, intent))
    looking.run()
    plan.warnings += looking.warnings


def _refuse_untargeted_moves(former: dict[Address, Address], targeting: Targeting) -> None:
    missed = sorted(str(address) for address in former if not targeting.covers(address))
    if missed:
        detail = f"These instances have moved, so the targets must include them: {', '.join(missed)}."
        raise error("Moved resource instances excluded by targeting", detail)


def _walk(walk: PlanWalk, plan: Plan, targeting: Targeting) -> PlanWalk:
    """Evaluate what is declared, then deal with the objects that nothing declares."""
    mode = plan.options.mode
    covered = [slot for slot in plan.state.objects if targeting.covers(slot.address)]
    for slot in covered:
        walk.refresher.start(slot)
    if mode != Mode.DESTROY:
        walk.start_everything()
    elif plan.options.refresh and not plan.options.targets:
        for name in plan.variables:
            walk.root.cell(("var", name))
    forgetting = _forgetting(walk.program)

    def plan_leftovers() -> None:
        for slot in covered:
            if mode == Mode.DESTROY or slot.deposed or slot.address not in walk.declared:
                walk.scheduler.spawn(_plan_leftover(walk, plan, slot, forgetting))

    walk.run(plan_leftovers)
    return walk


async def _plan_leftover(walk: PlanWalk, plan: Plan, slot: Slot, forgetting: set[Target]) -> None:
    address, mode = slot.address, plan.options.mode
    if address.mode == DATA:
        if mode != Mode.DESTROY:
            plan.state.objects.pop(slot, None)
        return
    before = await walk.refresher.current(slot)
    if before is None or mode == Mode.REFRESH_ONLY:
        return
    stored, node = plan.state.objects[slot], walk.program.resources.get(address.block)
    provider = walk.refresher.provider_of(slot, stored)
    change = (
        node.change(slot, Action.DELETE, before)
        if node
        else Change(slot, Action.DELETE, provider, before, None)
    )
    change.holds_data = (await walk.resource_type(provider, address.type)).holds_data
    change.create_before_destroy = mode == Mode.NORMAL and (
        change.create_before_destroy or stored.create_before_destroy or bool(slot.deposed)
    )
    if mode == Mode.NORMAL and not slot.deposed:
        change.reason = _why_deleted(walk, address)
    if node is None and address.block.is_named_by(forgetting):
        change.action = Action.FORGET
    walk.changes[slot] = change


def _why_deleted(walk: PlanWalk, address: Address) -> Reason:
    module, node = walk.modules.get(address.module), walk.program.resources.get(address.block)
    if module is None:
        return Reason.NO_MODULE
    if node is None or node.names not in module.cells:
        return Reason.NO_RESOURCE
    expansion: Expansion = module.cells[node.names].value
    if expansion.shape == "count" and isinstance(address.key, int):
        return Reason.COUNT_INDEX
    return (
        Reason.EACH_KEY
        if expansion.shape == "for_each" and isinstance(address.key, str)
        else Reason.WRONG_REPETITION
    )


def _forgetting(program: Program) -> set[Target]:
    """What the removed blocks with `destroy = false` name, from the root."""
    return {
        removed.target._replace(module=unkeyed(path) + removed.target.module)
        for path, module in program.configuration.modules.items()
        for removed in module.removed
        if not removed.destroy
    }


def _check(plan: Plan, program: Program, walk: PlanWalk, targeting: Targeting) -> None:
    problems = Problems()
    for change in plan.changes:
        if change.action in DELETING and not change.slot.deposed:
            node = program.resources.get(change.slot.address.block)
            if node and node.block.lifecycle.prevent_destroy:
                detail = f"{change.slot} has lifecycle.prevent_destroy set, but the plan would destroy it."
                problems.add("Instance cannot be destroyed", detail, node.span)
    for address, (_, span) in walk.wanted_imports.items():
        if address not in walk.declared and targeting.covers(address):
            problems.add(
                "Configuration for import target does not exist", f"{address} is not declared.", span
            )
    problems.check()
    for address in plan.options.replace:
        if address not in walk.declared:
            detail = f"{address} is not an instance in the configuration, so the request has no effect."
            plan.warnings.append(Diagnostic("Nothing to replace", detail, warning=True))
    if plan.options.targets:
        detail = "The plan holds only the targets and what goes with them. Other changes may be pending."
        plan.warnings.append(Diagnostic("Resource targeting is in effect", detail, warning=True))


def _output_changes(plan: Plan, program: Program, walk: PlanWalk) -> dict[str, OutputChange]:
    changes = {}
    declared = program.configuration.root.outputs
    destroying = plan.options.mode == Mode.DESTROY and not plan.options.targets
    for name in sorted(plan.state.outputs.keys() | walk.outputs.keys()):
        stored = plan.state.outputs.get(name)
        before = objects.output_value(stored) if stored else None
        was_sensitive = bool(stored and stored.sensitive)
        if name in walk.outputs:
            after, sensitive = walk.outputs[name], declared[name].sensitive
            changes[name] = OutputChange(
                _output_action(before, after, was_sensitive == sensitive),
                before,
                after,
                was_sensitive,
                sensitive,
            )
        elif name not in declared or destroying:
            changes[name] = OutputChange(Action.DELETE, before, None, was_sensitive, False)
    return changes


def _output_action(before: Value | None, after: Value, same_marking: bool) -> Action:
    if before is None:
        return Action.NO_OP if isinstance(after, Null) else Action.CREATE
    return Action.NO_OP if same_marking and equals(before, after) is True else Action.UPDATE
