import os

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.codec import from_python
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.functions import FunctionContext, lookup


@pytest.fixture
def folder(tmp_path):
    """Its name would mean something else as a pattern."""
    path = tmp_path / "my [config]"
    path.mkdir()
    return path


@pytest.fixture
def call(folder, tmp_path):
    def call(name, *arguments, planning=False):
        context = FunctionContext(folder, {"HOME": str(tmp_path)}, planning, "2026-01-02T03:04:05Z")
        return lookup(name).call([from_python(argument) for argument in arguments], context)

    return call


@pytest.fixture
def terraform():
    if not os.environ.get("PLUGIN_DIR"):
        pytest.skip("needs tools/peers")
    return "terraform"
