import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.vcd import VcdSimulator
from support.vcd_wire import Wire


@pytest.fixture
def sim():
    with VcdSimulator() as simulator:
        yield simulator


@pytest.fixture
def wire(sim):
    client = Wire(sim.environment)
    client.log_in()
    yield client
    client.connection.close()


@pytest.fixture
def vm(wire):
    return wire.create_vm("db")
