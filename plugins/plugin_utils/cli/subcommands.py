"""The second word of `state` and `workspace`."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ..lang.diagnostics import did_you_mean, error
from .invocation import Invocation


def dispatch(invocation: Invocation, table: Mapping[str, tuple[Callable[[Invocation], int], str]]) -> int:
    command, _, name = invocation.command.partition(" ")
    lines = "".join(f"\n  {word:8}{purpose}" for word, (_, purpose) in table.items())
    usage = f"Usage: groundwork {command} SUBCOMMAND [-help] [OPTIONS]\n{lines}"
    if name in ("", "-help", "--help", "-h"):
        invocation.say(usage)
        return 0 if name else 1
    if name not in table:
        raise error(
            "Unknown command", f'There is no "{command} {name}".{did_you_mean(name, table)}\n\n{usage}'
        )
    del invocation.words[0]
    return table[name][0](invocation)
