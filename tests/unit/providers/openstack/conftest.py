import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.openstack.api import client
from support.openstack_stand_in import StandIn
from support.projects import Folder


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE", 0.002)


@pytest.fixture
def cloud():
    with StandIn() as running:
        yield running


@pytest.fixture
def folder(cloud, tmp_path):
    return Folder(tmp_path, dict(cloud.environment))
