"""Data sources that find, by name, a vApp or VM that is managed elsewhere."""

from __future__ import annotations

from ..interface import Operation
from ..native import (
    NativeDataSource,
    Record,
    body,
    computed,
    optional,
    optional_computed,
    required,
    unsupported,
)
from ..schema import Attribute
from .api.directory import not_found
from .vapp import Vapp
from .vm.resource import StandaloneVm, VappVm

# What only tells a resource how to create or change its object, and so cannot be read from one.
_NOT_READ = {
    "accept_all_eulas",
    "boot_image",
    "boot_image_id",
    "catalog_name",
    "consolidate_disks_on_create",
    "copy_from_vm_id",
    "imported",
    "override_template_disk",
    "power_on",
    "prevent_update_power_off",
    "security_tags",
    "set_extra_config",
    "template_name",
    "vapp_template_id",
    "vm_name_in_template",
}


class Lookup(NativeDataSource):
    """Has its resource's attributes, and finds the object as an import does."""

    def __init__(self, resource: Vapp | VappVm | StandaloneVm) -> None:
        self._resource = resource
        source = resource.schema
        members = {name: computed(attribute.type) for name, attribute in source.attributes.items()}
        members |= {
            name: computed(block.type, sensitive=block.body.has_secrets)
            for name, block in source.blocks.items()
        }
        arguments: dict[str, Attribute] = {"org": optional(), "vdc": optional(), "name": required()}
        if "vapp_name" in members:
            wait = members["network_dhcp_wait_seconds"].type
            arguments["network_dhcp_wait_seconds"] = unsupported(optional(wait), "Set it on the resource.")
            arguments["vapp_name"] = required() if isinstance(resource, VappVm) else optional_computed()
        self.schema = body(**{n: member for n, member in (members | arguments).items() if n not in _NOT_READ})

    def read_record(self, config: Record, operation: Operation) -> Record:
        resource = self._resource
        found = resource.read_record(config | resource.locate(config, operation), operation)
        if found is None:
            raise not_found("object", config["name"], f'VDC "{resource.cloud.need("vdc", config)}"')
        return {name: value for name, value in found.items() if name not in _NOT_READ}
