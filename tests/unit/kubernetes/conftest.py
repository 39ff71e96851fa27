import hashlib
import json

import pytest

PROGRAMS = ("kubeadm", "kubelet", "kubectl", "containerd", "containerd-shim-runc-v2", "ctr", "runc")
IMAGES = (
    *(f"kube-{name}:v1.33.4" for name in ("apiserver", "controller-manager", "scheduler", "proxy")),
    "etcd:3.5.21-0",
    "coredns/coredns:v1.12.0",
    "pause:3.10",
)


@pytest.fixture
def bundle(tmp_path):
    """A bundle of tiny files, with the image names that `kubeadm config images list` prints."""
    folder = tmp_path / "my bundle"
    images = {f"registry.k8s.io/{name}": f"images/{number}.tar" for number, name in enumerate(IMAGES)}
    plugins = ("host-local", "loopback", "portmap", "ptp")
    files = [*(f"bin/{name}" for name in PROGRAMS), *(f"cni/{name}" for name in plugins), *images.values()]
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(file)
    sums = (f"{hashlib.sha256(file.encode()).hexdigest()}  ./{file}\n" for file in files)
    (folder / "SHA256SUMS").write_text("".join(sums))
    manifest = {"format": 1, "kubernetes_version": "1.33.4", "architecture": "amd64", "images": images}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder
