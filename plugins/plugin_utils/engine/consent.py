"""Refuses a plan that would lose data without the operator's word."""

from __future__ import annotations

from collections.abc import Sequence

from ..config.patterns import AddressPattern
from ..lang.diagnostics import error
from .plan import DELETING, Action, Change, Plan

_VERBS = {Action.DELETE: "delete", Action.UPDATE: "wipe"}


def unconsented(plan: Plan, allowed: Sequence[AddressPattern]) -> list[Change]:
    """The deletions, replacements and wipes of objects that can hold data, and that no pattern covers."""
    return [
        change
        for change in plan.changes
        if (change.wipes or (change.holds_data and change.action in DELETING))
        and not any(pattern.matches(change.slot.address) for pattern in allowed)
    ]


def require_consent(plan: Plan, allowed: Sequence[AddressPattern]) -> None:
    lines = [f"{_VERBS.get(change.action, 'replace')} {change.slot}" for change in unconsented(plan, allowed)]
    lines += [
        f"lose {address} with {parent}"
        for address, parent in plan.casualties
        if not any(pattern.matches(address) for pattern in allowed)
    ]
    if listing := "".join(f"\n  {line}" for line in lines):
        raise error(
            "The plan would destroy data",
            f"Nothing was changed. These can hold data:{listing}\n\n"
            "To go ahead, list their addresses in allow_destroy, or set it to true.",
        )


def refuse_deletions(plan: Plan) -> None:
    """Whatever they hold. Replacements get through."""
    if listing := "".join(
        f"\n  delete {change.slot}" for change in plan.changes if change.action == Action.DELETE
    ):
        raise error(
            "The plan would delete resources", f"Nothing was changed, since check_destroy is set:{listing}"
        )
