"""The real services pass the tests that the lab's simulator is held to. OS_TESTBED names their folder."""

import subprocess

import pytest

pytest.register_assert_rewrite("support.openstack_contract")

from support.openstack import CHECKOUT, FOLDER, needs_testbed  # noqa: E402
from support.openstack_contract import Contract  # noqa: E402


@needs_testbed
class TestRealServices(Contract):
    @pytest.fixture(scope="class")
    @classmethod
    def environment(cls):
        exports = subprocess.check_output([CHECKOUT / "tools/openstack-testbed", "env", FOLDER], text=True)
        return dict(line.removeprefix("export ").split("=", 1) for line in exports.splitlines())
