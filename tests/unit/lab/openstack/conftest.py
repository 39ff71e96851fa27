import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.openstack import OpenStackSimulator

pytest.register_assert_rewrite("support.openstack_contract")

from support.openstack_contract import Client  # noqa: E402


@pytest.fixture
def hypervisor():
    return None


@pytest.fixture
def sim(hypervisor):
    with OpenStackSimulator(hypervisor=hypervisor) as sim:
        yield sim


@pytest.fixture
def cloud(sim):
    """Its objects end with the simulator."""
    client = Client(sim.environment)
    with client.keystone.session:
        yield client
