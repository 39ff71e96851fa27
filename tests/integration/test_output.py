import pytest
from support.ansible_runs import Ansible, check
from support.states import output, write_state

OUTPUTS = {
    "address": output("192.0.2.1"),
    "sizes": output(
        {"ratio": 0.25, "units": [1, 2]}, ["object", {"ratio": "number", "units": ["list", "number"]}]
    ),
    "ready": output(True, "bool"),
    "note": output("{{ 7*7 }}"),
    "password": output("SECRET", sensitive=True),
}


@pytest.fixture
def ansible(tmp_path):
    write_state(tmp_path / "infra/terraform.tfstate", outputs=OUTPUTS)
    write_state(
        tmp_path / "infra/terraform.tfstate.d/west/terraform.tfstate", outputs={"address": output("west")}
    )
    return Ansible(tmp_path)


def read(keywords=None, **options):
    return {
        "groundwork.infra.output": {"project_path": "infra", **options},
        "register": "r",
        **(keywords or {}),
    }


def lookup(*arguments):
    return f"lookup('groundwork.infra.output', {', '.join((*arguments, 'project_path=folder'))})"


def test_module_and_lookup_give_plain_values_and_no_secret_unasked(ansible):
    west = "terraform.tfstate.d/west/terraform.tfstate"
    run = ansible.tasks(
        [
            read(binary_path="/no/terraform"),
            check(
                "r is not changed",
                "r.outputs.address == {'value': '192.0.2.1', 'type': 'string', 'sensitive': false}",
                "r.outputs.password == {'value': none, 'type': 'string', 'sensitive': true}",
                "r.outputs.sizes.value.ratio == 0.25",
                "r.outputs.note.value | length == 9",
                f"{lookup()} == r.outputs",
                f"{lookup(repr('sizes'))}.units == [1, 2]",
                f"{lookup(repr('note'))} | length == 9",
                f"{lookup(repr('password'))} | lower == 'secret'",
                lookup("'address'", "'ready'", "wantlist=true") + " == ['192.0.2.1', true]",
                lookup("'address'", "workspace='west'") + " == 'west'",
            ),
            read({"no_log": True}, name="password"),
            check("r.value | lower == 'secret'"),
            read(name="ready", format="raw"),
            check("r.value == 'true'"),
            read({"environment": {"TF_WORKSPACE": None}}, name="address", state_file=west),
            check("r.value == 'west'"),
            read({"environment": {"TF_WORKSPACE": "{{ 'we' ~ 'st' }}"}}, name="address"),
            check("r.value == 'west'"),
        ],
        "-vvv",
        "--check",
        variables={"folder": "infra"},
    )
    assert "SECRET" not in run.output


def test_null_unsets_a_variable_of_the_environment(ansible):
    ansible.tasks(
        [read({"environment": {"TF_WORKSPACE": None}}), check("r.outputs | length == 5")], TF_WORKSPACE="west"
    )


def test_mistakes_are_named(ansible):
    go_on = {"ignore_errors": True}
    expected = {
        'Did you mean "address"': read(go_on, name="adress"),
        "apply the project first": read(go_on, name="address", project_path="."),
        "is not a string, a number or a boolean": read(go_on, name="sizes", format="raw"),
        "format is raw but all of the following are missing: name": read(go_on, format="raw"),
        "Unsupported option: projekt": read(go_on, projekt="x"),
        "is not a folder": read(go_on, project_path="missing"),
        "cannot run with async": read({**go_on, "async": 5}),
        "cannot run on far.invalid": read({**go_on, "delegate_to": "far.invalid"}),
    }
    tasks = []
    for message, task in expected.items():
        tasks += [task, check("r is failed", "message in r.msg", vars={"message": message})]
    tasks.append(
        {"ansible.builtin.debug": {"msg": "{{ " + lookup("'address'", "workspce='west'") + " }}"}, **go_on}
    )
    assert 'Did you mean \\"workspace\\"' in ansible.tasks(tasks, variables={"folder": "infra"}).words
