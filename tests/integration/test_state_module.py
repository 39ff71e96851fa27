"""The state module and the hcl filter, in real playbooks."""

import pytest
from support.ansible_runs import Ansible, check
from support.projects import Folder

CONFIGURATION = """
variable "password" { sensitive = true }
resource "terraform_data" "a" { count = 2 }
resource "terraform_data" "b" { input = { password = var.password, note = "{{ 7*7 }}" } }
"""
VARIABLES = {"password": "hunter22"}


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path).write(CONFIGURATION)
    folder.apply(VARIABLES)
    return folder


def state(command, keywords=None, **options):
    return {"groundwork.infra.state": {"command": command, **options}, "register": "r", **(keywords or {})}


def twice(command, **options):
    return [
        state(command, {"check_mode": True}, **options),
        check("r is changed"),
        state(command, **options),
        check("r is changed"),
        state(command, **options),
        check("r is not changed"),
    ]


def test_each_edit_is_made_once_and_not_in_check_mode(folder):
    tasks = [
        *twice("move", address="terraform_data.a[1]", destination="terraform_data.z"),
        *twice("import", address="terraform_data.a[1]", id="existing", variables=VARIABLES),
        *twice("taint", address=["terraform_data.a[0]", "terraform_data.b"]),
        *twice("untaint", address="terraform_data.b"),
        *twice("remove", address="terraform_data.z"),
    ]
    run = Ansible(folder.path).tasks(tasks, "--diff")
    assert "-terraform_data.a[1]\n+terraform_data.z\n" in run.stdout
    assert {str(slot): stored.tainted for slot, stored in folder.state.objects.items()} == {
        "terraform_data.a[0]": True,
        "terraform_data.a[1]": False,
        "terraform_data.b": False,
    }


def test_reading_and_refusals(folder):
    failing, before = {"ignore_errors": True}, folder.state
    tasks = [
        state("list", address="terraform_data.a"),
        check("r.addresses == ['terraform_data.a[0]', 'terraform_data.a[1]']"),
        state("show", address="terraform_data.b"),
        check("r.attributes.output.password == '(sensitive value)'", "'7*7' in r.attributes.input.note"),
        state("unlock"),
        check("r is not changed"),
        state("move", failing, address="terraform_data.x", destination="terraform_data.y"),
        check("'holds nothing at terraform_data.x' in r.msg"),
        state("import", failing, address="terraform_data.b", id="another", variables=VARIABLES),
        check("'holds another object' in r.msg"),
        state("remove", failing, address="terraform_data.a", id="only-this"),
        check("'does not take id' in r.msg"),
        state("remove", failing, address="terraform_data.a", workspace="typo"),
        check("'No such workspace' in r.msg"),
    ]
    assert "hunter22" not in Ansible(folder.path).tasks(tasks, "-v").output
    assert folder.state == before


def test_the_hcl_filter(tmp_path):
    (tmp_path / "note.txt").write_text("{{ 7*7 }}")
    given = {"disks": [{"mb": 1536, "boot": True, "serial": None}]}
    tasks = [
        check(
            "'cidrhost(var.net, n)' | groundwork.infra.hcl(net='10.0.0.0/24', n=5) == '10.0.0.5'",
            "'[for d in disks : [d.mb / 1024, !d.boot, d.serial]]' | groundwork.infra.hcl({'disks': disks}) "
            "== [[1.5, false, none]]",
            "'toset(var.l)' | groundwork.infra.hcl(l=['b', 'a', 'b']) == ['a', 'b']",
            vars=given,
        ),
        {"ansible.builtin.set_fact": {"note": """{{ 'file("note.txt")' | groundwork.infra.hcl }}"""}},
        check("'7*7' in note"),
        {"ansible.builtin.debug": {"msg": "{{ 'uper(1)' | groundwork.infra.hcl }}"}, "ignore_errors": True},
    ]
    ansible = Ansible(tmp_path)
    assert 'Did you mean "upper"?' in ansible.tasks(tasks).words.replace("\\", "")
    assert "var.NAME" in ansible.run("ansible-doc", "-t", "filter", "groundwork.infra.hcl").stdout
    assert "untaint" in ansible.run("ansible-doc", "groundwork.infra.state").stdout
