"""One organization with one VDC: what it holds, and the ways in which installations differ."""

from __future__ import annotations

import random
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from ipaddress import IPv4Network
from itertools import count
from typing import Any, TypeVar
from urllib.parse import urlsplit

from ..machines import NETWORK, POOL_START, Hypervisor
from .errors import ApiError, forbidden
from .faults import Forbidden, VcdFaults
from .model import (
    Catalog,
    CatalogItem,
    Disk,
    Entity,
    Nic,
    Org,
    OrgNetwork,
    SizingPolicy,
    StorageProfile,
    Template,
    TemplateVm,
    Vdc,
    VmSpec,
)

Latency = float | tuple[float, float]
_E = TypeVar("_E", bound=Entity)

BOOT_DISK = Disk("paravirtual", 0, 0, 16384)
DEFAULT_CUSTOMIZATION = {
    "Enabled": "false",
    "ChangeSid": "false",
    "JoinDomainEnabled": "false",
    "UseOrgSettings": "false",
    "AdminPasswordEnabled": "false",
    "AdminPasswordAuto": "false",
    "AdminAutoLogonEnabled": "false",
    "AdminAutoLogonCount": "0",
    "ResetPasswordRequired": "false",
}


class Cloud:
    """Whoever reads or changes it holds `lock`."""

    def __init__(
        self, origin: str, faults: VcdFaults, hypervisor: Hypervisor | None, seed: int | None
    ) -> None:
        self.origin = origin
        self.faults = faults
        self.hypervisor = hypervisor
        self.lock = threading.Lock()
        self.random = random.Random(seed)
        self.task_ended = threading.Condition(self.lock)
        self.mac_numbers = count(1)
        self.deleted_disks: list[tuple[str, Disk]] = []  # by a reconfiguration, with the VM's name
        self._entities: defaultdict[type[Entity], dict[str, Any]] = defaultdict(dict)

        self.task_seconds: Latency = 0.0
        self.dhcp_seconds = 0.0
        self.max_page_size = 128
        self.fast_provisioning = False
        self.refuse_in_task = False  # accept a bad reconfiguration, then fail its task

        self.org = self.add(Org("lab-org"))
        self.vdc = self.add(Vdc("lab-vdc"))
        self.default_policy = self.add(SizingPolicy("System Default"))
        self.default_profile = self.add(StorageProfile("Standard"))
        self.add(StorageProfile("VC7-SSD"))
        self.add(StorageProfile("Metered", default_iops=500, max_iops=4000))
        self.add_network("lab", str(NETWORK))
        self.add_template("lab", "debian")

    def add(self, entity: _E) -> _E:
        self._entities[type(entity)][entity.id] = entity
        return entity

    def remove(self, entity: Entity) -> None:
        del self._entities[type(entity)][entity.id]

    def all(self, kind: type[_E]) -> list[_E]:
        return list(self._entities[kind].values())

    def named(self, kind: type[_E], name: str) -> _E | None:
        return next((entity for entity in self.all(kind) if entity.name == name), None)

    def find(self, kind: type[_E], identifier: str) -> _E | None:
        return self._entities[kind].get(identifier)

    def get(self, kind: type[_E], identifier: str) -> _E:
        """The object that a request addresses."""
        entity = self.find(kind, identifier)
        if entity is None or self.faults.take(Forbidden, lambda f: f.name in (entity.name, entity.urn)):
            raise forbidden(kind.kind, identifier)
        return entity

    def resolve(self, kind: type[_E], href: str) -> _E:
        """The object that a request's body refers to."""
        path = urlsplit(href).path.replace("/api/admin/", "/api/")
        if not path.startswith(kind.prefix):
            raise ApiError(f'The reference "{href}" is not that of a {kind.__name__}.')
        return self.get(kind, path.removeprefix(kind.prefix))

    def href(self, entity: Entity) -> str:
        return self.origin + entity.path

    def add_network(self, name: str, cidr: str) -> OrgNetwork:
        """An org network laid out like the lab's: the gateway first, and a pool up to the last address."""
        subnet = IPv4Network(cidr)
        first = int(subnet[0]) + int(POOL_START) - int(NETWORK[0])
        return self.add(OrgNetwork(name, subnet, range(first, int(subnet[-1]))))

    def add_template(
        self, catalog_name: str, name: str, vms: Mapping[str, Iterable[Disk]] | None = None
    ) -> Template:
        """A template with the given VMs and their disks, in a catalog that is made if need be."""
        catalog = self.named(Catalog, catalog_name) or self.add(Catalog(catalog_name))
        children = []
        for vm_name, disks in (vms or {name: [BOOT_DISK]}).items():
            spec = VmSpec(
                self.default_profile,
                self.default_policy,
                disks=tuple(disks),
                nics=(Nic(0),),
                customization={**DEFAULT_CUSTOMIZATION, "Enabled": "true", "ComputerName": "debian"},
            )
            children.append(self.add(TemplateVm(vm_name, spec)))
        template = self.add(Template(name, catalog, children))
        self.add(CatalogItem(name, template))
        return template
