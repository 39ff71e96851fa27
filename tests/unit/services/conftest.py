import pytest
from ansible_collections.groundwork.infra.plugins.module_utils import node


@pytest.fixture
def new_node(tmp_path, monkeypatch):
    """Makes the Node of one more run, with its state in the test's folder."""
    monkeypatch.setattr(node, "STATE", tmp_path / "state")
    return lambda check_mode=False: node.Node("test", check_mode)
