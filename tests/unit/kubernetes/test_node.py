"""The code that runs on a node, on folders and a server of the test's own."""

import ast
import functools
import hashlib
import http.server
import io
import json
import sys
import tarfile
import threading
from pathlib import Path

import pytest
from ansible_collections.groundwork.infra.plugins.module_utils import node
from ansible_collections.groundwork.infra.plugins.module_utils.kubernetes import (
    ownership,
    programs,
    services,
    survey,
)
from ansible_collections.groundwork.infra.plugins.module_utils.kubernetes.model import fingerprint

RECORD = "var/lib/groundwork/kubernetes/node.json"
OURS = {RECORD: json.dumps({"authority": fingerprint(b"ours")}), "etc/kubernetes/pki/ca.crt": "ours\n"}


def plant(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.fixture(autouse=True)
def own_stamps(tmp_path, monkeypatch):
    monkeypatch.setattr(node, "STATE", tmp_path / "state")


NODE_SIDE = Path(node.__file__).parent


@pytest.mark.parametrize(
    "file", sorted(NODE_SIDE.rglob("*.py")), ids=lambda file: str(file.relative_to(NODE_SIDE))
)
def test_it_needs_only_the_standard_library_of_python_3_8(file):
    tree = ast.parse(file.read_text(), feature_version=(3, 8))
    imported = [alias.name for n in ast.walk(tree) if isinstance(n, ast.Import) for alias in n.names]
    imported += [n.module for n in ast.walk(tree) if isinstance(n, ast.ImportFrom) and not n.level]
    assert {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names


@pytest.mark.parametrize(
    ("files", "owner"),
    [
        ({"etc/rancher/rke2/config.yaml": ""}, "RKE2"),
        ({"usr/local/bin/k3s": ""}, "k3s"),
        ({"etc/kubernetes/kubelet.env": "", "etc/kubernetes/admin.conf": ""}, "Kubespray"),
        ({"etc/kubernetes/kubelet.conf": ""}, "kubeadm"),
        ({"var/lib/etcd/member/wal": ""}, "kubeadm"),
        ({"etc/systemd/system/kubelet.service": ""}, "another installer"),
        ({"run/containerd/io.containerd.runtime.v2.task/moby/1": ""}, "another user of containerd"),
        (OURS | {"etc/kubernetes/pki/ca.crt": "rebuilt by hand"}, "kubeadm"),
        (OURS | {"var/lib/rancher/k3s/agent": ""}, "k3s"),
    ],
)
def test_foreign_hosts(tmp_path, files, owner):
    assert f"set up by {owner}" in ownership.foreign_owner(plant(tmp_path, files))


@pytest.mark.parametrize(
    ("files", "member"),
    [
        ({"var/lib/etcd/lost+found/x": ""}, False),
        (OURS | {"etc/systemd/system/kubelet.service": ""}, True),
        # After `kubeadm reset`.
        ({RECORD: OURS[RECORD], "etc/systemd/system/kubelet.service": ""}, False),
    ],
)
def test_new_and_own_hosts(tmp_path, files, member):
    assert ownership.foreign_owner(plant(tmp_path, files)) is None
    assert (ownership.read_record(tmp_path) is not None) == member


def test_a_container_whose_kubelet_would_change_the_hosts_kernel_is_refused(tmp_path):
    plant(tmp_path, {name.replace(".", "/"): f"{v}\n" for name, v in survey._KUBELET_SYSCTLS.items()})
    assert survey.kernel_obstacles(tmp_path) == []
    plant(tmp_path, {"kernel/panic": "0\n"})
    assert "needs kernel.panic=10," in survey.kernel_obstacles(tmp_path)[0]


@pytest.mark.parametrize("container", [True, False])
def test_only_a_machine_gets_kernel_modules(container):
    host = node.Node("kubernetes", check_mode=True)
    services.configure_kernel(host, "vxlan", container)
    assert any("module" in action for action in host.actions) != container


@pytest.fixture
def site(tmp_path):
    """Publishes an archive with one program, and gives the artifact that installs it."""
    folder = tmp_path / "www"
    folder.mkdir()
    with tarfile.open(folder / "tool.tgz", "w:gz") as archive:
        member = tarfile.TarInfo("./bin/tool")
        member.size = 7
        archive.addfile(member, io.BytesIO(b"program"))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_port}"

        def publish(sums, **overrides):
            digest = hashlib.sha256((folder / "tool.tgz").read_bytes()).hexdigest()
            (folder / "sums").write_text(sums.format(digest=digest, other="0" * 64))
            places = {"source": f"{url}/tool.tgz", "checksum_url": f"{url}/sums"}
            target = {"bin/tool": str(tmp_path / "tool")}
            return {**places, "sha256": "", "programs": target, "runtime": False, **overrides}

        yield publish
        server.shutdown()


@pytest.mark.parametrize(
    "sums",
    ["{digest}", "{digest}  tool.tgz\r\n", "-----BEGIN\n\n{other}  tool.tgz.asc\n{digest} *dist/tool.tgz\n"],
)
def test_a_download_is_installed_once(site, tmp_path, sums):
    artifact = site(sums)
    programs.install_artifact(node.Node("kubernetes", check_mode=False), artifact, {})
    assert (tmp_path / "tool").read_text() == "program"
    assert programs.outdated_artifacts(node.Node("kubernetes", check_mode=False), [artifact]) == []
    (tmp_path / "tool").write_text("edited")
    assert programs.outdated_artifacts(node.Node("kubernetes", check_mode=False), [artifact]) == [artifact]


@pytest.mark.parametrize(
    ("sums", "overrides", "message"),
    [
        ("{other}", {}, "has the SHA-256 digest"),
        ("{digest}", {"sha256": "0" * 64}, "has the SHA-256 digest"),
        ("<html>Log in</html>", {}, "has no SHA-256 digest for tool.tgz"),
        ("{digest}  another.tgz", {}, "has no SHA-256 digest for tool.tgz"),
    ],
)
def test_an_unverified_download_leaves_the_old_program(site, tmp_path, sums, overrides, message):
    (tmp_path / "tool").write_text("old")
    with pytest.raises(node.NodeError, match=message):
        programs.install_artifact(node.Node("kubernetes", check_mode=False), site(sums, **overrides), {})
    assert (tmp_path / "tool").read_text() == "old"


def test_a_missing_download_is_named(site):
    artifact = site("{digest}")
    artifact["source"] += ".gone"
    with pytest.raises(node.NodeError, match=r"tool.tgz.gone could not be downloaded: HTTP Error 404"):
        programs.install_artifact(node.Node("kubernetes", check_mode=False), artifact, {})
