"""What a tenant can only read: the organization, its VDC, catalogs, templates, profiles and networks."""

from ...messages import Response, Routes
from ..disks import ADAPTERS, MAX_SIZE_GB, SCSI_CONTROLLER_UNIT
from ..errors import ApiError
from ..model import (
    POWERED_OFF,
    Catalog,
    CatalogItem,
    Org,
    OrgNetwork,
    StorageProfile,
    Template,
    TemplateVm,
    VApp,
    VAppNetwork,
    Vdc,
)
from ..namespaces import media_type
from ..views import vapps, vms
from ..views.markup import identity, leaves, link, link_to, reference, tag
from .call import Call
from .settings import HARDWARE_VERSIONS, MAX_CPUS, MAX_MEMORY_MB, MAX_NICS

routes = Routes()


@routes.on("GET", "/api/org")
def list_orgs(call: Call) -> Response:
    cloud = call.cloud
    org = tag("Org", href=cloud.href(cloud.org), name=cloud.org.name, type=media_type("org"))
    return call.xml(
        tag("OrgList", org, href=f"{cloud.origin}/api/org/", type=media_type("orgList")), "orgList"
    )


@routes.on("GET", "/api/org/{}")
def read_org(call: Call, identifier: str) -> Response:
    cloud = call.cloud
    org = cloud.get(Org, identifier)
    # From API 33 on, an organization links to queries and not to its VDCs and catalogs.
    queries = (
        link("down", f"{cloud.origin}/api/query?type={name}&format=records", "query.records")
        for name in (
            ("adminOrgVdc", "adminCatalog") if call.session.account.is_system else ("orgVdc", "catalog")
        )
    )
    body = tag(
        "Org", *queries, leaves(Description=org.description, FullName=org.name), **identity(cloud, org)
    )
    return call.xml(body, "org")


@routes.on("GET", "/api/vdc/{}")
def read_vdc(call: Call, identifier: str) -> Response:
    cloud = call.cloud
    vdc = cloud.get(Vdc, identifier)
    href = cloud.href(vdc)
    entities = [*cloud.all(Template), *cloud.all(VApp)]
    versions = (leaves(SupportedHardwareVersion=name) for name in HARDWARE_VERSIONS)
    body = tag(
        "Vdc",
        link_to(cloud, "up", cloud.org),
        link("add", f"{href}/action/composeVApp", "composeVAppParams"),
        link("add", f"{href}/action/instantiateVmFromTemplate", "instantiateVmTemplateParams"),
        link("add", f"{href}/action/createVm", "CreateVmParams"),
        leaves(Description=vdc.description, AllocationModel="Flex"),
        tag("ResourceEntities", *(reference(cloud, "ResourceEntity", entity) for entity in entities)),
        tag(
            "AvailableNetworks", *(reference(cloud, "Network", network) for network in cloud.all(OrgNetwork))
        ),
        tag("Capabilities", tag("SupportedHardwareVersions", *versions)),
        leaves(NicQuota=0, NetworkQuota=1000, VmQuota=0, IsEnabled=True),
        tag(
            "VdcStorageProfiles",
            *(reference(cloud, "VdcStorageProfile", p) for p in cloud.all(StorageProfile)),
        ),
        status=1,
        **identity(cloud, vdc),
    )
    return call.xml(body, "vdc")


@routes.on("GET", "/api/vdc/{}/hwv/{}")
def read_hardware_limits(call: Call, identifier: str, name: str) -> Response:
    call.cloud.get(Vdc, identifier)
    if name not in HARDWARE_VERSIONS:
        raise ApiError(f'There is no hardware version "{name}".', 404)
    adapters = (
        tag(
            "HardDiskAdapter",
            tag("BusNumberRanges", tag("Range", begin=0, end=adapter.buses - 1)),
            tag(
                "UnitNumberRanges",
                *(tag("Range", begin=begin, end=end) for begin, end in _unit_ranges(bus_type)),
            ),
            id=adapter.subtype,
            legacyId=adapter.number,
            name=bus_type,
            maximumDiskSizeGb=MAX_SIZE_GB,
        )
        for bus_type, adapter in ADAPTERS.items()
    )
    body = tag(
        "VirtualHardwareVersion",
        leaves(name=name, maxCoresPerSocket=MAX_CPUS),
        tag("supportedOperatingSystems"),
        leaves(maxMemorySizeMb=MAX_MEMORY_MB, maxCPUs=MAX_CPUS, maxNICs=MAX_NICS),
        leaves(supportsNestedHV=True, supportsHotPlugPCI=True, supportsHotAdd=True),
        leaves(supportedMemorySizeGb=1, supportedCoresPerSocket=1),
        *adapters,
    )
    return call.xml(body, "virtualHardwareVersion")


