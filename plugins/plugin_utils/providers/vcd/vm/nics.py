"""A VM's network cards. A `network` block's position is its card's index."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping

from ....lang.diagnostics import Diagnostic
from ....lang.values import UNKNOWN
from ...native import Record, is_known, problem
from ..api import documents as xml
from ..api import power
from ..api.client import Client, Request, pause_after
from ..api.documents import Element

_ADDRESSES = {"ip": "ip_allocation_mode", "secondary_ip": "secondary_ip_allocation_mode"}
_UNADDRESSED = ("DHCP", "NONE")


def is_listed(nics: object) -> bool:
    """Whether the blocks themselves are known, whatever their arguments are."""
    return isinstance(nics, list) and all(isinstance(nic, dict) for nic in nics)


def check(nics: list[Record]) -> Iterator[Diagnostic]:
    if sum(nic["is_primary"] is True for nic in nics) > 1:
        yield problem("Invalid network", "Only one network block can be primary.", "network")
    for index, nic in enumerate(nics):
        mode = nic["ip_allocation_mode"]
        if mode == "MANUAL" and not nic["ip"]:
            yield problem("Invalid network", 'Allocation mode MANUAL needs an "ip".', "network", index)
        if mode in _UNADDRESSED and is_known(nic["ip"]) and nic["ip"]:
            detail = f'Allocation mode {mode} makes no use of "ip". MANUAL does.'
            yield Diagnostic("Unused argument", detail, attribute=("network", index), warning=True)
        if is_known(mode) and mode != "NONE" and (not nic["name"] or nic["type"] == "none"):
            detail = f'Allocation mode {mode} needs the "name" and the "type" of a network.'
            yield problem("Invalid network", detail, "network", index)


def adjust(prior: list[Record], planned: list[Record], config: list[Record]) -> None:
    for old, new, given in zip(prior, planned, config, strict=False):
        for address, mode in _ADDRESSES.items():
            moved = (old["name"] or "", old[mode]) != (new["name"] or "", new[mode])
            if not given[address] or new[mode] in _UNADDRESSED:
                new[address] = UNKNOWN if moved else old[address]
    if any(given["is_primary"] is True for given in config):
        for new, given in zip(planned, config, strict=True):
            new["is_primary"] = given["is_primary"] or False
    elif is_known([given["is_primary"] for given in config]):
        # One card is always primary. With none chosen it stays the same one, if that remains.
        primary = next((index for index, old in enumerate(prior[: len(planned)]) if old["is_primary"]), 0)
        for index, new in enumerate(planned):
            new["is_primary"] = index == primary


def describe(section: Element | None, kinds: Mapping[str, str], known: list[Record]) -> list[Record]:
    primary = xml.number(section, "PrimaryNetworkConnectionIndex")
    cards = {
        xml.number(card, "NetworkConnectionIndex") or 0: card
        for card in xml.find_all(section, "NetworkConnection")
    }
    nics = []
    for position, (index, card) in enumerate(sorted(cards.items())):
        network = card.get("network", "none")
        nic = {
            "type": "none" if network == "none" else kinds.get(network, "org"),
            "name": "" if network == "none" else network,
            "ip_allocation_mode": xml.text(card, "IpAddressAllocationMode"),
            "ip": xml.text(card, "IpAddress"),
            "secondary_ip_allocation_mode": xml.text(card, "SecondaryIpAddressAllocationMode"),
            "secondary_ip": xml.text(card, "SecondaryIpAddress"),
            "is_primary": index == primary,
            "mac": xml.text(card, "MACAddress"),
            "adapter_type": xml.text(card, "NetworkAdapterType"),
            "connected": xml.flag(card, "IsConnected"),
        }
        if network == "none" and position < len(known) and known[position]["ip_allocation_mode"] == "NONE":
            # Such a card is on no network, whichever its block names.
            nic |= {"type": known[position]["type"], "name": known[position]["name"] or ""}
        nics.append(nic)
    return nics


def section(nics: list[Record]) -> Element:
    primary = next((index for index, nic in enumerate(nics) if nic["is_primary"]), 0)
    return xml.build(
        "NetworkConnectionSection",
        xml.build("ovf:Info", "Network connections"),
        xml.build("PrimaryNetworkConnectionIndex", primary),
        *(_card(index, nic) for index, nic in enumerate(nics)),
    )


def set_cards(wanted: Record, vm: Element) -> Request | None:
    nics = wanted["network"]
    if nics is None:
        return None
    now = describe(xml.find(vm, "NetworkConnectionSection"), {}, nics)
    if len(now) == len(nics) and all(map(_satisfies, now, nics)):
        return None
    return Request(
        "PUT", f"{xml.href(vm)}/networkConnectionSection/", "networkConnectionSection", section(nics)
    )


def wait_for_dhcp(client: Client, vm: Element, seconds: int) -> Element:
    """The guest reports such an address some time after it boots."""
    started = time.monotonic()
    while power.is_running(vm) and any(
        nic["ip_allocation_mode"] == "DHCP" and nic["connected"] and not nic["ip"]
        for nic in describe(xml.find(vm, "NetworkConnectionSection"), {}, [])
    ):
        waited = time.monotonic() - started
        if client.operation.stopping.is_set():
            break
        if waited >= seconds:
            detail = f'VM "{vm.get("name")}" reported none within network_dhcp_wait_seconds ({seconds}).'
            client.operation.warn("No DHCP address yet", detail)
            break
        client.operation.sleep(min(pause_after(waited + 1), seconds - waited))
        vm = client.get(xml.href(vm))
    return vm


def _satisfies(now: Record, wanted: Record) -> bool:
    ignored = {"type"} if wanted["is_primary"] else {"type", "is_primary"}
    ignored |= {address for address, mode in _ADDRESSES.items() if wanted[mode] in _UNADDRESSED}
    return all(
        value in (None, "") or name in ignored or _folded(name, value) == _folded(name, now[name])
        for name, value in wanted.items()
    )


def _folded(name: str, value: object) -> object:
    return str(value).lower() if name in ("mac", "adapter_type") else value


def _card(index: int, nic: Record) -> Element:
    mode, secondary_mode = nic["ip_allocation_mode"], nic["secondary_ip_allocation_mode"]
    has_secondary = secondary_mode not in (None, "", "NONE")
    return xml.build(
        "NetworkConnection",
        *xml.fields(
            NetworkConnectionIndex=index,
            IpAddress=nic["ip"] or None if mode in ("POOL", "MANUAL") else None,
            IpType="IPV4" if has_secondary else None,
            SecondaryIpAddress=nic["secondary_ip"] or None if secondary_mode in ("POOL", "MANUAL") else None,
            SecondaryIpType="IPV6" if has_secondary else None,
            IsConnected=bool(nic["connected"]),
            MACAddress=nic["mac"] or None,
            IpAddressAllocationMode=mode,
            SecondaryIpAddressAllocationMode=secondary_mode if has_secondary else None,
            NetworkAdapterType=(nic["adapter_type"] or "").upper() or None,
        ),
        network="none" if mode == "NONE" else nic["name"],
    )
