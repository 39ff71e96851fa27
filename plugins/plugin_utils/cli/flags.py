"""Flags as Terraform takes them: one dash or two, `-name=value` or `-name value`, and `-switch=false`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..config.text import is_utf8
from ..lang.diagnostics import did_you_mean, error

_TRUTH = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}
_DASHES = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"


class Flag(NamedTuple):
    help: str
    # The name of its value in the help; empty for a switch.
    value: str = ""
    # Set for one of Terraform's that is refused: what to do instead.
    instead: str = ""


class Arguments(NamedTuple):
    # In the order given, which matters for variables.
    flags: list[tuple[str, str]]
    positional: list[str]

    def all(self, name: str) -> list[str]:
        return [value for flag, value in self.flags if flag == name]

    def text(self, name: str) -> str | None:
        return next(reversed(self.all(name)), None)

    def switch(self, name: str, default: bool = False) -> bool:
        given = self.text(name)
        return default if given is None else _TRUTH[given.lower()]


def parse_flags(words: Sequence[str], known: Mapping[str, Flag]) -> Arguments:
    parsed = Arguments([], [])
    for number, word in enumerate(words, 1):
        if not is_utf8(word):
            raise error("Invalid option", f"Argument {number} is not UTF-8 text.")
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            parsed.positional.extend(remaining)
        elif word.startswith(tuple(_DASHES)):
            typed = "-" + word.lstrip(_DASHES + "-")
            detail = f'"{word}" begins with a typographic dash, as pasted text often does. Type "{typed}".'
            raise error("Invalid option", detail)
        elif word == "-" or not word.startswith("-"):
            parsed.positional.append(word)
        else:
            name, equals, value = word.removeprefix("-").removeprefix("-").partition("=")
            if name not in known:
                raise error("Invalid option", f"There is no option -{name} here.{did_you_mean(name, known)}")
            if known[name].instead:
                raise error("Unsupported option", f"-{name} is not supported. {known[name].instead}")
            if not equals:
                given = next(remaining, None) if known[name].value else "true"
                if given is None:
                    raise error("Invalid option", f"-{name} needs a value.")
                value = given
            if not known[name].value and value.lower() not in _TRUTH:
                raise error("Invalid option", f"-{name} is true or false, not {value!r}.")
            parsed.flags.append((name, value))
    return parsed


def describe_flags(known: Mapping[str, Flag]) -> str:
    forms = {f"-{name}={flag.value}" if flag.value else f"-{name}": flag.help for name, flag in known.items()}
    return "\n".join(f"  {form:25} {text}" for form, text in sorted(forms.items()) if text)
