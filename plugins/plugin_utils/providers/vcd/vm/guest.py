"""What a VM tells its guest: the customization section and the extra configuration."""

from __future__ import annotations

from copy import deepcopy

from ...native import Record
from ..api import documents as xml
from ..api.client import Client, Request
from ..api.documents import Element
from ..cloud import only

_ORDER = (
    "Enabled",
    "ChangeSid",
    "VirtualMachineId",
    "JoinDomainEnabled",
    "UseOrgSettings",
    "DomainName",
    "DomainUserName",
    "DomainUserPassword",
    "MachineObjectOU",
    "AdminPasswordEnabled",
    "AdminPasswordAuto",
    "AdminPassword",
    "AdminAutoLogonEnabled",
    "AdminAutoLogonCount",
    "ResetPasswordRequired",
    "CustomizationScript",
    "ComputerName",
    "Link",
)
_FLAGS = {
    "enabled": "Enabled",
    "change_sid": "ChangeSid",
    "join_domain": "JoinDomainEnabled",
    "join_org_domain": "UseOrgSettings",
    "allow_local_admin_password": "AdminPasswordEnabled",
    "auto_generate_password": "AdminPasswordAuto",
    "must_change_password_on_first_login": "ResetPasswordRequired",
}
_TEXTS = {
    "join_domain_name": "DomainName",
    "join_domain_user": "DomainUserName",
    "join_domain_account_ou": "MachineObjectOU",
    "initscript": "CustomizationScript",
}
_PASSWORDS = {"admin_password": "AdminPassword", "join_domain_password": "DomainUserPassword"}


def describe(vm: Element, state: Record) -> Record:
    section = xml.find(vm, "GuestCustomizationSection")
    known = only(state.get("customization"))
    customization = {
        "force": False,
        "number_of_auto_logons": xml.number(section, "AdminAutoLogonCount") or 0,
        **{name: xml.flag(section, tag) for name, tag in _FLAGS.items()},
        **{name: xml.text(section, tag) for name, tag in _TEXTS.items()},
        # Not every user is shown the passwords.
        **{name: xml.text(section, tag) or known.get(name) or "" for name, tag in _PASSWORDS.items()},
    }
    return {
        "computer_name": xml.text(section, "ComputerName"),
        "customization": [customization],
        "extra_config": _extra_config(xml.find(vm, "ovf:VirtualHardwareSection")),
    }


def set_customization(wanted: Record, vm: Element) -> Request | None:
    options = only(wanted["customization"])
    values = {tag: options.get(name) for name, tag in (_FLAGS | _TEXTS | _PASSWORDS).items()}
    values["ComputerName"] = wanted["computer_name"]
    if (logons := options.get("number_of_auto_logons")) is not None:
        values |= {"AdminAutoLogonEnabled": logons > 0, "AdminAutoLogonCount": logons}
    section = deepcopy(xml.need(vm, "GuestCustomizationSection"))
    if not xml.edit(section, values, _ORDER):
        return None
    return Request("PUT", f"{xml.href(vm)}/guestCustomizationSection", "guestCustomizationSection", section)


def set_extra_config(client: Client, wanted: Record, vm: Element) -> Request | None:
    """An empty value deletes its key."""
    now = {item["key"]: item["value"] for item in _extra_config(xml.find(vm, "ovf:VirtualHardwareSection"))}
    new = {item["key"]: item["value"] for item in wanted["set_extra_config"] or ()}
    if all(now.get(key, "") == value for key, value in new.items()):
        return None
    # The section carries the disks too, so it is read just before it is written.
    href = f"{xml.href(vm)}/virtualHardwareSection/"
    section = client.get(href)
    for item in xml.find_all(section, "vmw:ExtraConfig"):
        if xml.attribute(item, "vmw:key") in new:
            section.remove(item)
    position = max((n + 1 for n, child in enumerate(section) if xml.local_name(child) != "Link"), default=0)
    for key, value in sorted(new.items(), reverse=True):
        section.insert(
            position, xml.build("vmw:ExtraConfig", vmw_key=key, vmw_value=value, ovf_required=False)
        )
    return Request("PUT", href, "virtualHardwareSection", section)


def _extra_config(section: Element | None) -> list[Record]:
    return [
        {
            "key": xml.attribute(item, "vmw:key"),
            "value": xml.attribute(item, "vmw:value"),
            "required": xml.attribute(item, "ovf:required") == "true",
        }
        for item in xml.find_all(section, "vmw:ExtraConfig")
    ]
