import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.kubernetes.bundle import read_bundle
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError


def test_the_image_names_give_kubeadms_settings(bundle):
    found = read_bundle(bundle)
    assert (found.version, found.image_repository) == ("1.33.4", "registry.k8s.io")
    assert (found.etcd_tag, found.coredns_tag) == ("3.5.21-0", "v1.12.0")
    assert found.pause_image == "registry.k8s.io/pause:3.10"


def test_a_worker_gets_only_what_it_runs(bundle):
    found = read_bundle(bundle)
    names = [image["name"].rpartition("/")[2] for image in found.images(control_plane=False)]
    assert names == ["kube-proxy:v1.33.4", "coredns:v1.12.0", "pause:3.10"]
    assert len(found.images(control_plane=True)) == 7
    assert "bin/kubectl" not in [artifact["source"] for artifact in found.artifacts("amd64", False)]


def test_files_saved_on_windows(bundle):
    for name in ("manifest.json", "SHA256SUMS"):
        text = (bundle / name).read_text().replace("\n", "\r\n").replace("  ./", " *")
        (bundle / name).write_bytes(text.encode("utf-8-sig"))
    assert "bin/kubeadm" in read_bundle(bundle).digests


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("manifest.json", '"format": 1', '"format": 2', "format 1"),
        ("manifest.json", '"format": 1,', "\nformat", "manifest.json:2"),
        ("manifest.json", '"1.33.4"', '"1.34.0"', "no image REGISTRY/kube-apiserver:v1.34.0"),
        ("manifest.json", '"1.33.4"', '"1.28.0"', "1.32 or later"),
        ("manifest.json", "coredns/coredns", "coredns", "no image registry.k8s.io/coredns/coredns"),
        ("manifest.json", "registry.k8s.io/pause:3.10", "pause", "REGISTRY/NAME:TAG"),
        ("manifest.json", "images/0.tar", "images/9.tar", "does not list images/9.tar"),
        ("SHA256SUMS", "./bin/kubelet", "../kubelet", "SHA256SUMS:2: ../kubelet is outside"),
        ("SHA256SUMS", "  ./bin/kubeadm", "", "SHA256SUMS:1"),
        ("bin/kubelet", "kubelet", "damaged", "does not match bin/kubelet"),
    ],
)
def test_a_faulty_bundle_is_explained(bundle, file, old, new, message):
    (bundle / file).write_text((bundle / file).read_text().replace(old, new))
    with pytest.raises(GroundworkError, match=message):
        read_bundle(bundle).verify()


@pytest.mark.parametrize("file", ["manifest.json", "cni/ptp"])
def test_a_missing_file_is_named(bundle, file):
    (bundle / file).unlink()
    with pytest.raises(GroundworkError, match=file):
        read_bundle(bundle)
