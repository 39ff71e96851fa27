"""Keystone: application credentials, and who is logged in."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

from ...lang.types import BOOL, STRING, ListType, ObjectType
from ...lang.values import Value
from ..interface import Operation
from ..native import Record, blocks, body, computed, optional, optional_computed, required
from .api.client import Client
from .api.collections import USERS, Collection
from .api.errors import tolerating
from .fields import (
    TEXT_SET,
    fixed,
    fixed_computed,
    fixed_required,
    from_api,
    resource,
    same,
    source,
    table,
    texts,
)
from .kinds import RestResource, Source


def _moment(text: object) -> datetime | None:
    """Keystone leaves the zone out, and means UTC."""
    try:
        moment = datetime.fromisoformat(str(text))
    except ValueError:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _check_moment(value: Value) -> str | None:
    return None if value == "" or _moment(value) else 'must be a time such as "2030-01-31T12:00:00Z"'


class ApplicationCredential(RestResource):
    collection = Collection("identity", "", "application_credential", "application_credentials")
    schema = resource(
        name=fixed_required(),
        description=fixed(),
        unrestricted=fixed(BOOL, False),
        secret=optional_computed(sensitive=True, forces_replacement=True),
        project_id=computed(),
        roles=fixed_computed(TEXT_SET),
        access_rules=blocks(body(id=computed(), **texts("path method service", fixed_required())), "set"),
        expires_at=fixed(check=_check_moment),
    )
    fields = same("name description unrestricted access_rules")
    results = same("project_id")
    marked = None
    secret = "secret"

    def equivalent(self, names: tuple[str, ...], prior: Any, wanted: Any) -> bool:
        return names == ("expires_at",) and _moment(prior) == _moment(wanted)

    def where(self, client: Client, record: Record) -> Collection:
        one, many = self.collection.one, self.collection.many
        return USERS.under(client.access.user_id, many, one=one, many=many)

    def creation(self, client: Client, planned: Record) -> Record:
        expiry = _moment(planned["expires_at"])
        more = {
            "secret": planned["secret"],
            "roles": [{"name": name} for name in planned["roles"] or ()],
            "expires_at": expiry and expiry.replace(tzinfo=None).isoformat(),
        }
        return super().creation(client, planned) | {key: value for key, value in more.items() if value}

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        record = super().decode(client, found, known) | {"roles": [role["name"] for role in found["roles"]]}
        expiry = _moment(found["expires_at"])
        if expiry != _moment(known["expires_at"]):
            record["expires_at"] = expiry and f"{expiry:%Y-%m-%dT%H:%M:%SZ}"
        return record

    def delete_record(self, prior: Record, operation: Operation) -> None:
        super().delete_record(prior, operation)
        client = self.client(prior, operation)
        for rule in prior["access_rules"]:
            # Rules outlive their credential, and one that another credential has too is refused.
            with tolerating(403):
                client.delete(USERS, client.access.user_id, "access_rules", rule["id"])


_NAMES = [
    f"{owner}_{part}"
    for owner in ("user", "user_domain", "domain", "project", "project_domain")
    for part in ("id", "name")
]
_ENDPOINT = ObjectType(dict.fromkeys(("id", "region", "region_id", "interface", "url"), STRING))


class AuthScope(Source):
    schema = source(
        **dict.fromkeys(_NAMES, computed()),
        name=required(),
        set_token_id=optional(BOOL),
        token_id=computed(sensitive=True),
        roles=table(role_id=STRING, role_name=STRING),
        service_catalog=table(id=STRING, name=STRING, type=STRING, endpoints=ListType(_ENDPOINT)),
    )

    def answer(self, client: Client, config: Record) -> Record:
        access = client.access
        return {
            **{name: getattr(access, "username" if name == "user_name" else name) or "" for name in _NAMES},
            "id": config["name"],
            "token_id": access.auth_token if config["set_token_id"] else "",
            "roles": [
                {"role_id": id, "role_name": name}
                for id, name in zip(access.role_ids, access.role_names, strict=True)
            ],
            "service_catalog": from_api(
                access.service_catalog.catalog, self.schema.attributes["service_catalog"].type
            ),
        }
