"""Whatever ends a run, the state holds all that was done."""

import errno
import os
import signal
import threading

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.observer import Observer
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.backends.local import LocalStorage
from support.projects import Folder, actions
from support.toy_cloud import box

TWO = box("first") + box("second", None, "note = toy_box.first.id")


def test_the_intent_is_on_disk_before_the_request_and_the_result_before_the_next(folder, toy):
    seen = []
    toy.hooks["create", "second"] = lambda operation: seen.append((folder.state, operation.token))
    folder.write(TWO).apply()
    [(state, token)] = seen
    assert list(map(str, state.objects)) == ["toy_box.first"]
    assert {str(address): intent.token for address, intent in state.intents.items()} == {
        "toy_box.second": token
    }
    assert not (folder.path / "terraform.tfstate.journal").exists()


def test_an_object_that_was_made_before_a_provider_crashed_is_kept_tainted(folder, toy):
    def crash(checkpoint):
        checkpoint()
        raise KeyError("a fault in the provider")

    toy.hooks["created", "first"] = crash
    with pytest.raises(GroundworkError, match="failed unexpectedly"):
        folder.write(TWO).apply()
    assert actions(folder.plan()) == {"toy_box.first": "delete-then-create", "toy_box.second": "create"}


def test_a_create_that_cannot_be_looked_for_is_named_by_the_next_plan(folder, toy, tmp_path_factory):
    killed = Folder(tmp_path_factory.mktemp("killed"))

    def copy_as_a_kill_would_leave_it(_):
        for name in ("main.tf", "terraform.tfstate", "terraform.tfstate.journal"):
            (killed.path / name).write_bytes((folder.path / name).read_bytes())

    toy.hooks["create", "second"] = copy_as_a_kill_would_leave_it
    folder.write(TWO).apply()
    plan = killed.plan()
    assert actions(plan) == {"toy_box.second": "create"}
    assert ["toy_box.second" in warning.detail for warning in plan.warnings] == [True]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_lets_running_work_finish_and_starts_no_more(folder, toy, number):
    def interrupt(operation):
        os.kill(os.getpid(), number)
        assert operation.stopping.wait(20)

    toy.hooks["create", "first"] = interrupt
    with pytest.raises(GroundworkError, match="Interrupted"):
        folder.write(TWO).apply()
    assert folder.addresses == ["toy_box.first"]
    assert len(toy.boxes) == 1


def test_a_task_timeout_on_the_main_thread_still_records_running_work(tmp_path, toy):
    class Timeout(BaseException):
        pass

    began = threading.Event()

    class Impatient(Observer):
        def idle(self):
            if began.is_set():
                raise Timeout

    toy.hooks["create", "first"] = lambda operation: (began.set(), operation.stopping.wait(20))
    folder = Folder(tmp_path, observer=Impatient()).write(TWO)
    with pytest.raises(Timeout):
        folder.apply()
    assert folder.addresses == ["toy_box.first"]


def test_a_full_disk_stops_new_work_and_what_was_made_is_saved_once_there_is_room(folder, toy, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(LocalStorage, "append_journal", full)
    with pytest.raises(GroundworkError, match="No space left"):
        folder.write(TWO).apply()
    assert folder.addresses == ["toy_box.first"]
    assert len(toy.boxes) == 1


def test_an_unchanged_apply_leaves_the_state_file_alone(folder, toy):
    folder.write(TWO + 'output "id" { value = toy_box.second.id }').apply()
    written = (folder.path / "terraform.tfstate").read_bytes()
    folder.apply()
    assert (folder.path / "terraform.tfstate").read_bytes() == written


def test_a_result_that_another_release_of_the_provider_marked_is_no_change(folder, toy):
    folder.write(box("first")).apply()
    state = folder.path / "terraform.tfstate"
    marked = '"sensitive_attributes":[[{"type":"get_attr","value":"id"}]]'
    state.write_text(state.read_text().replace('"sensitive_attributes":[]', marked))
    assert marked in state.read_text()
    assert not actions(folder.plan())
