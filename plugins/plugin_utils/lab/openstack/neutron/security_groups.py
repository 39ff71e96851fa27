"""Security groups and their rules. They are kept and checked, but filter no traffic."""

from ipaddress import ip_network
from typing import Any, ClassVar

from ...messages import Routes
from .. import checks
from ..cloud import Cloud
from ..errors import ApiError
from ..model import Account, Item
from .collection import Collection

_RULE = "security_group_rule"
_PROTOCOLS = {
    "icmp": 1,
    "igmp": 2,
    "ipip": 4,
    "tcp": 6,
    "egp": 8,
    "udp": 17,
    "dccp": 33,
    "ipv6-encap": 41,
    "ipv6-route": 43,
    "ipv6-frag": 44,
    "rsvp": 46,
    "gre": 47,
    "esp": 50,
    "ah": 51,
    "ipv6-icmp": 58,
    "icmpv6": 58,
    "ipv6-nonxt": 59,
    "ipv6-opts": 60,
    "ospf": 89,
    "vrrp": 112,
    "pgm": 113,
    "sctp": 132,
    "udplite": 136,
}
_ICMP = (1, 58)
_WITH_PORTS = (6, 17, 33, 132, 136)


class SecurityGroups(Collection):
    kind = "security_group"
    title = "Security group"
    editable: ClassVar = {"name": checks.string, "stateful": checks.boolean}
    defaults: ClassVar = {"name": "", "stateful": True, "shared": False}
    not_filters = ("stateful",)

    def default(self, cloud: Cloud, project: str) -> Item:
        """A project's group `default`, which comes into being when it is first needed."""
        if found := cloud.where(self.kind, project_id=project, name="default"):
            return found[0]
        group = self.draft(project, {"name": "default", "description": "Default security group"})
        _add_rules(cloud, group, direction="egress")
        _add_rules(cloud, group, direction="ingress", remote_group_id=group["id"])
        return cloud.add(self.kind, group)

    def visible(self, cloud: Cloud, account: Account) -> list[Item]:
        self.default(cloud, account.project_id)
        return super().visible(cloud, account)

    def complete(self, cloud: Cloud, account: Account, item: Item) -> None:
        _refuse_default(item["name"])
        _add_rules(cloud, item, direction="egress")

    def review(self, cloud: Cloud, account: Account, item: Item, changes: Item) -> None:
        if changes.get("name", item["name"]) != item["name"]:
            _refuse_default(item["name"])
            _refuse_default(changes["name"])

    def release(self, cloud: Cloud, item: Item) -> None:
        if any(item["id"] in port["security_groups"] for port in cloud.where("port")):
            raise ApiError(409, f"Security Group {item['id']} in use.", "SecurityGroupInUse")
        if item["name"] == "default":
            message = "Insufficient rights for removing default security group."
            raise ApiError(409, message, "SecurityGroupCannotRemoveDefault")
        for rule in cloud.where(_RULE):
            if item["id"] in (rule["security_group_id"], rule["remote_group_id"]):
                del cloud.items[_RULE][rule["id"]]

    def view(self, cloud: Cloud, item: Item) -> Item:
        return {**item, "security_group_rules": cloud.where(_RULE, security_group_id=item["id"])}


def _port_number(value: Any) -> int:
    try:
        return int(checks.integer(0, 65535)(value))
    except ValueError:
        raise ApiError(400, f"Invalid value for port {value}", "SecurityGroupInvalidPortValue") from None


def _protocol(value: Any) -> str:
    word = str(value).lower()
    if word not in _PROTOCOLS and not (word.isdecimal() and int(word) <= 255):
        message = f"Security group rule protocol {value} not supported."
        raise ApiError(400, message, "SecurityGroupRuleInvalidProtocol")
    return word


