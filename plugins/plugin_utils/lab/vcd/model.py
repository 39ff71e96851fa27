"""The objects of one organization."""

from __future__ import annotations

import threading
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from ipaddress import IPv4Network
from typing import ClassVar, NamedTuple

from .errors import ApiError

Version = tuple[int, int]

FAILED_CREATION, UNRESOLVED, RESOLVED, POWERED_ON, POWERED_OFF, MIXED = -1, 0, 1, 4, 8, 10
STATUS_NAMES = {
    FAILED_CREATION: "FAILED_CREATION",
    UNRESOLVED: "UNRESOLVED",
    RESOLVED: "RESOLVED",
    POWERED_ON: "POWERED_ON",
    POWERED_OFF: "POWERED_OFF",
    MIXED: "MIXED",
}


def new_id() -> str:
    return str(uuid.uuid4())


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class MetadataValue(NamedTuple):
    value: str
    type: str = "MetadataStringValue"
    visibility: str = "READWRITE"


@dataclass(eq=False)
class Entity:
    kind: ClassVar[str]  # as in its URN
    prefix: ClassVar[str]  # of its href
    media: ClassVar[str]

    name: str
    description: str = field(default="", kw_only=True)
    id: str = field(default_factory=new_id, kw_only=True)
    created: str = field(default_factory=now, kw_only=True)
    # By domain (GENERAL or SYSTEM) and key.
    metadata: dict[tuple[str, str], MetadataValue] = field(default_factory=dict, kw_only=True)

    @property
    def urn(self) -> str:
        return f"urn:vcloud:{self.kind}:{self.id}"

    @property
    def path(self) -> str:
        return self.prefix + self.id


class Org(Entity):
    kind, prefix, media = "org", "/api/org/", "org"


class Vdc(Entity):
    kind, prefix, media = "vdc", "/api/vdc/", "vdc"


class SizingPolicy(Entity):
    kind, prefix, media = (
        "vdcComputePolicy",
        "/cloudapi/2.0.0/vdcComputePolicies/urn:vcloud:vdcComputePolicy:",
        "",
    )


@dataclass(eq=False)
class StorageProfile(Entity):
    kind, prefix, media = "vdcstorageProfile", "/api/vdcStorageProfile/", "vdcStorageProfile"

    default_iops: int = 0  # above zero where the profile limits IOPS
    max_iops: int = 0


@dataclass(eq=False)
class OrgNetwork(Entity):
    kind, prefix, media = "network", "/api/network/", "network"

    subnet: IPv4Network
    pool: range  # of addresses as integers
    allocated: set[int] = field(default_factory=set)


@dataclass(eq=False)
class VAppNetwork(Entity):
    kind, prefix, media = "network", "/api/network/", "vAppNetwork"

    parent: OrgNetwork
    fence_mode: str = "bridged"
    retain_addresses: bool = False


@dataclass(frozen=True)
class Disk:
    bus_type: str
    bus: int
    unit: int
    size_mb: int
    profile: StorageProfile | None = None  # None follows the VM's
    iops: int = 0
    independent_id: str | None = None
    from_template: bool = False
    # The API never shows this. It tells a disk from a later, empty one in the same slot.
    serial: str = field(default_factory=new_id)


@dataclass(frozen=True)
class Nic:
    index: int
    network_name: str = "none"
    network: OrgNetwork | None = None
    mode: str = "NONE"
    address: str | None = None
    connected: bool = False
    mac: str | None = None
    adapter: str = "VMXNET3"


class Allocation(NamedTuple):
    reservation: int = 0
    limit: int = -1
    shares_level: str = "NORMAL"
    shares: int = 1000


class Property(NamedTuple):
    key: str
    type: str
    label: str
    default: str
    value: str | None


