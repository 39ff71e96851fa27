from unittest.mock import Mock

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError, error
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.types import BOOL, NUMBER, STRING, MapType
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.values import UNKNOWN, Unknown, type_of
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers import native as n
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.interface import PartialFailure


class Server(n.NativeResource):
    schema = n.body(
        id=n.computed(),
        name=n.required(forces_replacement=True),
        note=n.optional(),
        size=n.optional_computed(NUMBER, check=n.between(1, 8)),
        zone=n.optional_computed(forces_replacement=True),
        running=n.optional(BOOL, True),
        status=n.computed(),
        tags=n.optional(MapType(STRING)),
        exotic=n.unsupported(n.optional(BOOL, False)),
        nic=n.blocks(
            n.body(
                network=n.required(forces_replacement=True),
                ip=n.optional_computed(),
                model=n.optional(check=n.one_of("e1000", "virtio", ignore_case=True)),
            )
        ),
        rule=n.blocks(
            n.body(port=n.required(NUMBER, forces_replacement=True), label=n.optional(), id=n.computed()),
            "set",
        ),
        lease=n.blocks(n.body(seconds=n.required(NUMBER)), computed=True),
    )

    def equivalent(self, names, prior, wanted):
        return names == ("nic", "model") and (prior or "").lower() == (wanted or "").lower()

    def adjust(self, prior, planned, config):
        if prior and prior["running"] != planned["running"]:
            planned["status"] = UNKNOWN

    def create_record(self, planned, operation, created):
        if planned["note"] == "fails early":
            raise error("No room")
        created({"id": "1"})
        if planned["note"] == "fails late":
            raise error("No power")
        return {"id": "1", "note": "", "zone": ""}

    def read_record(self, state, operation):
        return {"note": None, "tags": None}


SERVER = Server()
CONFIG = {"name": "a", "nic": [{"network": "lan", "model": "VIRTIO"}], "rule": [{"port": 22}, {"port": 80}]}
STATE = {
    **CONFIG,
    "id": "1",
    "note": "",
    "size": 2,
    "zone": "z",
    "running": True,
    "status": "on",
    "tags": {},
    "nic": [{"network": "lan", "ip": "10.0.0.1", "model": "virtio"}],
    "rule": [{"port": 22, "label": "", "id": "y"}, {"port": 80, "id": "x"}],
    "lease": [{"seconds": 5}],
}


def value(record):
    return n.to_object(Server.schema, record)


def test_a_new_object_gets_defaults_and_unknowns():
    planned = SERVER.plan(None, value(CONFIG)).value
    record = n.to_record(planned)
    assert type_of(planned) == Server.schema.type
    assert (record["running"], record["note"]) == (True, None)
    for part in (record["id"], record["lease"], record["nic"][0]["ip"], record["rule"][0]["id"]):
        assert isinstance(part, Unknown)


@pytest.mark.parametrize("change", [{}, {"zone": ""}, {"size": 2}, {"tags": {"k": None}}, {"exotic": False}])
def test_no_change_is_the_prior_object_itself(change):
    prior = value(STATE)
    assert SERVER.plan(prior, value(CONFIG | change)).value is prior


@pytest.mark.parametrize(
    ("change", "paths"),
    [
        ({"note": "x"}, ()),
        ({"note": UNKNOWN}, ()),
        ({"tags": {"k": ""}}, ()),
        ({"lease": [{"seconds": 0}]}, ()),
        ({"name": "b", "zone": UNKNOWN}, (("name",), ("zone",))),
        ({"nic": [{"network": "lan", "ip": "10.0.0.2"}]}, ()),
        ({"nic": [{"network": "wan"}]}, (("nic", 0, "network"),)),
        ({"nic": []}, (("nic", 0, "network"),)),
        ({"nic": UNKNOWN}, (("nic",),)),
        ({"rule": [{"port": 22, "label": "ssh"}, {"port": 80}]}, ()),
        ({"rule": [{"port": 22}]}, (("rule",),)),
    ],
)
def test_changes_and_what_they_replace(change, paths):
    prior = value(STATE)
    planned = SERVER.plan(prior, value(CONFIG | change))
    assert planned.value != prior
    assert planned.replace == paths


def test_an_update_keeps_computed_values_unless_adjusted():
    record = n.to_record(SERVER.plan(value(STATE), value(CONFIG | {"running": False})).value)
    assert record == n.to_record(value(STATE | {"running": False, "status": UNKNOWN}))


def test_checks_name_the_argument_and_skip_unknowns():
    bad = CONFIG | {"size": 9, "exotic": True, "nic": [{"network": "lan", "model": "x"}]}
    assert [d.attribute for d in SERVER.validate(value(bad))] == [("size",), ("exotic",), ("nic", 0, "model")]
    assert not SERVER.validate(value(CONFIG | {"size": UNKNOWN, "exotic": False, "nic": UNKNOWN}))


def test_results_hold_no_unknown_and_keep_the_planned_spelling():
    record = n.to_record(SERVER.create(SERVER.plan(None, value(CONFIG)).value, Mock()))
    assert n.is_known(record)
    assert (record["id"], record["note"], record["zone"]) == ("1", None, "")
    state = value(STATE)
    assert SERVER.read(state, Mock()) is state


@pytest.mark.parametrize(("note", "exists"), [("fails early", False), ("fails late", True)])
def test_a_failure_after_the_checkpoint_keeps_the_object(note, exists):
    operation = Mock()
    with pytest.raises(GroundworkError) as caught:
        SERVER.create(SERVER.plan(None, value(CONFIG | {"note": note})).value, operation)
    assert isinstance(caught.value, PartialFailure) is operation.checkpoint.called is exists
    if exists:
        assert caught.value.value.items["id"] == "1"
