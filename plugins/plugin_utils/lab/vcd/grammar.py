"""The order and types of elements in request bodies, checked as Cloud Director's schema does."""

import re
from functools import cache
from typing import NamedTuple

from lxml import etree

from .errors import ApiError
from .model import Version
from .namespaces import qualified

Element = etree._Element

_SECTIONS = (
    "VmSpecSection|NetworkConnectionSection|GuestCustomizationSection|NetworkConfigSection"
    "|LeaseSettingsSection|RuntimeInfoSection|SnapshotSection|ovf:VirtualHardwareSection"
    "|ovf:OperatingSystemSection|ovf:ProductSection|ovf:StartupSection|ovf:NetworkSection*"
)
_ENTITY = f"@name Link* Description? Tasks?=any Files?=any VAppParent?=Reference {_SECTIONS} DateCreated?"
_POLICIES = "VdcComputePolicy?=Reference ComputePolicy?"
_COMPOSE = (
    "@deploy?=boolean @powerOn?=boolean Description? VAppParent?=Reference InstantiationParams? SourcedItem* "
    "CreateItem*=Vm AllEULAsAccepted?=boolean"
)
_ITEM = (
    "Address? AddressOnParent? AllocationUnits? AutomaticAllocation? AutomaticDeallocation? Caption? "
    "ChangeableType? ConfigurationName? Connection* ConsumerVisibility? Description? ElementName Generation? "
    "HostResource* InstanceID Limit? MappingBehavior? OtherResourceType? Parent? PoolID? Reservation? "
    "ResourceSubType? ResourceType? VirtualQuantity? VirtualQuantityUnits? Weight?"
)
_SHARES = "Reservation?=long Limit?=long SharesLevel?=level Shares?=int"

