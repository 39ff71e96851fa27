"""local-exec, run as the engine runs it."""

import os
import threading
from types import SimpleNamespace

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.provisioners import find_provisioner
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.interface import Surroundings
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.native import to_object


def run(folder, note=None, stopping=None, **arguments):
    lines, provisioner = [], find_provisioner("local-exec")
    operation = SimpleNamespace(note=note or lines.append, stopping=stopping or threading.Event())
    surroundings = Surroundings(folder, {"PATH": os.environ["PATH"], "A": "task", "B": "task"})
    provisioner.run(to_object(provisioner.schema, arguments), None, surroundings, operation)
    return lines


def test_both_streams_are_shown_in_order_line_by_line(tmp_path):
    lines = run(tmp_path, command=r"cat; echo one; printf 'two\r\n\377\n' >&2; printf 두")
    assert lines[1:] == ["one", "two", "\ufffd", "두"]


def test_folder_and_environment_build_on_those_of_the_task(tmp_path, monkeypatch):
    monkeypatch.setenv("C", "process")
    (tmp_path / "a b").mkdir()
    lines = run(
        tmp_path, command="echo $A,$B,$C; pwd", working_dir="a b", environment={"A": None, "B": "$own"}
    )
    assert lines[1:] == ["task,$own,", str(tmp_path / "a b")]


def test_quiet_hides_the_command_but_not_its_output(tmp_path):
    lines = []
    with pytest.raises(GroundworkError, match=r"exit status 3. Output:\nshown") as failure:
        run(tmp_path, lines.append, command="echo shown; exit 3 # hush", quiet=True)
    assert "hush" not in f"{lines} {failure.value}"


def test_a_stop_ends_the_command(tmp_path):
    stopping, pids = threading.Event(), []

    def note(line):
        if line.isdigit():
            pids.append(int(line))
            stopping.set()

    with pytest.raises(GroundworkError, match="Interrupted"):
        run(tmp_path, note, stopping, command="echo $$; exec sleep 1000")
    with pytest.raises(ProcessLookupError):
        os.kill(pids[0], 0)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"command": ""}, "It is empty"),
        ({"command": "x", "interpreter": ["absent-shell"]}, "absent-shell: No such file"),
        ({"command": "x", "working_dir": "absent"}, "does not exist"),
        ({"command": "kill -9 $$"}, "signal 9"),
    ],
)
def test_a_command_that_cannot_run_says_why(tmp_path, arguments, complaint):
    with pytest.raises(GroundworkError, match=complaint):
        run(tmp_path, **arguments)


def test_a_misspelt_provisioner_is_recognised():
    with pytest.raises(GroundworkError, match='Did you mean "remote-exec"'):
        find_provisioner("remote_exec")
