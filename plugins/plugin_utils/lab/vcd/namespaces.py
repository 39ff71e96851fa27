"""XML namespaces, media types, and reading from a parsed request."""

from __future__ import annotations

from functools import cache

from lxml import etree

VCLOUD = "http://www.vmware.com/vcloud/v1.5"
_CIM = "http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2/CIM_"
PREFIXES = {
    "ovf": "http://schemas.dmtf.org/ovf/envelope/1",
    "ovfenv": "http://schemas.dmtf.org/ovf/environment/1",
    "rasd": _CIM + "ResourceAllocationSettingData",
    "vssd": _CIM + "VirtualSystemSettingData",
    "vmw": "http://www.vmware.com/schema/ovf",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
    # The service's prefix for its own attributes is generated, and clients must not rely on it.
    "ns10": VCLOUD,
}


def media_type(name: str) -> str:
    return f"application/vnd.vmware.vcloud.{name}+xml"


@cache
def qualified(path: str) -> str:
    """`ovf:Item/Link` in the notation that lxml uses."""
    steps = (step.rpartition(":") for step in path.split("/"))
    return "/".join(f"{{{PREFIXES[prefix] if prefix else VCLOUD}}}{name}" for prefix, _, name in steps)


class Node:
    """An element of a request that has passed the grammar."""

    def __init__(self, element: etree._Element) -> None:
        self.element = element

    def child(self, path: str) -> Node | None:
        found = self.element.find(qualified(path))
        return None if found is None else Node(found)

    def children(self, path: str) -> list[Node]:
        return [Node(found) for found in self.element.iterfind(qualified(path))]

    def get(self, path: str) -> str | None:
        """The text at `A/B`, or the attribute at `A/B@name`."""
        steps, _, attribute = path.partition("@")
        found = self.element.find(qualified(steps)) if steps else self.element
        if found is None:
            return None
        if attribute:
            return found.get(qualified(attribute) if ":" in attribute else attribute)
        return found.text or ""

    def text(self, path: str, default: str = "") -> str:
        return self.get(path) or default

    def number(self, path: str, default: int = 0) -> int:
        return int(self.text(path) or default)

    def flag(self, path: str, default: bool = False) -> bool:
        text = self.get(path)
        return default if text is None else text.strip() in ("true", "1")

    def leaves(self) -> dict[str, str]:
        """The text of each child by its name, links and the section's heading aside."""
        texts = {etree.QName(child).localname: child.text or "" for child in self.element}
        return {name: text for name, text in texts.items() if name not in ("Info", "Link")}
