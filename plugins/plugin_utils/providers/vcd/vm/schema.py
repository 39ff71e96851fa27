"""The arguments and attributes of both kinds of VM."""

from __future__ import annotations

from ipaddress import ip_address

from ....lang.types import BOOL, NUMBER, STRING, ListType, MapType, SetType
from ....lang.values import Value
from ...native import (
    between,
    blocks,
    body,
    computed,
    one_of,
    optional,
    optional_computed,
    required,
    unsupported,
)
from ...schema import Attribute, Body
from .. import metadata
from ..cloud import COMMON
from ..slots import BUS_TYPES

_MODES = one_of("POOL", "DHCP", "MANUAL", "NONE")


def _memory_check(value: Value) -> str | None:
    return None if isinstance(value, int) and value >= 0 and value % 4 == 0 else "must be a multiple of 4"


def _address_check(value: Value) -> str | None:
    try:
        ip_address(str(value) or "::")
    except ValueError:
        return "must be one IP address"
    return None


def _allocation(resource: str) -> dict[str, Attribute]:
    return {
        f"{resource}_reservation": optional_computed(NUMBER, check=between(0)),
        f"{resource}_limit": optional_computed(NUMBER, check=between(-1)),
        f"{resource}_shares": optional_computed(NUMBER, check=between(0)),
        f"{resource}_priority": optional_computed(check=one_of("LOW", "NORMAL", "HIGH", "CUSTOM")),
    }


_CUSTOMIZATION = body(
    force=optional(BOOL, False),
    enabled=optional_computed(BOOL),
    change_sid=optional_computed(BOOL),
    allow_local_admin_password=optional_computed(BOOL),
    must_change_password_on_first_login=optional_computed(BOOL),
    auto_generate_password=optional_computed(BOOL),
    admin_password=optional_computed(sensitive=True),
    number_of_auto_logons=optional_computed(NUMBER, check=between(0)),
    join_domain=optional_computed(BOOL),
    join_org_domain=optional_computed(BOOL),
    join_domain_name=optional_computed(),
    join_domain_user=optional_computed(),
    join_domain_password=optional_computed(sensitive=True),
    join_domain_account_ou=optional_computed(),
    initscript=optional_computed(),
)
_BOOT_OPTIONS = body(
    boot_delay=optional_computed(NUMBER, check=between(0, 10000)),
    boot_retry_delay=optional_computed(NUMBER, check=between(0)),
    boot_retry_enabled=optional_computed(BOOL),
    efi_secure_boot=optional_computed(BOOL),
    enter_bios_setup_on_next_boot=optional(BOOL),
)
_TEMPLATE_DISK = body(
    bus_type=required(check=one_of(*BUS_TYPES)),
    bus_number=required(NUMBER, check=between(0)),
    unit_number=required(NUMBER, check=between(0)),
    size_in_mb=required(NUMBER, check=between(1)),
    iops=optional(NUMBER, check=between(0)),
    storage_profile=optional(),
)
_INDEPENDENT_DISK = body(
    name=required(), bus_number=required(), unit_number=required(), size_in_mb=computed(NUMBER)
)
_INTERNAL_DISK = body(
    disk_id=computed(),
    bus_type=computed(),
    bus_number=computed(NUMBER),
    unit_number=computed(NUMBER),
    size_in_mb=computed(NUMBER),
    thin_provisioned=computed(BOOL),
    iops=computed(NUMBER),
    storage_profile=computed(),
)


def vm_schema(vapp_name: Attribute, *network_types: str) -> Body:
    nic = body(
        type=required(check=one_of(*network_types)),
        name=optional(),
        ip_allocation_mode=required(check=_MODES),
        ip=optional_computed(check=_address_check),
        secondary_ip_allocation_mode=optional_computed(check=_MODES),
        secondary_ip=optional_computed(check=_address_check),
        is_primary=optional_computed(BOOL),
        mac=optional_computed(),
        adapter_type=optional_computed(),
        connected=optional(BOOL, True),
    )
    return body(
        **COMMON,
        **metadata.MEMBERS,
        name=required(forces_replacement=True),
        vapp_name=vapp_name,
        description=optional_computed(),
        # Where it comes from.
        vapp_template_id=optional(forces_replacement=True),
        catalog_name=optional(deprecated="Use vapp_template_id instead"),
        template_name=optional(forces_replacement=True, deprecated="Use vapp_template_id instead"),
        vm_name_in_template=optional(forces_replacement=True),
        copy_from_vm_id=optional(forces_replacement=True),
        boot_image=optional(deprecated="Use boot_image_id instead"),
        boot_image_id=optional(),
        accept_all_eulas=optional(BOOL, True),
        # Hardware.
        cpus=optional_computed(NUMBER, check=between(0)),
        cpu_cores=optional_computed(NUMBER, check=between(0)),
        memory=optional_computed(NUMBER, check=_memory_check),
        **_allocation("cpu"),
        **_allocation("memory"),
        cpu_hot_add_enabled=optional(BOOL, False),
        memory_hot_add_enabled=optional(BOOL, False),
        expose_hardware_virtualization=optional(BOOL, False),
        os_type=optional_computed(),
        hardware_version=optional_computed(),
        firmware=optional_computed(check=one_of("bios", "efi")),
        boot_options=blocks(_BOOT_OPTIONS, max_items=1, computed=True),
        sizing_policy_id=optional_computed(),
        placement_policy_id=optional_computed(),
        # Storage.
        storage_profile=optional_computed(),
        consolidate_disks_on_create=optional(BOOL, False, forces_replacement=True),
        override_template_disk=blocks(_TEMPLATE_DISK, "set", forces_replacement=True),
        disk=blocks(_INDEPENDENT_DISK, "set"),
        internal_disk=computed(ListType(_INTERNAL_DISK.type)),
        # Network.
        network=blocks(nic),
        network_dhcp_wait_seconds=optional(NUMBER, check=between(0)),
        security_tags=unsupported(optional_computed(SetType(STRING))),
        # Guest.
        computer_name=optional_computed(),
        customization=blocks(_CUSTOMIZATION, max_items=1, computed=True),
        guest_properties=optional(MapType(STRING)),
        set_extra_config=blocks(body(key=required(), value=required()), "set"),
        extra_config=computed(ListType(body(key=computed(), value=computed(), required=computed(BOOL)).type)),
        # Power.
        power_on=optional(BOOL, True),
        prevent_update_power_off=optional(BOOL, False),
        status=computed(NUMBER),
        status_text=computed(),
        href=computed(),
        vapp_id=computed(),
        vm_type=computed(),
        imported=computed(BOOL),
    )
