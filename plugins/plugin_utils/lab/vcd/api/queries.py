"""Paged, filtered lists: /api/query in XML and /cloudapi in JSON."""

from collections.abc import Callable, Sequence
from functools import reduce
from ipaddress import IPv4Address
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from ...messages import Response, Routes
from ..errors import ApiError, not_simulated
from ..model import Catalog, Entity, OrgNetwork, SizingPolicy, Vdc
from ..namespaces import media_type
from ..views.markup import Scalar, link, tag
from .call import Call, json_response
from .filters import Filter
from .records import ADMIN_TYPES, query_types

routes = Routes()

_DEFAULT_PAGE_SIZE = 25


class Page(NamedTuple):
    rows: list[Any]
    total: int
    number: int
    size: int


def _page(call: Call, rows: Sequence[Any], column: Callable[[str], Callable[[Any], Scalar]]) -> Page:
    parameters = call.parameters
    asked = (parameters.get("page", "1"), parameters.get("pageSize", str(_DEFAULT_PAGE_SIZE)))
    if not all(text.isdecimal() and len(text) < 10 and int(text) for text in asked):
        raise ApiError("page and pageSize must be positive integers.")
    number, size = int(asked[0]), min(int(asked[1]), call.cloud.max_page_size)
    found = list(filter(Filter(parameters.get("filter", ""), column).matches, rows))
    if key := parameters.get("sortAsc") or parameters.get("sortDesc"):
        read = column(key)
        found.sort(key=lambda row: _sort_key(read(row)), reverse="sortAsc" not in parameters)
    start = (number - 1) * size
    if number > 1 and start >= len(found):
        raise ApiError(f"Invalid page number {number}: there are {len(found)} results.")
    return Page(found[start : start + size], len(found), number, size)


def _sort_key(value: Scalar) -> tuple[int, str]:
    return (value, "") if isinstance(value, int) else (0, (value or "").lower())


@routes.on("GET", "/api/query")
def query(call: Call) -> Response:
    cloud, parameters = call.cloud, call.parameters
    types, base = query_types(cloud), f"{cloud.origin}/api/query"
    is_system = call.session.account.is_system
    if "type" not in parameters:
        names = [*types, *(ADMIN_TYPES if is_system else ())]
        links = (link("down", f"{base}?type={name}&format=records", "query.records", name) for name in names)
        return call.xml(tag("QueryList", *links, href=base), "query.queryList")

    name = parameters["type"]
    tenant_name, admin_record = ADMIN_TYPES.get(name, (name, None))
    if tenant_name not in types:
        raise ApiError(f'Unknown query type "{name}".')
    if admin_record and not is_system:
        raise ApiError("This operation is denied.", 403)
    if parameters.get("format", "records") != "records":
        raise not_simulated("query formats other than records")
    kind = types[tenant_name]
    columns = {"name": lambda row: row.name, **kind.columns}

    def href(row: Entity) -> str:
        as_admin = admin_record and isinstance(row, Vdc | Catalog)
        return cloud.href(row).replace("/api/", "/api/admin/") if as_admin else cloud.href(row)

    def column(field: str) -> Callable[[Any], Scalar]:
        if field in ("id", "href"):
            return href
        if field.startswith(("metadata:", "metadata@SYSTEM:")):
            return _metadata_column(field)
        if field not in columns:
            raise ApiError(f'Unknown field "{field}" in a query of type {name}.')
        return columns[field]

    if "fields" in parameters:
        if "metadata" in parameters["fields"]:
            raise not_simulated("metadata among a query's fields")
        shown = {field: column(field) for field in parameters["fields"].split(",") if field != "href"}
    else:
        shown = columns
    # The tenant's types show a system administrator only what the System organization owns.
    acts_as_tenant = not is_system or "x-vmware-vcloud-tenant-context" in call.request.headers
    visible = admin_record or acts_as_tenant or name == "orgVdcNetwork"
    page = _page(call, kind.rows() if visible else [], column)

    def page_href(number: int) -> str:
        return f"{base}?{urlencode({**parameters, 'page': number, 'pageSize': page.size}, quote_via=quote)}"

    more = page.number * page.size < page.total
    body = tag(
        "QueryResultRecords",
        link("nextPage", page_href(page.number + 1), "query.records") if more else "",
        *(
            tag(
                admin_record or kind.record,
                href=href(row),
                **{field: read(row) for field, read in shown.items()},
            )
            for row in page.rows
        ),
        name=name,
        page=page.number,
        pageSize=page.size,
        total=page.total,
        href=page_href(page.number),
        type=media_type("query.records"),
    )
    return call.xml(body, "query.records")


def _metadata_column(field: str) -> Callable[[Entity], Scalar]:
    """Reads as a filter spells it: `metadata:key==STRING:value`."""
    prefix, _, key = field.partition(":")

    def read(row: Entity) -> Scalar:
        entry = row.metadata.get((prefix.partition("@")[2] or "GENERAL", key))
        return entry and f"{entry.type.removeprefix('Metadata').removesuffix('Value')}:{entry.value}"

    return read


def _json_page(call: Call, rows: list[dict[str, Any]]) -> Response:
    def column(field: str) -> Callable[[Any], Scalar]:
        def read(row: dict[str, Any]) -> Any:
            return reduce(lambda value, key: value[key], field.split("."), row)

        try:
            for row in rows:
                read(row)
        except (KeyError, TypeError):
            raise ApiError(f'Unknown field "{field}".') from None
        return read

    page = _page(call, rows, column)
    count = -(-page.total // page.size)
    return json_response(
        {
            "resultTotal": page.total,
            "pageCount": count,
            "page": page.number,
            "pageSize": page.size,
            "values": page.rows,
        }
    )


@routes.on("GET", "/cloudapi/1.0.0/orgVdcNetworks")
def list_networks(call: Call) -> Response:
    cloud = call.cloud
    owner = {"name": cloud.vdc.name, "id": cloud.vdc.urn}

    def describe(network: OrgNetwork) -> dict[str, Any]:
        pool = {
            "startAddress": str(IPv4Address(network.pool[0])),
            "endAddress": str(IPv4Address(network.pool[-1])),
        }
        subnet = {
            "gateway": str(network.subnet[1]),
            "prefixLength": network.subnet.prefixlen,
            "ipRanges": {"values": [pool]},
        }
        return {
            "id": network.urn,
            "name": network.name,
            "description": network.description,
            "networkType": "ISOLATED",
            "status": "REALIZED",
            "ownerRef": owner,
            "orgVdc": owner,
            "orgRef": {"name": cloud.org.name, "id": cloud.org.urn},
            "subnets": {"values": [subnet]},
        }

    return _json_page(call, [describe(network) for network in cloud.all(OrgNetwork)])


@routes.on("GET", "/cloudapi/2.0.0/vdcComputePolicies")
def list_sizing_policies(call: Call) -> Response:
    return _json_page(call, [_sizing_policy(policy) for policy in call.cloud.all(SizingPolicy)])


@routes.on("GET", "/cloudapi/2.0.0/vdcComputePolicies/{}")
def read_sizing_policy(call: Call, urn: str) -> Response:
    return json_response(_sizing_policy(call.cloud.get(SizingPolicy, urn.rpartition(":")[2])))


def _sizing_policy(policy: SizingPolicy) -> dict[str, Any]:
    return {"id": policy.urn, "name": policy.name, "isSizingOnly": True, "policyType": "VdcVmPolicy"}
