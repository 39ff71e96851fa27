"""The subcommands that read and edit the state, run through the command's own entry point."""

import io
import json
import os
import stat
import sys

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.cli.main import main
from ansible_collections.groundwork.infra.plugins.plugin_utils.config.addresses import parse_address
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.vcd import VcdSimulator
from ansible_collections.groundwork.infra.plugins.plugin_utils.state.model import Intent, StoredObject
from support.disk_order import CATALOG, vm
from support.projects import Folder, actions

CONFIGURATION = """
variable "password" {
  default   = "hunter22"
  sensitive = true
}
resource "terraform_data" "a" { count = 2 }
resource "terraform_data" "b" {
  input      = { password = var.password }
  depends_on = [terraform_data.a]
}
module "m" {
  source = "./m"
  count  = 1
}
"""
A0, A1, B, INNER = ADDRESSES = [
    "terraform_data.a[0]",
    "terraform_data.a[1]",
    "terraform_data.b",
    "module.m[0].terraform_data.c",
]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    for name in [name for name in os.environ if name.startswith(("TF_", "VCD_"))]:
        monkeypatch.delenv(name)

    def run(*words, code=0, stdin=""):
        monkeypatch.setattr(sys, "argv", ["groundwork", f"-chdir={tmp_path}", *words])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        found, text = main(), "".join(capsys.readouterr())
        assert found == code, text
        return text

    return run


@pytest.fixture
def folder(tmp_path, run):
    folder = Folder(tmp_path).write(CONFIGURATION).write('resource "terraform_data" "c" {}', "m/main.tf")
    run("init")
    folder.apply()
    return folder


@pytest.mark.parametrize(
    ("source", "destination", "after"),
    [
        ("terraform_data.a", "terraform_data.z", [B, "terraform_data.z[0]", "terraform_data.z[1]", INNER]),
        (A0, "terraform_data.a[2]", [A1, "terraform_data.a[2]", B, INNER]),
        (B, "terraform_data.b[0]", [A0, A1, "terraform_data.b[0]", INNER]),
        (B, "module.m[0]", [A0, A1, "module.m[0].terraform_data.b", INNER]),
        ("module.m[0]", "module.m", [A0, A1, B, "module.m.terraform_data.c"]),
        ("module.m", "module.x.module.y", [A0, A1, B, "module.x.module.y[0].terraform_data.c"]),
    ],
)
def test_move(folder, run, source, destination, after):
    before = folder.state
    assert "Would move" in run("state", "mv", "-dry-run", source, destination)
    assert folder.state == before
    run("state", "mv", source, destination)
    assert run("state", "list").split() == after
    ids = [{stored.attributes["id"] for stored in state.objects.values()} for state in (before, folder.state)]
    assert ids[0] == ids[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("state", "mv", A0, A1), "is there already"),
        (("state", "mv", B, B), "is there already"),
        (("state", "mv", "terraform_data.a", B), "is there already"),
        (("state", "mv", "terraform_data.a", "terraform_data.z[0]"), "has keyed instances"),
        (("state", "mv", B, "null_resource.b"), "types differ"),
        (("state", "mv", "module.m", B), "only to a module"),
        (("state", "rm", "terraform_data.bb"), 'Did you mean "terraform_data.b"'),
        (("state", "list", "module.n"), "Unknown module"),
        (("state", "lst"), 'Did you mean "list"'),
        (("untaint", B), "not tainted"),
        (("import", B, "x"), "already managed"),
        (("import", "terraform_data.a[2]", "x"), "next apply would destroy"),
        (("import", "terraform_data.z", "x"), "Declare terraform_data.z"),
        (("show", "main.tf"), "cannot be read"),
        (("show", "absent"), "No such file"),
        (("graph", "-format=png"), "one of dot, mermaid, svg"),
        (("force-unlock", "-force", "x"), "not locked"),
        (("workspace", "new", "../x"), "Invalid workspace name"),
        (("workspace", "delete", "default"), "cannot be deleted"),
    ],
)
def test_a_refusal_changes_nothing(folder, run, words, message):
    before = folder.state
    assert message in run(*words, code=1)
    assert folder.state == before


def test_move_to_another_state(folder, run):
    run("state", "mv", "-state-out=other.tfstate", "-backup=before.tfstate", B, B)
    assert run("state", "list", "-state=other.tfstate").split() == [B]
    assert run("state", "list", "-state=before.tfstate").split() == ADDRESSES
    assert B not in folder.addresses


