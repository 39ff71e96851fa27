"""What a cluster's nodes are told about registries and volumes."""

import base64
import json
import stat
import tomllib

import pytest
from ansible_collections.groundwork.infra.plugins.module_utils.kubernetes import registries, volumes
from ansible_collections.groundwork.infra.plugins.module_utils.node import NodeError

REGISTRY = {"address": "r.test:5000", "tls": True, "authority": "PEM", "username": "u", "password": 'p"w'}
LOGIN = base64.b64encode(b'u:p"w').decode()
VOLUME = {
    "name": "files",
    "size": "1024Mi",
    "server": "192.0.2.9",
    "path": "/srv/nfs/files",
    "read_only": False,
    "storage_class": "nfs",
}


def test_a_login_goes_to_its_own_registry_alone(new_node, tmp_path, monkeypatch):
    folder = tmp_path / "certs.d"
    monkeypatch.setattr(registries, "REGISTRIES", folder)
    own, strangers = "https://r.test:5000", ["http://r.test:5000", "https://r.test:50001"]
    mirrors = {"docker.io": [*strangers, f"{own}/v2/hub"], "r.test:5000": ["https://cache.test"]}
    node = new_node()
    registries.configure(node, mirrors, [REGISTRY])
    logins = {
        url: table.get("header")
        for file in folder.glob("*/hosts.toml")
        for url, table in tomllib.loads(file.read_text())["host"].items()
    }
    header = {"authorization": f"Basic {LOGIN}"}
    assert logins == {
        own: header,
        f"{own}/v2/hub": header,
        **dict.fromkeys([*strangers, "https://cache.test"]),
    }
    assert {stat.S_IMODE(file.stat().st_mode) for file in folder.glob("*/hosts.toml")} == {0o600}

    again = new_node()
    registries.configure(again, mirrors, [REGISTRY])
    assert not again.actions
    # The diff of a file that loses its login must not show the old one.
    registries.configure(node, {"docker.io": strangers}, [])
    assert [file.parent.name for file in folder.glob("*/*")] == ["docker.io"]
    assert LOGIN not in json.dumps(node.diffs)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"address": "../x"}, "HOST or HOST:PORT"),
        ({"address": "https://r.test"}, "HOST or HOST:PORT"),
        ({"tls": False}, "without TLS"),
        ({"username": None}, "both"),
        ({"authority": "/etc/ca.crt"}, "PEM"),
    ],
)
def test_bad_registries(change, message):
    with pytest.raises(NodeError, match=message):
        registries.check([REGISTRY | {"authority": ""} | change])


class Api:
    """Keeps what is created, and lists the writes."""

    def __init__(self):
        self.objects, self.writes = {}, []

    def request(self, method, path, body=None):
        if method == "POST":
            self.objects[f"{path}/{body['metadata']['name']}"] = body
        if method != "GET":
            return self.writes.append((method, body))
        items = [item for key, item in self.objects.items() if key.startswith(f"{path}/")]
        return {"items": items} if path.endswith("volumes") else self.objects.get(path)


def test_a_volume_is_made_once_and_only_its_size_changes(new_node):
    api = Api()
    volumes.offer(new_node(check_mode=True), api, [VOLUME])
    assert not api.writes
    for offered in ([VOLUME], [VOLUME], [], [VOLUME | {"size": "2Gi"}]):
        volumes.offer(new_node(), api, offered)
    assert [method for method, _ in api.writes] == ["POST", "POST", "PATCH"]
    assert api.writes[-1][1]["spec"] == {"capacity": {"storage": "2Gi"}}

    with pytest.raises(NodeError, match="another server"):
        volumes.offer(new_node(), api, [VOLUME | {"server": "192.0.2.10"}])
    with pytest.raises(NodeError, match="Two NFS servers"):
        volumes.offer(new_node(), api, [VOLUME, VOLUME])
    api.objects["/api/v1/persistentvolumes/files"]["metadata"]["labels"] = {}
    with pytest.raises(NodeError, match="did not make"):
        volumes.offer(new_node(), api, [VOLUME])
    assert len(api.writes) == 3
