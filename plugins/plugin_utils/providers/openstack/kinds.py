"""What the resource types and data sources share. Most add only a schema and a table of fields."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from ...lang.diagnostics import error
from ...lang.values import UNKNOWN, Object
from ..interface import Operation, Planned
from ..native import NativeDataSource, NativeResource, Record, to_record
from .api.client import Client, only
from .api.collections import Collection
from .api.errors import NoService, tolerating
from .cloud import Cloud
from .creation import create_claimed, create_once, find_claimed, is_marker, marker
from .fields import decoded, differs, empty, is_set, managed_tags, seconds_in, text_map, to_api, wanted_tags

# In place of a secret that the cloud tells only once, in an answer that was lost.
LOST = "(lost)"


class Resource(NativeResource):
    holds_data = False
    minutes = 10

    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud

    def client(self, record: Record, operation: Operation, verb: str = "") -> Client:
        timeout = (record.get("timeouts") or {}).get(verb)
        return self.cloud.client(record, operation, seconds_in(timeout) if timeout else self.minutes * 60)

    def import_record(self, identifier: str, operation: Operation) -> Record:
        return {"id": identifier}

    def read(self, state: Object, operation: Operation) -> Object | None:
        """From another project or cloud everything looks deleted, and would be built a second time."""
        found = super().read(state, operation)
        owner = state.items.get("tenant_id")
        if found is None and isinstance(owner, str) and owner:
            project = self.client(to_record(state), operation).access.project_id
            if project != owner:
                raise error(
                    "The credentials are for another project",
                    f"This object is in project {owner}, and cannot be seen from {project}. "
                    'Nothing was changed. If it really was deleted, forget it with "groundwork state rm".',
                )
        return found

    def find(self, planned: Object, operation: Operation) -> Object | None:
        """A create in a mistyped region, or without the right, must not make every later plan fail."""
        try:
            with tolerating(403, 404):
                return super().find(planned, operation)
        except NoService:
            pass
        detail = "The cloud does not let it be looked for, so most likely it did not let it be made."
        operation.warn("An object whose create failed is taken not to exist", detail)
        return None


class RestResource(Resource):
    """An object that is made by POST to a collection, and read, changed and deleted by its id there."""

    collection: Collection
    # By attribute, the API's key. They are sent and read back.
    fields: Mapping[str, str] = {}
    # Only read back.
    results: Mapping[str, str] = {}
    # The attribute that holds the marker until the id is in state. Without one, `lookalikes` is needed.
    marked: str | None = "description"
    # The attribute that only the answer to the create has.
    secret: str | None = None
    # By computed attribute, the arguments whose change alters it.
    follows: Mapping[str, Sequence[str]] = {}
    # Statuses with which a delete is refused for a while, since what used the object is only just gone.
    in_use: tuple[int, ...] = (409,)

    def where(self, client: Client, record: Record) -> Collection:
        return self.collection

    def lookalikes(self, client: Client, planned: Record) -> list[Record]:
        """The objects that could be taken for the planned one."""
        found = client.search(self.where(client, planned))
        return [item for item in found if item["name"] == planned["name"]]

    def creation(self, client: Client, planned: Record) -> Record:
        request = {key: to_api(planned[name]) for name, key in self.fields.items() if is_set(planned[name])}
        return request | text_map(planned.get("value_specs"))

    def changes(self, client: Client, prior: Record, planned: Record) -> Record:
        request = {}
        for name, key in self.fields.items():
            member = self.schema.attributes.get(name) or self.schema.blocks[name]
            if not differs(prior, planned, name) or (planned[name] is None and member.computed):
                continue
            nothing = None if name.endswith(("_id", "_ref")) else empty(member.type)
            request[key] = to_api(planned[name]) if is_set(planned[name]) else nothing
        return request

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        record = decoded(self.schema, {**self.fields, **self.results}, found, known)
        if "all_tags" in self.schema.attributes:
            record |= managed_tags(known, found.get("tags") or [])
        return record | {"id": found.get("id") or found["name"], "region": client.region}

    def post(self, client: Client, planned: Record, request: Record) -> Record:
        collection = self.where(client, planned)
        answer = client.call("POST", collection, collection.path, {collection.one: request}, once=True)
        made: Record = answer[collection.one]
        return made

    def put(self, client: Client, record: Record, request: Record) -> Record:
        return client.put(self.where(client, record), record["id"], request)

    def finish(self, client: Client, found: Record, planned: Record) -> Record:
        """Whatever else a new object needs. It is asked again of one that a killed run left unfinished."""
        return found

    def modify(self, client: Client, prior: Record, planned: Record) -> Record:
        request = self.changes(client, prior, planned)
        if request:
            return self.put(client, prior, request)
        return client.require(self.where(client, prior), prior["id"])

    def plan(self, prior: Object | None, config: Object) -> Planned:
        planned = super().plan(prior, config)
        if prior and self.secret and prior.items[self.secret] == LOST:
            return Planned(planned.value, ((self.secret,),))
        if self.marked and is_marker(planned.value.items[self.marked]):
            return planned._replace(value=Object({**planned.value.items, self.marked: ""}))
        return planned

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        follows = {**self.follows, "all_tags": ("tags",)} if "all_tags" in planned else self.follows
        altered = [
            name for name, arguments in follows.items() if prior and differs(prior, planned, *arguments)
        ]
        planned |= {name: UNKNOWN for name in altered if not is_set(config[name])}

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        client = self.client(state, operation)
        found = client.refreshed(self.where(client, state), state["id"])
        return found and self.decode(client, found, state)

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        client = self.client(planned, operation, "create")
        request = self.creation(client, planned)
        if self.marked:
            send = partial(self.post, client, planned, request | {self.marked: marker(operation)})
            found = create_once(client, send, partial(self._with_marker, client, planned))
        else:
            send = partial(self.post, client, planned, request)
            found = create_claimed(client, send, partial(self.lookalikes, client, planned))
        identity = {"id": found.get("id") or found["name"], "region": client.region}
        secret = self._secret(found, planned)
        created(identity | secret)
        if LOST in secret.values():
            detail = f'The answer that held "{self.secret}" was lost. The next apply replaces the object.'
            raise error("A secret was lost", detail)
        found = self._tag(client, self.finish(client, found, planned), planned, planned.get("tags") or None)
        if self.marked:
            found = self.put(client, planned | identity, {self.marked: planned[self.marked] or ""})
        return self.decode(client, found, planned) | secret

    def update_record(self, prior: Record, planned: Record, operation: Operation) -> Record:
        client = self.client(planned, operation, "update")
        if self.marked and is_marker(prior[self.marked]):
            self.finish(client, client.require(self.where(client, prior), prior["id"]), planned)
        found = self.modify(client, prior, planned)
        if "all_tags" in planned and differs(prior, planned, "tags"):
            found = self._tag(client, found, planned, wanted_tags(prior, planned))
        return self.decode(client, found, planned)

    def delete_record(self, prior: Record, operation: Operation) -> None:
        client = self.client(prior, operation, "delete")
        client.insist(partial(client.delete, self.where(client, prior), prior["id"]), *self.in_use)

    def find_record(self, planned: Record, operation: Operation) -> Record | None:
        client = self.client(planned, operation)
        if self.marked:
            found = self._with_marker(client, planned)
        else:
            found = find_claimed(operation, self.lookalikes(client, planned))
        return found and self.decode(client, found, planned) | self._secret(found, planned)

    def makes_secret(self, planned: Record) -> bool:
        return self.secret is not None and not planned[self.secret]

    def _secret(self, found: Record, planned: Record) -> Record:
        if self.secret is None:
            return {}
        if self.makes_secret(planned):
            return {self.secret: found.get(self.secret) or LOST}
        return {self.secret: planned[self.secret] or ""}

    def _with_marker(self, client: Client, planned: Record) -> Record | None:
        collection, text = self.where(client, planned), marker(client.operation)
        # Cinder cannot filter by description.
        found = client.search(collection, description=None if collection.service == "volumev3" else text)
        return next((item for item in found if item.get("description") == text), None)

    def _tag(self, client: Client, found: Record, planned: Record, tags: list[str] | None) -> Record:
        if tags is None or "all_tags" not in planned:
            return found
        client.call("PUT", self.collection, self.collection.at(found["id"], "tags"), {"tags": tags})
        return found | {"tags": tags}


class Source(NativeDataSource):
    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud

    def read_record(self, config: Record, operation: Operation) -> Record:
        client = self.cloud.client(config, operation)
        return {"region": client.region} | self.answer(client, config)

    def answer(self, client: Client, config: Record) -> Record:
        raise NotImplementedError


class Lookup(Source):
    """Finds exactly one object."""

    collection: Collection
    # By argument, the query parameter that the cloud filters by.
    filters: Mapping[str, str] = {}
    # By attribute, the API's key.
    fields: Mapping[str, str] = {}

    def query(self, client: Client, config: Record) -> Record:
        query = {key: config[name] for name, key in self.filters.items() if is_set(config[name])}
        return query | ({"tags": ",".join(config["tags"])} if config.get("tags") else {})

    def candidates(self, client: Client, config: Record) -> list[Record]:
        return client.search(self.collection, **self.query(client, config))

    def decode(self, client: Client, found: Record, config: Record) -> Record:
        record = decoded(self.schema, self.fields, found, config)
        return record | ({"all_tags": found.get("tags") or []} if "all_tags" in config else {})

    def answer(self, client: Client, config: Record) -> Record:
        given = [
            name for name, value in config.items() if value and self.schema.attributes[name].default is None
        ]
        criteria = ", ".join(f"{name} = {config[name]!r}" for name in given) or "an empty filter"
        found = only(self.candidates(client, config), self.collection, criteria)
        return {"id": found.get("id") or found["name"]} | self.decode(client, found, config)
