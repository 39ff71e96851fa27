import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.location import Location
from support.projects import Folder

RESOURCE = 'resource "terraform_data" "a" {}\n'


def backend(type, settings=""):
    return f'terraform {{\n  backend "{type}" {{\n    {settings}\n  }}\n}}\n'


def test_a_backend_that_is_not_supported_is_never_read_as_an_empty_state(tmp_path):
    folder = Folder(tmp_path).write(RESOURCE + backend("consul"))
    for attempt in (lambda: folder.state, folder.plan):
        with pytest.raises(GroundworkError, match=r"main.tf:3: Unsupported backend"):
            attempt()


def test_moving_the_state_takes_a_request(tmp_path):
    folder = Folder(tmp_path).write(RESOURCE)
    folder.apply()
    folder.write(RESOURCE + backend("local", 'path = "kept/state.json"'))
    with pytest.raises(GroundworkError, match="-migrate-state"):
        Location(tmp_path, {}).initialise({})
    with pytest.raises(GroundworkError, match="-migrate-state"):
        folder.plan()
    Location(tmp_path, {}).initialise({}, migrate=True)
    assert folder.addresses == ["terraform_data.a"]
    assert (tmp_path / "kept/state.json").exists()
    with pytest.raises(GroundworkError, match="Backend configuration changed"):
        folder.edit("kept", "other").plan()


def test_settings_given_to_init_are_remembered(tmp_path):
    folder = Folder(tmp_path).write(RESOURCE + backend("local"))
    Location(tmp_path, {}).initialise({"path": "given.json"})
    folder.apply()
    Location(tmp_path, {}).initialise({})
    assert folder.addresses == ["terraform_data.a"]
    assert (tmp_path / "given.json").exists()


@pytest.mark.parametrize("name", ["..", "a/b", "a b"])
def test_a_workspace_name_cannot_leave_the_folder(tmp_path, name):
    with pytest.raises(GroundworkError, match="Invalid workspace name"):
        Location(tmp_path, {"TF_WORKSPACE": name})
