"""What every backend must do. A test module subclasses `Contract`, and gives it the fixture `place`."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.config.addresses import parse_address
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.format import decode_state
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.location import Location
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.locking import force_unlock, lock_holder
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.model import Intent, Slot, StoredObject
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.store import Store, locked
from support.projects import Folder, actions
from support.state_servers import SECRET, eventually

RESOURCE = (
    'resource "terraform_data" "a" { input = "Grüße %s" }\noutput "a" { value = terraform_data.a.output }\n'
)
BRIEF = {"GROUNDWORK_LOCK_LEASE": "3"}
AWX = {"AWX_PRIVATE_DATA_DIR": "/runner", "JOB_ID": "42", "GROUNDWORK_AWX_USER": "ops"}


def put(store, name):
    store.put(Slot(parse_address(f"vcd_vm.{name}")), StoredObject("p", {"id": name}))


def intend(store, name):
    store.intend(parse_address(f"vcd_vm.{name}"), Intent(name, StoredObject("p", {"id": None}), True))


def held(storage):
    state = Store(storage).state
    return sorted(slot.address.name for slot in state.objects), sorted(
        i.token for i in state.intents.values()
    )


def only(place, *types):
    if place.type not in types:
        pytest.skip(f"not a feature of {place.type}")


class Contract:
    def test_what_was_flushed_is_there_for_any_reader(self, place):
        assert held(place.storage()) == ([], [])
        with locked(storage := place.storage(), "apply"):
            store = Store(storage)
            for name in "abc":
                intend(store, name)
                store.flush()
                if name != "c":
                    put(store, name)
        assert held(place.storage()) == (["a", "b"], ["c"])
        with locked(storage := place.storage(), "apply"):
            store = Store(storage)
            put(store, "c")
            store.commit()
        state, journal = place.storage().read()
        assert (len(json.loads(state)["resources"]), journal) == (3, b"")
        assert b"groundwork" not in state

    def test_the_state_is_not_written_once_per_resource(self, place):
        with locked(storage := place.storage(), "apply"):
            store, together = Store(storage), threading.Barrier(20)

            def create(number):
                put(store, f"n{number}")
                together.wait()
                store.flush()

            with ThreadPoolExecutor(20) as pool:
                list(pool.map(create, range(40)))
            assert len(held(place.storage())[0]) == 40
            store.commit()
        assert store.state.serial <= 3

    def test_the_lock_keeps_others_out_and_names_its_holder(self, place):
        with locked(place.storage(**BRIEF), "apply", environment=AWX):
            with (
                pytest.raises(GroundworkError, match="AWX job 42, started by ops") as caught,
                locked(place.storage(), "plan"),
            ):
                pass
            assert SECRET not in str(caught.value)
        assert lock_holder(place.storage()) is None

    def test_runs_that_wait_take_turns(self, place):
        def add(number):
            with locked(storage := place.storage(), "apply", 120):
                store = Store(storage)
                put(store, f"n{number}")
                store.commit()

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(add, range(4)))
        assert held(place.storage()) == (["n0", "n1", "n2", "n3"], [])

    def test_a_holder_whose_lock_was_broken_cannot_overwrite_newer_state(self, place, tmp_path):
        with locked(storage := place.storage(), "apply"):
            old = Store(storage, tmp_path)
            put(old, "a")
            old.flush()
            with pytest.raises(GroundworkError, match="another id"):
                force_unlock(place.storage(), "wrong")
            lock_id = lock_holder(place.storage())["ID"]
            if storage.file:
                with pytest.raises(GroundworkError, match="still running"):
                    force_unlock(place.storage(), lock_id)
                storage.write_backup(storage.read_state())
                storage.file.with_name("state.backup").replace(storage.file)
            else:
                assert force_unlock(place.storage(), lock_id)
            with locked(other := place.storage(), "apply"):
                new = Store(other)
                put(new, "b")
                new.flush()
                intend(old, "late")
                with pytest.raises(GroundworkError, match=r"no longer holds|changed by another"):
                    old.flush()
                with pytest.raises(GroundworkError, match=r"errored\.tfstate"):
                    old.commit()
                new.commit()
        assert held(place.storage()) == (["a", "b"], [])

    def test_a_heartbeat_finds_out_that_the_lock_is_lost(self, place):
        only(place, "s3", "pg")
        with locked(storage := place.storage(**BRIEF), "apply"):
            store = Store(storage)
            force_unlock(place.storage(), lock_holder(place.storage())["ID"])

            def refusal():
                with suppress(GroundworkError):
                    store.flush()
                    raise TimeoutError

            eventually(refusal)
            with pytest.raises(GroundworkError, match="no longer holds"):
                store.flush()

    def test_without_a_lock_a_newer_state_is_still_left_alone(self, place, tmp_path):
        first, second = Store(place.storage(), tmp_path), Store(place.storage())
        put(first, "a")
        put(second, "b")
        second.commit()
        with pytest.raises(GroundworkError, match="changed by another run"):
            first.commit()
        assert held(place.storage()) == (["b"], [])
        assert len(decode_state((tmp_path / "errored.tfstate").read_bytes(), "").objects) == 1

    @pytest.mark.parametrize(
        ("content", "message"), [(b'{"version": 4, "se', "damaged"), (b'{"version": 5}', "version 5")]
    )
    def test_a_state_that_cannot_be_read_is_refused(self, place, content, message):
        place.storage().write_state(content)
        with pytest.raises(GroundworkError, match=message):
            Store(place.storage())

    def test_workspaces_are_apart(self, place, tmp_path):
        if place.type == "http":
            with pytest.raises(GroundworkError, match="no workspaces"):
                place.folder(tmp_path, RESOURCE, workspace="blue").apply()
            return
        place.folder(tmp_path, RESOURCE, workspace="blue").apply()
        backend = place.backend()
        backend.create_workspace("green")
        assert backend.workspaces() == ["default", "blue", "green"]
        assert [held(backend.storage(name))[0] for name in backend.workspaces()] == [[], ["a"], []]
        backend.delete_workspace("blue")
        assert backend.workspaces() == ["default", "green"]

    def test_another_configuration_reads_the_outputs(self, place, tmp_path):
        reader = Folder(tmp_path / "reader", place.environment).write(f"""
            data "terraform_remote_state" "x" {{
              backend  = "{place.type}"
              config   = {json.dumps(place.settings)}
              defaults = {{ a = "none", b = 2 }}
            }}
            output "all" {{ value = data.terraform_remote_state.x.outputs }}
        """)
        with pytest.raises(GroundworkError, match="Unable to find remote state"):
            reader.plan()
        place.folder(tmp_path / "writer", RESOURCE).apply()
        reader.apply()
        assert reader.outputs == {"all": {"a": "Grüße %s", "b": 2}}

    def test_state_moves_there_and_back_with_its_unfinished_creates(self, place, tmp_path):
        folder = Folder(tmp_path / "project", place.environment).write(RESOURCE)
        folder.apply()
        with folder.project().open_state("apply") as store:
            intend(store, "pending")
            store.flush()
        lineage = folder.state.lineage
        folder.write(place.block, "backend.tf")
        with pytest.raises(GroundworkError, match="-migrate-state"):
            folder.plan()
        with locked(place.storage(**BRIEF), "apply"), pytest.raises(GroundworkError, match="state lock"):
            Location(folder.path, place.environment).initialise({}, migrate=True)
        Location(folder.path, place.environment).initialise({}, migrate=True)
        assert held(place.storage()) == (["a"], ["pending"])
        with folder.project().open_state("apply") as store:
            store.state.intents.clear()
            store.commit()
        folder.edit("Grüße", "Hello").apply()
        folder.write("", "backend.tf")
        Location(folder.path, place.environment).initialise({}, migrate=True)
        assert (folder.state.lineage, actions(folder.plan())) == (lineage, {})
