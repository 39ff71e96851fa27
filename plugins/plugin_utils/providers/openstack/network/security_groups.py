"""Security groups: neutron's with separate rules, and the older kind that lists its rules itself."""

from __future__ import annotations

from collections.abc import Iterable
from ipaddress import ip_network
from typing import Any

from ....lang.diagnostics import Diagnostic
from ....lang.types import BOOL, NUMBER
from ...native import (
    Record,
    between,
    blocks,
    body,
    computed,
    is_known,
    one_of,
    optional,
    optional_computed,
    problem,
    required,
)
from ..api.client import Client
from ..api.collections import RULES, SECURITY_GROUPS
from ..creation import create_once
from ..fields import TAGGED, conflicts, fixed, fixed_computed, fixed_required, resource, same, to_api
from ..kinds import RestResource

_ANYWHERE = ("0.0.0.0/0", "::/0")
_RESPELLED = ("port_range_min", "port_range_max", "protocol", "remote_ip_prefix")


class SecurityGroup(RestResource):
    collection = SECURITY_GROUPS
    schema = resource(
        "delete",
        **TAGGED,
        name=required(),
        description=optional_computed(),
        tenant_id=fixed_computed(),
        delete_default_rules=fixed(BOOL),
        stateful=optional_computed(BOOL),
    )
    fields = same("name description tenant_id stateful")

    def finish(self, client: Client, found: Record, planned: Record) -> Record:
        for rule in found["security_group_rules"] if planned["delete_default_rules"] else ():
            client.delete(RULES, rule["id"])
        return found


class Rule(RestResource):
    collection = RULES
    schema = resource(
        "delete",
        security_group_id=fixed_required(),
        description=fixed(),
        direction=fixed_required(check=one_of("ingress", "egress")),
        ethertype=fixed_required(check=one_of("IPv4", "IPv6")),
        port_range_min=fixed(NUMBER, check=between(0, 65535)),
        port_range_max=fixed(NUMBER, check=between(0, 65535)),
        protocol=fixed(),
        remote_group_id=fixed_computed(),
        remote_ip_prefix=fixed_computed(),
        remote_address_group_id=fixed_computed(),
        tenant_id=fixed_computed(),
    )
    fields = same(
        "security_group_id description direction ethertype port_range_min port_range_max protocol "
        "remote_group_id remote_ip_prefix remote_address_group_id tenant_id"
    )
    # Its description can never be changed.
    marked = None

    def check(self, config: Record) -> Iterable[Diagnostic]:
        yield from conflicts(config, ("remote_group_id", "remote_ip_prefix"))
        ports = config["port_range_min"], config["port_range_max"]
        if is_known(*ports) and any(ports) and not config["protocol"]:
            yield problem("Missing required argument", 'A range of ports needs "protocol".', "protocol")

    def equivalent(self, names: tuple[str, ...], prior: Any, wanted: Any) -> bool:
        if names == ("protocol",):
            return str(prior).lower() == str(wanted).lower()
        return names == ("remote_ip_prefix",) and _range(prior) == _range(wanted)

    def creation(self, client: Client, planned: Record) -> Record:
        # The real provider cannot tell port 0 from none, and configurations rely on that.
        ports = {name: planned[name] or None for name in ("port_range_min", "port_range_max")}
        return super().creation(client, planned | ports)

    def lookalikes(self, client: Client, planned: Record) -> list[Record]:
        rules = client.search(RULES, security_group_id=planned["security_group_id"])
        return [rule for rule in rules if _meaning(rule) == _meaning(planned)]

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        record = super().decode(client, found, known)
        if known["direction"] and _meaning(found) == _meaning(known):
            # Neutron has only respelled it.
            record |= {name: known[name] for name in _RESPELLED if known[name]}
        return record


def _meaning(rule: Record) -> tuple[object, ...]:
    ports = rule.get("port_range_min") or 0, rule.get("port_range_max") or 0
    return (
        rule["direction"],
        rule["ethertype"],
        (rule.get("protocol") or "").lower(),
        (0, 0) if ports == (1, 65535) else ports,
        _range(rule.get("remote_ip_prefix")),
        rule.get("remote_group_id") or "",
        rule.get("remote_address_group_id") or "",
    )


