import os

import pytest
from support.projects import Folder


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path, {"PATH": os.environ["PATH"]})
