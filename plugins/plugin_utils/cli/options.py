"""The flags that several commands share, and the project that they describe."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING

from ..lang.diagnostics import error
from .flags import Arguments, Flag
from .invocation import Invocation

if TYPE_CHECKING:
    from ..config.model import Variable
    from ..engine.observer import Observer
    from ..engine.project import Project
    from ..state.model import State

STATE_FLAG = {"state": Flag("Use this state file", "PATH")}
LOCK_FLAGS = {
    **STATE_FLAG,
    "lock": Flag("With =false, do not lock the state"),
    "lock-timeout": Flag("How long to wait for the lock, such as 30s", "DURATION"),
}
BACKUP_FLAG = {"backup": Flag("Also keep the state as it was in this file", "PATH")}
VARIABLE_FLAGS = {
    "var": Flag("Set a variable; may be repeated", "NAME=VALUE"),
    "var-file": Flag("Set variables from a file; may be repeated", "PATH"),
}
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
_DURATION_PART = r"(\d+(?:\.\d+)?)(ms|s|m|h)"


def state_file(arguments: Arguments) -> Path | None:
    given = arguments.text("state")
    return Path(given) if given else None


def lock_timeout(arguments: Arguments) -> float:
    text = arguments.text("lock-timeout") or "0"
    if text != "0" and not re.fullmatch(f"(?:{_DURATION_PART})+", text):
        raise error("Invalid option", f"-lock-timeout takes a duration such as 30s or 5m, not {text!r}.")
    return sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_DURATION_PART, text))


def back_up(invocation: Invocation, arguments: Arguments, state: State) -> None:
    if (name := arguments.text("backup") or "-") != "-":
        from ..state.files import write_private
        from ..state.format import encode_state
        from ..state.store import explained

        with explained("write the backup"):
            write_private(invocation.folder / name, encode_state(state))


def open_project(invocation: Invocation, arguments: Arguments, observer: Observer | None = None) -> Project:
    from ..config.variables import Input, Text, VariablesFile
    from ..engine.observer import Observer
    from ..engine.project import Project, Settings

    inputs: list[Input] = []
    for flag, value in arguments.flags:
        if flag == "var":
            name, equals, text = value.partition("=")
            if not equals or not name or name != name.strip():
                raise error(
                    "Invalid -var option", "It takes NAME=VALUE, with no space before the equals sign."
                )
            inputs.append(Text(name, text))
        elif flag == "var-file":
            inputs.append(VariablesFile(value))
    parallelism = arguments.text("parallelism")
    if parallelism is not None and not parallelism.isdecimal():
        raise error("Invalid option", f"-parallelism takes a whole number, not {parallelism!r}.")

    def ask(variable: Variable) -> str | None:
        question = "\n  ".join(filter(None, (f"var.{variable.name}", variable.description)))
        return invocation.ask(question, hidden=variable.sensitive)

    project = Project(
        Settings(
            invocation.folder,
            invocation.environment,
            state_file=state_file(arguments),
            inputs=inputs,
            ask=ask if invocation.may_ask else None,
            lock=arguments.switch("lock", True),
            lock_timeout=lock_timeout(arguments),
            parallelism=None if parallelism is None else int(parallelism),
            started_in=invocation.started_in,
            observer=observer or Observer(),
            learn_secret=invocation.secrets.learn,
        )
    )
    invocation.sources = project.files.sources
    return project
