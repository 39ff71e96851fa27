"""Reading, reconfiguring and deleting a VM."""

from collections.abc import Callable
from dataclasses import replace

from ...messages import Response, Routes
from .. import lifecycle
from ..errors import ApiError, duplicate_name, not_simulated, powered_on
from ..model import Vm, VmSpec
from ..views import hardware, vms
from ..views.markup import leaves, tag
from . import creation, settings
from .call import Call

routes = Routes()
_VM = "/api/vApp/vm-{}"


def _change(
    call: Call, vm: Vm, read: Callable[[], VmSpec], then: Callable[[], None] | None = None
) -> Response:
    cloud = call.cloud
    if call.idle(vm).unfinished is not None:
        raise ApiError(f'The VM "{vm.name}" was not created successfully and can only be deleted.')

    def checked() -> VmSpec:
        spec = read()
        settings.check(vm, spec)
        return spec

    early = None if cloud.refuse_in_task else checked()

    def work() -> None:
        lifecycle.change(cloud, vm, early or checked())
        creation.attach_hidden_networks(cloud, vm)
        if then:
            then()

    return call.run("vappUpdateVm", vm, work)


@routes.on("GET", _VM)
def read(call: Call, identifier: str) -> Response:
    return call.xml(vms.vm(call.cloud, call.cloud.get(Vm, identifier), call.version), "vm")


@routes.on("POST", _VM + "/action/reconfigureVm")
def reconfigure(call: Call, identifier: str) -> Response:
    cloud = call.cloud
    vm, body = cloud.get(Vm, identifier), call.body("Vm", "vm")
    name = creation.checked_name(body.text("@name"))
    if name != vm.name and any(other.name == name for other in vm.vapp.vms.values()):
        raise duplicate_name(name)
    if body.child("Media"):
        raise not_simulated("media")

    def new_spec() -> VmSpec:
        spec = settings.sections(cloud, vm, settings.placement(cloud, vm.spec, body), body)
        flags = body.child("VmCapabilities")
        return settings.capabilities(spec, flags) if flags else spec

    def rename() -> None:
        vm.name, vm.description = name, body.text("Description")  # one that is left out is erased

    return _change(call, vm, new_spec, rename)


@routes.on("DELETE", _VM)
def delete(call: Call, identifier: str) -> Response:
    vm = call.idle(call.cloud.get(Vm, identifier))
    creation.require_deletable(vm)
    return call.run("vappDeleteVm", vm, lambda: lifecycle.delete_vm(call.cloud, vm))


@routes.on("GET", _VM + "/networkConnectionSection")
def read_connections(call: Call, identifier: str) -> Response:
    vm = call.cloud.get(Vm, identifier)
    return call.xml(vms.connections(call.cloud, vm, call.version), "networkConnectionSection")


@routes.on("PUT", _VM + "/networkConnectionSection")
def write_connections(call: Call, identifier: str) -> Response:
    vm, body = (
        call.cloud.get(Vm, identifier),
        call.body("NetworkConnectionSection", "networkConnectionSection"),
    )
    return _change(call, vm, lambda: settings.connections(call.cloud, vm, vm.spec, body))


@routes.on("GET", _VM + "/guestCustomizationSection")
def read_customization(call: Call, identifier: str) -> Response:
    vm = call.cloud.get(Vm, identifier)
    return call.xml(vms.customization(call.cloud, vm, call.version), "guestCustomizationSection")


@routes.on("PUT", _VM + "/guestCustomizationSection")
def write_customization(call: Call, identifier: str) -> Response:
    vm, body = (
        call.cloud.get(Vm, identifier),
        call.body("GuestCustomizationSection", "guestCustomizationSection"),
    )
    return _change(call, vm, lambda: settings.customization(vm.spec, body))


@routes.on("GET", _VM + "/guestcustomizationstatus")
def read_customization_status(call: Call, identifier: str) -> Response:
    status = leaves(GuestCustStatus=vms.customization_status(call.cloud.get(Vm, identifier)))
    body = tag("GuestCustomizationStatusSection", leaves("ovf:", Info="Guest customization status"), status)
    return call.xml(body, "guestCustomizationStatusSection")


