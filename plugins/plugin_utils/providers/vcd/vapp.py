"""The resource vcd_vapp."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from ...lang.diagnostics import Diagnostic, error
from ...lang.types import BOOL, NUMBER, STRING, ListType, MapType
from ...lang.values import UNKNOWN, Object, Value
from ..interface import Operation, Placement
from ..native import Record, blocks, body, computed, optional, required
from . import guest_properties, metadata
from .api import documents as xml
from .api import power
from .api.client import Request
from .api.directory import Vdc, not_found, vms_of
from .api.documents import Element
from .cloud import COMMON, VcdResource, changes, marker
from .network import network_kinds


def _lease_check(value: Value) -> str | None:
    valid = isinstance(value, int) and (value == 0 or value >= 3600)
    return None if valid else "must be 0 (no limit) or at least 3600"


class Vapp(VcdResource):
    schema = body(
        **COMMON,
        **metadata.MEMBERS,
        name=required(forces_replacement=True),
        description=optional(),
        power_on=optional(BOOL, False),
        guest_properties=optional(MapType(STRING)),
        lease=blocks(
            body(
                runtime_lease_in_sec=required(NUMBER, check=_lease_check),
                storage_lease_in_sec=required(NUMBER, check=_lease_check),
            ),
            max_items=1,
            computed=True,
        ),
        href=computed(),
        status=computed(NUMBER),
        status_text=computed(),
        vm_names=computed(ListType(STRING)),
        vapp_network_names=computed(ListType(STRING)),
        vapp_org_network_names=computed(ListType(STRING)),
    )

    def placement(self, value: Object) -> Placement:
        return Placement(identity=self.path(value, "name"))

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return metadata.check(config)

    def equivalent(self, names: tuple[str, ...], prior: Any, wanted: Any) -> bool:
        return super().equivalent(names, prior, wanted) or metadata.equivalent(names, prior, wanted)

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        metadata.adjust(prior, planned)
        if prior and bool(prior["power_on"]) != planned["power_on"]:
            planned.update(status=UNKNOWN, status_text=UNKNOWN)

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        vdc = self.cloud.vdc(state, operation)
        vapp = vdc.vapp_at(state["id"], vdc.client.shared)
        return None if vapp is None else _described(vdc, vapp, state)

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        vdc = self.cloud.vdc(planned, operation)
        client, name = vdc.client, planned["name"]
        vapp = None

        def compose(again: bool) -> Request | None:
            nonlocal vapp
            vapp = vdc.vapp_named(name, client.settled)
            if vapp is None:
                description = xml.build("Description", marker(operation))
                parameters = xml.build(
                    "ComposeVAppParams", description, name=name, deploy=False, powerOn=False
                )
                return Request("POST", f"{vdc.href}/action/composeVApp", "composeVAppParams", parameters)
            if xml.text(vapp, "Description") != marker(operation):
                detail = (
                    f'VDC "{vdc.place.vdc}" already has a vApp "{name}". Import it, or choose another name.'
                )
                raise error("The vApp already exists", detail, attribute=("name",))
            return None

        def accepted(answer: Element) -> None:
            nonlocal vapp
            vapp = answer
            unfinished = {"description": marker(operation), "power_on": False}
            created({"id": answer.get("id"), "href": xml.href(answer), **unfinished})

        sent = client.write(compose, accepted)
        assert vapp is not None
        if not sent:
            accepted(vapp)
        return _configure(
            vdc, xml.href(vapp), planned, planned | {"description": planned["description"] or ""}
        )

    def update_record(self, prior: Record, planned: Record, operation: Operation) -> Record:
        vdc = self.cloud.vdc(prior, operation)
        wanted = changes(prior, planned, description="", guest_properties={})
        return _configure(vdc, f"/api/vApp/vapp-{xml.uuid(prior['id'])}", planned, wanted)

    def delete_record(self, prior: Record, operation: Operation) -> None:
        vdc = self.cloud.vdc(prior, operation)

        def stop_if_empty(vapp: Element) -> Request | None:
            _refuse_unless_empty(vapp)
            return power.stop(vapp)

        def delete(vapp: Element) -> Request:
            _refuse_unless_empty(vapp)
            return Request("DELETE", xml.href(vapp))

        with vdc.client.locked(prior["id"]):
            vdc.client.delete(lambda: vdc.vapp_at(prior["id"], vdc.client.settled), stop_if_empty, delete)

    def import_record(self, identifier: str, operation: Operation) -> Record:
        return self.locate(self.import_parts(identifier, ("name",)), operation)

    def locate(self, parts: Record, operation: Operation) -> Record:
        return parts | {"id": self.cloud.vdc(parts, operation).need_vapp(parts["name"]).get("id")}

    def find_record(self, planned: Record, operation: Operation) -> Record | None:
        vdc = self.cloud.vdc(planned, operation)
        vapp = vdc.vapp_named(planned["name"], vdc.client.settled)
        if vapp is None or xml.text(vapp, "Description") != marker(operation):
            return None
        return _described(vdc, vapp, planned) | {"power_on": False}


def recompose(
    vapp: Element, *items: Element, description: str | None = None, deploy: bool = False
) -> Request:
    """The name and the description go with every such request, or they would be lost."""
    text = xml.text(vapp, "Description") if description is None else description
    parameters = xml.build(
        "RecomposeVAppParams",
        xml.build("Description", text),
        *items,
        name=vapp.get("name"),
        deploy=deploy,
        powerOn=False,
    )
    return Request("POST", f"{xml.href(vapp)}/action/recomposeVApp", "recomposeVAppParams", parameters)


def describe(vapp: Element) -> Record:
    networks = network_kinds(vapp)
    lease = xml.find(vapp, "LeaseSettingsSection")
    return {
        "id": vapp.get("id"),
        "href": xml.href(vapp),
        "description": xml.text(vapp, "Description"),
        **power.status_fields(vapp),
        "lease": [
            {
                "runtime_lease_in_sec": xml.number(lease, "DeploymentLeaseInSeconds") or 0,
                "storage_lease_in_sec": xml.number(lease, "StorageLeaseInSeconds") or 0,
            }
        ],
        "vm_names": sorted(vm.get("name", "") for vm in vms_of(vapp)),
        "vapp_network_names": sorted(name for name, kind in networks.items() if kind == "vapp"),
        "vapp_org_network_names": sorted(name for name, kind in networks.items() if kind == "org"),
    }


def _described(vdc: Vdc, vapp: Element, state: Record) -> Record:
    properties = guest_properties.read(vdc.client.get(f"{xml.href(vapp)}/productSections"))
    return describe(vapp) | metadata.read(vdc.client, vapp, state) | {"guest_properties": properties}


def _configure(vdc: Vdc, href: str, planned: Record, wanted: Record) -> Record:
    """What is None in `wanted` is left alone."""
    client = vdc.client
    with client.locked(href):
        vapp = vdc.vapp_at(href, client.settled)
        if vapp is None:
            raise not_found("vApp", planned["name"], f'VDC "{vdc.place.vdc}"')
        vapp = client.change(
            vapp,
            partial(_set_description, wanted["description"]),
            partial(_set_lease, wanted["lease"]),
            partial(guest_properties.write, wanted["guest_properties"]),
        )
        vapp = metadata.write(client, vapp, wanted)
        # An empty vApp has nothing to start, and each VM that joins it has a power_on of its own.
        if wanted["power_on"] is not None and vms_of(vapp):
            vapp = client.change(vapp, power.start if wanted["power_on"] else power.stop)
    return _described(vdc, vapp, planned)


def _set_description(wanted: str | None, vapp: Element) -> Request | None:
    if wanted is None or wanted == xml.text(vapp, "Description"):
        return None
    return recompose(vapp, description=wanted, deploy=vapp.get("deployed") == "true")


def _set_lease(wanted: list[Record] | None, vapp: Element) -> Request | None:
    if not wanted or wanted == describe(vapp)["lease"]:
        return None
    section = xml.build(
        "LeaseSettingsSection",
        xml.build("ovf:Info", "Lease settings"),
        *xml.fields(
            DeploymentLeaseInSeconds=wanted[0]["runtime_lease_in_sec"],
            StorageLeaseInSeconds=wanted[0]["storage_lease_in_sec"],
        ),
    )
    return Request("PUT", f"{xml.href(vapp)}/leaseSettingsSection/", "leaseSettingsSection", section)


def _refuse_unless_empty(vapp: Element) -> None:
    if names := describe(vapp)["vm_names"]:
        detail = (
            f'Deleting vApp "{vapp.get("name")}" would delete {", ".join(names)}. Remove or move them first.'
        )
        raise error("The vApp still holds VMs", detail)
