"""Server groups."""

from __future__ import annotations

from collections.abc import Iterable

from ....lang.diagnostics import Diagnostic
from ....lang.types import NUMBER
from ...native import Record, blocks, body, computed, problem
from ..api.client import Client
from ..api.collections import SERVER_GROUPS, Collection
from ..fields import TEXT_LIST, TEXT_MAP, fixed, fixed_required, resource, same
from ..kinds import RestResource


def _limit(record: Record) -> int:
    return int(sum(rule["max_server_per_host"] or 0 for rule in record["rules"] or ()))


class ServerGroup(RestResource):
    collection = SERVER_GROUPS
    schema = resource(
        name=fixed_required(),
        policies=fixed(TEXT_LIST),
        rules=blocks(body(max_server_per_host=fixed(NUMBER)), max_items=1, computed=True),
        members=computed(TEXT_LIST),
        value_specs=fixed(TEXT_MAP),
    )
    fields = same("name policies")
    results = same("members")
    marked = None

    def check(self, config: Record) -> Iterable[Diagnostic]:
        if not config["policies"] or (isinstance(config["policies"], list) and len(config["policies"]) > 1):
            yield problem("Invalid argument", '"policies" must hold exactly one policy.', "policies")

    def where(self, client: Client, record: Record) -> Collection:
        """Rules came with 2.64, which also put one policy in place of the list. An import may find rules."""
        modern = _limit(record) or not record["name"]
        return SERVER_GROUPS._replace(microversion="2.64") if modern else SERVER_GROUPS

    def creation(self, client: Client, planned: Record) -> Record:
        request = super().creation(client, planned)
        if _limit(planned):
            request |= {
                "policy": request.pop("policies")[0],
                "rules": {"max_server_per_host": _limit(planned)},
            }
        return request

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        policies = found.get("policies") or [found["policy"]]
        limit = int((found.get("rules") or {}).get("max_server_per_host", 0))
        rules = [{"max_server_per_host": limit}] if limit else known["rules"]
        return super().decode(client, found | {"policies": policies}, known) | {"rules": rules}
