"""What every kind of neutron's objects has: creation, lists with filters, updates, tags and deletion."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, ClassVar

from ...messages import Response, Routes
from .. import checks
from ..call import TAG_FILTERS, Call, checked, has_tags, sort
from ..checks import Check
from ..cloud import Cloud
from ..errors import ApiError, reply
from ..model import Account, Item, new_id, stamp

_OWNER = ("project_id", "tenant_id")
_STANDARD = ("id", "description", "revision_number", *_OWNER)
_CONTROLS = ("fields", "limit", "marker", "page_reverse", "sort_key", "sort_dir", *TAG_FILTERS)
_TAG = checks.text(1)


def invalid(reason: str) -> ApiError:
    return ApiError(400, f"Invalid input for operation: {reason}.", "InvalidInput")


class Collection:
    kind: ClassVar[str]
    title: ClassVar[str]  # as errors name it
    fixed: ClassVar[Mapping[str, Check]] = {}  # given only at creation
    editable: ClassVar[Mapping[str, Check]] = {}
    required: ClassVar[tuple[str, ...]] = ()
    admin_only: ClassVar[tuple[str, ...]] = ()
    defaults: ClassVar[Item] = {}
    extra_filters: ClassVar[tuple[str, ...]] = ()
    not_filters: ClassVar[tuple[str, ...]] = ()
    allows_bulk: ClassVar[bool] = True

    # What a kind may override. Whatever raises must have changed nothing.

    def complete(self, cloud: Cloud, account: Account, item: Item) -> None:
        """Checks a new object against the cloud, and fills in the rest of it."""

    def review(self, cloud: Cloud, account: Account, item: Item, changes: Item) -> None:
        """Checks an update, and may add to it."""

    def release(self, cloud: Cloud, item: Item) -> None:
        """Refuses a deletion, or removes what goes with the object."""

    def view(self, cloud: Cloud, item: Item) -> Item:
        return item

    def is_public(self, cloud: Cloud, item: Item) -> bool:
        return False

    def matches(self, cloud: Cloud, item: Item, name: str, values: list[str]) -> bool:
        actual = item.get(name)
        if isinstance(actual, bool):
            return actual in [checked(name, checks.boolean, value) for value in values]
        return str(actual) in values

    # For handlers, and for the other kinds and services.

    def visible(self, cloud: Cloud, account: Account) -> list[Item]:
        return [item for item in cloud.where(self.kind) if self._shows(cloud, account, item)]

    def find(self, cloud: Cloud, account: Account, item_id: str) -> Item:
        item = cloud.items[self.kind].get(item_id)
        if item is None or not self._shows(cloud, account, item):
            kind = f"{self.title.title().replace(' ', '').replace('Ip', 'IP')}NotFound"
            raise ApiError(404, f"{self.title} {item_id} could not be found.", kind)
        return item

    def create(self, cloud: Cloud, account: Account, fields: Item) -> Item:
        project = next((fields[name] for name in _OWNER if name in fields), account.project_id)
        if project and not account.owns(project):
            raise ApiError(
                400,
                "Specifying a project other than the authenticated one requires admin privileges",
            )
        if cloud.exceeded_quota(self.kind, len(cloud.where(self.kind, project_id=project))) is not None:
            raise ApiError(409, f"Quota exceeded for resources: ['{self.kind}'].", "OverQuota")
        item = self.draft(project, fields)
        self.complete(cloud, account, item)
        return cloud.add(self.kind, item)

    def draft(self, project: str, fields: Item) -> Item:
        history = {"created_at": stamp(), "updated_at": stamp(), "revision_number": 1}
        common = {"id": new_id(), "description": "", "tags": [], **history}
        return common | deepcopy(self.defaults) | fields | dict.fromkeys(_OWNER, project)

    def update(self, cloud: Cloud, account: Account, item: Item, changes: Item) -> None:
        self.review(cloud, account, item, changes)
        item.update(changes, updated_at=stamp(), revision_number=item["revision_number"] + 1)

    def delete(self, cloud: Cloud, item: Item) -> None:
        self.release(cloud, item)
        del cloud.items[self.kind][item["id"]]

    def own(self, call: Call, item_id: str) -> Item:
        """An object that the caller may change."""
        item = self.find(call.cloud, call.account, item_id)
        if not call.account.owns(item["project_id"]):
            raise _disallowed(f"rule:update_{self.kind}")
        return item

    def routes(self) -> Routes:
        routes, path = Routes(), f"/{self.kind.replace('_', '-')}s"
        routes.on("GET", path)(self._list)
        routes.on("POST", path)(self._post)
        routes.on("GET", path + "/{}")(self._get)
        routes.on("PUT", path + "/{}")(self._put)
        routes.on("DELETE", path + "/{}")(self._delete)
        for method in ("GET", "PUT", "DELETE"):
            routes.on(method, path + "/{}/tags")(self._tags)
        for method in ("PUT", "DELETE"):
            routes.on(method, path + "/{}/tags/{}")(self._tag)
        return routes

    def _shows(self, cloud: Cloud, account: Account, item: Item) -> bool:
        return account.owns(item["project_id"]) or self.is_public(cloud, item)

    def _list(self, call: Call) -> Response:
        cloud, plural = call.cloud, f"{self.kind}s"
        filters = {name: call.values(name) for name in call.query if name not in _CONTROLS}
        scalars = [name for name, value in self.defaults.items() if not isinstance(value, list | dict)]
        known = {*_STANDARD, *self.required, *scalars, *self.extra_filters} - {*self.not_filters}
        if unknown := sorted(filters.keys() - known):
            raise ApiError(400, f"{unknown} is invalid attribute for filtering")
        keys, directions = call.values("sort_key"), call.values("sort_dir")
        if len(keys) != len(directions):
            raise ApiError(400, "The number of sort_keys and sort_dirs must be same")
        items = sort(self.visible(cloud, call.account), [*zip(keys, directions, strict=True), ("id", "asc")])
        backwards = call.parameter("page_reverse", checks.boolean, False)
        if marker := call.query.get("marker"):
            self.find(cloud, call.account, marker)
        chosen = [
            item
            for item in (items[::-1] if backwards else items)
            if item["id"] == marker
            or (
                has_tags(call, item["tags"])
                and all(self.matches(cloud, item, *pair) for pair in filters.items())
            )
        ]
        page, following = call.page(chosen)
        page = page[::-1] if backwards else page
        links = [call.link("next", following)] if following and not backwards else []
        # Even a first page has a link to a previous one.
        earlier = call.query_after(page[0]["id"]) if page else call.request.query
        links.append(call.link("previous", f"{earlier}&page_reverse=True"))
        return reply(200, {plural: [self._shown(call, item) for item in page], f"{plural}_links": links})

    def _get(self, call: Call, item_id: str) -> Response:
        return reply(200, {self.kind: self._shown(call, self.find(call.cloud, call.account, item_id))})

    def _post(self, call: Call) -> Response:
        cloud, plural = call.cloud, f"{self.kind}s"
        if plural not in call.document:
            item = self.create(cloud, call.account, self._fields(call, call.document.get(self.kind)))
            return reply(201, {self.kind: self.view(cloud, item)})
        if not self.allows_bulk:
            raise ApiError(400, "Bulk operation not supported")
        made: list[Item] = []
        try:
            for entry in checked(plural, checks.list_of(checks.mapping), call.document[plural]):
                made.append(self.create(cloud, call.account, self._fields(call, entry)))
        except ApiError:
            for item in made:
                self.delete(cloud, item)
            raise
        return reply(201, {plural: [self.view(cloud, item) for item in made]})

    def _put(self, call: Call, item_id: str) -> Response:
        changes = self._fields(call, call.document.get(self.kind))
        item = self.own(call, item_id)
        revision = f"revision_number={item['revision_number']}"
        if call.request.headers.get("if-match", revision) != revision:
            raise ApiError(412, f"Constrained to another {revision}", "RevisionNumberConstraintFailed")
        self.update(call.cloud, call.account, item, changes)
        return reply(200, {self.kind: self.view(call.cloud, item)})

    def _delete(self, call: Call, item_id: str) -> Response:
        self.delete(call.cloud, self.own(call, item_id))
        return reply(204)

    def _tags(self, call: Call, item_id: str) -> Response:
        item = self.own(call, item_id)
        if call.request.method == "DELETE":
            item["tags"] = []
            return reply(204)
        if call.request.method == "PUT":
            item["tags"] = sorted(set(checked("tags", checks.list_of(_TAG), call.document.get("tags"))))
        return reply(200, {"tags": item["tags"]})

    def _tag(self, call: Call, item_id: str, tag: str) -> Response:
        item = self.own(call, item_id)
        if call.request.method == "PUT":
            item["tags"] = sorted({*item["tags"], checked("tag", _TAG, tag)})
            return reply(201)
        if tag not in item["tags"]:
            raise ApiError(404, f"Tag {tag} could not be found.", "TagNotFound")
        item["tags"].remove(tag)
        return reply(204)

    def _shown(self, call: Call, item: Item) -> Item:
        view, names = self.view(call.cloud, item), call.values("fields")
        return {name: view[name] for name in names if name in view} if names else view

    def _fields(self, call: Call, given: Any) -> Item:
        if not isinstance(given, dict):
            raise ApiError(400, f"Unable to find '{self.kind}' in request body")
        creating = call.request.method == "POST"
        allowed = {"description": checks.string, **self.editable}
        if creating:
            allowed |= {**self.fixed, **dict.fromkeys(_OWNER, checks.string)}
        if unknown := sorted(given.keys() - {*allowed, *self.fixed, *self.defaults, *_STANDARD}):
            raise ApiError(400, f"Unrecognized attribute(s) '{', '.join(unknown)}'")
        if refused := sorted(given.keys() - allowed.keys()):
            words = (
                "Attribute '{}' not allowed in POST" if creating else "Cannot update read-only attribute {}"
            )
            raise ApiError(400, words.format(refused[0]))
        if creating and (missing := [name for name in self.required if name not in given]):
            raise ApiError(400, f"Failed to parse request. Required attribute '{missing[0]}' not specified")
        fields = {}
        for name, value in given.items():
            try:
                fields[name] = allowed[name](value)
            except ValueError as problem:
                if allowed[name] is checks.boolean:
                    raise invalid(str(problem)) from None
                raise ApiError(400, f"Invalid input for {name}. Reason: {problem}.") from None
            is_default = creating and fields[name] == self.defaults.get(name)
            if name in self.admin_only and not call.account.is_admin and not is_default:
                raise _disallowed(f"rule:{'create' if creating else 'update'}_{self.kind}:{name}")
        return fields


def _disallowed(rule: str) -> ApiError:
    return ApiError(403, f"({rule}) is disallowed by policy", "PolicyNotAuthorized")
