"""The cache of parsed files saves time and never changes an answer."""

import subprocess
import sys

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.syntax import files


@pytest.fixture
def source(tmp_path, cache_home):
    path = tmp_path / "main.tf"
    path.write_text('password = "one"\n')
    return path


def read(path, name="main.tf"):
    literal = files.parse_file(path, name).attributes["password"].expression
    return literal.value, literal.span.file


def test_a_warm_run_does_not_import_the_parser(source):
    script = f"import sys, pathlib, {files.__name__} as f; f.parse_file(pathlib.Path(sys.argv[1]), 'a')"
    command = [sys.executable, "-c", f"{script}; print('lark' in sys.modules)", source]
    assert [subprocess.check_output(command, text=True) for _ in range(2)] == ["True\n", "False\n"]


def test_follows_content_and_name(source):
    assert read(source) == ("one", "main.tf")
    assert read(source, "other.tf") == ("one", "other.tf")
    source.write_text('password = "two"\n')
    assert read(source) == ("two", "main.tf")


def test_is_private(source, cache_home):
    read(source)
    folder = cache_home / "groundwork" / "syntax"
    assert {path.stat().st_mode & 0o777 for path in (folder, *folder.iterdir())} == {0o700, 0o600}


@pytest.mark.parametrize("damage", [lambda data: data.replace(b"one", b"two"), lambda data: data[:40]])
def test_damage_is_harmless(source, cache_home, damage):
    read(source)
    for path in (cache_home / "groundwork" / "syntax").iterdir():
        path.write_bytes(damage(path.read_bytes()))
    assert read(source) == ("one", "main.tf")


def test_works_where_nothing_can_be_written(source, cache_home):
    cache_home.write_text("a file where the folder should be")
    assert read(source) == read(source) == ("one", "main.tf")
