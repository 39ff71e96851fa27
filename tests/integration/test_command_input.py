"""What the command says to odd arguments and surroundings."""

import json
import sys

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    (tmp_path / "main.tf").write_text('variable "v" { default = "" }\nresource "terraform_data" "a" {}')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gc.set_threshold", lambda *_: None)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["groundwork", *words])
        return main()

    return run


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["plan", "-var", "v=\udcff"], "not UTF-8"),
        (["plan", "-json"], "show -json"),
        (["plan", "-generate-config-out=new.tf"], "not supported"),
        (["apply", "-auto-approve", "-state-out=other"], "not supported"),
        (["apply", "-auto-approve", "-backup=nowhere/kept"], "Cannot write the backup"),
        (["fmt"], "Unsupported command"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(run, capsys, words, message):
    assert run(*words) == 1
    printed = capsys.readouterr()
    assert message in printed.err
    assert "Creating" not in printed.out


def test_a_backup_holds_the_state_as_it_was(run, tmp_path):
    assert run("apply", "-auto-approve") == run("destroy", "-auto-approve", "-backup=kept") == 0
    assert [resource["name"] for resource in json.loads((tmp_path / "kept").read_text())["resources"]] == [
        "a"
    ]


def test_a_closed_input_approves_nothing(run, capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    assert run("apply") == 1
    sys.stdin.close()
    assert "Apply cancelled" in capsys.readouterr().err


def test_a_working_folder_that_is_gone_is_an_error(run, tmp_path, capsys, monkeypatch):
    (tmp_path / "gone").mkdir()
    monkeypatch.chdir(tmp_path / "gone")
    (tmp_path / "gone").rmdir()
    assert run("plan") == 1
    assert "No such file" in capsys.readouterr().err
