"""Machines as a cloud describes them, and the hosts and groups that are made of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..config.addresses import Address
from ..state.model import Json


class Nic(NamedTuple):
    network: str | None
    ip: str | None
    mac: str | None = None
    primary: bool = False
    # A floating or elastic address, which leads here but is on no interface of the machine.
    public_ip: str | None = None


class Disk(NamedTuple):
    bus_type: str | None
    bus: int
    unit: int
    size_mb: int | None
    # The disk's own resource, if it has one.
    address: str | None = None
    serial: str | None = None


class Machine(NamedTuple):
    """Only what is safe to show: no secret attribute, and nothing that state marks sensitive."""

    address: Address
    id: str | None
    name: str | None
    nics: Sequence[Nic]
    disks: Sequence[Disk]
    metadata: Mapping[str, Json]
    facts: Mapping[str, Json]


@dataclass
class Host:
    name: str
    # The machine's resource, and the `ansible_host` resource that declares or adds to it.
    addresses: list[Address]
    machine: Machine | None = None
    groups: list[str] = field(default_factory=list)
    variables: dict[str, Json] = field(default_factory=dict)


@dataclass
class Group:
    children: list[str] = field(default_factory=list)
    variables: dict[str, Json] = field(default_factory=dict)


@dataclass
class Inventory:
    # In the order of their addresses.
    hosts: dict[str, Host] = field(default_factory=dict)
    groups: dict[str, Group] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
