import json
import stat

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.plan_file import load_plan, save_plan
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError

CONFIGURATION = """
variable "secret" {
  default   = "hush"
  sensitive = true
}
variable "token" {
  default   = "brief-token"
  ephemeral = true
}
resource "terraform_data" "a" {}
resource "terraform_data" "b" {
  input = {
    third  = 1 / 3
    names  = toset(["x", terraform_data.a.id])
    sizes  = tomap({ a = 1 })
    none   = tostring(null)
    secret = [var.secret]
    text   = "서울"
  }
}
"""


def test_a_plan_comes_back_as_it_was_saved(folder):
    plan = folder.write(CONFIGURATION).plan({"token": "another-token"})
    path = folder.path / "saved"
    save_plan(plan, path)
    loaded = load_plan(path, folder.path)
    for saved, change in zip(plan.changes, loaded.changes, strict=True):
        assert (change.slot, change.action, change.settled) == (saved.slot, saved.action, saved.settled)
        assert str(change.after).count("Marked") == str(saved.after).count("Marked")
    assert (
        loaded.changes[1].after.items["input"].items["names"]
        == plan.changes[1].after.items["input"].items["names"]
    )
    assert loaded.variables == {"secret": plan.variables["secret"]}
    assert "another-token" not in path.read_text()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: "PK\x03\x04", "Terraform saved it"),
        (lambda text: json.dumps(json.loads(text) | {"groundwork_plan": 2}), "format version is 2"),
    ],
)
def test_a_file_that_is_not_a_plan_is_refused(folder, damage, message):
    path = folder.path / "saved"
    save_plan(folder.write(CONFIGURATION).plan(), path)
    path.write_text(damage(path.read_text()))
    with pytest.raises(GroundworkError, match=message):
        load_plan(path, folder.path)
