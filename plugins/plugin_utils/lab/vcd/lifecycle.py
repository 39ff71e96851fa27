"""What happens to a VM when a task runs: the one place that drives the hypervisor."""

import re
import time
from collections.abc import Iterable
from dataclasses import replace

from ..machines import NETWORK, Machine, MachineDisk
from . import addresses
from .cloud import Cloud
from .model import Disk, VApp, Vm, VmSpec


def power_on(cloud: Cloud, vm: Vm) -> None:
    if vm.running or vm.unfinished is not None:
        return
    _drive(cloud, "start", vm, vm.spec.disks)
    vm.running = vm.deployed = vm.vapp.deployed = True
    vm.boots += 1
    vm.dhcp_answers_at = time.monotonic() + cloud.dhcp_seconds
    vm.customized |= vm.spec.customization.get("Enabled") == "true"


def power_off(cloud: Cloud, vm: Vm) -> None:
    if vm.running:
        _drive(cloud, "stop", vm, vm.spec.disks)
        vm.running = False


def change(cloud: Cloud, vm: Vm, spec: VmSpec) -> None:
    if spec.disks != vm.spec.disks:
        serials = {disk.serial for disk in spec.disks}
        if deleted := [disk for disk in vm.spec.disks if disk.serial not in serials]:
            # A step of its own, so that a new disk in a freed slot starts empty.
            kept = tuple(disk for disk in vm.spec.disks if disk.serial in serials)
            _drive(cloud, "sync_disks", vm, kept)
            vm.spec = replace(vm.spec, disks=kept)
            cloud.deleted_disks += [(vm.name, disk) for disk in deleted if not disk.independent_id]
        if spec.disks != vm.spec.disks:
            _drive(cloud, "sync_disks", vm, spec.disks)
    if spec.nics != vm.spec.nics:
        spec = replace(spec, nics=addresses.reassign(cloud, vm.spec.nics, spec.nics))
    vm.spec = spec


def delete_vm(cloud: Cloud, vm: Vm) -> None:
    _drive(cloud, "destroy", vm, vm.spec.disks)
    forget_vm(cloud, vm)


def forget_vm(cloud: Cloud, vm: Vm) -> None:
    addresses.reassign(cloud, vm.spec.nics, ())
    del vm.vapp.vms[vm.id]
    cloud.remove(vm)
    if vm.vapp.hidden:
        _forget_vapp(cloud, vm.vapp)


def delete_vapp(cloud: Cloud, vapp: VApp) -> None:
    for vm in list(vapp.vms.values()):
        delete_vm(cloud, vm)
    if not vapp.hidden:
        _forget_vapp(cloud, vapp)


def _forget_vapp(cloud: Cloud, vapp: VApp) -> None:
    for network in vapp.networks.values():
        cloud.remove(network)
    cloud.remove(vapp)


def _drive(cloud: Cloud, action: str, vm: Vm, disks: Iterable[Disk]) -> None:
    if cloud.hypervisor is None:
        return
    nics = sorted(vm.spec.nics, key=lambda nic: nic.index != vm.spec.primary_nic)
    reachable = (
        nic.address for nic in nics if nic.connected and nic.network and nic.network.subnet == NETWORK
    )
    attached = tuple(MachineDisk(disk.bus_type, disk.bus, disk.unit, disk.size_mb) for disk in disks)
    machine = Machine(vm.id, vm.name, _hostname(vm), next(reachable, None), attached)
    # The vApp stays busy, so nothing else changes this VM while other requests are served.
    cloud.lock.release()
    try:
        getattr(cloud.hypervisor, action)(machine)
    finally:
        cloud.lock.acquire()


def _hostname(vm: Vm) -> str:
    computer_name = vm.spec.customization.get("ComputerName", "")
    if computer_name == vm.inherited_computer_name:
        computer_name = ""
    from_properties = next((entry.value for entry in vm.spec.properties if entry.key == "hostname"), None)
    name = computer_name or from_properties or vm.name
    return re.sub("[^a-z0-9.]+", "-", name.lower())[:63].strip("-.") or f"vm-{vm.id[:8]}"
