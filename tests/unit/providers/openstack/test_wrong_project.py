import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.openstack import OpenStackSimulator
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.projects import Folder, actions

NETWORK = 'resource "openstack_networking_network_v2" "it" { name = "it" }'


def test_another_clouds_credentials_do_not_make_objects_look_deleted(tmp_path):
    with OpenStackSimulator() as ours, OpenStackSimulator() as other:
        folder = Folder(tmp_path, ours.environment).write(NETWORK)
        folder.apply()
        with pytest.raises(GroundworkError, match="for another project"):
            Folder(tmp_path, other.environment).apply()
        assert not actions(folder.plan())


def test_an_object_that_really_was_deleted_is_made_again(tmp_path):
    with OpenStackSimulator() as cloud:
        folder = Folder(tmp_path, cloud.environment).write(NETWORK)
        folder.apply()
        state = (tmp_path / "terraform.tfstate").read_bytes()
        folder.destroy()
        (tmp_path / "terraform.tfstate").write_bytes(state)
        assert actions(folder.plan()) == {"openstack_networking_network_v2.it": "create"}
