"""VMware Cloud Director, in place of the provider vmware/vcd. State is interchangeable with that one's."""

from __future__ import annotations

from ...lang.values import Object
from ..interface import Provider, Surroundings
from . import settings
from .catalog import Catalog, CatalogTemplate
from .cloud import Cloud
from .disk import InternalDisk
from .lookups import Lookup
from .network import VappOrgNetwork
from .vapp import Vapp
from .vm.resource import StandaloneVm, VappVm


class VcdProvider(Provider):
    version = "3.14.1"
    schema = settings.SCHEMA

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self._cloud = cloud = Cloud(surroundings)
        vapp, vapp_vm, vm = Vapp(cloud), VappVm(cloud), StandaloneVm(cloud)
        self.resources = {
            "vcd_vapp": vapp,
            "vcd_vapp_org_network": VappOrgNetwork(cloud),
            "vcd_vapp_vm": vapp_vm,
            "vcd_vm": vm,
            "vcd_vm_internal_disk": InternalDisk(cloud),
        }
        self.data_sources = {
            "vcd_catalog": Catalog(cloud),
            "vcd_catalog_vapp_template": CatalogTemplate(cloud),
            "vcd_vapp": Lookup(vapp),
            "vcd_vapp_vm": Lookup(vapp_vm),
            "vcd_vm": Lookup(vm),
        }

    def configure(self, config: Object) -> None:
        arguments = settings.completed(config, self.surroundings.environment)
        if arguments != self._cloud.arguments:
            self._cloud.close()
            self._cloud.arguments = arguments

    def close(self) -> None:
        self._cloud.close()
