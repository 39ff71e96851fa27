"""Catalogs and their templates: the two data sources, and the source of a new VM."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import datetime

from ...lang.diagnostics import Diagnostic, error
from ...lang.types import BOOL, NUMBER, STRING, ListType, MapType, SetType
from ..interface import Operation
from ..native import (
    NativeDataSource,
    Record,
    blocks,
    body,
    computed,
    is_known,
    optional,
    optional_computed,
    problem,
    required,
    unsupported,
)
from . import metadata
from .api import documents as xml
from .api.client import Client
from .api.directory import not_found, vms_of
from .api.documents import Element
from .cloud import Cloud

_FILTER = blocks(
    body(
        name_regex=optional(),
        date=unsupported(optional()),
        earliest=optional(BOOL),
        latest=optional(BOOL),
        metadata=blocks(
            body(
                key=unsupported(required(), "Filter by name_regex."),
                value=required(),
                is_system=optional(BOOL),
                type=optional(STRING, "STRING"),
                use_api_search=optional(BOOL),
            )
        ),
    ),
    max_items=1,
)
_COMMON = {
    "id": computed(),
    "org": optional(),
    "name": optional_computed(),
    "created": computed(),
    "metadata": computed(MapType(STRING)),
    "metadata_entry": computed(SetType(metadata.ENTRY.type)),
}


class _Source(NativeDataSource):
    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud


class Catalog(_Source):
    schema = body(
        **_COMMON,
        filter=_FILTER,
        description=optional_computed(),
        href=computed(),
        storage_profile_id=computed(),
        publish_enabled=computed(BOOL),
        cache_enabled=computed(BOOL),
        preserve_identity_information=computed(BOOL),
        catalog_version=computed(NUMBER),
        owner_name=computed(),
        number_of_vapp_templates=computed(NUMBER),
        number_of_media=computed(NUMBER),
        vapp_template_list=computed(ListType(STRING)),
        media_item_list=computed(ListType(STRING)),
        is_shared=computed(BOOL),
        is_local=computed(BOOL),
        is_published=computed(BOOL),
        publish_subscription_type=computed(),
        publish_subscription_url=computed(),
    )

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return _exactly_one(config, "name", "filter")

    def read_record(self, config: Record, operation: Operation) -> Record:
        client, org = self.cloud.client(operation), self.cloud.need("org", config)
        record = _chosen(_of_org(client.query("catalog"), org), config, "catalog", f'Organization "{org}"')
        catalog = _catalog(client, record["href"])
        templates = _items(client, "vAppTemplate", catalog)
        media = _items(client, "media", catalog) if record.get("numberOfMedia", "0") != "0" else []
        entries = metadata.read(client, catalog, {})
        del entries["inherited_metadata"]
        return {
            **describe(catalog),
            **entries,
            "href": xml.href(catalog).replace("/api/catalog/", "/api/admin/catalog/"),
            "catalog_version": int(record.get("version", "0")),
            "owner_name": record.get("ownerName", ""),
            "is_shared": record.get("isShared") == "true",
            "is_local": record.get("isLocal") == "true",
            "is_published": record.get("isPublished") == "true",
            "publish_subscription_type": record.get("publishSubscriptionType", ""),
            "vapp_template_list": sorted(item["name"] for item in templates),
            "number_of_vapp_templates": len(templates),
            "media_item_list": sorted(item["name"] for item in media),
            "number_of_media": len(media),
        }


class CatalogTemplate(_Source):
    schema = body(
        **_COMMON,
        filter=_FILTER,
        catalog_id=optional_computed(),
        vdc_id=optional_computed(),
        description=computed(),
        catalog_item_id=computed(),
        inherited_metadata=computed(MapType(STRING)),
        vm_names=computed(SetType(STRING)),
        lease=computed(ListType(body(storage_lease_in_sec=computed(NUMBER)).type)),
    )

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return [*_exactly_one(config, "name", "filter"), *_exactly_one(config, "catalog_id", "vdc_id")]

    def read_record(self, config: Record, operation: Operation) -> Record:
        client = self.cloud.client(operation)
        if config["catalog_id"]:
            catalog = _catalog(client, config["catalog_id"])
            records, where = _items(client, "vAppTemplate", catalog), f'Catalog "{catalog.get("name")}"'
        else:
            vdc, where = xml.uuid(config["vdc_id"]), f"VDC {config['vdc_id']}"
            records = [
                record for record in client.query("vAppTemplate") if xml.uuid(record.get("vdc", "")) == vdc
            ]
        record = _chosen(records, config, "template", where)
        template = client.lasting(record["href"])
        lease = xml.number(template, "LeaseSettingsSection/StorageLeaseInSeconds") or 0
        return {
            **describe(template),
            **metadata.read(client, template, {}),
            "catalog_id": config["catalog_id"] or _urn("catalog", record.get("catalog")),
            "vdc_id": config["vdc_id"] or _urn("vdc", record.get("vdc")),
            "catalog_item_id": _urn(
                "catalogitem", xml.link(template, "catalogItem") or record.get("catalogItem")
            ),
            "vm_names": [vm.get("name") for vm in vms_of(template)],
            "lease": [{"storage_lease_in_sec": lease}],
        }


def describe(entity: Element) -> Record:
    return {
        "id": entity.get("id"),
        "name": entity.get("name"),
        "description": xml.text(entity, "Description"),
        "created": xml.text(entity, "DateCreated"),
    }


def source_vm(client: Client, org: str, vm: Record) -> Element:
    """The VM inside a template that a new one is a copy of."""
    if vm["vapp_template_id"]:
        href = f"/api/vAppTemplate/vappTemplate-{_checked_uuid(vm['vapp_template_id'], 'template')}"
    else:
        # A catalog may be shared from another organization; one's own comes first.
        catalogs = client.query("catalog", name=vm["catalog_name"])
        record = _chosen(
            _of_org(catalogs, org) or catalogs,
            {"name": vm["catalog_name"]},
            "catalog",
            f'Organization "{org}"',
        )
        templates = _items(client, "vAppTemplate", _catalog(client, record["href"]))
        href = _chosen(templates, {"name": vm["template_name"]}, "template", f'Catalog "{record["name"]}"')[
            "href"
        ]
    template = client.lasting(href)
    name, children = vm["vm_name_in_template"], vms_of(template)
    for child in children:
        if not name or child.get("name") == name:
            return child
    raise not_found(
        "VM", name or "*", f'Template "{template.get("name")}"', (c.get("name", "") for c in children)
    )


def _catalog(client: Client, reference: str) -> Element:
    return client.lasting(f"/api/catalog/{_checked_uuid(reference, 'catalog')}")


def _checked_uuid(reference: str, kind: str) -> str:
    found = xml.uuid(reference)
    if not xml.is_uuid(found):
        raise error(f"Invalid {kind} id", f'"{reference}" is not a URN. Take the id from a data source.')
    return found


def _of_org(records: list[dict[str, str]], org: str) -> list[dict[str, str]]:
    return [record for record in records if record.get("orgName", org).lower() == org.lower()]


def _items(client: Client, type: str, catalog: Element) -> list[dict[str, str]]:
    own = xml.href(catalog)
    records = client.query(type, catalogName=catalog.get("name", ""))
    return [record for record in records if xml.uuid(record.get("catalog", own)) == xml.uuid(own)]


def _chosen(records: list[dict[str, str]], config: Record, kind: str, where: str) -> dict[str, str]:
    if config["name"]:
        wanted, matches = config["name"], [record for record in records if record["name"] == config["name"]]
    else:
        wanted, matches = config["filter"][0]["name_regex"] or "*", _filtered(records, config["filter"][0])
    if not matches:
        raise not_found(kind, wanted, where, (record["name"] for record in records))
    if len(matches) > 1:
        names = ", ".join(record["name"] for record in matches)
        raise error(f"More than one {kind} matches", f'{where} has several that match "{wanted}": {names}.')
    return matches[0]


def _filtered(records: list[dict[str, str]], criteria: Record) -> list[dict[str, str]]:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        pattern = re2.compile(criteria["name_regex"] or "", options)
    except re2.error:
        raise error(
            "Invalid filter", '"name_regex" is not a regular expression.', attribute=("filter",)
        ) from None
    if criteria["latest"] and criteria["earliest"]:
        raise error("Invalid filter", 'Set "latest" or "earliest", not both.', attribute=("filter",))
    matches = [record for record in records if pattern.search(record["name"])]
    if len(matches) > 1 and (criteria["latest"] or criteria["earliest"]):
        pick = max if criteria["latest"] else min
        return [pick(matches, key=lambda record: datetime.fromisoformat(record["creationDate"]))]
    return matches


def _urn(kind: str, href: str | None) -> str | None:
    return f"urn:vcloud:{kind}:{xml.uuid(href)}" if href else None


def _exactly_one(config: Record, first: str, second: str) -> Iterator[Diagnostic]:
    if is_known(config[first], config[second]) and bool(config[first]) == bool(config[second]):
        yield problem(
            "Invalid combination of arguments", f'Set exactly one of "{first}" and "{second}".', first
        )
