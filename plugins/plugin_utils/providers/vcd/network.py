"""The resource vcd_vapp_org_network: an organization's network, attached to a vApp."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy

from ...lang.diagnostics import error
from ...lang.types import BOOL
from ...lang.values import Object
from ..interface import Operation, Placement
from ..native import Record, body, optional, required
from .api import documents as xml
from .api import power
from .api.client import Request
from .api.directory import not_found, vms_of
from .api.documents import Element
from .cloud import COMMON, VcdResource, slot

_CONFIGURATION_ORDER = (
    "BackwardCompatibilityMode",
    "IpScopes",
    "ParentNetwork",
    "FenceMode",
    "RetainNetInfoAcrossDeployments",
    "Features",
    "SyslogServerSettings",
    "RouterInfo",
    "SubInterface",
    "DistributedInterface",
    "GuestVlanAllowed",
)


class VappOrgNetwork(VcdResource):
    holds_data = False
    schema = body(
        **COMMON,
        vapp_name=required(forces_replacement=True),
        org_network_name=required(forces_replacement=True),
        is_fenced=optional(BOOL, False),
        retain_ip_mac_enabled=optional(BOOL, False),
        reboot_vapp_on_removal=optional(BOOL, False),
    )

    def placement(self, value: Object) -> Placement:
        return Placement(
            parent=self.path(value, "vapp_name"), slot=slot("network", value.items["org_network_name"])
        )

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        vdc = self.cloud.vdc(state, operation)
        return describe(vdc.vapp_named(state["vapp_name"], vdc.client.shared), state)

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        vdc = self.cloud.vdc(planned, operation)
        client, name = vdc.client, planned["org_network_name"]
        parent = vdc.network(name)

        def attach(vapp: Element) -> Request | None:
            if _attachment(vapp, planned) is not None:
                if client.in_doubt:
                    return None
                detail = (
                    f'vApp "{planned["vapp_name"]}" already has network "{name}". Import it to manage it.'
                )
                raise error("The network is already attached", detail, attribute=("org_network_name",))
            configuration = xml.build("Configuration", xml.build("ParentNetwork", href=parent))
            _set_options(configuration, planned)
            section = deepcopy(xml.need(vapp, "NetworkConfigSection"))
            section.append(
                xml.build("NetworkConfig", configuration, xml.build("IsDeployed", False), networkName=name)
            )
            client.claim()
            return _replace_networks(vapp, section)

        href = xml.href(vdc.need_vapp(planned["vapp_name"]))
        with client.locked(href):
            return _need(client.change(client.settled(href), attach), planned)

    def update_record(self, prior: Record, planned: Record, operation: Operation) -> Record:
        vdc = self.cloud.vdc(prior, operation)

        def set_options(vapp: Element) -> Request | None:
            if _need(vapp, prior).items() <= planned.items():
                return None
            vapp = deepcopy(vapp)
            attachment = _attachment(vapp, prior)
            assert attachment is not None
            configuration = xml.need(attachment, "Configuration")
            _set_options(configuration, planned)
            if not planned["is_fenced"]:
                # A bridged network has no router to run these.
                xml.remove(configuration, "Features")
                xml.remove(configuration, "RouterInfo")
            return _replace_networks(vapp, xml.need(vapp, "NetworkConfigSection"))

        href = xml.href(vdc.need_vapp(prior["vapp_name"]))
        with vdc.client.locked(href):
            return _need(vdc.client.change(vdc.client.settled(href), set_options), planned)

    def delete_record(self, prior: Record, operation: Operation) -> None:
        vdc = self.cloud.vdc(prior, operation)
        client = vdc.client

        def detach(vapp: Element) -> Request | None:
            found = describe(vapp, prior)
            return None if found is None else Request("DELETE", f"/api/network/{xml.uuid(found['id'])}")

        vapp = vdc.vapp_named(prior["vapp_name"], client.get)
        if vapp is None:
            return
        with client.locked(xml.href(vapp)):
            vapp = vdc.vapp_at(xml.href(vapp), client.settled)
            if vapp is None or describe(vapp, prior) is None:
                return
            # Release 10.4.1 and later refuse while the vApp is deployed, as it still is after its last VM.
            in_use = any(vm.get("deployed") == "true" for vm in vms_of(vapp))
            if in_use and not prior["reboot_vapp_on_removal"]:
                client.change(vapp, detach)
            else:
                with power.restarted_after(client, vms_of(vapp)):
                    client.change(vapp, power.stop, detach)

    def import_record(self, identifier: str, operation: Operation) -> Record:
        parts = self.import_parts(identifier, ("vapp_name", "org_network_name"))
        vapp = self.cloud.vdc(parts, operation).need_vapp(parts["vapp_name"])
        if network_kinds(vapp).get(parts["org_network_name"]) != "org":
            raise not_found("org network", parts["org_network_name"], f'vApp "{parts["vapp_name"]}"')
        return parts | _need(vapp, parts)

    def find_record(self, planned: Record, operation: Operation) -> Record | None:
        if not operation.claimed:
            return None
        vdc = self.cloud.vdc(planned, operation)
        return describe(vdc.vapp_named(planned["vapp_name"], vdc.client.settled), planned)


def network_kinds(vapp: Element) -> dict[str, str]:
    """For each network of a vApp, "org" or "vapp"."""
    kinds = {}
    for network in xml.find_all(vapp, "NetworkConfigSection/NetworkConfig"):
        mode = xml.text(network, "Configuration/FenceMode")
        own_addresses = xml.text(network, "Configuration/IpScopes/IpScope/IsInherited") == "false"
        is_own = mode == "isolated" or (mode == "natRouted" and own_addresses)
        kinds[network.get("networkName", "")] = "vapp" if is_own else "org"
    kinds.pop("none", None)
    return kinds


def describe(vapp: Element | None, record: Record) -> Record | None:
    attachment = _attachment(vapp, record)
    if attachment is None:
        return None
    return {
        "id": _id(attachment),
        "is_fenced": xml.text(attachment, "Configuration/FenceMode") == "natRouted",
        "retain_ip_mac_enabled": xml.flag(attachment, "Configuration/RetainNetInfoAcrossDeployments"),
    }


def _need(vapp: Element, record: Record) -> Record:
    found = describe(vapp, record)
    if found is None:
        raise not_found("network", record["org_network_name"], f'vApp "{vapp.get("name")}"')
    return found


def _attachment(vapp: Element | None, record: Record) -> Element | None:
    path = "NetworkConfigSection/NetworkConfig"
    by_id = next((item for item in xml.find_all(vapp, path) if _id(item) == record.get("id")), None)
    return xml.named(vapp, path, record["org_network_name"], "networkName") if by_id is None else by_id


def _id(attachment: Element) -> str:
    return f"urn:vcloud:network:{xml.uuid(xml.href(xml.find(attachment, 'Link')))}"


def _set_options(configuration: Element, wanted: Record) -> None:
    options = {
        "FenceMode": "natRouted" if wanted["is_fenced"] else "bridged",
        "RetainNetInfoAcrossDeployments": bool(wanted["retain_ip_mac_enabled"]),
    }
    xml.edit(configuration, options, _CONFIGURATION_ORDER)


def _replace_networks(vapp: Element, section: Element) -> Request:
    return Request("PUT", f"{xml.href(vapp)}/networkConfigSection/", "networkConfigSection", section)
