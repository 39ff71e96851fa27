import threading
from contextlib import nullcontext
from datetime import timedelta
from types import SimpleNamespace

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.builtin import time
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.native import to_object
from support.projects import actions


@pytest.mark.parametrize("verb", ["create", "delete"])
def test_a_sleep_gives_up_its_slot_and_ends_when_the_run_stops(verb):
    stopping, sleep = threading.Event(), time.TimeSleep()
    operation = SimpleNamespace(stopping=stopping, waiting=lambda: nullcontext(stopping.set()))
    planned = to_object(sleep.schema, {"create_duration": "9h", "destroy_duration": "9h"})
    with pytest.raises(GroundworkError, match="Interrupted"):
        getattr(sleep, verb)(planned, operation)


def test_an_offset_changes_in_place_from_the_same_base(folder):
    folder.write("""
        resource "time_offset" "a" {
          base_rfc3339  = "2023-01-31T10:00:00+02:00"
          offset_months = 1
        }
        output "a" { value = time_offset.a.rfc3339 }""").apply()
    assert folder.outputs == {"a": "2023-03-03T10:00:00+02:00"}
    folder.edit('base_rfc3339  = "2023-01-31T10:00:00+02:00"', "").edit("= 1", "= terraform_data.n.output")
    folder.write('resource "terraform_data" "n" { input = -13 }', "n.tf")
    assert actions(folder.apply())["time_offset.a"] == "update"
    assert folder.outputs == {"a": "2021-12-31T10:00:00+02:00"}


def test_a_rotation_that_is_due_is_made_anew_and_renews_what_it_keeps(folder, monkeypatch):
    folder.write("""
        resource "time_rotating" "a" { rotation_days = 2 }
        resource "random_uuid" "a" { keepers = { at = time_rotating.a.id } }""").apply()
    later = time.now() + timedelta(days=1)
    monkeypatch.setattr(time, "now", lambda: later)
    assert actions(folder.plan()) == {}
    later += timedelta(days=1, seconds=1)
    planned = actions(folder.plan())
    assert (planned["time_rotating.a"], len(planned)) == ("create", 2)
