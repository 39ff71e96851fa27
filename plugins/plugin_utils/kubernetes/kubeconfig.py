"""The user's kubeconfig on the controller."""

from __future__ import annotations

import base64
import copy
from pathlib import Path
from typing import Any

import yaml

from ...module_utils.kubernetes.model import fingerprint
from ...module_utils.node import replacing
from ..lang.diagnostics import GroundworkError, error

MODE = 0o600

Document = dict[str, Any]


def read_own(path: Path, name: str, authority: str | None) -> Document:
    """The file's content, empty if there is none. It is an error if it belongs to another cluster."""
    try:
        document = yaml.safe_load(path.read_bytes()) or {}
        authorities = {
            entry["name"]: _fingerprint(entry["cluster"], "certificate-authority-data")
            for entry in document.get("clusters") or ()
        }
        has_more = any(document.get(key) for key in ("users", "contexts"))
        if document and document.get("kind") != "Config":
            raise ValueError
    except FileNotFoundError:
        return {}
    except OSError as problem:
        raise _refusal(path, f"cannot be read ({problem.strerror})") from None
    # The parser's message would quote the file, which holds keys.
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
        raise _refusal(path, "is not a kubeconfig") from None
    ours = authorities.get(name) == authority or set(authorities.values()) == {authority}
    if (authorities or has_more) and not (authority and ours):
        raise _refusal(path, "belongs to another cluster")
    return dict(document)


def is_current(path: Path, document: Document, name: str, server: str, admin_certificate: str) -> bool:
    cluster, user = _entry(document, "cluster", name), _entry(document, "user", f"{name}-admin")
    return (
        cluster.get("server") == server
        and _fingerprint(user, "client-certificate-data") == admin_certificate
        and path.stat().st_mode & 0o777 == MODE
    )


def update(path: Path, name: str, server: str, admin_conf: bytes) -> bool:
    """Sets this cluster's entries from admin.conf, keeps all else, and says whether the file changed."""
    admin = yaml.safe_load(admin_conf)
    cluster = admin["clusters"][0]["cluster"]
    before = read_own(path, name, _fingerprint(cluster, "certificate-authority-data"))
    document = {"apiVersion": "v1", "kind": "Config", "current-context": name} | copy.deepcopy(before)
    # Every API server's certificate has this name, so floating addresses and tunnels need no new certificate.
    _entry(document, "cluster", name).update(cluster, server=server, **{"tls-server-name": "kubernetes"})
    _entry(document, "user", f"{name}-admin").update(admin["users"][0]["user"])
    _entry(document, "context", name).update(cluster=name, user=f"{name}-admin")
    if document == before and path.stat().st_mode & 0o777 == MODE:
        return False
    try:
        with replacing(path.resolve(), MODE) as file:
            file.write(yaml.safe_dump(document).encode())
    except OSError as problem:
        raise _refusal(path, f"cannot be written ({problem.strerror})") from None
    return True


def _entry(document: Document, kind: str, name: str) -> Document:
    """The named cluster, user or context, added if it is missing."""
    entries = document[f"{kind}s"] = document.get(f"{kind}s") or []
    entry = next((entry for entry in entries if entry.get("name") == name), None)
    if entry is None:
        entries.append(entry := {"name": name})
    entry[kind] = content = entry.get(kind) or {}
    return content


def _fingerprint(entry: Document, key: str) -> str:
    return fingerprint(base64.b64decode(entry.get(key, "")))


def _refusal(path: Path, reason: str) -> GroundworkError:
    return error(f"{path} {reason}", "move it away, or set kubernetes_kubeconfig to another file")
