"""`groundwork lab` as a user runs it, with a real daemon and no nodes."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.cli import lab as command
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab import bundle, control, nodes
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.home import Home
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import error
from support.vcd_wire import Wire

ENTRY = f"import sys, {command.__name__} as lab; sys.exit(lab.run(sys.argv[1:]))"


@pytest.fixture
def home(tmp_path, monkeypatch):
    path = tmp_path / "my lab's home"
    monkeypatch.setenv("GROUNDWORK_LAB_HOME", str(path))
    yield path
    if Home(path).is_lab:
        control.down(Home(path))


@pytest.fixture
def lab(home, capsys):
    def run(*arguments, code=0):
        assert command.run(list(arguments)) == code
        return "".join(capsys.readouterr())

    return run


def in_own_process(*arguments):
    # Reading to the end of both pipes shows that the daemon holds neither.
    result = subprocess.run(
        [sys.executable, "-c", ENTRY, *arguments], capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def connect(lab):
    wire = Wire(json.loads(lab("env", "--json"))["environment"])
    assert wire.log_in().status == 200
    return wire


def daemon_id(home):
    return int((home / "daemon.pid").read_text())


def crash(home):
    os.kill(daemon_id(home), signal.SIGKILL)
    while control.running(Home(home)):
        time.sleep(0.01)


def test_up_env_status_down(lab, home):
    said = in_own_process("up", "--no-nodes")
    assert "API only" in said
    facts = json.loads(lab("env", "--json"))
    environment = facts.pop("environment")
    assert facts == {
        "home": str(home),
        "nodes": False,
        "nodes_unavailable": "--no-nodes was given",
        "ssh_config": None,
        "in_network": None,
        "bundle": None,
    }
    assert environment["VCD_URL"].startswith("http://127.0.0.1:")
    shell = subprocess.run(["/bin/sh", "-c", lab("env") + "env"], capture_output=True, text=True, check=True)
    assert {f"{name}={value}" for name, value in environment.items()} <= set(shell.stdout.splitlines())

    password = environment["VCD_PASSWORD"]
    assert password not in said + lab("status")
    holders = [path for path in home.iterdir() if password in path.read_text()]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (home, *holders)] == [0o700, 0o600]

    wire = connect(lab)
    vm = wire.create_vm(attributes='powerOn="true"')
    again = lab("up", "--no-nodes", "--task-seconds", "2")
    assert "already running" in again
    assert "keeps the settings" in again
    assert connect(lab).get(vm).status == 200

    assert "Removed" in lab("down")
    assert not home.exists()
    with pytest.raises(ConnectionError):
        wire.get(vm)
    assert "no lab" in lab("down")
    assert "No lab is running" in lab("status", code=1)
    assert "groundwork lab up" in lab("env", code=1)


def test_tasks_take_as_long_as_asked(lab):
    lab("up", "--no-nodes", "--task-seconds", "3000:3600")
    wire = connect(lab)
    assert wire.get(wire.instantiate("db").xml.get("href")).xml.get("status") == "running"


def test_up_after_a_crash_starts_afresh(lab, home):
    lab("up", "--no-nodes")
    first = connect(lab)
    first.create_vm()
    crash(home)
    assert "crashed" in lab("status", code=1)
    assert "starting afresh" in lab("up", "--no-nodes")
    second = connect(lab)
    assert second.environment["VCD_PASSWORD"] != first.environment["VCD_PASSWORD"]
    assert second.query("vApp").xml.get("total") == "0"


def test_down_after_a_crash_spares_the_process_that_got_the_id(lab, home):
    lab("up", "--no-nodes")
    crash(home)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (home / "daemon.pid").write_text(f"{bystander.pid}\n")
        lab("down")
    assert bystander.returncode == 0
    assert not home.exists()


def test_down_ends_a_daemon_that_hangs(lab, home, monkeypatch):
    lab("up", "--no-nodes")
    wire = connect(lab)
    monkeypatch.setattr(control, "_GRACE_SECONDS", 0.1)
    os.kill(daemon_id(home), signal.SIGSTOP)
    lab("down")
    with pytest.raises(ConnectionError):
        wire.get("/api/org")


def test_the_daemon_leaves_when_its_home_is_deleted(lab, home):
    lab("up", "--no-nodes")
    wire = connect(lab)
    shutil.rmtree(home)
    assert wire.connection.sock.recv(1) == b""


def test_commands_at_the_same_time_start_one_daemon(home):
    with ThreadPoolExecutor() as pool:
        said = list(pool.map(lambda _: in_own_process("up", "--no-nodes"), range(3)))
    assert sorted("already running" in text for text in said) == [False, True, True]


@pytest.mark.parametrize("verb", ["up --no-nodes", "down"])
def test_a_folder_with_other_files_is_left_alone(lab, home, verb):
    home.mkdir()
    (home / "thesis.txt").write_text("years of work")
    before = home.stat().st_mode
    assert "is not a lab's home" in lab(*verb.split(), code=1)
    assert ([path.name for path in home.iterdir()], home.stat().st_mode) == (["thesis.txt"], before)


def test_a_file_is_no_home(lab, home):
    home.write_text("x")
    assert "Not a directory" in lab("up", "--no-nodes", code=1)
    assert home.read_text() == "x"


def test_down_does_not_follow_a_link_out_of_the_home(lab, home, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/main.tf").touch()
    lab("up", "--no-nodes")
    (home / "link").symlink_to(tmp_path / "project")
    lab("down")
    assert (tmp_path / "project/main.tf").exists()


def test_where_nodes_cannot_run_up_says_why(lab, monkeypatch):
    monkeypatch.setattr(nodes, "why_unavailable", lambda: "nodes need root")
    assert "API only, with nothing to log in to: nodes need root." in lab("up")


def test_a_failed_preparation_leaves_nothing(lab, home, monkeypatch):
    def fail(say):
        raise error("The bundle could not be built")

    removed = []
    monkeypatch.setattr(nodes, "why_unavailable", lambda: None)
    monkeypatch.setattr(nodes, "prepare", lambda path, say: say("Building"))
    monkeypatch.setattr(nodes, "remove_all", removed.append)
    monkeypatch.setattr(bundle, "ensure_bundle", fail)
    assert lab("up", code=1) == "Building\nError: The bundle could not be built\n"
    assert removed == [home, home]
    assert not home.exists()


@pytest.mark.parametrize("seconds", ["soon", "nan", "inf", "2:1", "1:2:3", "-1"])
def test_bad_task_seconds(lab, home, capsys, seconds):
    with pytest.raises(SystemExit):
        lab("up", "--no-nodes", f"--task-seconds={seconds}")
    assert "not a number of seconds" in capsys.readouterr().err
    assert not home.exists()
