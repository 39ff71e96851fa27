"""The simulator passes the tests that tests/e2e/test_openstack_contract.py runs against the real services."""

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.openstack import OpenStackSimulator
from support.openstack_contract import Contract


class TestSimulator(Contract):
    @pytest.fixture(scope="class", params=[0.0, (0.0, 0.02)], ids=["instant", "slow"])
    @classmethod
    def environment(cls, request):
        with OpenStackSimulator(request.param) as sim:
            yield sim.environment
            assert sim.census() == {}
