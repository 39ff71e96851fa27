"""Archives of packages, and that a role's defaults, its argument spec and its module agree."""

import importlib
import tarfile

import pytest
import yaml
from ansible_collections.groundwork.infra.plugins.module_utils.node import NodeError
from ansible_collections.groundwork.infra.plugins.module_utils.packages import unpack
from ansible_collections.groundwork.infra.plugins.plugin_utils.adapter import documented_options
from support.ansible_runs import CHECKOUT


def test_an_archive_cannot_choose_where_its_files_go(tmp_path):
    (tmp_path / "content").write_text("package")
    (tmp_path / "out").mkdir()
    with tarfile.open(tmp_path / "packages.tgz", "w:gz") as archive:
        for name in ("../a.deb", "README"):
            archive.add(tmp_path / "content", name)
    assert unpack(tmp_path / "packages.tgz", ".deb", tmp_path / "out") == [str(tmp_path / "out/0.deb")]
    with pytest.raises(NodeError, match=r"holds no \.rpm"):
        unpack(tmp_path / "packages.tgz", ".rpm", tmp_path / "out")
    with pytest.raises(NodeError, match="not a whole tar archive"):
        unpack(tmp_path / "content", ".deb", tmp_path / "out")


def without_no_log(spec):
    return (
        {k: without_no_log(v) for k, v in spec.items() if k != "no_log"} if isinstance(spec, dict) else spec
    )


@pytest.mark.parametrize(("role", "name"), [("nfs_server", "nfs_exports"), ("registry", "registry_server")])
def test_the_documented_options_are_the_real_ones(role, name):
    module = importlib.import_module(f"ansible_collections.groundwork.infra.plugins.modules.{name}")
    assert documented_options(module.DOCUMENTATION) == without_no_log(module.OPTIONS)
    defaults, specs = (
        yaml.safe_load((CHECKOUT / "roles" / role / file).read_text())
        for file in ("defaults/main.yml", "meta/argument_specs.yml")
    )
    options = specs["argument_specs"]["main"]["options"]
    assert options.keys() == defaults.keys() == {f"{role}_{option}" for option in module.OPTIONS}
    assert all(option["default"] == defaults[key] for key, option in options.items() if "default" in option)
