"""A plan, and what applying it did, for people."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..config.addresses import DATA, MANAGED, key_text, module_text
from ..engine.objects import plain
from ..engine.plan import CREATING, DELETING, Action, Change, Mode, Order, Plan, Reason
from ..lang.values import NO_MARKS, SENSITIVE, Unknown, is_null, mark
from ..state.model import Slot
from .diff import Differ, symbol
from .log import log_plan
from .schemas import kind_for
from .secrets import Secrets
from .style import BOLD, GREEN, RED, one_line, paint


class _Wording(NamedTuple):
    sign: str
    legend: str
    fate: str


ACTIONS = {
    Action.CREATE: _Wording("+", "create", "will be created"),
    Action.UPDATE: _Wording("~", "update in-place", "will be updated in-place"),
    Action.DELETE: _Wording("-", "destroy", "will be destroyed"),
    Action.DELETE_THEN_CREATE: _Wording("-/+", "destroy and then create replacement", "must be replaced"),
    Action.CREATE_THEN_DELETE: _Wording("+/-", "create replacement and then destroy", "must be replaced"),
    Action.READ: _Wording("<=", "read (data resources)", "will be read during apply"),
    Action.FORGET: _Wording(".", "forget", "will no longer be managed, but will not be destroyed"),
}
_FATES = {
    Reason.TAINTED: "is tainted, so must be replaced",
    Reason.REQUESTED: "will be replaced, as requested",
    Reason.TRIGGERED: "will be replaced due to changes in replace_triggered_by",
}


class Counts(NamedTuple):
    added: int
    changed: int
    destroyed: int
    imported: int


def summary_counts(plan: Plan) -> Counts:
    managed = [change for change in plan.changes if change.slot.address.mode == MANAGED]
    return Counts(
        sum(change.action in CREATING for change in managed),
        sum(change.action == Action.UPDATE for change in managed),
        sum(change.action in DELETING for change in managed),
        sum(change.importing is not None for change in managed),
    )


def render_result(plan: Plan) -> str:
    """The line that follows a complete apply."""
    added, changed, destroyed, imported = summary_counts(plan)
    if plan.options.mode == Mode.DESTROY:
        return f"Destroy complete! Resources: {destroyed} destroyed."
    imports = f"{imported} imported, " if imported else ""
    return f"Apply complete! Resources: {imports}{added} added, {changed} changed, {destroyed} destroyed."


def render_plan(plan: Plan, secrets: Secrets, *, color: bool = False) -> str:
    secrets.learn_plan(plan)
    log_plan(plan)
    return "\n\n".join(_PlanText(plan, secrets, color).paragraphs()) + "\n"


class _PlanText:
    def __init__(self, plan: Plan, secrets: Secrets, color: bool) -> None:
        self._plan = plan
        self._secrets = secrets
        self._color = color
        self._differ = Differ(secrets, color)
        self._orders: dict[Slot, list[Order]] = {}
        for order in plan.orders:
            if order.why:
                self._orders.setdefault(order.then.slot, []).append(order)

    def paragraphs(self) -> Iterator[str]:
        plan, refreshing = self._plan, self._plan.options.mode == Mode.REFRESH_ONLY
        if not plan.has_changes:
            yield self._no_changes()
            return
        changes = [
            change
            for change in plan.changes
            if (change.action != Action.NO_OP or change.moved_from or change.importing is not None)
            and not (change.slot.address.mode == DATA and change.action == Action.DELETE)
        ]
        planned = {change.slot: change for change in changes}
        if drift := [item for item in plan.drift if refreshing or _explains(item, planned.get(item.slot))]:
            yield f"{self._bold('Note:')} Objects have changed outside of Groundwork since the last apply."
            yield from map(self._drift, drift)
        if refreshing:
            yield "This is a refresh-only plan: applying it changes the state, and no real object."
        if changes:
            yield from self._actions(changes)
        if outputs := list(self._outputs()):
            yield "\n".join(["Changes to Outputs:", *outputs])
            if not changes and not refreshing:
                yield "Applying this plan saves these values to the state, and changes no infrastructure."

    def _bold(self, text: str) -> str:
        return paint(text, BOLD, self._color)

    def _no_changes(self) -> str:
        reason = {
            Mode.NORMAL: "Your infrastructure matches the configuration.",
            Mode.DESTROY: "No objects need to be destroyed.",
            Mode.REFRESH_ONLY: "Your infrastructure still matches the state.",
        }[self._plan.options.mode]
        return f"{paint('No changes.', f'{BOLD};{GREEN}', self._color)} {self._bold(reason)}"

    def _actions(self, changes: list[Change]) -> Iterator[str]:
        used = {change.action for change in changes}
        legend = [
            f"{symbol(words.sign, self._color)} {words.legend}"
            for action, words in ACTIONS.items()
            if action in used
        ]
        if legend:
            yield "\n".join(["Resource actions are indicated with the following symbols:", *legend])
        yield "Groundwork will perform the following actions:"
        yield from map(self._change, changes)
        added, changed, destroyed, imported = summary_counts(self._plan)
        imports = f"{imported} to import, " if imported else ""
        yield f"{self._bold('Plan:')} {imports}{added} to add, {changed} to change, {destroyed} to destroy."

    def _change(self, change: Change) -> str:
        name, moved_from = str(change.slot), change.moved_from
        sign, remarks = " ", list(_reasons(change))
        if change.action in ACTIONS:
            sign, _, fate = ACTIONS[change.action]
            headline = f"{name} {_FATES.get(change.reason, fate)}"
        elif change.importing is not None:
            headline = f"{name} will be imported"
        else:
            headline, moved_from = f"{moved_from} has moved to {name}", None
        if moved_from:
            remarks.append(f"moved from {moved_from}")
        if change.importing is not None and change.action != Action.NO_OP:
            remarks.append(f'imported from "{self._secrets.redact(change.importing)}"')
        for first, then, why in self._orders.get(change.slot, ()):
            other = f"{first.slot} is {'destroyed' if first.deletes else 'created'}"
            remarks.append(f"{'destroyed' if then.deletes else 'created'} after {other}: {why}")
        return self._resource(change, sign, headline, remarks)

    def _drift(self, change: Change) -> str:
        happened = "has been deleted" if change.action == Action.DELETE else "has changed"
        return self._resource(
            change, "-" if change.action == Action.DELETE else "~", f"{change.slot} {happened}", []
        )

    def _resource(self, change: Change, sign: str, headline: str, remarks: list[str]) -> str:
        address = change.slot.address
        before = None if change.action == Action.READ else change.before
        after = before if change.action == Action.FORGET else change.after
        schema = kind_for(change.provider.source, address).schema
        body = self._differ.resource(
            before, after, schema, change.replace_paths, change.importing is not None
        )
        keyword = "data" if address.mode == DATA else "resource"
        return "\n".join(
            [
                paint(
                    f"  # {one_line(headline)}",
                    f"{BOLD};{RED}" if change.action in DELETING or change.wipes else BOLD,
                    self._color,
                ),
                *(f"  # ({one_line(remark)})" for remark in remarks),
                f'{symbol(sign, self._color)} {keyword} "{address.type}" "{address.name}" {body}',
            ]
        )

    def _outputs(self) -> Iterator[str]:
        changed = {name: item for name, item in self._plan.outputs.items() if item.action != Action.NO_OP}
        width = max(map(len, changed), default=0)
        for name, output in sorted(changed.items()):
            before, after = (
                None if value is None or is_null(value) else mark(value, SENSITIVE if sensitive else NO_MARKS)
                for value, sensitive in (
                    (output.before, output.before_sensitive),
                    (output.after, output.after_sensitive),
                )
            )
            if before is not None or after is not None:
                yield self._differ.assignment(f"{one_line(name):{width}}", before, after)


def _explains(drift: Change, change: Change | None) -> bool:
    """Whether the plan undoes it. Other drift is noise, such as a VM's list of the disks attached since."""
    if change is None or drift.before is None or drift.after is None:
        return change is not None
    if change.after is None:
        return False
    was, now, wanted = (plain(value).items for value in (drift.before, drift.after, change.after))
    return any(
        value != was[name] and value != wanted[name] and not isinstance(wanted[name], Unknown)
        for name, value in now.items()
    )


