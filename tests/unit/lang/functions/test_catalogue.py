import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang import functions
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.codec import type_to_json

ROOT = Path(__file__).parents[4]
SPECIAL_FORMS = {"try", "can"}


def called_in(text):
    return set(re.findall(r"([\w:]+)\(", text))


def test_every_function_has_a_case_recorded_from_terraform():
    cases = ROOT / "tests/conformance"
    called = set()
    for path in cases.glob("expressions/*.jsonl"):
        for line in filter(None, path.read_text(encoding="utf-8").split("\n")):
            case = json.loads(line)
            called |= called_in(case["expr"]) if "value" in case else set()
    for path in cases.glob("scenarios/*.txtar"):
        called |= called_in(path.read_text(encoding="utf-8"))
    assert set(functions.names()) - called == set()


def test_the_generator_calls_every_function_that_needs_no_file_key_or_clock():
    called = called_in((ROOT / "tools/differential/grammar.txt").read_text(encoding="utf-8"))
    rest = {name for name in set(functions.names()) - called if "file" not in name}
    assert rest == {"bcrypt", "plantimestamp", "rsadecrypt", "timestamp"}


def test_every_listed_name_is_defined():
    assert [functions.lookup(name).name for name in functions.names()] == functions.names()
    assert functions.lookup("core::max") is functions.lookup("max")
    assert functions.lookup("core::provider::terraform::encode_expr") is None
    assert functions.lookup("time") is None


def test_plain_calls_import_no_library():
    script = f"""
import sys
from {functions.__name__} import lookup, names
for name in names():
    lookup(name)
assert lookup("length").call(["plain"], None) == 5
assert lookup("replace").call(["a-b", "-", "_"], None) == "a_b"
print(*{{"re2", "regex", "yaml", "cryptography", "bcrypt", "lark"}} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


@pytest.mark.peers
def test_names_and_parameters_are_terraforms(terraform):
    listed = json.loads(subprocess.check_output([terraform, "metadata", "functions", "-json"]))
    signatures = {name: found for name, found in listed["function_signatures"].items() if "::" not in name}
    assert {name for name in functions.names() if "::" not in name} | SPECIAL_FORMS == signatures.keys()
    for name in signatures.keys() - SPECIAL_FORMS - {"convert", "templatestring"}:
        function, signature = functions.lookup(name), signatures[name]
        theirs = [*signature.get("parameters", []), signature.get("variadic_parameter")]
        assert [
            p and (p.name, type_to_json(p.type), p.null) for p in (*function.parameters, function.variadic)
        ] == [p and (p["name"], p["type"], p.get("is_nullable", False)) for p in theirs], name


@pytest.mark.peers
def test_generated_expressions_give_terraforms_answers(terraform):
    command = [sys.executable, ROOT / "tools/differential", "--count", "1000", "--terraform", terraform]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
