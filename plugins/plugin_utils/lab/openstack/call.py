"""One request, as a handler sees it."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlencode

from ..messages import Request
from . import checks
from .checks import Check
from .cloud import Cloud
from .errors import ApiError
from .faults import Unlisted
from .model import Account, Item, Token

UNAUTHORIZED = "The request you have made requires authentication."
NO_SUCH_PATH = "The resource could not be found."
# Whether all of the named tags or any must be present, and whether the filter wants that.
TAG_FILTERS = {
    "tags": (all, True),
    "tags-any": (any, True),
    "not-tags": (all, False),
    "not-tags-any": (any, False),
}


@dataclass
class Call:
    cloud: Cloud
    request: Request
    token: Token | None = None
    version: int = 0  # the minor number of the microversion

    @property
    def account(self) -> Account:
        if self.token is None:
            raise ApiError(401, UNAUTHORIZED)
        return self.token.account

    def require_admin(self, rule: str) -> None:
        if not self.account.is_admin:
            raise ApiError(403, f"Policy doesn't allow {rule} to be performed.")

    def require_version(self, first: int = 0, last: int = 999) -> None:
        if not first <= self.version <= last:
            raise ApiError(404, NO_SUCH_PATH)

    def since(self, first: int, fields: Item) -> Item:
        """`fields` if the microversion is `first` or later, else nothing."""
        return fields if self.version >= first else {}

    def until(self, last: int, fields: Item) -> Item:
        return fields if self.version <= last else {}

    @cached_property
    def parameters(self) -> list[tuple[str, str]]:
        return parse_qsl(self.request.query, keep_blank_values=True)

    @cached_property
    def query(self) -> dict[str, str]:
        return dict(self.parameters)

    def values(self, name: str) -> list[str]:
        return [value for key, value in self.parameters if key == name]

    def parameter(self, name: str, check: Check, default: Any = None) -> Any:
        return checked(name, check, self.query[name]) if name in self.query else default

    @cached_property
    def document(self) -> Item:
        media_type = self.request.headers.get("content-type", "application/json").partition(";")[0]
        if media_type != "application/json":
            raise ApiError(415, f"Unsupported Content-Type {media_type}")
        try:
            return checks.mapping(json.loads(self.request.body))
        except (ValueError, RecursionError):
            raise ApiError(400, "Malformed request body") from None

    def body(self, name: str, fields: Mapping[str, Check], required: Collection[str] = ()) -> Item:
        """The checked fields of the document's member `name`."""
        if name not in self.document:
            raise ApiError(400, f"Invalid input: '{name}' is a required property")
        result: Item = checked(name, checks.record(fields, required), self.document[name])
        return result

    def page(self, items: Iterable[Item], size: int = 1000, key: str = "id") -> tuple[list[Item], str | None]:
        """One page, and the query for the next. As in the services, a full page always has a next."""
        size = min(self.parameter("limit", checks.integer()) or size, self.cloud.max_page_size)
        remaining = list(items)
        if marker := self.query.get("marker"):
            keys = [item[key] for item in remaining]
            if marker not in keys:
                raise ApiError(400, f"marker [{marker}] not found")
            remaining = remaining[keys.index(marker) + 1 :]
        page = [item for item in remaining if not self._is_unlisted(item)][:size]
        return page, self.query_after(page[-1][key]) if len(page) == size else None

    def query_after(self, marker: str) -> str:
        kept = [(name, value) for name, value in self.parameters if name != "marker"]
        return urlencode([*kept, ("marker", marker)])

    def link(self, relation: str, query: str) -> Item:
        return {"rel": relation, "href": f"{self.cloud.origin}{self.request.path}?{query}"}

    def next_links(self, name: str, query: str | None) -> Item:
        return {f"{name}_links": [self.link("next", query)]} if query else {}

    def _is_unlisted(self, item: Item) -> bool:
        return bool(self.cloud.faults.take(Unlisted, lambda f: f.name in (item.get("id"), item.get("name"))))


def checked(name: str, check: Check, value: Any) -> Any:
    try:
        return check(value)
    except ValueError as problem:
        raise ApiError(400, f"Invalid input for field/attribute {name}. {problem}") from None


def has_tags(call: Call, tags: Collection[str]) -> bool:
    """Whether `tags` pass the four filters that nova and neutron share."""
    return all(
        combine(tag in tags for tag in ",".join(call.values(name)).split(",")) == expected
        for name, (combine, expected) in TAG_FILTERS.items()
        if name in call.query
    )


def sort(items: list[Item], orders: Iterable[tuple[str, str]]) -> list[Item]:
    """By (key, direction) pairs, of which the first counts most."""
    for key, direction in reversed(list(orders)):
        if direction not in ("asc", "desc") or any(
            isinstance(item.get(key, []), list | dict) for item in items
        ):
            raise ApiError(400, f"Invalid sort key or direction: {key} {direction}")
        items = sorted(
            items, key=lambda item: (item[key] is not None, item[key]), reverse=direction == "desc"
        )
    return items
