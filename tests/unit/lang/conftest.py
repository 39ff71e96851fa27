import pytest


@pytest.fixture
def cache_home(tmp_path, monkeypatch):
    """An empty cache, for this process and the ones it starts."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache"