# A model lists `@attribute` and `Child` in order. `?` is optional, `*` repeats, `|` is a choice, and
# `=` gives the type where it is neither the model of the same name nor a string.
MODELS = {
    "Reference": "@href",
    "Link": "@rel",
    "VApp": f"{_ENTITY} Owner?=any autoNature?=boolean InMaintenanceMode?=boolean Children?=any",
    "Vm": f"{_ENTITY} VAppScopedLocalId? ovfenv:Environment?=any VmCapabilities? StorageProfile?=Reference "
    f"{_POLICIES} BootOptions? Media?=Reference",
    "ComposeVAppParams": _COMPOSE,
    "RecomposeVAppParams": f"{_COMPOSE} DeleteItem*=Reference ReconfigureItem*=Vm",
    "SourcedItem": "Source=Reference VmGeneralParams? VAppScopedLocalId? InstantiationParams? "
    f"NetworkAssignment*=any StorageProfile?=Reference LocalityParams?=any VmCapabilities? {_POLICIES}",
    "InstantiationParams": _SECTIONS,
    "VmGeneralParams": "Name? Description? NeedsCustomization?=boolean RegenerateBiosUuid?=boolean",
    "InstantiateVmTemplateParams": "@powerOn?=boolean Description? SourcedVmTemplateItem? "
    f"AllEULAsAccepted?=boolean {_POLICIES}",
    "SourcedVmTemplateItem": "Source=Reference VmGeneralParams? "
    "VmTemplateInstantiationParams?=InstantiationParams StorageProfile?=Reference LocalityParams?=any "
    "VmCapabilities?",
    "CreateVmParams": "@powerOn?=boolean Description? CreateVm=Vm Media?=Reference",
    "ComputePolicy": "Link* VmPlacementPolicy?=any VmPlacementPolicyFinal?=boolean VmSizingPolicy?=any "
    "VmSizingPolicyFinal?=boolean",
    "VmSpecSection": "@Modified?=boolean ovf:Info OsType? Firmware?=firmware NumCpus?=int "
    "NumCoresPerSocket?=int CpuResourceMhz?=Resource MemoryResourceMb?=Resource MediaSection? DiskSection? "
    "HardwareVersion VmToolsVersion? ToolsGuestOsId? VirtualCpuType? TimeSyncWithHost?=boolean",
    "Resource": f"Configured=long {_SHARES}",
    "MediaSection": "MediaSettings*",
    "MediaSettings": "DeviceId? MediaImage?=Reference MediaType? MediaState? UnitNumber=int BusNumber=int "
    "AdapterType?",
    "DiskSection": "DiskSettings*",
    "DiskSettings": "DiskId? SizeMb=long UnitNumber=int BusNumber=int AdapterType ThinProvisioned=boolean "
    "Disk?=Reference StorageProfile?=Reference overrideVmDefault?=boolean iops?=long IopsAllocation? "
    "VirtualQuantityUnit? VirtualQuantity?=long resizable?=boolean encrypted?=boolean shareable?=boolean "
    "sharingType?",
    "IopsAllocation": _SHARES,
    "VmCapabilities": "Link* MemoryHotAddEnabled?=boolean CpuHotAddEnabled?=boolean",
    "BootOptions": "Link* BootDelay?=long EnterBIOSSetup?=boolean BootRetryEnabled?=boolean "
    "BootRetryDelay?=long EfiSecureBootEnabled?=boolean NetworkBootProtocol?",
    "LeaseSettingsSection": "ovf:Info Link* DeploymentLeaseInSeconds?=int StorageLeaseInSeconds?=int "
    "DeploymentLeaseExpiration? StorageLeaseExpiration?",
    "NetworkConfigSection": "ovf:Info Link* NetworkConfig*",
    "NetworkConfig": "@networkName Link* Description? Configuration IsDeployed?=boolean",
    "Configuration": "BackwardCompatibilityMode?=boolean IpScope?=any IpScopes?=any ParentNetwork?=Reference "
    "FenceMode RetainNetInfoAcrossDeployments?=boolean Features?=any SyslogServerSettings?=any "
    "RouterInfo?=any AdvancedNetworkingEnabled?=boolean SubInterface?=boolean DistributedInterface?=boolean "
    "GuestVlanAllowed?=boolean",
    "NetworkConnectionSection": "ovf:Info PrimaryNetworkConnectionIndex?=int NetworkConnection* Link*",
    "NetworkConnection": "@network NetworkConnectionIndex=int IpAddress? IpType? SecondaryIpAddress? "
    "SecondaryIpType? ExternalIpAddress? IsConnected=boolean MACAddress? IpAddressAllocationMode "
    "SecondaryIpAddressAllocationMode? NetworkAdapterType?",
    "GuestCustomizationSection": "ovf:Info Enabled?=boolean ChangeSid?=boolean VirtualMachineId? "
    "JoinDomainEnabled?=boolean UseOrgSettings?=boolean DomainName? DomainUserName? DomainUserPassword? "
    "MachineObjectOU? AdminPasswordEnabled?=boolean AdminPasswordAuto?=boolean AdminPassword? "
    "AdminAutoLogonEnabled?=boolean AdminAutoLogonCount?=int ResetPasswordRequired?=boolean "
    "CustomizationScript? ComputerName? Link*",
    "RuntimeInfoSection": "ovf:Info VMWareTools?=any",
    "SnapshotSection": "ovf:Info Snapshot*=any",
    "ovf:OperatingSystemSection": "ovf:Info ovf:Description? Link*",
    "ovf:StartupSection": "ovf:Info ovf:Item*=any Link*",
    "ovf:NetworkSection": "ovf:Info ovf:Network*=any",
    "ovf:VirtualHardwareSection": "ovf:Info ovf:System?=any ovf:Item*=Item "
    "vmw:ExtraConfig|vmw:Config|vmw:CoresPerSocket|Link*",
    "vmw:ExtraConfig": "@vmw:key @vmw:value",
    "RasdItemsList": "Link* Item*",
    "Item": " ".join(f"rasd:{word}" for word in _ITEM.split()) + " vmw:Config|vmw:CoresPerSocket|Link*",
    "ProductSectionList": "Link* ovf:ProductSection*",
    "ovf:ProductSection": "ovf:Info ovf:Product? ovf:Vendor? ovf:Version? ovf:FullVersion? ovf:ProductUrl? "
    "ovf:VendorUrl? ovf:AppUrl? ovf:Icon* ovf:Category|ovf:Property*",
    "ovf:Property": "@ovf:key @ovf:type ovf:Label? ovf:Description? ovf:Value*",
    "ovf:Value": "@ovf:value",
    "Metadata": "Link* MetadataEntry*",
    "MetadataEntry": "Link* Domain?=domain Key TypedValue",
    "MetadataValue": "Link* Domain?=domain TypedValue",
    "TypedValue": "@xsi:type Value",
    "DiskAttachOrDetachParams": "Disk=Reference BusNumber?=int UnitNumber?=int",
    "DeployVAppParams": "@powerOn?=boolean @forceCustomization?=boolean",
    "UndeployVAppParams": "UndeployPowerAction?",
}