@routes.on("GET", _VM + "/vmCapabilities")
def read_capabilities(call: Call, identifier: str) -> Response:
    return call.xml(vms.capabilities(call.cloud, call.cloud.get(Vm, identifier)), "vmCapabilitiesSection")


@routes.on("PUT", _VM + "/vmCapabilities")
def write_capabilities(call: Call, identifier: str) -> Response:
    vm, body = call.cloud.get(Vm, identifier), call.body("VmCapabilities", "vmCapabilitiesSection")
    return _change(call, vm, lambda: settings.capabilities(vm.spec, body))


@routes.on("GET", _VM + "/virtualHardwareSection")
def read_virtual_hardware(call: Call, identifier: str) -> Response:
    return call.xml(
        hardware.virtual_hardware(call.cloud, call.cloud.get(Vm, identifier)), "virtualHardwareSection"
    )


@routes.on("PUT", _VM + "/virtualHardwareSection")
def write_virtual_hardware(call: Call, identifier: str) -> Response:
    vm, body = (
        call.cloud.get(Vm, identifier),
        call.body("ovf:VirtualHardwareSection", "virtualHardwareSection"),
    )
    return _change(call, vm, lambda: settings.virtual_hardware(call.cloud, vm, vm.spec, body))


@routes.on("GET", _VM + "/virtualHardwareSection/disks")
def read_disk_items(call: Call, identifier: str) -> Response:
    return call.xml(hardware.disk_list(call.cloud, call.cloud.get(Vm, identifier)), "rasdItemsList")


@routes.on("PUT", _VM + "/virtualHardwareSection/disks")
def write_disk_items(call: Call, identifier: str) -> Response:
    vm, body = call.cloud.get(Vm, identifier), call.body("RasdItemsList", "rasdItemsList")
    return _change(call, vm, lambda: settings.disk_items(call.cloud, vm, vm.spec, body.children("Item")))


@routes.on("POST", _VM + "/disk/action/detach")
def detach_independent_disk(call: Call, identifier: str) -> Response:
    vm, body = (
        call.cloud.get(Vm, identifier),
        call.body("DiskAttachOrDetachParams", "diskAttachOrDetachParams"),
    )
    kept = tuple(
        disk for disk in vm.spec.disks if disk.independent_id != body.text("Disk@href").rpartition("/")[2]
    )
    if kept == vm.spec.disks:
        raise ApiError(f'That disk is not attached to VM "{vm.name}".')
    return _change(call, vm, lambda: replace(vm.spec, disks=kept))


@routes.on("GET", _VM + "/snapshotSection")
def read_snapshots(call: Call, identifier: str) -> Response:
    return call.xml(vms.snapshots(call.cloud, call.cloud.get(Vm, identifier)), "snapshotSection")


@routes.on("GET", "/api/vApp/{}/productSections")
def read_properties(call: Call, name: str) -> Response:
    owner = call.entity(name)
    section = vms.product_section(owner.spec.properties if isinstance(owner, Vm) else owner.properties)
    href = f"{call.cloud.href(owner)}/productSections/"
    return call.xml(tag("ProductSectionList", section, href=href), "productSections")


@routes.on("PUT", "/api/vApp/{}/productSections")
def write_properties(call: Call, name: str) -> Response:
    owner = call.entity(name)
    properties = settings.properties(call.body("ProductSectionList", "productSections"))
    if isinstance(owner, Vm):
        return _change(call, owner, lambda: replace(owner.spec, properties=properties))
    return call.run("vdcUpdateVapp", call.idle(owner), lambda: setattr(owner, "properties", properties))


@routes.on("POST", _VM + "/action/enableNestedHypervisor")
@routes.on("POST", _VM + "/action/disableNestedHypervisor")
def set_nested_hypervisor(call: Call, identifier: str) -> Response:
    vm = call.cloud.get(Vm, identifier)
    return _change(call, vm, lambda: replace(vm.spec, nested_hypervisor="/enable" in call.request.path))


@routes.on("POST", _VM + "/action/consolidate")
def consolidate(call: Call, identifier: str) -> Response:
    vm = call.idle(call.cloud.get(Vm, identifier))
    if vm.running:
        raise powered_on()
    return call.run("vappConsolidateVm", vm, lambda: setattr(vm, "consolidated", True))
