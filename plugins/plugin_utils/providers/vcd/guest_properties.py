"""The OVF properties of a VM or vApp, which the guest can read."""

from __future__ import annotations

from .api import documents as xml
from .api.client import Request
from .api.documents import Element


def read(holder: Element) -> dict[str, str]:
    """A property's own `ovf:value` is only its default, so one without a Value is left out."""
    return {
        xml.attribute(item, "ovf:key"): xml.attribute(value, "ovf:value")
        for item in xml.find_all(holder, "ovf:ProductSection/ovf:Property")
        if (value := xml.find(item, "ovf:Value")) is not None
    }


def write(wanted: dict[str, str | None] | None, entity: Element) -> Request | None:
    if wanted is None:
        return None
    properties = [
        xml.build(
            "ovf:Property",
            xml.build("ovf:Label", key),
            xml.build("ovf:Value", ovf_value=value),
            ovf_key=key,
            ovf_type="string",
            ovf_userConfigurable=True,
        )
        for key, value in sorted(wanted.items())
        if value is not None
    ]
    section = xml.build("ovf:ProductSection", xml.build("ovf:Info", "Custom properties"), *properties)
    body = xml.build("ProductSectionList", section)
    return Request("PUT", f"{xml.href(entity)}/productSections", "productSections", body)
