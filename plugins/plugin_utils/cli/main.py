"""Finds the subcommand, runs it, and turns its errors into a message and an exit code."""

from __future__ import annotations

import gc
import os
import shlex
import sys
from importlib import import_module
from pathlib import Path

from ..lang.diagnostics import GroundworkError, did_you_mean, error
from .invocation import Invocation

# Each is imported only when it is run: the file under cli/, its function, and what it does.
COMMANDS = {
    "init": ("init", "init", "Check the modules and providers, and record the backend"),
    "get": ("init", "get", "Check the modules"),
    "validate": ("init", "validate", "Check the configuration"),
    "plan": ("changes", "plan", "Show the changes that the configuration calls for"),
    "apply": ("changes", "apply", "Create or update infrastructure"),
    "destroy": ("changes", "destroy", "Destroy what the state holds"),
    "refresh": ("changes", "refresh", "Bring the state up to date with the cloud"),
    "output": ("output", "output", "Show the root module's outputs"),
    "show": ("show", "show", "Show the state, or a saved plan"),
    "console": ("console", "console", "Evaluate expressions"),
    "graph": ("graph", "graph", "Draw the dependencies, or a plan"),
    "providers": ("show", "providers", "Show the providers that the configuration and the state use"),
    "state": ("state", "state", "List, show, move or forget what the state holds"),
    "import": ("state", "import_", "Take an existing object into the state"),
    "taint": ("state", "taint", "Mark an instance for replacement"),
    "untaint": ("state", "untaint", "Take that mark away"),
    "workspace": ("workspace", "workspace", "List, create, select or delete workspaces"),
    "force-unlock": ("state", "force_unlock", "Break the lock of a run that died"),
    "version": ("version", "version", "Show the version"),
    "lab": ("lab", "run", "Run a local cloud to try things on"),
}
_TERRAFORM_ONLY = ("fmt", "login", "logout", "metadata", "modules", "query", "stacks", "test")


def main() -> int:
    # A run builds many objects and frees few, so frequent collections would only walk them again.
    gc.set_threshold(200_000, 20, 20)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
    invocation = Invocation(Path(), os.environ)
    try:
        invocation.started_in = invocation.folder = Path.cwd()
        return _run(invocation, sys.argv[1:])
    except GroundworkError as problem:
        invocation.report(problem.diagnostics)
    except KeyboardInterrupt:
        invocation.report(error("Interrupted").diagnostics)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as problem:
        cause = ": ".join(filter(None, (problem.strerror, problem.filename and str(problem.filename))))
        invocation.report(error("The system refused", f"{cause or problem}.").diagnostics)
    return 1


def _run(invocation: Invocation, words: list[str]) -> int:
    while words and words[0].startswith(("-chdir=", "--chdir=")):
        invocation.change_folder(words.pop(0).partition("=")[2])
    name = words[0] if words else "-help"
    if name in ("-help", "--help", "-h", "help"):
        print(_usage())
        return 0 if words else 1
    name = "version" if name in ("-version", "--version", "-v") else name
    if name in _TERRAFORM_ONLY:
        raise error("Unsupported command", f'Groundwork has no "{name}". Use Terraform for it.')
    if name not in COMMANDS:
        raise error(
            "Unknown command", f'There is no command "{name}".{did_you_mean(name, COMMANDS)}\n\n{_usage()}'
        )
    file, function, _ = COMMANDS[name]
    command = getattr(import_module(f".{file}", __package__), function)
    if name == "lab":
        return int(command(words[1:]))
    # The subcommands of these two come before any flag.
    path = words[:2] if name in ("state", "workspace") else [name]
    invocation.command = " ".join(path)
    invocation.words = [*path[1:], *_words_from_environment(path), *words[len(path) :]]
    if not any(variable.startswith("TF_LOG") for variable in invocation.environment):
        return int(command(invocation))
    from ..report.log import logged_run

    with logged_run(invocation.command, invocation.environment, invocation.secrets):
        return int(command(invocation))


def _words_from_environment(path: list[str]) -> list[str]:
    words = []
    for variable in ("TF_CLI_ARGS", "_".join(["TF_CLI_ARGS", *path]).replace("-", "_")):
        try:
            words += shlex.split(os.environ.get(variable, ""))
        except ValueError as problem:
            raise error(f"Invalid {variable}", f"{problem}.") from None
    return words


def _usage() -> str:
    lines = "".join(f"\n  {name:14}{purpose}" for name, (_, _, purpose) in COMMANDS.items())
    return f"Usage: groundwork [-chdir=DIR] COMMAND [-help] [OPTIONS]\n{lines}"
