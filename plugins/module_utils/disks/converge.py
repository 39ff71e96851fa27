"""Read, plan, run: the module's whole job, from its arguments to its result."""

from __future__ import annotations

import difflib
import fcntl
import os
from collections.abc import Mapping, Sequence
from typing import Any

from .errors import DiskError
from .execute import execute
from .facts import Facts, read_facts
from .layout import MIB, read_layout
from .node import Node
from .plan import DiskPlan, Plan, make_plan
from .steps import Step

_LOCK = "/run/groundwork-disks.lock"


def converge(
    node: Node,
    layout: Sequence[Mapping[str, Any]],
    inventory: Sequence[Mapping[str, Any]],
    wait: float,
    check_mode: bool,
) -> dict[str, Any]:
    """The result has `failed` and `msg` after a refusal or a failure."""
    result: dict[str, Any] = {"changed": False, "disks": [], "actions": []}
    try:
        declared = read_layout(layout, inventory)
        if not declared:
            return result
        if os.geteuid() != 0:
            raise DiskError("laying out disks needs root: set `become: true`")
        with node.path(_LOCK).open("w") as lock:
            # A run whose connection dropped may still be at work.
            fcntl.flock(lock, fcntl.LOCK_EX)
            facts = read_facts(node, declared, wait)
            plan = make_plan(facts)
            if plan.refusals:
                result["wipe_tokens"] = plan.wipe_tokens
                raise DiskError("\n".join(plan.refusals))
            result["warnings"] = plan.warnings
            result["disks"] = [_describe(disk) for disk in plan.disks]
            for disk in plan.disks:
                _run(
                    node,
                    f"{disk.found.declared.name} ({disk.found.disk.path})",
                    disk.steps,
                    check_mode,
                    result,
                )
            _run(node, "systemd", plan.closing, check_mode, result)
            result["diff"] = {"prepared": _diff(facts, plan, result["actions"])}
    except (DiskError, OSError) as error:
        outcome = (
            "Stopped part-way; the next run carries on." if result["changed"] else "Nothing was changed."
        )
        result.update(failed=True, msg=_printable(f"{error}\n{outcome}"))
    return result


def _run(node: Node, subject: str, steps: Sequence[Step], check_mode: bool, result: dict[str, Any]) -> None:
    for step in steps:
        result["changed"] = True
        if not check_mode:
            try:
                execute(node, step)
            except (DiskError, OSError) as error:
                raise DiskError(f"{subject}: {error}") from error
        if step.summary:
            result["actions"].append(f"{subject}: {step.summary}")


def _describe(disk: DiskPlan) -> dict[str, Any]:
    declared = disk.found.declared
    return {
        "bus": None if declared.unit is None else declared.bus,
        "unit": declared.unit,
        "serial": declared.serial,
        "disk": disk.found.disk.path,
        "device": f"/dev/{disk.device}",
        "size_mb": disk.found.disk.size // MIB,
        "fstype": disk.volume.fstype,
        "uuid": disk.volume.uuid,
        "mount": declared.mount,
    }


def _diff(facts: Facts, plan: Plan, actions: Sequence[str]) -> str:
    # No context lines: those of network shares can hold passwords.
    before, after = ([line.rstrip("\n") for line in table.lines] for table in (facts.fstab, plan.fstab))
    lines = difflib.unified_diff(before, after, "/etc/fstab", "/etc/fstab", n=0, lineterm="")
    return _printable("".join(f"{line}\n" for line in (*actions, *lines)))


def _printable(text: str) -> str:
    """File names need not be UTF-8, but a module's result must be."""
    return text.encode("utf-8", "replace").decode()
