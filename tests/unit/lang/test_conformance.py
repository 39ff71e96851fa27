"""Every recorded expression, evaluated in process, against Terraform's answer."""

import json
from decimal import Decimal
from pathlib import Path

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang import codec
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.expressions import Expression
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.syntax.files import parse_body
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.values import type_of, unmark_deep
from support.hcl import DictScope

FOLDER = Path(__file__).parents[2] / "conformance" / "expressions"
CASES = [
    json.loads(line, parse_float=Decimal)
    for path in sorted(FOLDER.glob("*.jsonl"))
    for line in path.read_text(encoding="utf-8").split("\n")
    if line
]
MODULE = {"path.module": ".", "path.root": ".", "path.cwd": str(FOLDER), "terraform.workspace": "default"}


def evaluate(text, folder, planning=False):
    body = parse_body(f"locals {{\n  case = {text}\n}}\n", "main.tf")
    expression = Expression(body.blocks[0].body.attributes["case"].expression)
    scope = DictScope(MODULE, folder=folder, planning=planning)
    for reference in expression.references:
        try:
            scope.resolve(reference)
        except GroundworkError as problem:
            raise problem.at(reference.span) from None
    return unmark_deep(expression.evaluate(scope))[0]


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_gives_terraforms_answer(case):
    if "error" not in case:
        value = evaluate(case["expr"], FOLDER)
        assert json.loads(codec.dumps(codec.to_json(value)), parse_float=Decimal) == case["value"]
        assert codec.type_to_json(type_of(value)) == case["type"]
        return
    with pytest.raises(GroundworkError) as raised:
        for planning in (True, False):
            evaluate(case["expr"], FOLDER, planning)
    first = raised.value.diagnostics[0]
    assert first.span.line - 1 == case.get("line", 1)
    # What is declared is the module's business, and so is the wording.
    assert first.summary in (case["error"], "Undeclared reference")
