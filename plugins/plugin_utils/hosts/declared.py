"""The `ansible_host` and `ansible_group` resources, which say in HCL what the inventory should hold."""

from __future__ import annotations

from collections.abc import Callable

from ..config.addresses import Address
from ..lang.diagnostics import error
from ..state.model import Json
from .model import Group, Host, Inventory
from .resources import Resource, Resources


def add_declared(inventory: Inventory, resources: Resources) -> None:
    """A declared host with a machine's name adds to that machine. Any other is a host of its own."""
    warn = inventory.warnings.append
    declarations: dict[str, Address] = {}
    for resource in _named(resources, "ansible_host", warn):
        name = resource.attributes["name"]
        if declarations.setdefault(name, resource.address) != resource.address:
            raise error(
                "Duplicate host name", f'{declarations[name]} and {resource.address} are both "{name}".'
            )
        host = inventory.hosts.setdefault(name, Host(name, []))
        host.addresses.append(resource.address)
        host.groups += filter(None, resource.attributes.get("groups") or ())
        host.variables |= _variables(resource, warn)
    for resource in _named(resources, "ansible_group", warn):
        group = inventory.groups.setdefault(resource.attributes["name"], Group())
        group.children += filter(None, resource.attributes.get("children") or ())
        group.variables |= _variables(resource, warn)


def _named(resources: Resources, resource_type: str, warn: Callable[[str], None]) -> list[Resource]:
    named = []
    for resource in sorted(resources.of_type(resource_type), key=lambda each: each.address.order()):
        if resource.attributes.get("name"):
            named.append(resource)
        else:
            warn(f"{resource.address} is left out of the inventory, since its name is empty or sensitive.")
    return named


def _variables(resource: Resource, warn: Callable[[str], None]) -> dict[str, Json]:
    shown = {
        name: value
        for name, value in (resource.attributes.get("variables") or {}).items()
        if value is not None
    }
    if any(path[:1] == ("variables",) for path in resource.stored.sensitive):
        warn(f"The sensitive variables of {resource.address} are left out of the inventory.")
    return shown