@dataclass(frozen=True)
class VmSpec:
    """Everything about a VM that a task replaces in one step."""

    profile: StorageProfile
    sizing_policy: SizingPolicy
    os_type: str = "debian11_64Guest"
    firmware: str = "bios"
    hardware_version: int = 19
    cpus: int = 1
    cores_per_socket: int = 1
    memory_mb: int = 1024
    cpu_allocation: Allocation = field(default_factory=Allocation)
    memory_allocation: Allocation = field(default_factory=Allocation)
    cpu_hot_add: bool = False
    memory_hot_add: bool = False
    nested_hypervisor: bool = False
    disks: tuple[Disk, ...] = ()  # in the order of their creation
    nics: tuple[Nic, ...] = ()
    primary_nic: int = 0
    properties: tuple[Property, ...] = ()
    extra_config: Mapping[str, str] = field(default_factory=dict)
    # These two hold text by element name.
    customization: Mapping[str, str] = field(default_factory=dict)
    boot_options: Mapping[str, str] = field(default_factory=dict)


class Catalog(Entity):
    kind, prefix, media = "catalog", "/api/catalog/", "catalog"


@dataclass(eq=False)
class TemplateVm(Entity):
    kind, prefix, media = "vm", "/api/vAppTemplate/vm-", "vm"

    spec: VmSpec


@dataclass(eq=False)
class Template(Entity):
    kind, prefix, media = "vapptemplate", "/api/vAppTemplate/vappTemplate-", "vAppTemplate"

    catalog: Catalog
    vms: list[TemplateVm]


@dataclass(eq=False)
class CatalogItem(Entity):
    kind, prefix, media = "catalogitem", "/api/catalogItem/", "catalogItem"

    template: Template


@dataclass(eq=False)
class VApp(Entity):
    kind, prefix, media = "vapp", "/api/vApp/vapp-", "vApp"

    hidden: bool = False
    unfinished: int | None = UNRESOLVED  # its status until it has been created
    deployed: bool = False
    started: bool = False  # powered on as a whole, rather than VM by VM
    runtime_lease: int = 0
    storage_lease: int = 0
    properties: tuple[Property, ...] = ()
    networks: dict[str, VAppNetwork] = field(default_factory=dict)
    vms: dict[str, Vm] = field(default_factory=dict, repr=False)
    task: Task | None = field(default=None, repr=False)  # the one that keeps it and its VMs busy
    failed_task: Task | None = field(default=None, repr=False)

    @property
    def vapp(self) -> VApp:
        return self

    @property
    def status(self) -> int:
        if self.unfinished is not None:
            return self.unfinished
        states = {vm.status for vm in self.vms.values() if vm.unfinished is None}
        if not states:
            return POWERED_ON if self.started else RESOLVED
        return states.pop() if len(states) == 1 else MIXED


@dataclass(eq=False)
class Vm(Entity):
    kind, prefix, media = "vm", "/api/vApp/vm-", "vm"

    vapp: VApp = field(repr=False)
    spec: VmSpec
    inherited_computer_name: str = ""
    unfinished: int | None = UNRESOLVED
    deployed: bool = False
    running: bool = False
    boots: int = 0
    dhcp_answers_at: float = 0.0
    customized: bool = False
    consolidated: bool = False
    has_snapshot: bool = False
    has_tools: bool = True
    failed_task: Task | None = field(default=None, repr=False)
    # Its sections as last written, with what they were written from.
    view_cache: tuple[object, str] | None = field(default=None, repr=False)

    @property
    def status(self) -> int:
        if self.unfinished is not None:
            return self.unfinished
        return POWERED_ON if self.running else POWERED_OFF


@dataclass(eq=False)
class Task(Entity):
    """Its name is the operation's, such as vappUpdateVm."""

    kind, prefix, media = "task", "/api/task/", "task"

    owner: VApp | Vm = field(repr=False)
    status: str = "queued"
    ended: str | None = None
    error: ApiError | None = None
    interrupt: threading.Event = field(default_factory=threading.Event, repr=False)
