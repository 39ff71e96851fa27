"""A VM and its sections."""

from collections.abc import Iterable, Mapping

from ..addresses import dhcp_has_answered, reported_address
from ..cloud import Cloud
from ..grammar import child_names, exists
from ..model import Property, TemplateVm, Version, Vm
from ..namespaces import media_type
from . import hardware
from .markup import identity, leaves, link, link_to, reference, section, tag
from .tasks import tasks_of

_BOOT_DEFAULTS = {
    "BootDelay": "0",
    "EnterBIOSSetup": "false",
    "BootRetryEnabled": "false",
    "BootRetryDelay": "10000",
    "EfiSecureBootEnabled": "false",
    "NetworkBootProtocol": "IPv4",
}


def vm(cloud: Cloud, vm: Vm, version: Version) -> str:
    # A vApp's body holds all of its VMs, so those that have not changed are not written again.
    source = (vm.spec, vm.name, vm.has_snapshot, dhcp_has_answered(vm), version)
    if vm.view_cache is None or vm.view_cache[0] != source:
        vm.view_cache = (source, _sections(cloud, vm, version))
    href = cloud.href(vm)
    return tag(
        "Vm",
        power_links(href, running=vm.running, deployed=vm.deployed),
        link("reconfigureVm", f"{href}/action/reconfigureVm", "vm"),
        link_to(cloud, "up", vm.vapp),
        leaves(Description=vm.description),
        tasks_of(cloud, vm),
        vm.view_cache[1],
        needsCustomization=not vm.customized,
        nestedHypervisorEnabled=vm.spec.nested_hypervisor,
        deployed=vm.deployed,
        status=vm.status,
        **identity(cloud, vm),
    )


def power_links(href: str, *, running: bool, deployed: bool) -> str:
    """The links that VMs and vApps share; only what the present state allows is offered."""
    actions = ("powerOff", "reboot", "reset", "shutdown") if running else ("powerOn",)
    return "".join(
        [
            *(link(f"power:{action}", f"{href}/power/action/{action}") for action in actions),
            link("deploy", f"{href}/action/deploy", "deployVAppParams"),
            link("undeploy", f"{href}/action/undeploy", "undeployVAppParams")
            if deployed
            else link("remove", href),
            link("down", f"{href}/metadata", "metadata"),
            link("down", f"{href}/productSections/", "productSections"),
        ]
    )


def _sections(cloud: Cloud, vm: Vm, version: Version) -> str:
    spec = vm.spec
    system = leaves("ovf:", Info="Specifies the operating system installed", Description=spec.os_type)
    return "".join(
        [
            hardware.spec_section(cloud, spec, version),
            hardware.virtual_hardware(cloud, vm),
            tag("ovf:OperatingSystemSection", system, ovf__id=1, vmw__osType=spec.os_type),
            connections(cloud, vm, version),
            customization(cloud, vm, version),
            product_section(spec.properties),
            snapshots(cloud, vm),
            leaves(DateCreated=vm.created, VAppScopedLocalId=vm.id),
            capabilities(cloud, vm),
            reference(cloud, "StorageProfile", spec.profile),
            tag("ComputePolicy", reference(cloud, "VmSizingPolicy", spec.sizing_policy)),
            tag("BootOptions", _in_order("BootOptions", {**_BOOT_DEFAULTS, **spec.boot_options}, version)),
        ]
    )


def _in_order(model: str, texts: Mapping[str, str], version: Version) -> str:
    return leaves(**{name: texts.get(name) for name in child_names(model, version)})


def connections(cloud: Cloud, vm: Vm | TemplateVm, version: Version) -> str:
    href, answered = cloud.href(vm), isinstance(vm, Vm) and dhcp_has_answered(vm)
    dual_stack = exists("IpType", version)
    entries = [
        tag(
            "NetworkConnection",
            leaves(
                NetworkConnectionIndex=nic.index,
                IpAddress=reported_address(nic, answered),
                IpType="IPV4" if dual_stack else None,
                IsConnected=nic.connected,
                MACAddress=nic.mac,
                IpAddressAllocationMode=nic.mode,
                SecondaryIpAddressAllocationMode="NONE" if dual_stack else None,
                NetworkAdapterType=nic.adapter,
            ),
            network=nic.network_name,
        )
        for nic in reversed(vm.spec.nics)  # the service does not sort them
    ]
    return section(
        "NetworkConnectionSection",
        href,
        "Specifies the available VM network connections",
        leaves(PrimaryNetworkConnectionIndex=vm.spec.primary_nic if entries else None),
        *entries,
        link("edit", f"{href}/networkConnectionSection/", "networkConnectionSection"),
    )


def customization(cloud: Cloud, vm: Vm | TemplateVm, version: Version) -> str:
    href = cloud.href(vm)
    return section(
        "GuestCustomizationSection",
        href,
        "Specifies Guest OS Customization Settings",
        _in_order("GuestCustomizationSection", {**vm.spec.customization, "VirtualMachineId": vm.id}, version),
        link("edit", f"{href}/guestCustomizationSection/", "guestCustomizationSection"),
    )


def customization_status(vm: Vm) -> str:
    return "GC_COMPLETE" if vm.customized else "GC_PENDING"


def capabilities(cloud: Cloud, vm: Vm) -> str:
    href, media = f"{cloud.href(vm)}/vmCapabilities/", "vmCapabilitiesSection"
    flags = leaves(MemoryHotAddEnabled=vm.spec.memory_hot_add, CpuHotAddEnabled=vm.spec.cpu_hot_add)
    return tag("VmCapabilities", link("edit", href, media), flags, href=href, type=media_type(media))


def snapshots(cloud: Cloud, vm: Vm) -> str:
    snapshot = tag("Snapshot", created=vm.created, poweredOn=False, size=0) if vm.has_snapshot else ""
    return section("SnapshotSection", cloud.href(vm), "Snapshot information section", snapshot)


def product_section(properties: Iterable[Property]) -> str:
    entries = [
        tag(
            "ovf:Property",
            leaves("ovf:", Label=entry.label),
            "" if entry.value is None else tag("ovf:Value", ovf__value=entry.value),
            ovf__key=entry.key,
            ovf__type=entry.type,
            ovf__userConfigurable=True,
            ovf__value=entry.default,
        )
        for entry in properties
    ]
    return tag("ovf:ProductSection", leaves("ovf:", Info="Custom properties"), *entries) if entries else ""
