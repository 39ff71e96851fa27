"""What a VM's schema alone does not say about its plan."""

from __future__ import annotations

from collections.abc import Iterator

from ....lang.diagnostics import Diagnostic, error
from ....lang.values import UNKNOWN
from ...native import Record, is_known, problem
from .. import metadata
from ..api import power
from ..slots import Slot, check_address
from . import nics
from .changes import needs_stop, stop_refused

# What the real provider stores for a source that an import cannot tell.
IMPORTED = "DEFAULT_IMPORTED_VALUE"
SOURCES = ("vapp_template_id", "catalog_name", "template_name")

# A VM that already has these is managed; they cannot be set or changed.
_UNSUPPORTED = {
    "copy_from_vm_id": "Create the VM from a template.",
    "boot_image": "Create the VM from a template.",
    "boot_image_id": "Create the VM from a template.",
    "disk": "To leave independent disks as they are, list them as they are or add disk to ignore_changes.",
}
_SIZED_BY_POLICY = (
    "cpus",
    "cpu_cores",
    "memory",
    *(
        f"{resource}_{part}"
        for resource in ("cpu", "memory")
        for part in ("reservation", "limit", "shares", "priority")
    ),
)


def check(config: Record) -> Iterator[Diagnostic]:
    yield from metadata.check(config)
    if nics.is_listed(config["network"]):
        yield from nics.check(config["network"])
    sources = [config[name] for name in SOURCES]
    if is_known(sources) and IMPORTED not in sources and sources[0] and any(sources[1:]):
        detail = 'Use "vapp_template_id", or "catalog_name" with "template_name", not both.'
        yield problem("Conflicting arguments", detail, "vapp_template_id")
    if is_known(overrides := config["override_template_disk"]):
        for position, disk in enumerate(overrides):
            yield from check_address(disk, "override_template_disk", position)
        if len(set(map(Slot.of, overrides))) < len(overrides):
            yield problem(
                "Invalid disk address", "Two blocks override the same disk.", "override_template_disk"
            )


def adjust(prior: Record | None, planned: Record, config: Record) -> None:
    for name, advice in _UNSUPPORTED.items():
        if (planned[name] or None) != ((prior or {}).get(name) or None):
            detail = f'The built-in provider cannot set or change "{name}". {advice}'
            raise error("Unsupported argument", detail, attribute=(name,))
    if prior is None:
        _check_new(planned)
        _check_cores(planned)
        return
    metadata.adjust(prior, planned)
    if nics.is_listed(planned["network"]):
        nics.adjust(prior["network"], planned["network"], config["network"])
    if prior["imported"]:
        _forgive_import(prior, planned)
    consequences = {
        "power_on": ("status", "status_text"),
        "set_extra_config": ("extra_config",),
        "storage_profile": ("internal_disk",),
        "sizing_policy_id": _SIZED_BY_POLICY,
        "cpu_priority": ("cpu_shares",),
        "memory_priority": ("memory_shares",),
    }
    for cause, effects in consequences.items():
        if (planned[cause] or None) != (prior[cause] or None):
            planned.update({name: UNKNOWN for name in effects if config[name] is None})
    if any(planned[name] != prior[name] for name in ("cpus", "cpu_cores")):
        _check_cores(planned)


def refuse_forbidden_stop(prior: Record, planned: Record) -> None:
    guarded = planned["prevent_update_power_off"] is True and prior["status"] == power.POWERED_ON
    if guarded and (reasons := needs_stop(prior, planned)):
        raise stop_refused(planned, reasons)


def _check_new(planned: Record) -> None:
    template_id, catalog, template = (planned[name] for name in SOURCES)
    if IMPORTED in (template_id, catalog, template):
        detail = "The VM was imported and its source is ignored or unknown, so it cannot be created again."
        raise error("The VM's template is not known", detail)
    if not template_id and not (catalog and template):
        detail = 'Set "vapp_template_id", or "catalog_name" and "template_name". Empty VMs are not supported.'
        raise error("The VM has no template", detail)


def _check_cores(planned: Record) -> None:
    """Cloud Director would say so only after the VM was stopped for the change."""
    cpus, cores = planned["cpus"], planned["cpu_cores"]
    if is_known(cpus, cores) and cpus and cores and cpus % cores:
        detail = f'"cpus" must be a multiple of "cpu_cores", which is {cores}.'
        raise error("Invalid argument", detail, attribute=("cpus",))


def _forgive_import(prior: Record, planned: Record) -> None:
    """An import cannot tell these, so they are no change by themselves."""
    planned["consolidate_disks_on_create"] = prior["consolidate_disks_on_create"]
    untold = {name: prior[name] for name in ("accept_all_eulas", "prevent_update_power_off")}
    if planned | untold == prior:
        planned.update(untold)
