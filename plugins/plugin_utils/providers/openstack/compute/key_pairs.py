"""Key pairs, which belong to a user and go by their names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from ....lang.values import Object, Value, ValuePath
from ...interface import Operation
from ...native import Record, computed, is_known, optional_computed, required
from ...schema import Body
from ..api.client import Client
from ..api.collections import KEY_PAIRS
from ..api.errors import tolerating
from ..fields import TEXT_MAP, fixed, fixed_computed, fixed_required, resource, same, source, texts
from ..kinds import Lookup, RestResource

_FIELDS = same("name public_key fingerprint user_id")


def _path(client: Client, name: str, user: str | None) -> str:
    """Only an administrator may name a user, even the one who is logged in."""
    other = user and user != client.access.user_id
    return KEY_PAIRS.at(name) + (f"?{urlencode({'user_id': user})}" if other else "")


def _named(client: Client, name: str, user: str | None) -> list[Record]:
    with tolerating(404):
        # Its own id is a row's number.
        return [client.call("GET", KEY_PAIRS, _path(client, name, user))["keypair"] | {"id": name}]
    return []


class _Schema(Body):
    """An empty private key is not marked: releases before 1.52 never mark it, and would plan to undo that."""

    def sensitive_paths(self, value: Value) -> Iterator[ValuePath]:
        if not isinstance(value, Object) or value.items["private_key"] != "":
            yield from super().sensitive_paths(value)


class KeyPair(RestResource):
    collection = KEY_PAIRS
    schema = _Schema(
        resource(
            **texts("public_key user_id", fixed_computed()),
            name=fixed_required(),
            value_specs=fixed(TEXT_MAP),
            private_key=computed(sensitive=True),
            fingerprint=computed(),
        ).attributes
    )
    fields = _FIELDS
    marked = None
    secret = "private_key"

    def equivalent(self, names: tuple[str, ...], prior: Any, wanted: Any) -> bool:
        return names == ("public_key",) and str(prior).strip() == str(wanted).strip()

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        if prior is None and config["public_key"] and is_known(config["public_key"]):
            planned["private_key"] = ""

    def makes_secret(self, planned: Record) -> bool:
        return not planned["public_key"]

    def lookalikes(self, client: Client, planned: Record) -> list[Record]:
        return _named(client, planned["name"], planned["user_id"])

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        client = self.client(state, operation)
        own = state["user_id"] in (None, "", client.access.user_id)
        listed = client.listed(KEY_PAIRS).get(state["id"]) if own else None
        found = (
            [listed | {"user_id": client.access.user_id}]
            if listed
            else _named(client, state["id"], state["user_id"])
        )
        return self.decode(client, found[0], state) if found else None

    def delete_record(self, prior: Record, operation: Operation) -> None:
        client = self.client(prior, operation)
        with tolerating(404):
            client.call("DELETE", KEY_PAIRS, _path(client, prior["id"], prior["user_id"]))


class KeyPairLookup(Lookup):
    collection = KEY_PAIRS
    schema = source(
        **texts("fingerprint public_key", computed()), name=required(), user_id=optional_computed()
    )
    fields = _FIELDS

    def candidates(self, client: Client, config: Record) -> list[Record]:
        return _named(client, config["name"], config["user_id"])
