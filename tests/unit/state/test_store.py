import json
import stat
import subprocess
import sys

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.config.addresses import parse_address
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.backends.local import LocalStorage
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.model import Intent, Slot, StoredObject
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.store import Store, locked
from hypothesis import given, settings
from hypothesis import strategies as st

PROVIDER = 'provider["registry.terraform.io/vmware/vcd"]'


def slot(text):
    return Slot(parse_address(text))


def machine(identifier):
    return StoredObject(PROVIDER, {"id": identifier})


def ids(store):
    return {str(place): stored.attributes["id"] for place, stored in store.state.objects.items()}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "terraform.tfstate"


def opened(path):
    return Store(LocalStorage(path))


def journal_of(path):
    return path.with_name(path.name + ".journal")


def interrupted(path):
    """Leaves `a` in the state file, and in the journal `b` and the intent to create `c`."""
    store = opened(path)
    store.put(slot("vcd_vm.a"), machine("a"))
    store.flush()
    store.intend(parse_address("vcd_vm.b"), Intent("token-b", machine(None)))
    store.put(slot("vcd_vm.b"), machine("b"))
    store.intend(parse_address("vcd_vm.c"), Intent("token-c", machine(None), claimed=True))
    store.flush()


def test_every_reader_replays_the_journal(path):
    interrupted(path)
    store = opened(path)
    assert ids(store) == {"vcd_vm.a": "a", "vcd_vm.b": "b"}
    assert store.state.intents == {parse_address("vcd_vm.c"): Intent("token-c", machine(None), True)}
    assert {stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()} == {0o600}


def test_a_journal_cut_anywhere_gives_a_state_that_once_was(path):
    interrupted(path)
    whole = journal_of(path).read_bytes()
    seen = set()
    for length in range(len(whole) + 1):
        journal_of(path).write_bytes(whole[:length])
        store = opened(path)
        seen.add((len(store.state.objects), len(store.state.intents)))
    assert seen == {(1, 0), (1, 1), (2, 0), (2, 1)}


def test_what_a_plan_recovered_is_durable_before_any_work_on_it(path):
    interrupted(path)
    store = opened(path)
    planned = store.state.copy()
    planned.put(slot("vcd_vm.c"), machine("c"))
    store.state = planned
    store.flush()
    assert (ids(opened(path))["vcd_vm.c"], opened(path).state.intents) == ("c", {})


def test_an_unsettled_intent_outlives_a_commit(path):
    interrupted(path)
    opened(path).commit()
    assert len(json.loads(path.read_text())["resources"]) == 2
    assert [intent.token for intent in opened(path).state.intents.values()] == ["token-c"]


@pytest.mark.parametrize("duplicate", [False, True])
def test_a_journaled_machine_survives_terraform_writing_in_between(path, duplicate):
    interrupted(path)
    document = json.loads(path.read_text())
    if duplicate:
        made_again = json.loads(json.dumps(document["resources"][0]).replace('"a"', '"b"'))
        made_again["instances"][0]["attributes"]["id"] = "b-again"
        document["resources"].append(made_again)
    path.write_text(json.dumps(document | {"serial": document["serial"] + 3}))
    store = opened(path)
    assert sorted(ids(store).values()) == ["a", "b", "b-again"][: 2 + duplicate]
    assert ids(store)["vcd_vm.b"] == ("b-again" if duplicate else "b")


def test_a_journal_without_its_state_is_refused(path):
    interrupted(path)
    path.unlink()
    with pytest.raises(GroundworkError, match="belongs to another state"):
        opened(path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-20], "damaged"),
        (lambda text: "", "is empty"),
        (lambda text: "null", "damaged"),
        (lambda text: text.replace('"attributes"', '"other"'), "has no 'attributes'"),
        (lambda text: text.replace('"version": 4', '"version": 5'), "format version 5"),
    ],
)
def test_damaged_state_is_never_taken_as_empty(path, damage, message):
    interrupted(path)
    opened(path).commit()
    path.write_text(damage(path.read_text()))
    with pytest.raises(GroundworkError, match=message):
        opened(path)


def test_fields_that_we_do_not_know_survive_and_the_previous_state_is_kept(path):
    instance = {
        "schema_version": 0,
        "attributes": {"id": "a"},
        "sensitive_attributes": [],
        "private": "bnVsbA==",
    }
    instance["sensitive_attributes"] = [
        [{"type": "get_attr", "value": "tags"}, {"type": "index", "value": {"value": "k", "type": "string"}}]
    ]
    resource = {
        "mode": "managed",
        "type": "t",
        "name": "n",
        "provider": PROVIDER,
        "new": 1,
        "instances": [instance],
    }
    document = {
        "version": 4,
        "serial": 7,
        "lineage": "l",
        "resources": [resource],
        "check_results": [{"a": 1}],
    }
    path.write_text("\ufeff" + json.dumps(document))
    store = opened(path)
    store.put(slot("vcd_vm.z"), machine("z"))
    store.commit()
    rewritten = json.loads(path.read_text())
    assert (rewritten["serial"], rewritten["lineage"], rewritten["check_results"]) == (8, "l", [{"a": 1}])
    assert rewritten["resources"][0] == resource
    assert json.loads(path.with_suffix(".tfstate.backup").read_text("utf-8-sig")) == document


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.text(), st.one_of(st.none(), st.integers(0, 99), st.text()))
def test_any_key_survives_the_journal_and_the_state(tmp_path_factory, module_key, key):
    path = tmp_path_factory.mktemp("keys") / "state"
    place = Slot(parse_address("vcd_vm.a")._replace(module=(("m", module_key),), key=key))
    store = opened(path)
    for each in (slot("vcd_vm.first"), place):
        store.put(each, machine("x"))
        store.flush()
    assert place in opened(path).state.objects
    store.commit()
    assert place in opened(path).state.objects


def is_locked_for_terraform(path):
    probe = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    return subprocess.run([sys.executable, "-c", probe, path], capture_output=True).returncode != 0


def test_the_lock_holds_across_a_rewrite_and_another_read(path):
    storage = LocalStorage(path)
    with locked(storage, "apply"):
        Store(storage).commit()
        opened(path)
        assert is_locked_for_terraform(path)
        with (
            pytest.raises(GroundworkError, match="Operation: apply"),
            locked(LocalStorage(path), "plan", 0.1),
        ):
            pass
    assert not is_locked_for_terraform(path)


def test_a_lock_with_no_write_leaves_nothing(path):
    with locked(LocalStorage(path), "plan"):
        pass
    assert not list(path.parent.iterdir())


def test_a_state_behind_a_link_stays_there(path, tmp_path):
    kept = tmp_path / "elsewhere" / "state"
    kept.parent.mkdir()
    path.symlink_to(kept)
    opened(path).commit()
    assert path.is_symlink() and kept.exists()
