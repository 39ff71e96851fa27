"""OpenStack, in place of releases 1.0 to 3.4 of its provider. State is interchangeable with theirs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...lang.diagnostics import GroundworkError
from ...lang.values import Object
from ..interface import DataSource, Provider, ResourceType, Surroundings
from ..native import check_body, to_record
from . import identity, images, load_balancers, settings, volumes
from .cloud import Cloud
from .compute import attachments, flavors, key_pairs, server, server_groups
from .network import floating_ips, lookups, networks, ports, routers, security_groups
from .zones import Zones

_RESOURCES: dict[str, Callable[[Cloud], ResourceType]] = {
    "blockstorage_volume_v2": volumes.VolumeV2,
    "blockstorage_volume_v3": volumes.Volume,
    "compute_flavor_v2": flavors.Flavor,
    "compute_floatingip_associate_v2": floating_ips.ServerAssociation,
    "compute_instance_v2": server.Server,
    "compute_keypair_v2": key_pairs.KeyPair,
    "compute_secgroup_v2": security_groups.NovaSecurityGroup,
    "compute_servergroup_v2": server_groups.ServerGroup,
    "compute_volume_attach_v2": attachments.VolumeAttachment,
    "identity_application_credential_v3": identity.ApplicationCredential,
    "lb_listener_v2": load_balancers.Listener,
    "lb_loadbalancer_v2": load_balancers.LoadBalancer,
    "lb_member_v2": load_balancers.Member,
    "lb_monitor_v2": load_balancers.Monitor,
    "lb_pool_v2": load_balancers.Pool,
    "networking_floatingip_associate_v2": floating_ips.PortAssociation,
    "networking_floatingip_v2": floating_ips.FloatingIp,
    "networking_network_v2": networks.Network,
    "networking_port_v2": ports.Port,
    "networking_router_interface_v2": routers.RouterInterface,
    "networking_router_v2": routers.Router,
    "networking_secgroup_rule_v2": security_groups.Rule,
    "networking_secgroup_v2": security_groups.SecurityGroup,
    "networking_subnet_v2": networks.Subnet,
}
_DATA_SOURCES: dict[str, Callable[[Cloud], DataSource]] = {
    "blockstorage_availability_zones_v3": partial(Zones, service="volumev3"),
    "blockstorage_volume_v2": volumes.VolumeLookup,
    "blockstorage_volume_v3": volumes.VolumeLookup,
    "compute_availability_zones_v2": partial(Zones, service="compute"),
    "compute_flavor_v2": flavors.FlavorLookup,
    "compute_instance_v2": server.ServerLookup,
    "compute_keypair_v2": key_pairs.KeyPairLookup,
    "identity_auth_scope_v3": identity.AuthScope,
    "images_image_ids_v2": images.ImageIds,
    "images_image_v2": images.ImageLookup,
    "networking_floatingip_v2": lookups.FloatingIpLookup,
    "networking_network_v2": lookups.NetworkLookup,
    "networking_port_v2": lookups.PortLookup,
    "networking_router_v2": lookups.RouterLookup,
    "networking_secgroup_v2": lookups.SecurityGroupLookup,
    "networking_subnet_v2": lookups.SubnetLookup,
}
# By major version, the last minor one. Then the last patch of each minor one that had any.
_LAST_MINOR = {3: 4, 2: 1, 1: 54}
_LAST_PATCH = {(3, 3): 2} | {(1, minor): 1 for minor in (15, 21, 34, 43, 51, 52, 54)}
_RELEASES = [
    f"{major}.{minor}.{patch}"
    for major, last in _LAST_MINOR.items()
    for minor in range(last, -1, -1)
    for patch in range(_LAST_PATCH.get((major, minor), 0), -1, -1)
]


class OpenStackProvider(Provider):
    version = _RELEASES[0]
    earlier_versions = tuple(_RELEASES[1:])
    schema = settings.SCHEMA

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self._cloud = cloud = Cloud(surroundings)
        self.resources = {f"openstack_{name}": kind(cloud) for name, kind in _RESOURCES.items()}
        self.data_sources = {f"openstack_{name}": kind(cloud) for name, kind in _DATA_SOURCES.items()}

    def configure(self, config: Object) -> None:
        if problems := list(check_body(self.schema, config)):
            raise GroundworkError(*problems)
        self._cloud.block = to_record(config)

    def close(self) -> None:
        self._cloud.close()
