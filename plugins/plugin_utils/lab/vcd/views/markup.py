"""Writing XML as text, which is several times faster than building a tree."""

from ..cloud import Cloud
from ..model import Entity
from ..namespaces import PREFIXES, VCLOUD, media_type

Scalar = str | int | bool | None

_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
    | {chr(code): f"&#{code};" if chr(code) in "\t\n\r" else "\ufffd" for code in range(32)}
)
_DECLARATIONS = "".join(f' xmlns:{prefix}="{uri}"' for prefix, uri in PREFIXES.items())


def escape(value: str | int | bool) -> str:
    return value.translate(_ESCAPES) if isinstance(value, str) else str(value).lower()


def tag(element: str, /, *children: str, **attributes: Scalar) -> str:
    """An element around markup. `ovf__key` is the attribute `ovf:key`; one that is None is left out."""
    pairs = "".join(
        [
            f' {key.replace("__", ":")}="{escape(value)}"'
            for key, value in attributes.items()
            if value is not None
        ]
    )
    return f"<{element}{pairs}>{''.join(children)}</{element}>" if children else f"<{element}{pairs}/>"


def leaves(prefix: str = "", /, **texts: Scalar) -> str:
    """Elements of plain text, in the order given; one that is None is left out."""
    return "".join(
        [
            f"<{prefix}{name}>{escape(text)}</{prefix}{name}>"
            for name, text in texts.items()
            if text is not None
        ]
    )


def link(rel: str, href: str, media: str | None = None, name: str | None = None) -> str:
    return tag("Link", rel=rel, href=href, name=name, type=media and media_type(media))


def identity(cloud: Cloud, entity: Entity) -> dict[str, Scalar]:
    kind = media_type(entity.media) if entity.media else "application/json"
    return {"name": entity.name, "id": entity.urn, "href": cloud.href(entity), "type": kind}


def reference(cloud: Cloud, element: str, entity: Entity) -> str:
    return tag(element, **identity(cloud, entity))


def link_to(cloud: Cloud, rel: str, entity: Entity) -> str:
    return link(rel, cloud.href(entity), entity.media, entity.name)


def section(element: str, base: str, info: str, *children: str) -> str:
    """A section of the entity at `base`. Its path and its media type are both named after it."""
    name = element[0].lower() + element[1:]
    attributes = {"href": f"{base}/{name}/", "type": media_type(name), "ovf__required": "false"}
    return tag(element, leaves("ovf:", Info=info), *children, **attributes)


def document(root: str, namespace: str = VCLOUD) -> bytes:
    end = root.index(">")
    end -= root[end - 1] == "/"
    head = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    return f'{head}{root[:end]} xmlns="{namespace}"{_DECLARATIONS}{root[end:]}\n'.encode()
