"""The short-lived secrets with which hosts join."""

from __future__ import annotations

import base64
import time
from typing import Any

from ..node import Node, NodeError, run
from .api import SYSTEM, Api
from .kubeadm import API_PORT, TOKEN_DESCRIPTION, api_endpoint, cluster_configuration, config_option
from .ownership import AUTHORITY, read_record

_LIFETIME_SECONDS = 1800
_SECRETS = f"{SYSTEM}/secrets"


def invite(token: str, certificate_key: str | None) -> dict[str, Any]:
    """Makes the token valid, and returns the public facts that a joining host needs."""
    record = read_record()
    if not record:
        raise NodeError("This host is not a control plane that the role built.")
    api, cluster, member = Api(), record["cluster"], record["member"]
    identifier, _, secret = token.partition(".")
    content = {
        "description": TOKEN_DESCRIPTION,
        "token-id": identifier,
        "token-secret": secret,
        "expiration": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + _LIFETIME_SECONDS)),
        "usage-bootstrap-authentication": "true",
        "auth-extra-groups": "system:bootstrappers:kubeadm:default-node-token",
    }
    metadata = {"name": f"bootstrap-token-{identifier}"}
    api.request(
        "POST",
        _SECRETS,
        {"metadata": metadata, "type": "bootstrap.kubernetes.io/token", "stringData": content},
    )
    if certificate_key:
        init = {"kind": "InitConfiguration", "certificateKey": certificate_key, **api_endpoint(member)}
        with config_option(init, cluster_configuration(cluster)) as config:
            options = ("--upload-certs", "--skip-certificate-key-print")
            run("kubeadm", "init", "phase", "upload-certs", config, *options)
        # kubeadm ties the uploaded keys to a token of its own. Marked as ours, it is revoked with the rest.
        owner = api.request("GET", f"{_SECRETS}/kubeadm-certs")["metadata"]["ownerReferences"][0]["name"]
        api.request("PATCH", f"{_SECRETS}/{owner}", {"stringData": {"description": TOKEN_DESCRIPTION}})
    return {
        "server": cluster["endpoint"] or f"{member['ip']}:{API_PORT}",
        "authority": AUTHORITY.read_text(),
        "ready": [name for name, node in api.registered_nodes().items() if node["ready"]],
    }


def revoke_tokens(node: Node, api: Api) -> None:
    """Deletes this role's tokens, also those of a run that was killed. Other tokens stay."""
    tokens = api.request("GET", f"{_SECRETS}?fieldSelector=type%3Dbootstrap.kubernetes.io/token")["items"]
    ours = [
        t for t in tokens if base64.b64decode(t["data"].get("description", "")) == TOKEN_DESCRIPTION.encode()
    ]
    if ours and node.will("revoke the join tokens"):
        for token in ours:
            api.request("DELETE", f"{_SECRETS}/{token['metadata']['name']}")
