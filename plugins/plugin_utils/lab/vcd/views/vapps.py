"""A vApp, its leases and its networks."""

from ipaddress import IPv4Address

from ..cloud import Cloud
from ..model import MIXED, POWERED_ON, OrgNetwork, VApp, VAppNetwork, Version
from . import vms
from .markup import identity, leaves, link, link_to, section, tag
from .tasks import tasks_of


def vapp(cloud: Cloud, vapp: VApp, version: Version) -> str:
    href, status = cloud.href(vapp), vapp.status
    children = [vms.vm(cloud, vm, version) for vm in vapp.vms.values()]
    return tag(
        "VApp",
        vms.power_links(href, running=status in (POWERED_ON, MIXED), deployed=vapp.deployed),
        *(link_to(cloud, "down", network) for network in vapp.networks.values()),
        link("recompose", f"{href}/action/recomposeVApp", "recomposeVAppParams"),
        link("edit", href, "vApp"),
        link_to(cloud, "up", cloud.vdc),
        leaves(Description=vapp.description),
        tasks_of(cloud, vapp),
        leases(cloud, vapp),
        network_config(cloud, vapp),
        vms.product_section(vapp.properties),
        leaves(DateCreated=vapp.created, autoNature=vapp.hidden, InMaintenanceMode=False),
        tag("Children", *children) if children else "",
        ovfDescriptorUploaded=True,
        deployed=vapp.deployed,
        status=status,
        **identity(cloud, vapp),
    )


def leases(cloud: Cloud, vapp: VApp) -> str:
    href = cloud.href(vapp)
    return section(
        "LeaseSettingsSection",
        href,
        "Lease settings section",
        link("edit", f"{href}/leaseSettingsSection/", "leaseSettingsSection"),
        leaves(DeploymentLeaseInSeconds=vapp.runtime_lease, StorageLeaseInSeconds=vapp.storage_lease),
    )


def network_config(cloud: Cloud, vapp: VApp) -> str:
    href = cloud.href(vapp)
    entries = (
        tag(
            "NetworkConfig",
            link("repair", f"{cloud.origin}/api/admin/network/{network.id}/action/reset"),
            leaves(Description=network.description),
            configuration(cloud, network),
            leaves(IsDeployed=vapp.deployed),
            networkName=network.name,
        )
        for network in vapp.networks.values()
    )
    edit = link("edit", f"{href}/networkConfigSection/", "networkConfigSection")
    return section(
        "NetworkConfigSection", href, "The configuration parameters for logical networks", edit, *entries
    )


def configuration(cloud: Cloud, network: OrgNetwork | VAppNetwork) -> str:
    if isinstance(network, OrgNetwork):
        return tag("Configuration", _scopes(network, inherited=False), leaves(FenceMode="isolated"))
    parent = network.parent
    return tag(
        "Configuration",
        _scopes(parent, inherited=True),
        tag(
            "ParentNetwork",
            href=f"{cloud.origin}/api/admin/network/{parent.id}",
            id=parent.id,
            name=parent.name,
        ),
        leaves(FenceMode=network.fence_mode, RetainNetInfoAcrossDeployments=network.retain_addresses),
    )


def _scopes(network: OrgNetwork, *, inherited: bool) -> str:
    subnet = network.subnet
    pool = leaves(
        StartAddress=str(IPv4Address(network.pool[0])), EndAddress=str(IPv4Address(network.pool[-1]))
    )
    scope = leaves(IsInherited=inherited, Gateway=str(subnet[1]), Netmask=str(subnet.netmask), IsEnabled=True)
    return tag("IpScopes", tag("IpScope", scope, tag("IpRanges", tag("IpRange", pool))))