class Rules(Collection):
    kind = _RULE
    title = "Security group rule"
    fixed: ClassVar = {
        "security_group_id": checks.uuid,
        "direction": checks.one_of("ingress", "egress"),
        "ethertype": lambda value: checks.one_of("IPv4", "IPv6")(str(value).lower().replace("ip", "IP")),
        "protocol": checks.nullable(_protocol),
        "port_range_min": checks.nullable(_port_number),
        "port_range_max": checks.nullable(_port_number),
        "remote_ip_prefix": checks.nullable(checks.cidr),
        "remote_group_id": checks.nullable(checks.string),
        "remote_address_group_id": checks.one_of(None),
    }
    required = ("security_group_id", "direction")
    defaults: ClassVar = {
        "ethertype": "IPv4",
        "protocol": None,
        "port_range_min": None,
        "port_range_max": None,
        "remote_ip_prefix": None,
        "normalized_cidr": None,
        "remote_group_id": None,
        "remote_address_group_id": None,
    }

    def complete(self, cloud: Cloud, account: Account, item: Item) -> None:
        _check_ports(item)
        if prefix := item["remote_ip_prefix"]:
            if item["remote_group_id"]:
                message = "Only one of remote_ip_prefix or remote_group_id may be provided."
                raise ApiError(400, message, "SecurityGroupMultipleRemoteEntites")
            block = ip_network(prefix, strict=False)
            if item["ethertype"] != f"IPv{block.version}":
                message = f"Conflicting value ethertype {item['ethertype']} for CIDR {prefix}"
                raise ApiError(400, message, "SecurityGroupRuleParameterConflict")
            item["remote_ip_prefix"] = f"{prefix.partition('/')[0]}/{block.prefixlen}"
            item["normalized_cidr"] = str(block)
        for group_id in filter(None, (item["security_group_id"], item["remote_group_id"])):
            GROUPS.find(cloud, account, group_id)
        for other in cloud.where(_RULE, security_group_id=item["security_group_id"]):
            if _meaning(other) == _meaning(item):
                message = f"Security group rule already exists. Rule id is {other['id']}."
                raise ApiError(409, message, "SecurityGroupRuleExists")

    def review(self, cloud: Cloud, account: Account, item: Item, changes: Item) -> None:
        raise ApiError(400, "A security group rule cannot be updated")


GROUPS, RULES = SecurityGroups(), Rules()
routes = Routes([GROUPS.routes(), RULES.routes()])


def _refuse_default(name: str) -> None:
    if name.lower() == "default":
        raise ApiError(409, "Default security group already exists.", "SecurityGroupDefaultAlreadyExists")


def _add_rules(cloud: Cloud, group: Item, **fields: str) -> None:
    for family in ("IPv4", "IPv6"):
        rule = {"security_group_id": group["id"], "ethertype": family, "description": None, **fields}
        cloud.add(_RULE, RULES.draft(group["project_id"], rule))


def _number(rule: Item) -> int | None:
    protocol = rule["protocol"]
    return None if protocol is None else _PROTOCOLS.get(protocol) or int(protocol)


def _meaning(rule: Item) -> tuple[object, ...]:
    prefix = None if rule["remote_ip_prefix"] in ("0.0.0.0/0", "::/0") else rule["remote_ip_prefix"]
    same = ("direction", "ethertype", "port_range_min", "port_range_max", "remote_group_id")
    return (_number(rule), prefix, *(rule[name] for name in same))


def _check_ports(rule: Item) -> None:
    low, high, protocol = rule["port_range_min"], rule["port_range_max"], _number(rule)
    if low is None and high is None:
        return
    if protocol is None:
        message = "Must also specify protocol if port range is given."
        raise ApiError(400, message, "SecurityGroupProtocolRequiredWithPorts")
    if protocol in _ICMP:
        if low is None or max(low, high or 0) > 255:
            raise ApiError(400, "Invalid value for ICMP type or code.", "SecurityGroupInvalidIcmpValue")
    elif protocol not in _WITH_PORTS:
        message = f"Port cannot be specified for protocol {rule['protocol']}."
        raise ApiError(400, message, "SecurityGroupInvalidProtocolForPort")
    elif 0 in (low, high):
        raise ApiError(400, "Invalid value for port 0", "SecurityGroupInvalidPortValue")
    elif low is None or high is None or low > high:
        message = "For TCP/UDP protocols, port_range_min must be <= port_range_max"
        raise ApiError(400, message, "SecurityGroupInvalidPortRange")
    elif (low, high) == (1, 65535):
        # Neutron stores the whole range as no range.
        rule["port_range_min"] = rule["port_range_max"] = None
