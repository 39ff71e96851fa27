"""Making VMs, from a template or empty, and the standalone ones with their hidden vApps."""

from dataclasses import dataclass, replace

from ...messages import Response, Routes
from .. import lifecycle
from ..cloud import DEFAULT_CUSTOMIZATION, Cloud
from ..errors import ApiError, not_simulated
from ..grammar import exists
from ..model import FAILED_CREATION, TemplateVm, VApp, VAppNetwork, Vdc, Vm, VmSpec, new_id
from ..namespaces import Node
from ..tasks import Job
from . import settings
from .call import Call

routes = Routes()

_MAX_NAME_LENGTH = 128


@dataclass
class NewVm:
    """A VM is listed, unresolved, from the moment that its creation is accepted."""

    cloud: Cloud
    vm: Vm
    spec: VmSpec

    def __post_init__(self) -> None:
        settings.check(self.vm, self.spec)

    def announce(self) -> None:
        self.vm.vapp.vms[self.vm.id] = self.cloud.add(self.vm)

    def finish(self) -> None:
        self.vm.spec = replace(self.vm.spec, disks=self.spec.disks)
        lifecycle.change(self.cloud, self.vm, self.spec)
        attach_hidden_networks(self.cloud, self.vm)
        self.vm.unfinished = None

    def undo(self, leave_wreck: bool) -> None:
        if self.vm.unfinished is None:
            return  # it was made, and what failed came later
        if leave_wreck:
            self.vm.unfinished = FAILED_CREATION
        else:
            lifecycle.forget_vm(self.cloud, self.vm)


def checked_name(name: str) -> str:
    if not name.strip() or len(name) > _MAX_NAME_LENGTH:
        raise ApiError(f"A name must have 1 to {_MAX_NAME_LENGTH} characters.")
    return name


def require_deletable(vm: Vm) -> None:
    if vm.deployed:
        raise ApiError(
            f'The requested operation could not be executed on VM "{vm.name}". Stop the VM and try again.'
        )
    if any(disk.independent_id for disk in vm.spec.disks):
        raise ApiError(f'The VM "{vm.name}" has independent disks attached. Detach them and try again.')


def attach_hidden_networks(cloud: Cloud, vm: Vm) -> None:
    """A hidden vApp gets whichever org networks its VM names."""
    for nic in vm.spec.nics:
        if nic.network and nic.network_name not in vm.vapp.networks:
            vm.vapp.networks[nic.network_name] = cloud.add(VAppNetwork(nic.network_name, nic.network))


def from_template(cloud: Cloud, vapp: VApp, item: Node, name: str = "", outer: Node | None = None) -> NewVm:
    href = item.text("Source@href")
    if "/api/vApp/vm-" in href:
        raise not_simulated("copying a VM")
    source = cloud.resolve(TemplateVm, href)
    name = name or item.text("VmGeneralParams/Name") or item.text("Source@name") or source.name
    description = item.text("VmGeneralParams/Description") or (outer.text("Description") if outer else "")
    disks = tuple(replace(disk, from_template=True, serial=new_id()) for disk in source.spec.disks)
    spec = settings.placement(cloud, replace(source.spec, disks=disks), item)
    if outer:
        spec = settings.placement(cloud, spec, outer)
    inherited = spec.customization["ComputerName"]
    vm = Vm(checked_name(name), vapp, replace(spec, nics=()), inherited, description=description)
    if parameters := item.child("InstantiationParams") or item.child("VmTemplateInstantiationParams"):
        spec = settings.sections(cloud, vm, spec, parameters)
    return NewVm(cloud, vm, spec)


def empty(call: Call, vapp: VApp, item: Node) -> NewVm:
    cloud = call.cloud
    for needed in ("OsType", "MemoryResourceMb", "Firmware"):
        if exists(needed, call.version) and not item.child(f"VmSpecSection/{needed}"):
            raise ApiError(f"An empty VM needs {needed} in its VmSpecSection.")
    if item.child("Media"):
        raise not_simulated("media")
    blank = VmSpec(cloud.default_profile, cloud.default_policy, customization=DEFAULT_CUSTOMIZATION)
    spec = settings.placement(cloud, blank, item)
    vm = Vm(checked_name(item.text("@name")), vapp, spec, description=item.text("Description"))
    return NewVm(cloud, vm, settings.sections(cloud, vm, spec, item))


@routes.on("POST", "/api/vdc/{}/action/instantiateVmFromTemplate")
def instantiate(call: Call, identifier: str) -> Response:
    call.cloud.get(Vdc, identifier)
    body = call.body("InstantiateVmTemplateParams", "instantiateVmTemplateParams")
    item = body.child("SourcedVmTemplateItem")
    if item is None:
        raise ApiError("SourcedVmTemplateItem is required.")
    new = from_template(call.cloud, VApp("", hidden=True), item, checked_name(body.text("@name")), body)
    return _create_standalone(call, new, body)


@routes.on("POST", "/api/vdc/{}/action/createVm")
def create_empty(call: Call, identifier: str) -> Response:
    call.cloud.get(Vdc, identifier)
    body = call.body("CreateVmParams", "CreateVmParams")
    if body.child("Media"):
        raise not_simulated("media")
    return _create_standalone(call, empty(call, VApp("", hidden=True), body.children("CreateVm")[0]), body)


def _create_standalone(call: Call, new: NewVm, body: Node) -> Response:
    cloud, vm, vapp = call.cloud, new.vm, new.vm.vapp
    vapp.name = f"{vm.name}-{new_id()}"
    cloud.add(vapp)
    new.announce()

    def work() -> None:
        new.finish()
        vapp.unfinished = None
        if body.flag("@powerOn"):
            lifecycle.power_on(cloud, vm)

    def undo(leave_wreck: bool) -> None:
        new.undo(leave_wreck)
        vapp.unfinished = vm.unfinished

    return call.accept(Job(cloud, "vdcInstantiateVapp", vapp, work, undo, [vm.name]))
