"""console."""

from __future__ import annotations

import re
import sys
from contextlib import suppress

from ..config.loader import load_configuration
from ..engine.console import Console
from ..engine.plan import PlanOptions
from ..lang.diagnostics import GroundworkError
from ..lang.render import render
from ..lang.syntax.files import parse_expression
from ..lang.syntax.tree import Call
from ..lang.types import ObjectType, Primitive, TupleType, Type, kind_name
from ..lang.values import type_of
from ..report.style import harmless
from ..state.store import read_state
from .flags import Flag
from .init import require_init
from .invocation import Invocation
from .options import LOCK_FLAGS, VARIABLE_FLAGS, open_project, state_file

_HELP = """Type an expression, such as var.size or cidrhost("10.0.0.0/24", 5), to see its value.
type(EXPRESSION) shows its type. Leave with exit or Ctrl-D."""
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"|(?:#|//).*')


def console(invocation: Invocation) -> int:
    flags = {
        **LOCK_FLAGS,
        **VARIABLE_FLAGS,
        "plan": Flag("Make a plan, and evaluate against what it leads to"),
    }
    arguments = invocation.parse(flags)
    project = open_project(invocation, arguments)
    project.configuration = load_configuration(project.files, allow_empty=True)
    require_init(project)
    if arguments.switch("plan"):
        with project.open_state("OperationTypePlan") as store:
            session = Console(project, project.plan(store, PlanOptions()))
    else:
        state = read_state(
            invocation.folder, state_file=state_file(arguments), environment=invocation.environment
        )
        session = Console(project, state)
    invocation.report(session.warnings)
    return _converse(invocation, session) if sys.stdin.isatty() else _answer_last(invocation, session)


def _answer_last(invocation: Invocation, session: Console) -> int:
    """From a pipe, as in Terraform, only the last answer is printed and the first error ends the run."""
    answer = pending = ""
    for line in sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape").split("\n"):
        pending += line.removesuffix("\r") + "\n"
        if pending.strip() == "exit":
            break
        if not _is_open(pending):
            answer, pending = _answer(session, pending) or answer, ""
    else:
        answer = _answer(session, pending) or answer
    invocation.say(answer)
    return 0


def _converse(invocation: Invocation, session: Console) -> int:
    # Importing it gives input() editing and history.
    with suppress(ImportError):
        import readline  # noqa: F401
    while True:
        try:
            text = input("> ")
            while _is_open(text):
                text += "\n" + input("  ")
            if text.strip() == "exit":
                return 0
            if answer := _answer(session, text):
                invocation.say(answer)
        except GroundworkError as problem:
            invocation.report(problem.diagnostics)
        except KeyboardInterrupt:
            print()
        except EOFError:
            print()
            return 0


def _is_open(text: str) -> bool:
    """Whether a bracket waits to be closed on a later line."""
    code = _STRING_OR_COMMENT.sub("", text)
    return sum(map(code.count, "([{")) > sum(map(code.count, ")]}")) and '"' not in code


def _answer(session: Console, text: str) -> str:
    if text.strip() in ("", "help"):
        return _HELP if text.strip() else ""
    node = parse_expression(text.strip(), "<console-input>")
    if isinstance(node, Call) and node.name == "type" and len(node.arguments) == 1 and not node.expands:
        return harmless(_spelled(type_of(session.evaluate(node.arguments[0]))))
    return harmless(render(session.evaluate(node)))


def _spelled(type: Type) -> str:
    if isinstance(type, Primitive):
        return type.name
    if isinstance(type, ObjectType):
        members = [f"{name}: {_spelled(inner)}" for name, inner in sorted(type.attributes.items())]
        return f"object({{{_indented(members)}}})"
    if isinstance(type, TupleType):
        return f"tuple([{_indented([_spelled(inner) for inner in type.elements])}])"
    return f"{kind_name(type)}({_spelled(type.element)})"


def _indented(members: list[str]) -> str:
    return "".join(f"\n{member}," for member in members).replace("\n", "\n    ") + ("\n" if members else "")
