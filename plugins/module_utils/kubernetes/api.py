"""The cluster's API, as a control plane's administrator. Polling with kubectl would cost far more."""

from __future__ import annotations

import base64
import http.client
import json
import re
import ssl
import tempfile
from pathlib import Path
from typing import Any

from ..node import NodeError
from .model import Registered

CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
SYSTEM = "/api/v1/namespaces/kube-system"

_ADMIN = Path("/etc/kubernetes/admin.conf")


def _admin_setting(key: str) -> str:
    found = re.search(rf"^\s*{key}: (\S+)$", _ADMIN.read_text(), re.MULTILINE)
    if not found:
        raise NodeError(f"{_ADMIN} has no {key}.")
    return found[1]


def admin_credential(key: str) -> bytes:
    return base64.b64decode(_admin_setting(key))


class Api:
    def __init__(self) -> None:
        self._server = _admin_setting("server").partition("://")[2]
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._tls.load_verify_locations(cadata=admin_credential("certificate-authority-data").decode())
        with tempfile.NamedTemporaryFile() as file:
            file.write(admin_credential("client-certificate-data") + admin_credential("client-key-data"))
            file.flush()
            self._tls.load_cert_chain(file.name)

    def request(self, method: str, path: str, body: object = None) -> Any:
        """The answer, or None where there is no such object."""
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        connection = http.client.HTTPSConnection(self._server, context=self._tls, timeout=15)
        try:
            connection.request(method, path, json.dumps(body) if body else None, {"Content-Type": media})
            response = connection.getresponse()
            answer = response.read()
        except (OSError, http.client.HTTPException) as problem:
            raise NodeError(f"the API at {self._server} does not answer: {problem}") from None
        finally:
            connection.close()
        if response.status == 404:
            return None
        if response.status >= 300:
            raise NodeError(f"the API refused {method} {path}: {answer.decode(errors='replace')[:300]}")
        return json.loads(answer)

    def nodes(self) -> dict[str, Any]:
        return {node["metadata"]["name"]: node for node in self.request("GET", "/api/v1/nodes")["items"]}

    def registered_nodes(self) -> dict[str, Registered]:
        return {name: describe(node) for name, node in self.nodes().items()}


def describe(node: dict[str, Any]) -> Registered:
    status = node["status"]
    ready: dict[str, str] = next((c for c in status.get("conditions", ()) if c["type"] == "Ready"), {})
    return Registered(
        ip=next((a["address"] for a in status.get("addresses", ()) if a["type"] == "InternalIP"), ""),
        pod_range=node["spec"].get("podCIDR", ""),
        control_plane=CONTROL_PLANE in node["metadata"].get("labels", {}),
        ready=ready.get("status") == "True",
        reason=ready.get("message", "it has not reported yet"),
    )