def test_an_unfinished_create_is_not_moved_over_or_deleted_with_its_workspace(folder, run):
    run("workspace", "new", "west")
    run("import", B, "x")
    with folder.project().open_state("test") as store:
        store.intend(parse_address("terraform_data.z"), Intent("token", StoredObject("p", {})))
        store.commit()
    assert "unfinished" in run("state", "mv", B, "terraform_data.z", code=1)
    run("state", "rm", B)
    run("workspace", "select", "default")
    assert "terraform_data.z" in run("workspace", "delete", "west", code=1)
    run("workspace", "delete", "-force", "west")
    assert run("workspace", "list") == "* default\n"


def test_a_live_lock_is_respected(folder, run):
    with folder.project().open_state("apply"):
        for words in (("state", "rm", B), ("taint", B), ("force-unlock", "-force", "x")):
            assert "Another run is using" in run(*words, code=1)


def test_pull_and_push(folder, run):
    pulled = json.loads(run("state", "pull"))
    del pulled["resources"][0]
    assert "same serial" in run("state", "push", "-", stdin=json.dumps(pulled), code=1)
    assert "lineage" in run("state", "push", "-", stdin=json.dumps(pulled | {"lineage": "x"}), code=1)
    run("state", "push", "-", stdin=json.dumps(pulled | {"serial": pulled["serial"] + 1}))
    assert run("state", "list").split() == [B, INNER]


def test_show_hides_secrets_except_in_json(folder, run):
    run("taint", B)
    for text in (run("show"), run("state", "show", B)):
        assert "# terraform_data.b: (tainted)" in text
        assert text.count("password = (sensitive value)") == 2
    assert "hunter22" in run("show", "-json", "terraform.tfstate")
    run("plan", "-out=saved")
    assert "terraform_data.b is tainted, so must be replaced" in run("show", "saved")
    assert "-/+ terraform_data.b" in run("graph", "-plan=saved")


def test_providers(folder, run):
    assert "└── module.m\n    └── provider[terraform.io/builtin/terraform]\n" in run("providers")


def test_import_a_machine(tmp_path, run, monkeypatch):
    with VcdSimulator(task_seconds=0.0) as cloud:
        for name, value in cloud.environment.items():
            monkeypatch.setenv(name, value)
        folder = Folder(tmp_path, cloud.environment).write(CATALOG + vm())
        folder.apply()
        run("init")
        identifier = run("console", stdin="vcd_vm.server.id").strip('"\n')
        run("state", "rm", "vcd_vm.server")
        place = "{VCD_ORG}.{VCD_VDC}".format(**cloud.environment)
        run("import", "vcd_vm.server", f"{place}.absent", code=1)
        run("import", "vcd_vm.server", f"{place}.server")
        assert run("state", "list", f"-id={identifier}") == "vcd_vm.server\n"
        assert set(actions(folder.plan()).values()) <= {"update"}


def test_console(tmp_path, run):
    assert run("console", stdin='\ufeff1\r\nmax(\n2, # (\n3)\n\nexit\n"never"') == "3\n"
    Folder(tmp_path).write('variable "v" {}\nresource "terraform_data" "a" { input = "planned" }')
    assert run("console", stdin="var.v") == "(known after apply)\n"
    assert run("console", "-plan", "-var=v=1", stdin="terraform_data.a.input") == '"planned"\n'
    assert (
        run("console", stdin="type({ a = [1] })")
        == "object({\n    a: tuple([\n        number,\n    ]),\n})\n"
    )
    assert "undeclared input variable" in run("console", stdin="var.other", code=1)
    assert "<console-input>" in run("console", stdin="[1,", code=1)


def test_the_log_has_levels_and_no_secret(folder, run, monkeypatch):
    log = folder.path / "run.log"
    monkeypatch.setenv("TF_LOG_PATH", str(log))
    run("plan")
    assert not log.exists()
    monkeypatch.setenv("TF_LOG", "trace")
    folder.edit(
        "depends_on", 'provisioner "local-exec" { command = "echo ${self.output.password}" }\ndepends_on'
    )
    run("apply", "-auto-approve", f"-replace={B}", "-var=password=other-secret")
    text = log.read_text()
    assert "[TRACE] core: terraform_data.b: depends on terraform_data.a" in text
    assert "(sensitive value)" in text
    assert "other-secret" not in text
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
    monkeypatch.delenv("TF_LOG_PATH")
    monkeypatch.setenv("TF_LOG_CORE", "off")
    monkeypatch.setenv("TF_LOG_PROVIDER", "info")
    printed = run("plan")
    assert "[INFO]  providers: terraform_data.b: refresh finished" in printed
    assert "core:" not in printed
    assert "[DEBUG]" not in printed
