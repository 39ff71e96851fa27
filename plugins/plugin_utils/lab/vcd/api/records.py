"""The query types, each a list of objects and the columns of its records."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..addresses import dhcp_has_answered, reported_address
from ..cloud import Cloud
from ..model import (
    STATUS_NAMES,
    Catalog,
    CatalogItem,
    Entity,
    Nic,
    OrgNetwork,
    StorageProfile,
    Task,
    Template,
    VApp,
    Vm,
)
from ..views.markup import Scalar
from ..views.vms import customization_status

Columns = dict[str, Callable[[Any], Scalar]]


class QueryType(NamedTuple):
    record: str
    rows: Callable[[], Sequence[Entity]]
    columns: Columns


ADMIN_TYPES = {
    "adminOrgVdc": ("orgVdc", "AdminVdcRecord"),
    "adminCatalog": ("catalog", "AdminCatalogRecord"),
    "adminCatalogItem": ("catalogItem", "AdminCatalogItemRecord"),
    "adminVAppTemplate": ("vAppTemplate", "AdminVAppTemplateRecord"),
    "adminVApp": ("vApp", "AdminVAppRecord"),
    "adminVM": ("vm", "AdminVMRecord"),
    "adminOrgVdcStorageProfile": ("orgVdcStorageProfile", "AdminOrgVdcStorageProfileRecord"),
    "adminTask": ("task", "AdminTaskRecord"),
}


def query_types(cloud: Cloud) -> dict[str, QueryType]:
    href = cloud.href
    in_org: Columns = {"org": lambda _: href(cloud.org), "orgName": lambda _: cloud.org.name}
    in_vdc: Columns = {"vdc": lambda _: href(cloud.vdc), "vdcName": lambda _: cloud.vdc.name}
    described: Columns = {"description": lambda row: row.description, "creationDate": lambda row: row.created}
    powered: Columns = {
        "status": lambda row: STATUS_NAMES[row.status],
        "isDeployed": lambda row: row.deployed,
        "isBusy": lambda row: row.vapp.task is not None,
        "isAutoNature": lambda row: row.vapp.hidden,
    }

    def template_of(vm: Entity) -> Template:
        return next(template for template in cloud.all(Template) if vm in template.vms)

    def either(
        of_vm: Callable[[Any], Scalar], of_template_vm: Callable[[Any], Scalar]
    ) -> Callable[[Any], Scalar]:
        return lambda row: of_vm(row) if isinstance(row, Vm) else of_template_vm(row)

    return {
        "orgVdc": QueryType(
            "OrgVdcRecord",
            lambda: [cloud.vdc],
            in_org | {"isEnabled": lambda _: True, "status": lambda _: "READY"},
        ),
        "catalog": QueryType(
            "CatalogRecord",
            lambda: cloud.all(Catalog),
            in_org
            | described
            | {
                "isPublished": lambda _: False,
                "isShared": lambda _: False,
                "numberOfVAppTemplates": lambda row: sum(each.catalog is row for each in cloud.all(Template)),
                "numberOfMedia": lambda _: 0,
            },
        ),
        "catalogItem": QueryType(
            "CatalogItemRecord",
            lambda: cloud.all(CatalogItem),
            in_vdc
            | {
                "entity": lambda row: href(row.template),
                "entityName": lambda row: row.template.name,
                "entityType": lambda _: "vapptemplate",
                "catalog": lambda row: href(row.template.catalog),
                "catalogName": lambda row: row.template.catalog.name,
            },
        ),
        "vAppTemplate": QueryType(
            "VAppTemplateRecord",
            lambda: cloud.all(Template),
            in_org
            | in_vdc
            | described
            | {
                "catalog": lambda row: href(row.catalog),
                "catalogName": lambda row: row.catalog.name,
                "status": lambda _: "RESOLVED",
            },
        ),
        "vApp": QueryType("VAppRecord", lambda: cloud.all(VApp), in_org | in_vdc | described | powered),
        "vm": QueryType(
            "VMRecord",
            lambda: [*(vm for template in cloud.all(Template) for vm in template.vms), *cloud.all(Vm)],
            in_org
            | in_vdc
            | {name: either(read, lambda _: False) for name, read in powered.items()}
            | {
                "status": either(powered["status"], lambda _: "POWERED_OFF"),
                "container": either(lambda row: href(row.vapp), lambda row: href(template_of(row))),
                "containerName": either(lambda row: row.vapp.name, lambda row: template_of(row).name),
                "catalogName": either(lambda _: None, lambda row: template_of(row).catalog.name),
                "isVAppTemplate": lambda row: not isinstance(row, Vm),
                "isDeleted": lambda _: False,
                "description": lambda row: row.description,
                "dateCreated": lambda row: row.created,
                "guestOs": lambda row: row.spec.os_type,
                "numberOfCpus": lambda row: row.spec.cpus,
                "memoryMB": lambda row: row.spec.memory_mb,
                "hardwareVersion": lambda row: row.spec.hardware_version,
                "storageProfileName": lambda row: row.spec.profile.name,
                "totalStorageAllocatedMb": lambda row: sum(disk.size_mb for disk in row.spec.disks),
                "networkName": either(lambda row: _primary(row).network_name, lambda _: None),
                "ipAddress": either(
                    lambda row: reported_address(_primary(row), dhcp_has_answered(row)), lambda _: None
                ),
                "gcStatus": either(customization_status, lambda _: None),
            },
        ),
        "orgVdcNetwork": QueryType(
            "OrgVdcNetworkRecord",
            lambda: cloud.all(OrgNetwork),
            in_vdc
            | {
                "defaultGateway": lambda row: str(row.subnet[1]),
                "netmask": lambda row: str(row.subnet.netmask),
                "linkType": lambda _: 2,
            },
        ),
        "orgVdcStorageProfile": QueryType(
            "OrgVdcStorageProfileRecord",
            lambda: cloud.all(StorageProfile),
            in_vdc
            | {
                "isEnabled": lambda _: True,
                "isDefaultStorageProfile": lambda row: row is cloud.default_profile,
            },
        ),
        "task": QueryType(
            "TaskRecord",
            lambda: cloud.all(Task),
            in_org
            | {
                "status": lambda row: row.status,
                "startDate": lambda row: row.created,
                "endDate": lambda row: row.ended,
                "object": lambda row: href(row.owner),
                "objectName": lambda row: row.owner.name,
                "objectType": lambda row: row.owner.kind,
            },
        ),
    }


def _primary(vm: Vm) -> Nic:
    return next((nic for nic in vm.spec.nics if nic.index == vm.spec.primary_nic), Nic(0))
