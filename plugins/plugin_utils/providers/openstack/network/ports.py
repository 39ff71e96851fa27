"""Ports."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from ....lang.diagnostics import Diagnostic
from ....lang.types import BOOL, NUMBER, ListType
from ....lang.values import UNKNOWN, Value
from ...native import Record, blocks, body, computed, optional, optional_computed, required
from ..api.client import Client
from ..api.collections import PORTS
from ..fields import (
    NAMED,
    NEUTRON,
    TEXT_LIST,
    TEXT_MAP,
    TEXT_SET,
    altered_by,
    conflicts,
    differs,
    fixed_computed,
    fixed_required,
    from_api,
    resource,
    same,
    to_api,
)
from .networks import NeutronResource


def _profile(text: object) -> Record | None:
    try:
        profile = json.loads(str(text or "{}"))
    except ValueError:
        return None
    return profile if isinstance(profile, dict) else None


def _check_profile(value: Value) -> str | None:
    return "must be a JSON object" if _profile(value) is None else None


BINDING = body(
    host_id=optional_computed(),
    profile=optional(check=_check_profile),
    vif_details=computed(TEXT_MAP),
    vif_type=computed(),
    vnic_type=optional(default="normal"),
)


def details_of(port: Record) -> Record:
    """What the resource type and the data source spell alike."""
    binding = {name: port.get(f"binding:{name}") for name in BINDING.attributes}
    return {
        "all_fixed_ips": [address["ip_address"] for address in port["fixed_ips"]],
        "binding": [from_api(binding, BINDING.type)],
        "extra_dhcp_option": [
            {"name": item["opt_name"], "value": item["opt_value"], "ip_version": item.get("ip_version", 4)}
            for item in port.get("extra_dhcp_opts") or ()
        ],
    }


class Port(NeutronResource):
    collection = PORTS
    schema = resource(
        "create delete",
        **NAMED,
        **NEUTRON,
        network_id=fixed_required(),
        admin_state_up=optional_computed(BOOL),
        mac_address=fixed_computed(),
        device_owner=fixed_computed(),
        device_id=fixed_computed(),
        security_group_ids=optional(TEXT_SET),
        no_security_groups=optional(BOOL),
        fixed_ip=blocks(body(subnet_id=optional(), ip_address=optional())),
        no_fixed_ip=optional(BOOL),
        allowed_address_pairs=blocks(body(ip_address=required(), mac_address=optional()), "set"),
        extra_dhcp_option=blocks(
            body(name=required(), value=required(), ip_version=optional(NUMBER, 4)), "set"
        ),
        all_fixed_ips=computed(TEXT_LIST),
        all_security_group_ids=computed(TEXT_SET),
        port_security_enabled=optional_computed(BOOL),
        binding=blocks(BINDING, max_items=1, computed=True),
        dns_name=optional_computed(),
        dns_assignment=computed(ListType(TEXT_MAP)),
        qos_policy_id=optional_computed(),
    )
    fields = same(
        "name description tenant_id network_id admin_state_up mac_address device_owner device_id "
        "allowed_address_pairs port_security_enabled dns_name qos_policy_id"
    )
    results = same("dns_assignment", all_security_group_ids="security_groups")
    follows = altered_by(
        all_fixed_ips="fixed_ip no_fixed_ip",
        dns_assignment="fixed_ip no_fixed_ip dns_name",
        all_security_group_ids="security_group_ids no_security_groups",
    )
    # A port that a router owns stays refused.
    in_use = ()

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return conflicts(config, ("no_security_groups", "security_group_ids"), ("no_fixed_ip", "fixed_ip"))

    def equivalent(self, names: tuple[str, ...], prior: Any, wanted: Any) -> bool:
        if names == ("binding", "profile"):
            return _profile(prior) == _profile(wanted)
        return names[-1] == "mac_address" and str(prior).lower() == str(wanted).lower()

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        super().adjust(prior, planned, config)
        if prior and differs(prior, planned, "binding") and isinstance(planned["binding"], list):
            planned["binding"][0] |= {"vif_details": UNKNOWN, "vif_type": UNKNOWN}

    def creation(self, client: Client, planned: Record) -> Record:
        nothing = dict.fromkeys(planned)
        return super().creation(client, planned) | _particulars(nothing, planned)

    def changes(self, client: Client, prior: Record, planned: Record) -> Record:
        return super().changes(client, prior, planned) | _particulars(prior, planned)

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        record = super().decode(client, found, known) | details_of(found)
        # Neutron fills in the port's own MAC address where a pair gives none.
        spelled = {
            (pair["ip_address"], (pair["mac_address"] or "").lower())
            for pair in known["allowed_address_pairs"]
        }
        for pair in record.get("allowed_address_pairs", ()):
            if (
                pair["mac_address"] == found["mac_address"]
                and (pair["ip_address"], pair["mac_address"]) not in spelled
            ):
                pair["mac_address"] = ""
        if known["security_group_ids"]:
            record["security_group_ids"] = found.get("security_groups") or []
        elif known["no_security_groups"] and found.get("security_groups"):
            record["no_security_groups"] = False
        if known["fixed_ip"]:
            record["fixed_ip"] = [
                wanted for wanted in known["fixed_ip"] if _assigned(wanted, found["fixed_ips"])
            ]
        return record


def _assigned(wanted: Record, addresses: list[Record]) -> bool:
    return any(to_api(wanted).items() <= address.items() for address in addresses)


def _particulars(prior: Record, planned: Record) -> Record:
    request: Record = {}
    if differs(prior, planned, "security_group_ids", "no_security_groups"):
        request["security_groups"] = planned["security_group_ids"] or []
    if differs(prior, planned, "fixed_ip", "no_fixed_ip") and (planned["fixed_ip"] or planned["no_fixed_ip"]):
        request["fixed_ips"] = to_api(planned["fixed_ip"])
    if differs(prior, planned, "extra_dhcp_option"):
        # An option is removed by giving it no value.
        values = {(item["name"], item["ip_version"]): None for item in prior["extra_dhcp_option"] or ()}
        values |= {(item["name"], item["ip_version"]): item["value"] for item in planned["extra_dhcp_option"]}
        request["extra_dhcp_opts"] = [
            {"opt_name": name, "ip_version": version, "opt_value": value}
            for (name, version), value in values.items()
        ]
    for binding in planned["binding"] or ():
        before = (prior["binding"] or [dict.fromkeys(binding)])[0]
        for name in ("host_id", "profile", "vnic_type"):
            if differs(before, binding, name):
                request[f"binding:{name}"] = (
                    _profile(binding[name]) if name == "profile" else binding[name] or ""
                )
    return request
