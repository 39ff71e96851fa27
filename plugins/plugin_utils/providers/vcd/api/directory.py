"""Finding things by name or id, and being sure when they are gone."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

from ....lang.diagnostics import GroundworkError, did_you_mean, error
from . import documents as xml
from .client import Client
from .documents import Element
from .errors import Refusal

# One of the client's ways to read: `get`, `shared` or `settled`.
Reader: TypeAlias = "Callable[[str], Element]"


class Place(NamedTuple):
    org: str
    vdc: str


class Vdc:
    """A virtual data centre, as one operation sees it."""

    def __init__(self, client: Client, place: Place) -> None:
        self.client = client
        self.place = place

    @property
    def href(self) -> str:
        # Cached by hand: the query may pause, which a Memo does not allow.
        known = self.client.session.vdc_hrefs
        if self.place not in known:
            org, name = self.place
            records = [r for r in self.client.query("orgVdc") if r.get("orgName", org).lower() == org.lower()]
            record = next((r for r in records if r["name"] == name), None)
            if record is None:
                raise not_found("VDC", name, f'Organization "{org}"', (r["name"] for r in records))
            known[self.place] = f"/api/vdc/{xml.uuid(record['href'])}"
        return known[self.place]

    def storage_profile(self, name: str) -> str:
        profiles = self.client.lasting(self.href)
        return self._reference(profiles, "VdcStorageProfiles/VdcStorageProfile", "storage profile", name)

    def network(self, name: str) -> str:
        return self._reference(self.client.get(self.href), "AvailableNetworks/Network", "network", name)

    def vapps(self, read: Reader) -> list[Element]:
        entities = xml.find_all(read(self.href), "ResourceEntities/ResourceEntity")
        return [entity for entity in entities if "/vApp/vapp-" in xml.href(entity)]

    def remember(self, vapp: Element) -> None:
        """Spares listing the whole VDC for each disk and network."""
        self.client.session.vapp_hrefs[self.place, vapp.get("name")] = xml.href(vapp)

    def remember_vm(self, vapp: Element, vm: Element) -> None:
        """Spares reading the whole vApp, with all its VMs, for each disk."""
        key = (self.place, vapp.get("name"), vm.get("name"))
        self.client.session.vm_hrefs[key] = (xml.href(vapp), xml.href(vm))

    @contextmanager
    def locked_vm(self, vapp_name: str, name: str) -> Iterator[Element | None]:
        """A VM, read under its vApp's lock. None when there is certainly none."""
        client = self.client
        if last := client.session.vm_hrefs.get((self.place, vapp_name, name)):
            vapp_href, href = last
            with client.locked(vapp_href):
                vm = self.vm_at(href, vapp_href, client.settled)
                parent = "" if vm is None else xml.uuid(xml.link(vm, "up"))
                if (xml.attribute(vm, "name"), parent) == (name, xml.uuid(vapp_href)):
                    yield vm
                    return
        vapp = self.vapp_named(vapp_name, client.get)
        if vapp is None:
            yield None
            return
        with client.locked(xml.href(vapp)):
            vm = self.vm_named(vapp, name, client.settled)
            if vm is None:
                # It may have been made while this waited for the lock.
                vm = self.vm_named(self.vapp_at(xml.href(vapp), client.settled), name, client.settled)
            yield vm

    def vapp_at(self, reference: str, read: Reader) -> Element | None:
        """By href or id. None when it is certainly gone."""
        try:
            vapp = read(f"/api/vApp/vapp-{xml.uuid(reference)}")
        except Refusal as refusal:
            _confirm_gone(refusal, reference, lambda: self.vapps(self.client.get))
            return None
        self.remember(vapp)
        return vapp

    def vapp_named(self, name: str, read: Reader) -> Element | None:
        if last := self.client.session.vapp_hrefs.get((self.place, name)):
            vapp = self.vapp_at(last, read)
            if vapp is not None and vapp.get("name") == name:
                return vapp
        # A task on the VDC itself is none of this vApp's concern.
        listing = self.vapps(self.client.get if read == self.client.settled else read)
        matches = [entity for entity in listing if entity.get("name") == name]
        if len(matches) > 1:
            raise error("Ambiguous vApp name", f'VDC "{self.place.vdc}" has {len(matches)} vApps "{name}".')
        return self.vapp_at(xml.href(matches[0]), read) if matches else None

    def need_vapp(self, name: str) -> Element:
        vapp = self.vapp_named(name, self.client.get)
        if vapp is None:
            raise not_found("vApp", name, f'VDC "{self.place.vdc}"')
        return vapp

    def vm_at(self, reference: str, vapp: str, read: Reader) -> Element | None:
        """By href or id, given the href, id or name of the vApp that it was last seen in."""

        def siblings() -> list[Element]:
            by_reference = vapp.startswith("urn:vcloud:") or "/api/vApp/" in vapp
            return vms_of((self.vapp_at if by_reference else self.vapp_named)(vapp, self.client.get))

        try:
            return read(f"/api/vApp/vm-{xml.uuid(reference)}")
        except Refusal as refusal:
            _confirm_gone(refusal, reference, siblings)
            return None

    def vm_named(self, vapp: Element | None, name: str, read: Reader) -> Element | None:
        child = xml.named(vapp, "Children/Vm", name)
        if vapp is None or child is None:
            return None
        self.remember_vm(vapp, child)
        return self.vm_at(xml.href(child), xml.href(vapp), read)

    def vms_anywhere(self, name: str) -> list[dict[str, str]]:
        """Query records: names are unique only within a vApp."""
        records = self.client.query("vm", name=name, isVAppTemplate="false")
        return [record for record in records if xml.uuid(record.get("vdc", self.href)) == xml.uuid(self.href)]

    def _reference(self, vdc: Element, path: str, kind: str, name: str) -> str:
        found = xml.named(vdc, path, name)
        if found is None:
            others = (item.get("name", "") for item in xml.find_all(vdc, path))
            raise not_found(kind, name, f'VDC "{self.place.vdc}"', others)
        return xml.href(found)


def vms_of(vapp: Element | None) -> list[Element]:
    return xml.find_all(vapp, "Children/Vm")


def not_found(kind: str, name: str, where: str, others: Iterable[str] = ()) -> GroundworkError:
    return error(f"No such {kind}", f'{where} has no {kind} "{name}".{did_you_mean(name, others)}')


def _confirm_gone(refusal: Refusal, reference: str, listing: Callable[[], list[Element]]) -> None:
    if not refusal.hidden:
        raise refusal
    if any(xml.uuid(xml.href(entity)) == xml.uuid(reference) for entity in listing()):
        detail = f"It is still listed, so it is not taken as deleted. Check the user's rights. {refusal}"
        raise error("Access to an existing object was refused", detail)
