"""The NFS servers' folders as persistent volumes. Nothing is ever deleted from the cluster here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ..node import Node, NodeError
from .api import Api

_CLASSES = "/apis/storage.k8s.io/v1/storageclasses"
_VOLUMES = "/api/v1/persistentvolumes"
_LABELS = {"app.kubernetes.io/managed-by": "groundwork"}
_SIZE = "groundwork.infra/size"


def offer(node: Node, api: Api, volumes: Sequence[Mapping[str, Any]]) -> None:
    if not volumes:
        return
    existing = {item["metadata"]["name"]: item for item in api.request("GET", _VOLUMES)["items"]}
    names = Counter(volume["name"] for volume in volumes)
    problems = [f"Two NFS servers offer a volume named {name}." for name in names if names[name] > 1]
    problems += filter(None, (_conflict(v, existing[v["name"]]) for v in volumes if v["name"] in existing))
    if problems:
        raise NodeError(" ".join(problems))

    for name in sorted({volume["storage_class"] for volume in volumes}):
        if not api.request("GET", f"{_CLASSES}/{name}") and node.will(f"create the storage class {name}"):
            metadata = {"name": name, "labels": _LABELS}
            settings = {"provisioner": "kubernetes.io/no-provisioner", "reclaimPolicy": "Retain"}
            api.request("POST", _CLASSES, {"metadata": metadata, **settings})
    for volume in volumes:
        name, wanted = volume["name"], _manifest(volume)
        if name not in existing:
            if node.will(f"create the volume {name} for {volume['server']}:{volume['path']}"):
                api.request("POST", _VOLUMES, wanted)
        # The API rewrites 1024Mi as 1Gi, so the size is compared as it was given.
        elif existing[name]["metadata"].get("annotations", {}).get(_SIZE) != volume["size"] and node.will(
            f"set the size of the volume {name} to {volume['size']}"
        ):
            change = {"metadata": wanted["metadata"], "spec": {"capacity": wanted["spec"]["capacity"]}}
            api.request("PATCH", f"{_VOLUMES}/{name}", change)


def _conflict(volume: Mapping[str, Any], found: Mapping[str, Any]) -> str | None:
    if not _LABELS.items() <= found["metadata"].get("labels", {}).items():
        return f"The cluster has a volume named {volume['name']} that this role did not make."
    spec, wanted = found["spec"], _manifest(volume)["spec"]
    if all(spec.get(key) == wanted[key] for key in ("nfs", "storageClassName")):
        return None
    return (
        f"The cluster's volume {volume['name']} has another server, path, access or class than its NFS "
        "server offers now. Delete the volume and its claim, which keeps the files, and run again."
    )


def _manifest(volume: Mapping[str, Any]) -> dict[str, Any]:
    source = {"server": volume["server"], "path": volume["path"]}
    writable = ["ReadWriteMany", "ReadWriteOnce"]
    return {
        "metadata": {"name": volume["name"], "labels": _LABELS, "annotations": {_SIZE: volume["size"]}},
        "spec": {
            "storageClassName": volume["storage_class"],
            "capacity": {"storage": volume["size"]},
            "accessModes": ["ReadOnlyMany", *([] if volume["read_only"] else writable)],
            "persistentVolumeReclaimPolicy": "Retain",
            "mountOptions": ["nfsvers=4.1", "hard"],
            "nfs": {**source, "readOnly": True} if volume["read_only"] else source,
        },
    }