def _reasons(change: Change) -> Iterator[str]:
    address = change.slot.address
    block = str(address._replace(module=(), key=None))
    if change.slot.deposed:
        yield "left over from a partially-failed replacement of this instance"
    if change.wipes:
        yield "this update erases the data that it holds"
    match change.reason:
        case Reason.PARENT_REPLACED:
            yield f"because it belongs to {change.cause}, which is being destroyed"
        case Reason.TRIGGERED if change.cause:
            yield f"because {change.cause} changes"
        case Reason.NO_RESOURCE if change.action != Action.FORGET:
            yield f"because {block} is not in configuration"
        case Reason.NO_MODULE if change.action != Action.FORGET:
            yield f"because {module_text(address.module)} is not in configuration"
        case Reason.NO_MOVE_TARGET:
            yield f"because {change.moved_from} was moved to {address}, which is not in configuration"
        case Reason.WRONG_REPETITION if address.key is None:
            yield "because resource uses count or for_each"
        case Reason.WRONG_REPETITION:
            yield f"because resource does not use {'count' if isinstance(address.key, int) else 'for_each'}"
        case Reason.COUNT_INDEX:
            yield f"because index {key_text(address.key)} is out of range for count"
        case Reason.EACH_KEY:
            yield f"because key {key_text(address.key)} is not in for_each map"
        case Reason.CONFIG_UNKNOWN:
            yield "config refers to values not yet known"
        case Reason.DEPENDENCY_PENDING:
            yield "depends on a resource or a module with changes pending"
        case Reason.CHECK:
            yield "config will be reloaded to verify a check block"
