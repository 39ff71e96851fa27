"""Reading and building XML. Paths and names use the prefixes below, whatever the server's are."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeAlias

from ....lang.diagnostics import error

if TYPE_CHECKING:
    from lxml.etree import _Element

Element: TypeAlias = "_Element"
Scalar: TypeAlias = str | int | bool

NAMESPACES = {
    "": "http://www.vmware.com/vcloud/v1.5",
    "ovf": "http://schemas.dmtf.org/ovf/envelope/1",
    "rasd": "http://schemas.dmtf.org/wbem/wscim/1/cim-schema/2/CIM_ResourceAllocationSettingData",
    "versions": "http://www.vmware.com/vcloud/versions",
    "vmw": "http://www.vmware.com/schema/ovf",
    "xsi": "http://www.w3.org/2001/XMLSchema-instance",
}
_DECLARED = {prefix or None: NAMESPACES[prefix] for prefix in ("", "ovf", "vmw", "xsi")}


@cache
def _etree() -> ModuleType:
    try:
        from lxml import etree
    except ImportError:
        raise error(
            "The vCD provider needs lxml", 'Install the extra "vcd": pip install "groundwork-infra[vcd]".'
        ) from None
    return etree


def parse(content: bytes) -> Element:
    """Raises ValueError for anything but plain XML."""
    etree = _etree()
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
    try:
        root: Element = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as failure:
        raise ValueError("not XML") from failure
    if root.getroottree().docinfo.internalDTD is not None:
        raise ValueError("XML with a document type")
    return root


def serialize(root: Element) -> bytes:
    content: bytes = _etree().tostring(root, encoding="UTF-8", xml_declaration=True, with_tail=False)
    return content


def find(parent: Element | None, path: str) -> Element | None:
    return None if parent is None else parent.find(path, NAMESPACES)


def find_all(parent: Element | None, path: str) -> list[Element]:
    return [] if parent is None else parent.findall(path, NAMESPACES)


def need(parent: Element, path: str) -> Element:
    found = find(parent, path)
    if found is None:
        raise error("Unexpected answer from Cloud Director", f"Its {local_name(parent)} has no {path}.")
    return found


def text(parent: Element | None, path: str) -> str:
    found = find(parent, path)
    return "" if found is None else found.text or ""


def number(parent: Element | None, path: str) -> int | None:
    found = text(parent, path).strip()
    return int(found) if found else None


def flag(parent: Element | None, path: str) -> bool:
    return text(parent, path).strip() == "true"


def attribute(element: Element | None, name: str) -> str:
    return "" if element is None else element.get(_qualified(name) if ":" in name else name, "")


def href(element: Element | None) -> str:
    return attribute(element, "href")


def link(entity: Element, relation: str) -> str:
    return href(find(entity, f"Link[@rel='{relation}']"))


def named(parent: Element | None, path: str, name: str, key: str = "name") -> Element | None:
    return next((item for item in find_all(parent, path) if attribute(item, key) == name), None)


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def uuid(reference: str) -> str:
    """The UUID that ends an href or a URN."""
    return reference.rstrip("/").removesuffix("/action/reset")[-36:]


def is_uuid(candidate: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", candidate, re.IGNORECASE))


def build(tag: str, /, *content: Element | Scalar | None, **attributes: Scalar | None) -> Element:
    """None is left out. An attribute written `ovf_key` is `ovf:key`."""
    element: Element = _etree().Element(_qualified(tag), nsmap=_DECLARED)
    for name, value in attributes.items():
        if value is not None:
            element.set(_qualified(name.replace("_", ":")) if "_" in name else name, _spelled(value))
    for item in content:
        if isinstance(item, str | int):
            element.text = _spelled(item)
        elif item is not None:
            element.append(item)
    return element


def fields(**values: Scalar | None) -> list[Element]:
    """One element of text for each value that is not None."""
    return [build(tag, value) for tag, value in values.items() if value is not None]


def put(parent: Element, child: Element, order: Sequence[str]) -> None:
    """Replace a child, or insert it where the schema's `order` wants it."""
    name = local_name(child)
    if (old := find(parent, name)) is not None:
        parent.replace(old, child)
        return
    later = order[order.index(name) + 1 :]
    position = next((n for n, other in enumerate(parent) if local_name(other) in later), len(parent))
    parent.insert(position, child)


def edit(parent: Element, values: Mapping[str, Any], order: Sequence[str]) -> bool:
    """Set the text of children, skipping None. Says whether anything changed."""
    changed = False
    for name, value in values.items():
        if value is not None and text(parent, name) != _spelled(value):
            put(parent, build(name, value), order)
            changed = True
    return changed


def remove(parent: Element, path: str) -> None:
    for child in find_all(parent, path):
        parent.remove(child)


def _qualified(name: str) -> str:
    prefix, _, local = name.rpartition(":")
    return f"{{{NAMESPACES[prefix]}}}{local}"


def _spelled(value: Scalar) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
