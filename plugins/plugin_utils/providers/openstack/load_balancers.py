"""Octavia. A load balancer takes one change at a time, to itself or to any of its parts."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from ...lang.diagnostics import Diagnostic, error
from ...lang.types import BOOL, NUMBER
from ..interface import Operation
from ..native import Record, between, blocks, body, one_of, optional, optional_computed, problem, required
from ..schema import Attribute, Body, NestedBlock
from .api.client import Client
from .api.collections import LISTENERS, LOAD_BALANCERS, MONITORS, POOLS, PORTS, Collection
from .fields import (
    NAMED,
    TEXT_LIST,
    TEXT_MAP,
    TEXT_SET,
    differs,
    fixed,
    fixed_computed,
    fixed_required,
    from_api,
    is_set,
    resource,
    same,
    texts,
    to_api,
)
from .kinds import RestResource

_PORT = fixed_required(NUMBER, between(1, 65535))
_TAGS = optional(TEXT_SET)
_TLS = {
    **texts("alpn_protocols tls_versions", optional_computed(TEXT_SET)),
    "tls_ciphers": optional_computed(),
}


def _schema(**members: Attribute | NestedBlock) -> Body:
    return resource(
        "create update delete", tenant_id=fixed_computed(), admin_state_up=optional(BOOL, True), **members
    )


def _fields(schema: Body, own: str = "", **renamed: str) -> dict[str, str]:
    """Octavia's keys are the attributes' names. `own` are those that a type handles itself."""
    names = schema.attributes.keys() - {"id", "region", *own.split()}
    return same(" ".join(sorted(names)), tenant_id="project_id", **renamed)


def _parent(found: Record, key: str) -> str:
    return str(next((item["id"] for item in found.get(key) or ()), ""))


def _is_done(found: Record) -> bool:
    return not found["provisioning_status"].startswith("PENDING")


class _Part(RestResource):
    """A 409 that calls the load balancer immutable has changed nothing, so the request waits its turn."""

    def post(self, client: Client, planned: Record, request: Record) -> Record:
        return client.insist(partial(super().post, client, planned, request), 409, saying="immutable")

    def put(self, client: Client, record: Record, request: Record) -> Record:
        client.insist(partial(super().put, client, record, request), 409, saying="immutable")
        return self._provisioned(client, record["id"], record)

    def finish(self, client: Client, found: Record, planned: Record) -> Record:
        return self._provisioned(client, found["id"], planned)

    def _provisioned(self, client: Client, identifier: str, record: Record) -> Record:
        found = client.wait(self.where(client, record), identifier, "provisioned", _is_done)
        if found["provisioning_status"] == "ERROR":
            raise error(
                f"The {self.collection.noun} is in ERROR", f"Octavia gives no reason for {identifier}."
            )
        return found

    def changes(self, client: Client, prior: Record, planned: Record) -> Record:
        # Null puts a setting back to its default, where "" and 0 are refused.
        request = super().changes(client, prior, planned)
        unset = {key for name, key in self.fields.items() if name not in NAMED and not is_set(planned[name])}
        return {
            key: None if key in unset and not isinstance(value, bool | list | dict) else value
            for key, value in request.items()
        }

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        client = self.client(state, operation)
        found = client.refreshed(self.where(client, state), state["id"])
        return (
            self.decode(client, found, state) if found and found["provisioning_status"] != "DELETED" else None
        )

    def delete_record(self, prior: Record, operation: Operation) -> None:
        super().delete_record(prior, operation)
        client = self.client(prior, operation, "delete")
        for found in client.watch(self.where(client, prior), prior["id"], "deleted"):
            if found is None or found["provisioning_status"] == "DELETED":
                return
            if found["provisioning_status"] == "ERROR":
                raise error(
                    f"The {self.collection.noun} was not deleted", f"Octavia left {prior['id']} in ERROR."
                )


class LoadBalancer(_Part):
    collection = LOAD_BALANCERS
    schema = _schema(
        **NAMED,
        **texts(
            "vip_network_id vip_subnet_id vip_port_id vip_address flavor_id loadbalancer_provider",
            fixed_computed(),
        ),
        availability_zone=fixed(),
        security_group_ids=optional_computed(TEXT_SET),
        vip_qos_policy_id=optional(),
        tags=_TAGS,
    )
    fields = _fields(schema, "security_group_ids", loadbalancer_provider="provider")

    def check(self, config: Record) -> Iterable[Diagnostic]:
        if not (config["vip_network_id"] or config["vip_subnet_id"] or config["vip_port_id"]):
            detail = 'Give "vip_subnet_id", "vip_network_id" or "vip_port_id".'
            yield problem("Missing required argument", detail, "vip_subnet_id")

    def finish(self, client: Client, found: Record, planned: Record) -> Record:
        found = super().finish(client, found, planned)
        if planned["security_group_ids"]:
            client.put(PORTS, found["vip_port_id"], {"security_groups": planned["security_group_ids"]})
        return found

    def modify(self, client: Client, prior: Record, planned: Record) -> Record:
        if differs(prior, planned, "security_group_ids"):
            client.put(PORTS, prior["vip_port_id"], {"security_groups": planned["security_group_ids"] or []})
        return super().modify(client, prior, planned)

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        port = found["vip_port_id"] and client.get(PORTS, found["vip_port_id"])
        return super().decode(client, found, known) | {
            "security_group_ids": port["security_groups"] if port else []
        }


class Listener(_Part):
    collection = LISTENERS
    schema = _schema(
        **_TLS,
        **texts("name default_pool_id", optional_computed()),
        **texts(
            "description default_tls_container_ref client_ca_tls_container_ref client_crl_container_ref",
            optional(),
        ),
        **texts("connection_limit timeout_client_data timeout_member_connect", optional_computed(NUMBER)),
        **texts("timeout_member_data timeout_tcp_inspect", optional_computed(NUMBER)),
        **texts("sni_container_refs allowed_cidrs", optional(TEXT_LIST)),
        **texts("hsts_include_subdomains hsts_preload", optional(BOOL)),
        protocol=fixed_required(
            check=one_of("TCP", "UDP", "SCTP", "HTTP", "HTTPS", "TERMINATED_HTTPS", "PROMETHEUS")
        ),
        protocol_port=_PORT,
        loadbalancer_id=fixed_required(),
        client_authentication=optional(check=one_of("NONE", "OPTIONAL", "MANDATORY")),
        hsts_max_age=optional(NUMBER),
        insert_headers=optional(TEXT_MAP),
        tags=_TAGS,
    )
    fields = _fields(schema)

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        found = found | {"loadbalancer_id": _parent(found, "loadbalancers")}
        if found.get("client_authentication") == "NONE" and not known["client_authentication"]:
            found["client_authentication"] = ""
        if sorted(found.get("allowed_cidrs") or ()) == sorted(known["allowed_cidrs"] or ()):
            found["allowed_cidrs"] = known["allowed_cidrs"]
        return super().decode(client, found, known)


_PERSISTENCE = body(
    type=required(check=one_of("SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE")), cookie_name=optional()
)


class Pool(_Part):
    collection = POOLS
    schema = _schema(
        **NAMED,
        **_TLS,
        **texts("loadbalancer_id listener_id", fixed()),
        **texts("ca_tls_container_ref crl_container_ref tls_container_ref", optional()),
        protocol=fixed_required(check=one_of("TCP", "UDP", "SCTP", "HTTP", "HTTPS", "PROXY", "PROXYV2")),
        lb_method=required(check=one_of("ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT")),
        persistence=blocks(_PERSISTENCE, max_items=1),
        tls_enabled=optional(BOOL),
        tags=_TAGS,
    )
    fields = _fields(schema, lb_method="lb_algorithm")

    def check(self, config: Record) -> Iterable[Diagnostic]:
        if bool(config["loadbalancer_id"]) == bool(config["listener_id"]):
            yield problem(
                "Invalid argument", 'Give exactly one of "loadbalancer_id" and "listener_id".', "listener_id"
            )

    def creation(self, client: Client, planned: Record) -> Record:
        return super().creation(client, planned) | (_persistence(planned) if planned["persistence"] else {})

    def changes(self, client: Client, prior: Record, planned: Record) -> Record:
        changed = _persistence(planned) if differs(prior, planned, "persistence") else {}
        return super().changes(client, prior, planned) | changed

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        persistence = found.get("session_persistence")
        record = super().decode(client, found, known)
        record["persistence"] = [from_api(persistence, _PERSISTENCE.type)] if persistence else []
        if not (known["loadbalancer_id"] or known["listener_id"]):
            listener = _parent(found, "listeners")
            record |= (
                {"listener_id": listener}
                if listener
                else {"loadbalancer_id": _parent(found, "loadbalancers")}
            )
        return record


def _persistence(planned: Record) -> Record:
    return {"session_persistence": to_api(planned["persistence"][0]) if planned["persistence"] else None}


class Member(_Part):
    collection = POOLS._replace(one="member", many="members")
    schema = _schema(
        **texts("address pool_id", fixed_required()),
        **texts("name monitor_address", optional()),
        protocol_port=_PORT,
        weight=optional_computed(NUMBER, check=between(0, 256)),
        subnet_id=fixed(),
        backup=optional(BOOL),
        monitor_port=optional(NUMBER, check=between(1, 65535)),
        tags=_TAGS,
    )
    fields = _fields(schema, "pool_id")
    marked = None

    def where(self, client: Client, record: Record) -> Collection:
        return POOLS.under(record["pool_id"], "members", one="member", many="members")

    def lookalikes(self, client: Client, planned: Record) -> list[Record]:
        place = planned["address"], planned["protocol_port"]
        return [
            each
            for each in client.search(self.where(client, planned))
            if (each["address"], each["protocol_port"]) == place
        ]

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        # Some drivers fill in the load balancer's own subnet.
        chosen = {"subnet_id": ""} if known["address"] and not known["subnet_id"] else {}
        return super().decode(client, found, known) | chosen

    def import_record(self, identifier: str, operation: Operation) -> Record:
        pool, _, member = identifier.partition("/")
        if not (pool and member):
            raise error("Invalid import id", "Expected pool_id/member_id.")
        return {"pool_id": pool, "id": member}


class Monitor(_Part):
    collection = MONITORS
    schema = _schema(
        **texts("name domain_name", optional()),
        **texts("delay timeout max_retries", required(NUMBER, check=between(0))),
        **texts("url_path http_method expected_codes", optional_computed()),
        pool_id=fixed_required(),
        type=fixed_required(check=one_of("HTTP", "HTTPS", "PING", "SCTP", "TCP", "TLS-HELLO", "UDP-CONNECT")),
        max_retries_down=optional_computed(NUMBER),
        http_version=optional(check=one_of("1.0", "1.1")),
    )
    fields = _fields(schema)
    marked = None

    def lookalikes(self, client: Client, planned: Record) -> list[Record]:
        """A pool has at most one."""
        monitor = (client.get(POOLS, planned["pool_id"]) or {}).get("healthmonitor_id")
        return [client.require(MONITORS, monitor)] if monitor else []

    def decode(self, client: Client, found: Record, known: Record) -> Record:
        return super().decode(client, found | {"pool_id": _parent(found, "pools")}, known)

    def import_record(self, identifier: str, operation: Operation) -> Record:
        """The real provider also takes monitor_id/pool_id."""
        return {"id": identifier.partition("/")[0]}
