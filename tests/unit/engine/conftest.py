import pytest
from support.projects import Folder
from support.toy_cloud import ToyCloud


@pytest.fixture
def toy(monkeypatch):
    return ToyCloud(monkeypatch)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)