_SIMPLE_TYPES = {
    "string": None,
    "boolean": re.compile("true|false|1|0"),
    "int": re.compile("[+-]?[0-9]{1,10}"),
    "long": re.compile("[+-]?[0-9]{1,19}"),
    "level": re.compile("LOW|NORMAL|HIGH|CUSTOM"),
    "firmware": re.compile("bios|efi"),
    "domain": re.compile("GENERAL|SYSTEM"),
}

_ADDED_IN = {
    "IopsAllocation": (37, 0),
    **dict.fromkeys(["IpType", "SecondaryIpAddress", "SecondaryIpType"], (37, 1)),
    **dict.fromkeys(["SecondaryIpAddressAllocationMode", "Firmware", "NetworkBootProtocol"], (37, 1)),
    **dict.fromkeys(["BootRetryEnabled", "BootRetryDelay", "EfiSecureBootEnabled"], (37, 1)),
}
_REMOVED_IN = {"iops": (37, 0)}


class _Particle(NamedTuple):
    label: str
    types: dict[str, str]  # by qualified name
    required: bool
    repeats: bool


def exists(name: str, version: Version) -> bool:
    return _ADDED_IN.get(name, version) <= version and not (
        name in _REMOVED_IN and version >= _REMOVED_IN[name]
    )


@cache
def _particles(model: str, version: Version) -> tuple[list[_Particle], list[_Particle]]:
    attributes, children = [], []
    for word in MODELS[model].split():
        head, _, kind = word.partition("=")
        label = head.strip("@?*")
        required, repeats = head[-1] not in "?*", head[-1] == "*"
        if head[0] == "@":
            name = qualified(label) if ":" in label else label
            attributes.append(_Particle(label, {name: kind or "string"}, required, False))
        elif exists(label, version):
            types = {
                qualified(name): kind or (name if name in MODELS else "string") for name in label.split("|")
            }
            children.append(_Particle(label, types, required, repeats))
    return attributes, children


def child_names(model: str, version: Version) -> list[str]:
    return [particle.label for particle in _particles(model, version)[1]]


def parse(body: bytes, root: str, version: Version) -> Element:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        document = etree.fromstring(body, parser)
    except etree.XMLSyntaxError as problem:
        raise ApiError(f"Bad request: the body is not well-formed XML: {problem}") from None
    if document.getroottree().docinfo.internalDTD is not None:
        raise ApiError("Bad request: DOCTYPE is disallowed.")
    if document.tag != qualified(root):
        raise _invalid(
            "elt.1", f"Cannot find the declaration of element '{document.tag}'; expected '{root}'."
        )
    _check(document, root, version)
    return document


def _check(element: Element, model: str, version: Version) -> None:
    if model == "any":
        return
    if model in _SIMPLE_TYPES:
        if len(element):
            raise _invalid("type.3.1.2", f"Element '{element.tag}' must have no element children.")
        _check_text(element.text or "", model, element.tag)
        return
    attributes, particles = _particles(model, version)
    for attribute in attributes:
        ((name, kind),) = attribute.types.items()
        if (value := element.get(name)) is not None:
            _check_text(value, kind, name)
        elif attribute.required:
            raise _invalid("complex-type.4", f"Attribute '{name}' must appear on element '{element.tag}'.")
    position = 0
    for child in element:
        start = position
        while position < len(particles) and child.tag not in particles[position].types:
            position = len(particles) if particles[position].required else position + 1
        if position == len(particles):
            raise _invalid(
                "complex-type.2.4.a",
                f"Invalid content was found starting with element '{child.tag}'. "
                f"One of '{_expected(particles[start:])}' is expected.",
            )
        _check(child, particles[position].types[child.tag], version)
        position += not particles[position].repeats
    if any(particle.required for particle in particles[position:]):
        raise _invalid(
            "complex-type.2.4.b",
            f"The content of element '{element.tag}' is not complete. "
            f"One of '{_expected(particles[position:])}' is expected.",
        )


def _check_text(text: str, kind: str, name: str) -> None:
    pattern = _SIMPLE_TYPES[kind]
    if pattern and not pattern.fullmatch(text.strip()):
        raise _invalid("datatype-valid.1.2.1", f"'{text}' is not a valid value for '{kind}' in '{name}'.")


def _expected(particles: list[_Particle]) -> str:
    last = next((index for index, particle in enumerate(particles) if particle.required), len(particles))
    return "{" + ", ".join(particle.label for particle in particles[: last + 1]) + "}"


def _invalid(rule: str, message: str) -> ApiError:
    return ApiError(f"Bad request: cvc-{rule}: {message}")
