"""The lists of objects that the services keep."""

from __future__ import annotations

from typing import NamedTuple
from urllib.parse import quote


class Collection(NamedTuple):
    service: str
    path: str
    # The keys under which one object and a list are wrapped. Glance does not wrap one.
    one: str
    many: str
    # What follows the path to list whole objects.
    detail: str = ""
    microversion: str = ""

    def at(self, *steps: str) -> str:
        return self.path + "".join(f"/{quote(step, safe='')}" for step in steps)

    def under(self, *steps: str, one: str, many: str) -> Collection:
        return Collection(self.service, self.at(*steps), one, many)

    @property
    def noun(self) -> str:
        return self.one.replace("_", " ") or "image"


def _neutron(one: str) -> Collection:
    return Collection("network", f"/{one.replace('_', '-')}s", one, f"{one}s")


def _octavia(one: str) -> Collection:
    return Collection("load-balancer", f"/lbaas/{one}s", one, f"{one}s")


NETWORKS = _neutron("network")
SUBNETS = _neutron("subnet")
ROUTERS = _neutron("router")
PORTS = _neutron("port")
FLOATING_IPS = _neutron("floatingip")
SECURITY_GROUPS = _neutron("security_group")
RULES = _neutron("security_group_rule")
# The first with tags. From 2.47, a server no longer gives its flavor's id.
SERVERS = Collection("compute", "/servers", "server", "servers", "/detail", "2.26")
# The first with descriptions.
FLAVORS = Collection("compute", "/flavors", "flavor", "flavors", "/detail", "2.55")
KEY_PAIRS = Collection("compute", "/os-keypairs", "keypair", "keypairs", "", "2.10")
SERVER_GROUPS = Collection("compute", "/os-server-groups", "server_group", "server_groups", "", "2.15")
IMAGES = Collection("image", "/images", "", "images")
VOLUMES = Collection("volumev3", "/volumes", "volume", "volumes", "/detail")
VOLUME_TYPES = Collection("volumev3", "/types", "volume_type", "volume_types")
LOAD_BALANCERS = _octavia("loadbalancer")
LISTENERS = _octavia("listener")
POOLS = _octavia("pool")
MONITORS = _octavia("healthmonitor")
USERS = Collection("identity", "/users", "user", "users")
