"""What a new cloud holds."""

from . import cinder, glance
from .cloud import Cloud
from .model import new_id
from .neutron.networks import NETWORKS
from .neutron.subnets import SUBNETS
from .nova.flavors import add_flavor

# vCPUs, MiB of memory and GiB of disk.
_FLAVORS = {
    "m1.tiny": (1, 512, 1),
    "m1.small": (1, 2048, 20),
    "m1.medium": (2, 4096, 40),
    "m1.large": (4, 8192, 80),
    "m1.xlarge": (8, 16384, 160),
}
_IMAGES = ("ubuntu-22.04", "rocky-9", "debian-12")


def seed(cloud: Cloud) -> None:
    public = NETWORKS.create(cloud, cloud.admin, {"name": "public", "router:external": True})
    subnet = {"name": "public", "cidr": "203.0.113.0/24", "ip_version": 4, "enable_dhcp": False}
    SUBNETS.create(cloud, cloud.admin, {**subnet, "network_id": public["id"]})
    for number, (name, (vcpus, ram, disk)) in enumerate(_FLAVORS.items(), 1):
        add_flavor(cloud, {"id": str(number), "name": name, "vcpus": vcpus, "ram": ram, "disk": disk})
    for name in _IMAGES:
        glance.add_image(cloud, name)
    volume_type = {"name": cinder.DEFAULT_TYPE, "description": "Default Volume Type", "is_public": True}
    cloud.add("volume_type", {"id": new_id(), **volume_type, "extra_specs": {}})
