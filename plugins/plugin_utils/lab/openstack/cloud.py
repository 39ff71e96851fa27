"""Everything that the services know, under one lock."""

import random
import threading
from collections import defaultdict
from typing import Any

from ..machines import Hypervisor
from .faults import OpenStackFaults, OverQuota
from .jobs import Job, Jobs
from .model import Account, Item, Server, Token


class Cloud:
    def __init__(
        self,
        origin: str,
        password: str,
        faults: OpenStackFaults,
        hypervisor: Hypervisor | None,
        seed: int | None,
    ) -> None:
        self.origin, self.password, self.faults, self.hypervisor = origin, password, faults, hypervisor
        self.lock = threading.Lock()
        self.random = random.Random(seed)
        self.jobs = Jobs(self.lock, faults, self.random, threaded=hypervisor is not None)
        self.awaited: list[Job] = []  # the current answer is held back for these
        self.demo, self.admin = Account("demo"), Account("admin", is_admin=True)
        self.tokens: dict[str, Token] = {}
        self.servers: dict[str, Server] = {}
        self.deleted_servers: list[Server] = []
        # By kind and ID. The kinds are the API's singular names: network, port, volume, flavor and so on.
        self.items: defaultdict[str, dict[str, Item]] = defaultdict(dict)
        self.deleted_volumes: list[Item] = []

        # The ways in which installations differ.
        self.max_page_size = 1000
        self.token_seconds = 86400.0
        self.hosts = ["host1", "host2", "host3"]
        # Limits for each project; what is absent has none. The keys are instances, cores, ram, key_pairs,
        # server_groups, volumes, gigabytes, and neutron's kinds.
        self.quotas: dict[str, int] = {}

    def add(self, kind: str, item: Item) -> Item:
        self.items[kind][item["id"]] = item
        return item

    def where(self, kind: str, /, **wanted: Any) -> list[Item]:
        return [item for item in self.items[kind].values() if wanted.items() <= item.items()]

    def ports_of(self, server: Server) -> list[Item]:
        ports = (self.items["port"].get(port_id) for port_id in server.port_ids)
        return [port for port in ports if port and port["device_id"] == server.id]

    def exceeded_quota(self, resource: str, used: int, wanted: int = 1) -> int | None:
        """The limit, if `wanted` more would pass it."""
        if self.faults.take(OverQuota, lambda fault: fault.resource == resource):
            return used
        limit = self.quotas.get(resource)
        return limit if limit is not None and used + wanted > limit else None
