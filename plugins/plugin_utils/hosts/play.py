"""The hosts as a running play takes them, and as a person reads them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ..lang.diagnostics import did_you_mean, error
from ..state.model import Json
from .build import lacks_address
from .groups import CLUSTER, flattened
from .mapping import HostMapping
from .model import Inventory
from .names import EVERY_HOST

CONFIGURED = "groundwork_configured"


def for_play(inventory: Inventory, mapping: HostMapping, configure: Sequence[str] | None) -> dict[str, Json]:
    known = inventory.groups.keys() | inventory.hosts.keys()
    for name in configure or ():
        if inventory.hosts and name not in known:
            raise error(
                "Nothing of that name to configure",
                f'The state has no group or host "{name}".{did_you_mean(name, known)}',
            )
    wanted = {*mapping.groups, CLUSTER} if configure is None else set(configure)
    hosts = flattened(inventory)
    configured = [host for host in hosts if not wanted.isdisjoint((host["name"], *host["groups"]))]
    for host in configured:
        if lacks_address(inventory.hosts[host["name"]]):
            raise error(
                "A host to configure has no address",
                f"State holds no address for {host['name']} ({host['variables']['groundwork_address']}). "
                "Power it on and apply again, give its `host` in groundwork_ssh, or leave it out of "
                "groundwork_configure.",
            )
        host["groups"].append(CONFIGURED)
    return {
        "hosts": hosts,
        "configured": [host["name"] for host in configured],
        "summary": [line for host in hosts for line in _described(host)],
    }


def _described(host: Json) -> Iterator[str]:
    variables = host["variables"]
    groups = ", ".join(name for name in host["groups"] if name not in (EVERY_HOST, CONFIGURED))
    yield f"{host['name']}  {variables.get('ansible_host', 'no address')}  {groups}".rstrip()
    for disk in variables.get("groundwork_disks", ()):
        size = f"{disk['size_mb']} MB" if disk["size_mb"] else "unknown size"
        yield f"    {disk['bus']}:{disk['unit']:<2} {size:>12}  {disk['address'] or ''}".rstrip()
