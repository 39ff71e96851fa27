import tarfile
import tomllib
import zipfile
from pathlib import Path

import pytest
import yaml
from support.ansible_runs import CHECKOUT, Ansible
from support.packages import copy_checkout, make_dist

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
GALAXY = yaml.safe_load((CHECKOUT / "galaxy.yml").read_text())
PREFIX = "ansible_collections/groundwork/infra/"
SECRET = b"a planted secret"
PLANTED = (
    "terraform.tfstate",
    "terraform.tfstate.backup",
    ".terraform.tfstate.journal",
    "terraform.tfstate.d/prod/terraform.tfstate",
    "terraform.tfvars",
    "prod.auto.tfvars.json",
    "saved.tfplan",
    ".terraform/terraform.tfstate",
    ".env",
    "kubeconfig",
    "kubeconfig.yaml",
    "kubeconfig.yml",
    "admin.conf",
    ".kube/config",
    "id_ed25519",
    "deploy_key",
    "cluster.pem",
    "tls.key",
    "password.txt",
    "clouds.yaml",
    "files/kubeconfig.yml",
    "files/client.p12",
)
# Names that give no hint, which only `make dist` can tell from the collection's own.
UNTELLING = ("deploy", "files/config", "files/admin.yml")


def plant(tree, own, names):
    for folder in {tree / parent for name in own for parent in Path(name).parents}:
        for name in names:
            # YAML in a folder of tasks or variables is source, whatever it is called.
            if name == "kubeconfig.yml" and folder.name in ("defaults", "handlers", "meta", "tasks", "vars"):
                continue
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(SECRET)


def unpacked(path):
    with tarfile.open(path) as archive:
        return {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}


@pytest.fixture(scope="module")
def packaged(tmp_path_factory):
    """The tree's own files, and each package's contents, once secrets are planted in every folder."""
    folder = tmp_path_factory.mktemp("packaging")
    tree = copy_checkout(folder / "tree")
    # The packages must do without its help.
    (tree / ".gitignore").unlink()
    own = {str(path.relative_to(tree)) for path in tree.rglob("*") if path.is_file()}
    plant(tree, own, PLANTED)
    Ansible(folder).run("ansible-galaxy", "collection", "build", tree)
    contents = {"galaxy by hand": unpacked(next(folder.glob("*.tar.gz")))}
    plant(tree, own, UNTELLING)
    wheel, source, galaxy = make_dist(tree)
    with zipfile.ZipFile(wheel) as archive:
        contents["wheel"] = {name: archive.read(name) for name in archive.namelist()}
    return own, contents | {"source": unpacked(source), "galaxy": unpacked(galaxy)}


@pytest.mark.parametrize("kind", ["wheel", "source", "galaxy", "galaxy by hand"])
def test_no_package_picks_up_state_keys_or_a_kubeconfig(packaged, kind):
    contents = packaged[1][kind]
    assert len(contents) > 100
    assert [name for name, content in contents.items() if SECRET in content] == []


def test_every_package_holds_the_whole_collection(packaged):
    own, contents = packaged
    folders = ("plugins/", "roles/", "playbooks/", "examples/", "meta/", "docs/")
    expected = {name for name in own if name.startswith(folders)} | {
        "LICENSE",
        "README.md",
        "requirements.txt",
    }
    wheel = {name.removeprefix(PREFIX) for name in contents["wheel"] if ".dist-info/" not in name}
    assert wheel == expected | {"galaxy.yml"}
    assert {name.partition("/")[2] for name in contents["source"]} == wheel | {"PKG-INFO", "pyproject.toml"}
    for kind in ("galaxy", "galaxy by hand"):
        assert contents[kind].keys() == expected | {"FILES.json", "MANIFEST.json"}


def test_galaxy_users_get_the_same_requirements():
    extras = dict(PROJECT["optional-dependencies"])
    (everything,) = extras.pop("all")
    assert set(everything.removeprefix("groundwork-infra[").removesuffix("]").split(",")) == set(extras)
    wanted = {*PROJECT["dependencies"], *(line for lines in extras.values() for line in lines)}
    listed = {line for line in (CHECKOUT / "requirements.txt").read_text().splitlines() if line[0] != "#"}
    assert listed == {line for line in wanted if not line.startswith("ansible-core")}


def test_both_packagings_have_one_version():
    assert GALAXY["version"] == PROJECT["version"]
