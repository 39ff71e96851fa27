"""Terraform applies one configuration, then both tools plan another and their reports are compared."""

import json
import os
import re
import subprocess

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang import codec
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.plan_json import (
    plan_document,
    state_document,
)
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.plan_text import render_plan
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.secrets import Secrets
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.stored import render_state
from support.projects import Folder

pytestmark = [
    pytest.mark.peers,
    pytest.mark.skipif("PLUGIN_DIR" not in os.environ, reason="needs tools/peers"),
]

UNKNOWN = "terraform_data.fresh.id"
VALUES = {
    "scalar": ("1", "2.5"),
    "retyped": ('"1"', "[1]"),
    "object": (
        '{ a = 1, b = 2, c = 3, "d e" = 4, name = "n" }',
        '{ a = 1, b = 5, "d e" = 6, f = 7, name = "n" }',
    ),
    "nulls": ("{ a = null, b = 1, c = null, d = null }", "{ a = 1, b = null, c = null, e = null }"),
    "list_grows": ("tolist([1, 2, 3, 4, 5, 6])", "tolist([1, 2, 3, 9, 4, 5, 6])"),
    "list_shrinks": ('tolist(["a", "b", "c", "d"])', 'tolist(["b", "c", "d"])'),
    "list_changes": ("tolist([1, 2, 3, 4, 5])", "tolist([1, 2, 3, 4, 6])"),
    "tuple_grows": ('["a", 1]', '["a", 1, true]'),
    "objects": (
        "tolist([{ a = 1, b = 1 }, { a = 2, b = 2 }])",
        "tolist([{ a = 1, b = 1 }, { a = 3, b = 2 }])",
    ),
    "emptied": ("{ l = tolist([1]), m = { a = 1 } }", "{ l = slice(tolist([1]), 0, 0), n = {} }"),
    "lines": ('"one\\ntwo\\nthree\\n"', '"one\\n2\\nthree\\n"'),
    "new_lines": ("{ a = 1 }", '{ a = 1, text = "x\\ny", json = jsonencode({ k = [1] }) }'),
    "old_lines": ('{ a = 1, text = "x\\ny", json = jsonencode({ k = [1] }) }', "{ a = 1 }"),
    "json": ("jsonencode({ a = 1, b = [1], c = true })", "jsonencode({ a = 2, b = [1, 2], c = true })"),
    "json_spacing": ('"{\\"a\\": 1}"', '"{\\"a\\":1}"'),
    "unknown": ('{ a = "x", b = ["y"] }', f'{{ a = {UNKNOWN}, b = split(",", {UNKNOWN}), c = {UNKNOWN} }}'),
    "secret": ('{ p = sensitive("first-secret"), u = 1 }', '{ p = sensitive("other-secret"), u = 1 }'),
    "escapes": ('"a"', '"\\u001b[31m\\t\\"한\\""'),
}
BEFORE = """
resource "null_resource" "counted" {
  count    = 2
  triggers = { a = "1", b = "2", c = "3" }
}
resource "terraform_data" "keyed" { for_each = toset(["a", "b"]) }
resource "terraform_data" "old_name" {}
resource "terraform_data" "gone" { triggers_replace = { m = { a = [1] } } }
resource "terraform_data" "first" { triggers_replace = 1 }
output "changed" { value = { a = 1, b = 2 } }
output "dropped" { value = "x" }
output "same" { value = 1 }
"""
AFTER = """
variable "size" {
  default     = 1
  description = "How many"
}
resource "null_resource" "counted" {
  count    = var.size
  triggers = { a = "1", b = module.inner[0].name, long = "4" }
}
module "inner" {
  source = "./inner"
  count  = 1
}
resource "terraform_data" "keyed" { for_each = toset(["a"]) }
resource "terraform_data" "new_name" {}
moved {
  from = terraform_data.old_name
  to   = terraform_data.new_name
}
resource "terraform_data" "first" {
  triggers_replace = 2
  lifecycle { create_before_destroy = true }
}
resource "terraform_data" "fresh" { depends_on = [terraform_data.keyed] }
resource "terraform_data" "taken_in" {}
import {
  to = terraform_data.taken_in
  id = "existing"
}
data "local_file" "later" { filename = terraform_data.fresh.id }
output "changed" { value = { a = 1, b = 3 } }
output "added" { value = terraform_data.fresh.id }
output "hidden" {
  value     = "hidden-output"
  sensitive = true
}
output "same" { value = 1 }
"""
INNER = """
resource "terraform_data" "inside" {}
output "name" { value = "3" }
"""


def values(side):
    return "".join(
        f'resource "terraform_data" "{name}" {{ triggers_replace = {pair[side]} }}\n'
        for name, pair in VALUES.items()
    )


def terraform(folder, *words):
    environment = os.environ | {"CHECKPOINT_DISABLE": "1", "TF_CLI_ARGS": "-no-color"}
    done = subprocess.run(
        ["terraform", *words], cwd=folder.path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("reports")).write(INNER, "inner/main.tf").write(AFTER + values(1))
    terraform(folder, "init", f"-plugin-dir={os.environ['PLUGIN_DIR']}")
    terraform(folder.write(BEFORE + values(0)), "apply", "-auto-approve")
    terraform(folder.write(AFTER + values(1)), "plan", "-out=saved")
    return folder


def paragraphs(text):
    return [paragraph.strip("\n") for paragraph in re.split(r"\n\n+", text)]


def test_plan_text(folder):
    theirs, ours = terraform(folder, "show", "saved"), render_plan(folder.plan(), Secrets())
    compared = [part for part in paragraphs(theirs) if part.startswith(("  #", "Plan:", "Changes to"))]
    assert len(compared) > len(VALUES)
    # Terraform cannot tell that an argument of no fixed type is the cause.
    ours = re.sub(r"(triggers_replace .*|\]) # forces replacement", r"\1", ours)
    assert "\n\n".join(paragraphs(ours)[2:]) == "\n\n".join(compared)


def test_state_text(folder):
    assert paragraphs(render_state(folder.state, Secrets())) == paragraphs(terraform(folder, "show"))


def test_plan_json(folder):
    theirs = json.loads(terraform(folder, "show", "-json", "saved"))
    ours = json.loads(codec.dumps(plan_document(folder.plan(), folder.project().program())))
    for document in (theirs, ours):
        del document["timestamp"]
        for resource in document["prior_state"]["values"]["root_module"]["resources"]:
            # Terraform already shows the dependencies that apply will record.
            resource.pop("depends_on", None)
    del theirs["relevant_attributes"]
    assert ours == theirs


def test_state_json(folder):
    assert state_document(folder.state) == json.loads(terraform(folder, "show", "-json"))