def _range(prefix: str | None) -> str:
    try:
        return "" if not prefix or prefix in _ANYWHERE else str(ip_network(prefix, strict=False))
    except ValueError:
        return prefix or ""


class NovaSecurityGroup(RestResource):
    """Done through neutron, since nova dropped its calls in 2.36. It lists only ingress rules."""

    collection = SECURITY_GROUPS
    schema = resource(
        "delete",
        name=required(),
        description=required(),
        rule=blocks(
            body(
                id=computed(),
                from_port=required(NUMBER, check=between(-1, 65535)),
                to_port=required(NUMBER, check=between(-1, 65535)),
                ip_protocol=required(),
                cidr=optional(),
                from_group_id=optional(),
                self=optional(BOOL, False),
            ),
            "set",
            computed=True,
        ),
    )
    fields = same("name description")

    def check(self, config: Record) -> Iterable[Diagnostic]:
        for rule in config["rule"] if isinstance(config["rule"], list) else ():
            if is_known(rule) and sum(bool(rule[name]) for name in ("cidr", "from_group_id", "self")) != 1:
                yield problem(
                    "Invalid rule", 'Give exactly one of "cidr", "from_group_id" and "self".', "rule"
                )

    def finish(self, client: Client, found: Record, planned: Record) -> Record:
        if planned["rule"] is None:
            return found
        wanted = {
            _meaning(rule): rule for rule in (_to_neutron(found["id"], each) for each in planned["rule"])
        }
        present = {_meaning(rule): rule for rule in _ingress(found)}

        def has_them() -> Record | None:
            group = client.require(SECURITY_GROUPS, found["id"])
            return group if wanted.keys() <= set(map(_meaning, _ingress(group))) else None

        # New rules come first, so that narrowing one never cuts off what stays allowed.
        if new := [rule for meaning, rule in wanted.items() if meaning not in present]:
            request = {RULES.many: new}
            create_once(client, lambda: client.call("POST", RULES, RULES.path, request, once=True), has_them)
        for meaning in present.keys() - wanted.keys():
            client.delete(RULES, present[meaning]["id"])
        return found

    def modify(self, client: Client, prior: Record, planned: Record) -> Record:
        self.finish(client, client.require(SECURITY_GROUPS, prior["id"]), planned)
        return super().modify(client, prior, planned)

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        spelled = {_meaning(_to_neutron(found["id"], rule)): rule for rule in known["rule"] or ()}
        rules = [
            (spelled.get(_meaning(rule)) or _from_neutron(found["id"], rule)) | {"id": rule["id"]}
            for rule in _ingress(found)
        ]
        return super().decode(client, found, known) | {"rule": rules}


def _ingress(group: Record) -> list[Record]:
    return [rule for rule in group["security_group_rules"] if rule["direction"] == "ingress"]


def _to_neutron(group: str, rule: Record) -> Record:
    """Nova's -1 stands for any ICMP type or code."""
    request: Record = to_api(
        {
            "security_group_id": group,
            "direction": "ingress",
            "ethertype": "IPv6" if ":" in (rule["cidr"] or "") else "IPv4",
            "protocol": rule["ip_protocol"].lower(),
            "port_range_min": None if rule["from_port"] == -1 else rule["from_port"],
            "port_range_max": None if rule["to_port"] == -1 else rule["to_port"],
            "remote_ip_prefix": rule["cidr"],
            "remote_group_id": group if rule["self"] else rule["from_group_id"],
        }
    )
    return request


def _from_neutron(group: str, rule: Record) -> Record:
    remote, protocol = rule["remote_group_id"] or "", rule["protocol"] or ""
    low, high = (1, 65535) if protocol in ("tcp", "udp") else (-1, -1)
    return {
        "ip_protocol": protocol,
        "from_port": low if rule["port_range_min"] is None else rule["port_range_min"],
        "to_port": high if rule["port_range_max"] is None else rule["port_range_max"],
        "cidr": "" if remote else rule["remote_ip_prefix"] or _ANYWHERE[rule["ethertype"] == "IPv6"],
        "from_group_id": "" if remote == group else remote,
        "self": remote == group,
    }
