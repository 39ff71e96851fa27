"""What each of the two evaluators makes of an expression at plan time."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ansible_collections.groundwork.infra.plugins.plugin_utils.lang import codec, values
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.functions import FunctionContext
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.scope import evaluate_constant
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.syntax.files import parse_expression

PROVIDERS = """terraform {
  required_providers {
    terraform = { source = "terraform.io/builtin/terraform" }
  }
}
"""
CONTEXT = FunctionContext(Path.cwd(), os.environ, planning=True, plan_time="")
LINES_PER_OUTPUT = 4


@dataclass(frozen=True)
class Answer:
    outcome: str
    # For a value: its JSON, its type, whether it is sensitive, and whether anything in it is.
    facts: tuple[Any, ...] = ()
    remark: str = field(default="", compare=False)

    def __str__(self) -> str:
        return " ".join(str(part)[:300] for part in (self.outcome, *self.facts, self.remark))


FAILED = Answer("error")
UNKNOWN = Answer("unknown")
# Terraform itself can panic. Then there is no answer to compare with.
CRASHED = Answer("crash")


def probe(source: str) -> str:
    """JSON text keeps every digit on its way through a plan file. Infinity has none, so it is an error."""
    return f"[for v in [{source}] : [v, jsonencode(v), issensitive(v), issensitive(jsonencode(v))]][0]"


def ask_groundwork(source: str) -> Answer:
    try:
        result = values.unmark_deep(evaluate_constant(parse_expression(probe(source), "probe"), CONTEXT))[0]
    except GroundworkError as problem:
        return Answer(FAILED.outcome, remark=str(problem))
    except Exception as problem:
        return Answer(CRASHED.outcome, remark=repr(problem))
    if not isinstance(result, values.Tuple) or not values.is_wholly_known(result):
        return UNKNOWN
    value, text, *sensitivity = result.items
    return Answer("value", (text, codec.type_to_json(values.type_of(value)), *sensitivity))


def read_output(output: dict[str, Any]) -> Answer:
    if "value" not in output:
        return UNKNOWN
    if output["value"] == "error":
        return FAILED
    _, text, *sensitivity = output["value"]
    return Answer("value", (text, output["type"][1][0], *sensitivity))


def plan(program: str, sources: list[str]) -> list[Answer] | str:
    """The answers from one plan, or what Terraform said if it made none."""
    with tempfile.TemporaryDirectory(prefix="differential-") as folder:
        outputs = "".join(
            f'output "e{n}" {{\n  value = try({probe(source)}, "error")\n  sensitive = true\n}}\n'
            for n, source in enumerate(sources)
        )
        Path(folder, "main.tf").write_text(outputs + PROVIDERS, encoding="utf-8")
        for arguments in (["plan", "-out=plan", "-json"], ["show", "-json", "plan"]):
            done = subprocess.run(
                [program, *arguments],
                cwd=folder,
                env={**os.environ, "CHECKPOINT_DISABLE": "1"},
                capture_output=True,
                encoding="utf-8",
                timeout=600,
                check=False,
            )
            if done.returncode:
                return done.stdout
    planned = json.loads(done.stdout, parse_int=str)["planned_values"]["outputs"]
    return [read_output(planned[f"e{n}"]) for n in range(len(sources))]


def blamed(messages: str) -> dict[int, Answer]:
    """`try` catches neither a syntax error nor a panic, but the diagnostic says which output it was."""
    found = {}
    for line in messages.split("\n"):
        diagnostic = json.loads(line).get("diagnostic", {}) if line.startswith("{") else {}
        if diagnostic.get("severity") == "error" and "range" in diagnostic:
            position = (diagnostic["range"]["start"]["line"] - 1) // LINES_PER_OUTPUT
            if "panic" not in diagnostic["detail"]:
                # Whatever follows a syntax error may be blamed unjustly.
                return {position: Answer(FAILED.outcome, remark=diagnostic["summary"])}
            found[position] = CRASHED
    return found


def ask_terraform(program: str, sources: list[str]) -> list[Answer]:
    result = plan(program, sources) if sources else []
    if isinstance(result, list):
        return result
    if culprits := {n: answer for n, answer in blamed(result).items() if n < len(sources)}:
        rest = iter(ask_terraform(program, [source for n, source in enumerate(sources) if n not in culprits]))
        return [culprits.get(n) or next(rest) for n in range(len(sources))]
    if len(sources) == 1:
        return [CRASHED]
    half = len(sources) // 2
    return ask_terraform(program, sources[:half]) + ask_terraform(program, sources[half:])
