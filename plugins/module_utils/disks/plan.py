"""One plan for all of a node's disks. A single refusal means that nothing is run."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from .contents import Volume
from .errors import DiskError
from .facts import DiskFacts, Facts
from .fstab import Fstab
from .node import missing_tool
from .plan_mount import RELOAD_SYSTEMD, plan_mount, plan_swap
from .plan_volume import NeedsConsent, plan_volume
from .steps import Step


@dataclass(frozen=True)
class DiskPlan:
    found: DiskFacts
    volume: Volume
    device: str
    steps: tuple[Step, ...]


@dataclass
class Plan:
    fstab: Fstab  # as it will be
    disks: list[DiskPlan] = field(default_factory=list)  # in running order
    closing: list[Step] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    wipe_tokens: dict[str, str] = field(default_factory=dict)

    @property
    def steps(self) -> list[Step]:
        return [step for disk in self.disks for step in disk.steps] + self.closing


def make_plan(facts: Facts) -> Plan:
    plan = Plan(facts.fstab)
    folders = Counter(found.folder.path for found in facts.disks if found.folder)
    plan.refusals += [
        f"{count} disks are declared for {path}" for path, count in folders.items() if count > 1
    ]
    if plan.refusals:
        return plan
    # A folder is mounted before those inside it.
    for found in sorted(facts.disks, key=lambda found: found.folder.path.count("/") if found.folder else 0):
        try:
            _add_disk(plan, facts, found)
        except DiskError as refusal:
            plan.refusals.append(f"{found.declared.name} ({found.disk.path}): {refusal}")
            if isinstance(refusal, NeedsConsent):
                plan.wipe_tokens[found.declared.name] = refusal.token
    if facts.systemd and plan.fstab != facts.fstab:
        plan.closing.append(RELOAD_SYSTEMD)
    needed = {tool for step in plan.steps for tool in step.tools}
    plan.refusals += map(missing_tool, sorted(needed - facts.tools))
    return plan


def _add_disk(plan: Plan, facts: Facts, found: DiskFacts) -> None:
    planned = plan_volume(facts, found)
    if found.folder:
        use = plan_mount(facts, found, found.folder, planned, plan.fstab)
    else:
        use = plan_swap(facts, found, planned, plan.fstab)
    plan.fstab = use.fstab
    plan.warnings += [f"{found.declared.name} {warning}" for warning in planned.warnings + use.warnings]
    steps = (*use.before_format, *planned.steps, *use.steps, *planned.once_mounted)
    plan.disks.append(DiskPlan(found, planned.volume, planned.device, steps))
