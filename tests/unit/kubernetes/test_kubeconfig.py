import base64

import pytest
import yaml
from ansible_collections.groundwork.infra.plugins.module_utils.kubernetes.model import fingerprint
from ansible_collections.groundwork.infra.plugins.plugin_utils.kubernetes import kubeconfig
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError

SERVER = "https://192.0.2.1:6443"


def admin_conf(authority=b"ours", certificate=b"first"):
    cluster = {"certificate-authority-data": base64.b64encode(authority).decode(), "server": "https://inner"}
    user = {"client-certificate-data": base64.b64encode(certificate).decode(), "client-key-data": "c2VjcmV0"}
    entries = {"clusters": [{"name": "x", "cluster": cluster}], "users": [{"name": "x", "user": user}]}
    return yaml.safe_dump({"kind": "Config", **entries}).encode()


def test_it_is_private_and_written_once(tmp_path):
    path = tmp_path / "new folder/config"
    assert kubeconfig.update(path, "lab", SERVER, admin_conf())
    assert path.stat().st_mode & 0o777 == 0o600
    assert not kubeconfig.update(path, "lab", SERVER, admin_conf())
    document = kubeconfig.read_own(path, "lab", fingerprint(b"ours"))
    assert kubeconfig.is_current(path, document, "lab", SERVER, fingerprint(b"first"))
    assert not kubeconfig.is_current(path, document, "lab", SERVER, fingerprint(b"renewed"))


def test_the_users_additions_and_symbolic_link_survive_a_renewal(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    link.symlink_to(real)
    kubeconfig.update(link, "lab", SERVER, admin_conf())
    document = yaml.safe_load(real.read_text())
    document["contexts"][0]["context"]["namespace"] = "shop"
    document["clusters"].append({"name": "other", "cluster": {"server": "https://other"}})
    document["current-context"] = "other"
    real.write_text(yaml.safe_dump(document))
    assert kubeconfig.update(link, "lab", SERVER, admin_conf(certificate=b"renewed"))
    document["users"][0]["user"]["client-certificate-data"] = base64.b64encode(b"renewed").decode()
    assert link.is_symlink()
    assert yaml.safe_load(real.read_text()) == document


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (admin_conf(b"theirs"), "belongs to another cluster"),
        (admin_conf(b"theirs").replace(b"name: x", b"name: lab"), "belongs to another cluster"),
        (b"kind: Config\nusers: [{name: me}]", "belongs to another cluster"),
        (b"shopping: list", "not a kubeconfig"),
        (b"c2VjcmV0: [", "not a kubeconfig"),
        (b"\xff\x00", "not a kubeconfig"),
    ],
)
def test_any_other_file_is_kept_and_not_quoted(tmp_path, content, message):
    path = tmp_path / "config"
    path.write_bytes(content)
    with pytest.raises(GroundworkError, match=message) as caught:
        kubeconfig.update(path, "lab", SERVER, admin_conf())
    assert "c2VjcmV0" not in str(caught.value)
    assert path.read_bytes() == content


def test_no_file_belongs_to_a_cluster_that_is_yet_to_be_built(tmp_path):
    path = tmp_path / "config"
    path.write_bytes(admin_conf())
    with pytest.raises(GroundworkError, match="another cluster"):
        kubeconfig.read_own(path, "lab", None)