def _unit_ranges(bus_type: str) -> list[tuple[int, int]]:
    adapter = ADAPTERS[bus_type]
    if adapter.family == "SCSI":
        return [(0, SCSI_CONTROLLER_UNIT - 1), (SCSI_CONTROLLER_UNIT + 1, adapter.units - 1)]
    return [(0, adapter.units - 1)]


@routes.on("GET", "/api/vdcStorageProfile/{}")
def read_storage_profile(call: Call, identifier: str) -> Response:
    cloud = call.cloud
    profile = cloud.get(StorageProfile, identifier)
    iops = leaves(
        Enabled=profile.max_iops > 0, DiskIopsMax=profile.max_iops, DiskIopsDefault=profile.default_iops
    )
    body = tag(
        "VdcStorageProfile",
        link_to(cloud, "up", cloud.vdc),
        leaves(Enabled=True, Units="MB", Limit=0, Default=profile is cloud.default_profile),
        tag("IopsSettings", iops),
        **identity(cloud, profile),
    )
    return call.xml(body, "vdcStorageProfile")


@routes.on("GET", "/api/network/{}")
@routes.on("GET", "/api/admin/network/{}")
def read_network(call: Call, identifier: str) -> Response:
    cloud = call.cloud
    network = cloud.find(VAppNetwork, identifier) or cloud.get(OrgNetwork, identifier)
    root, media = (
        ("OrgVdcNetwork", "orgVdcNetwork")
        if isinstance(network, OrgNetwork)
        else ("VAppNetwork", network.media)
    )
    content = leaves(Description=network.description) + vapps.configuration(cloud, network)
    return call.xml(tag(root, content, **identity(cloud, network)), media)


@routes.on("GET", "/api/catalog/{}")
def read_catalog(call: Call, identifier: str) -> Response:
    cloud = call.cloud
    catalog = cloud.get(Catalog, identifier)
    items = (item for item in cloud.all(CatalogItem) if item.template.catalog is catalog)
    body = tag(
        "Catalog",
        link_to(cloud, "up", cloud.org),
        link("down", f"{cloud.href(catalog)}/metadata", "metadata"),
        leaves(Description=catalog.description),
        tag(
            "CatalogItems", *(tag("CatalogItem", **identity(cloud, item) | {"id": item.id}) for item in items)
        ),
        leaves(IsPublished=False, DateCreated=catalog.created, VersionNumber=1),
        **identity(cloud, catalog),
    )
    return call.xml(body, "catalog")


@routes.on("GET", "/api/catalogItem/{}")
def read_catalog_item(call: Call, identifier: str) -> Response:
    cloud = call.cloud
    item = cloud.get(CatalogItem, identifier)
    body = tag(
        "CatalogItem",
        link_to(cloud, "up", item.template.catalog),
        leaves(Description=item.description),
        reference(cloud, "Entity", item.template),
        leaves(DateCreated=item.created),
        **identity(cloud, item),
    )
    return call.xml(body, "catalogItem")


@routes.on("GET", "/api/vAppTemplate/vappTemplate-{}")
def read_template(call: Call, identifier: str) -> Response:
    cloud = call.cloud
    template = cloud.get(Template, identifier)
    item = next(item for item in cloud.all(CatalogItem) if item.template is template)
    body = tag(
        "VAppTemplate",
        link_to(cloud, "up", cloud.vdc),
        link_to(cloud, "catalogItem", item),
        link("down", f"{cloud.href(template)}/metadata", "metadata"),
        leaves(Description=template.description),
        tag("Children", *(_template_vm(call, vm, "Vm") for vm in template.vms)),
        leaves(DateCreated=template.created),
        goldMaster=False,
        ovfDescriptorUploaded=True,
        status=POWERED_OFF,
        **identity(cloud, template),
    )
    return call.xml(body, "vAppTemplate")


@routes.on("GET", "/api/vAppTemplate/vm-{}")
def read_template_vm(call: Call, identifier: str) -> Response:
    return call.xml(
        _template_vm(call, call.cloud.get(TemplateVm, identifier), "VAppTemplate"), "vAppTemplate"
    )


def _template_vm(call: Call, vm: TemplateVm, element: str) -> str:
    return tag(
        element,
        leaves(Description=vm.description),
        vms.connections(call.cloud, vm, call.version),
        vms.customization(call.cloud, vm, call.version),
        leaves(VAppScopedLocalId=vm.id, DateCreated=vm.created),
        goldMaster=False,
        status=POWERED_OFF,
        **identity(call.cloud, vm),
    )
