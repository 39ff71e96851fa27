"""The main job, outside the checkout, from each way of installing. It fetches packages with pip."""

import subprocess
import sys
import venv

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.nodes import why_unavailable
from support.packages import commit_all, copy_checkout, make_dist
from support.site_runs import MACHINES, assert_provisioned, cluster_of, with_own_lab

COLLECTION = "ansible_collections/groundwork/infra"


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    tree = copy_checkout(tmp_path_factory.mktemp("source") / "tree")
    url = commit_all(tree)
    wheel, _, tarball = make_dist(tree)
    return {"wheel": wheel, "git": url, "tarball": tarball}


def pip(environment, *arguments):
    """Installs into a new or existing environment, which sees neither the checkout nor our packages."""
    venv.create(environment, symlinks=True)
    command = [sys.executable, "-m", "pip", "--python", environment / "bin/python", "install", "--quiet"]
    subprocess.run([*command, "--disable-pip-version-check", *arguments], check=True)


def files_in(folder):
    return {path for path in folder.rglob("*") if "__pycache__" not in path.parts}


def run_the_main_job(ansible, installed, nodes):
    before = files_in(installed)
    run = ansible.playbook("groundwork.infra.site", variables={"groundwork_lab_nodes": nodes})
    assert_provisioned(run, ansible.folder / "lab/project")
    assert files_in(installed) == before
    if nodes:
        cluster_of(ansible.folder).assert_ready(MACHINES)
        assert ansible.playbook("groundwork.infra.site").changed == dict.fromkeys([*MACHINES, "localhost"], 0)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_by_pip(tmp_path, sources, source):
    location = sources["wheel"].as_uri() if source == "wheel" else sources["git"]
    pip(tmp_path / "env", f"groundwork-infra[all] @ {location}")
    (installed,) = (tmp_path / "env").glob(f"lib/*/site-packages/{COLLECTION}")
    with with_own_lab(tmp_path, binaries=tmp_path / "env/bin") as ansible:
        run_the_main_job(ansible, installed, nodes=False)
        assert "demo-worker-2" in ansible.run("groundwork", "-chdir=lab/project", "output").stdout


@pytest.mark.timeout(1200)
@pytest.mark.parametrize(("source", "nodes"), [("git", False), ("tarball", True)])
def test_installed_by_galaxy(tmp_path, sources, source, nodes):
    pip(tmp_path / "env", "ansible-core")
    installed = tmp_path / ".ansible/collections" / COLLECTION
    with with_own_lab(tmp_path, binaries=tmp_path / "env/bin") as ansible:
        ansible.run("ansible-galaxy", "collection", "install", sources[source])
        pip(tmp_path / "env", "-r", installed / "requirements.txt")
        run_the_main_job(ansible, installed, nodes and why_unavailable() is None)
