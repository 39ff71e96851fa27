"""From a state and a mapping to hosts and groups."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ..state.model import Json, State
from .clouds import READERS
from .declared import add_declared
from .groups import assign_groups
from .mapping import HostMapping
from .model import Host, Inventory, Machine
from .names import host_names
from .resources import Resources
from .ssh import Connections

LINEAGE = "groundwork_lineage"
_WARNINGS_SHOWN = 20


def build_inventory(
    state: State,
    mapping: HostMapping,
    folder: Path,
    lineage_of: Callable[[str], str | None] = lambda name: None,
) -> Inventory:
    """`lineage_of` tells from which state a host that Ansible already has came, so that two never merge."""
    inventory = Inventory()
    warnings = inventory.warnings
    resources = Resources(state)
    machines = [machine for read in READERS for machine in read(resources, warnings.append)]
    machines.sort(key=lambda machine: machine.address.order())
    names = host_names(machines, state.lineage, lambda name: lineage_of(name) not in (None, state.lineage))
    for name, machine in zip(names, machines, strict=True):
        inventory.hosts[name] = Host(name, [machine.address], machine, variables=_machine_variables(machine))
    add_declared(inventory, resources)
    if not inventory.hosts and not inventory.groups:
        # Before the first apply, no pattern can be expected to match.
        warnings += mapping.unmatched() if state.objects else ()
        return inventory

    for host in inventory.hosts.values():
        host.variables |= {"groundwork_address": str(host.addresses[0]), LINEAGE: state.lineage}
    assign_groups(inventory, mapping)
    Connections(inventory, mapping.ssh, state.outputs, folder).set_variables()
    warnings += [
        f"{host.name} ({host.addresses[0]}) has no known address, so ssh will look up its name."
        for host in inventory.hosts.values()
        if lacks_address(host)
    ]
    if len(warnings) > _WARNINGS_SHOWN:
        warnings[_WARNINGS_SHOWN:] = [
            f"{len(warnings) - _WARNINGS_SHOWN} more warnings about hosts are not shown."
        ]
    warnings += mapping.unmatched()
    return inventory


def lacks_address(host: Host) -> bool:
    return host.machine is not None and "ansible_host" not in host.variables


def _machine_variables(machine: Machine) -> dict[str, Json]:
    return {
        "groundwork_id": machine.id,
        "groundwork_disks": [disk._asdict() for disk in machine.disks],
        "groundwork_nics": [nic._asdict() for nic in machine.nics],
        "groundwork_metadata": machine.metadata,
        "groundwork_machine": machine.facts,
    }
