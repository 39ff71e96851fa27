import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.hosts.build import build_inventory
from ansible_collections.groundwork.infra.plugins.plugin_utils.hosts.mapping import HostMapping
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.store import read_state
from support.states import write_state


@pytest.fixture
def build(tmp_path):
    def inventory_of(*resources, groups=None, ssh=None, outputs=None):
        write_state(tmp_path / "terraform.tfstate", *resources, outputs=outputs)
        return build_inventory(read_state(tmp_path, environment={}), HostMapping(groups, ssh), tmp_path)

    return inventory_of
