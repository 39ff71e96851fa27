"""The schema of openstack_compute_instance_v2."""

from __future__ import annotations

from ....lang.types import BOOL, NUMBER
from ...native import blocks, body, computed, one_of, optional, optional_computed, required, unsupported
from ..fields import (
    TAGGED,
    TEXT_LIST,
    TEXT_MAP,
    TEXT_SET,
    fixed,
    fixed_computed,
    fixed_required,
    resource,
    texts,
    vendor_options,
)

# By power_state, nova's status.
POWER_STATES = {
    "active": "ACTIVE",
    "shutoff": "SHUTOFF",
    "paused": "PAUSED",
    "shelved_offloaded": "SHELVED_OFFLOADED",
}
# What the real provider stores as image_id when the root disk is a volume.
NO_IMAGE = "Attempt to boot from volume - no image supplied"

_FLOATING_IP = "Use openstack_networking_floatingip_associate_v2."

NETWORK = body(
    **texts("uuid name port fixed_ip_v4 fixed_ip_v6", fixed_computed()),
    mac=computed(),
    access_network=optional(BOOL, False),
    floating_ip=unsupported(optional_computed(), _FLOATING_IP),
)
_BLOCK_DEVICE = body(
    **texts("uuid guest_format volume_type device_type disk_bus", fixed()),
    source_type=fixed_required(check=one_of("blank", "image", "snapshot", "volume")),
    destination_type=fixed(check=one_of("", "local", "volume")),
    volume_size=fixed(NUMBER),
    boot_index=fixed(NUMBER),
    delete_on_termination=fixed(BOOL, False),
    multiattach=fixed(BOOL, False),
)
_HINTS = body(
    **texts("group target_cell build_near_host_ip", fixed()),
    **texts("different_host same_host query different_cell", fixed(TEXT_LIST)),
    additional_properties=fixed(TEXT_MAP),
)

SCHEMA = resource(
    "create update delete",
    **TAGGED,
    **texts("image_id image_name flavor_id flavor_name access_ip_v4 access_ip_v6", optional_computed()),
    **texts("user_data key_pair availability_zone_hints", fixed()),
    **texts("availability_zone hypervisor_hostname", fixed_computed()),
    **texts("stop_before_destroy force_delete", optional(BOOL, False)),
    **texts("created updated", computed()),
    name=required(),
    security_groups=optional_computed(TEXT_SET),
    network_mode=fixed(check=one_of("", "auto", "none", ignore_case=True)),
    network=blocks(NETWORK, computed=True),
    metadata=optional(TEXT_MAP),
    all_metadata=computed(TEXT_MAP),
    config_drive=fixed(BOOL),
    admin_pass=optional(sensitive=True),
    block_device=blocks(_BLOCK_DEVICE),
    scheduler_hints=blocks(_HINTS, "set"),
    personality=blocks(body(file=required(), content=required()), "set"),
    power_state=optional(default="active", check=one_of(*POWER_STATES, ignore_case=True)),
    vendor_options=vendor_options("ignore_resize_confirmation", "detach_ports_before_destroy"),
    # Deprecated throughout 1.x, and gone in 2.0.
    floating_ip=unsupported(optional(), _FLOATING_IP),
    volume=blocks(
        body(
            id=optional_computed(),
            volume_id=unsupported(required(), "Use block_device or openstack_compute_volume_attach_v2."),
            device=optional_computed(),
        ),
        "set",
    ),
)
