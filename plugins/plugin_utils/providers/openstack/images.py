"""Glance's data sources."""

from __future__ import annotations

from ...lang.diagnostics import error
from ...lang.types import BOOL, NUMBER
from ..native import Record, computed, one_of, optional, optional_computed
from .api.client import Client
from .api.collections import IMAGES
from .fields import TEXT_LIST, TEXT_MAP, TEXT_SET, same, source, text_map, texts
from .kinds import Lookup, Source
from .zones import list_id

_FILTERS = {
    **texts("name owner container_format disk_format", optional_computed()),
    **texts("member_status tag name_regex sort sort_key", optional()),
    **texts("size_min size_max", optional(NUMBER)),
    "visibility": optional_computed(check=one_of("", "public", "private", "shared", "community")),
    "sort_direction": optional(check=one_of("asc", "desc")),
    "properties": optional(TEXT_MAP),
    "hidden": optional(BOOL, False),
    "tags": optional_computed(TEXT_SET),
}


def name_filter(name: str) -> str:
    """Glance takes what precedes a colon for an operator."""
    return f"eq:{name}" if ":" in name else name


def _images(client: Client, config: Record) -> list[Record]:
    plain = (
        "owner",
        "container_format",
        "disk_format",
        "visibility",
        "member_status",
        "size_min",
        "size_max",
    )
    images = client.search(
        IMAGES,
        **{name: config[name] or None for name in plain},
        name=config["name"] and name_filter(config["name"]),
        status="active",
        os_hidden=config["hidden"] or None,
        tag=list(filter(None, [config["tag"], *(config["tags"] or ())])),
        sort=config["sort"] or f"{config['sort_key'] or 'name'}:{config['sort_direction'] or 'asc'}",
    )
    wanted = text_map(config["properties"])
    images = [image for image in images if all(image.get(key) == value for key, value in wanted.items())]
    return _named_like(images, config["name_regex"]) if config["name_regex"] else images


def _named_like(images: list[Record], expression: str) -> list[Record]:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        pattern = re2.compile(expression, options)
    except re2.error:
        raise error(
            "Invalid argument", '"name_regex" is not a regular expression.', attribute=("name_regex",)
        ) from None
    return [image for image in images if pattern.search(image["name"] or "")]


class ImageLookup(Lookup):
    collection = IMAGES
    schema = source(
        **_FILTERS,
        **texts("checksum created_at updated_at file schema", computed()),
        **texts("min_disk_gb min_ram_mb size_bytes", computed(NUMBER)),
        most_recent=optional(BOOL, False),
        protected=computed(BOOL),
        metadata=computed(TEXT_MAP),
    )
    fields = same(
        "name owner container_format disk_format visibility tags checksum created_at updated_at file schema "
        "protected metadata",
        hidden="os_hidden",
        min_disk_gb="min_disk",
        min_ram_mb="min_ram",
        size_bytes="size",
    )

    def candidates(self, client: Client, config: Record) -> list[Record]:
        images = _images(client, config)
        return sorted(images, key=lambda image: image["created_at"])[-1:] if config["most_recent"] else images


class ImageIds(Source):
    schema = source(**_FILTERS, ids=computed(TEXT_LIST))

    def answer(self, client: Client, config: Record) -> Record:
        ids = [image["id"] for image in _images(client, config)]
        return {"id": list_id(",".join(ids)), "ids": ids}
