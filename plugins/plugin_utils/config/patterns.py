"""Patterns that pick resource instances by address, for groups of hosts and for consent to destroy."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from ..lang.diagnostics import GroundworkError, error
from .addresses import DATA, MANAGED, Address, Key

_STEP = re.compile(r'((?:[^\W\d]|\*)[\w*-]*)(?:\[\s*(\*|[0-9]+|"(?:[^"\\]|\\.)*")\s*\])?(?:\.(?=.)|\Z)')


class _Step(NamedTuple):
    # The name's literal parts, which a `*` separates.
    parts: tuple[str, ...]
    # None stands for every key, and for having none.
    key: Key

    def matches(self, name: str, key: Key = None) -> bool:
        if self.key is not None and self.key != key:
            return False
        first, *rest = self.parts
        if not rest:
            return name == first
        *middle, last = rest
        position = len(first)
        for part in middle:
            position = name.find(part, position)
            if position < 0:
                return False
            position += len(part)
        return name.startswith(first) and name.endswith(last, position)


_ANY = _Step(("", ""), None)
_MODULE = _Step(("module",), None)
_DATA = _Step(("data",), None)


class AddressPattern:
    """An address in which `*` stands for any part of a name and `[*]` for any key.

    A module covers everything inside it, a step without a key covers every key, and `*` alone covers all.
    As with `-target`, a pattern starts at the root: `vcd_vm.web` says nothing of a `vcd_vm.web` in a module.
    A quoted key is exact, so that no address means more as a pattern than it does as an address.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        steps = self._steps()
        self._modules: list[_Step] = []
        while len(steps) >= 2 and steps[0] == _MODULE:
            self._modules.append(steps[1])
            steps = steps[2:]
        self._mode = MANAGED
        self._resource: tuple[_Step, _Step] | None = None
        if steps in ([], [_ANY]):
            return
        if steps[0] == _DATA:
            self._mode, steps = DATA, steps[1:]
        if len(steps) != 2 or steps[0].key is not None:
            raise self._malformed()
        self._resource = (steps[0], steps[1])

    def __str__(self) -> str:
        return self.text

    def matches(self, address: Address) -> bool:
        depth = len(self._modules)
        if len(address.module) < depth:
            return False
        if self._resource:
            type_step, name_step = self._resource
            if not (
                len(address.module) == depth
                and address.mode == self._mode
                and type_step.matches(address.type)
                and name_step.matches(address.name, address.key)
            ):
                return False
        return all(step.matches(*call) for step, call in zip(self._modules, address.module, strict=False))

    def _steps(self) -> list[_Step]:
        text = self.text.strip() if isinstance(self.text, str) else ""
        steps: list[_Step] = []
        position = 0
        while match := _STEP.match(text, position):
            name, written_key = match.groups()
            try:
                key = None if written_key in (None, "*") else json.loads(written_key)
            except ValueError:
                break
            if isinstance(key, str):
                key = key.replace("$${", "${").replace("%%{", "%{")
            steps.append(_Step(tuple(name.split("*")), key))
            position = match.end()
        if not steps or position != len(text):
            raise self._malformed()
        return steps

    def _malformed(self) -> GroundworkError:
        return error(
            "Invalid address pattern",
            f"{self.text!r} is not a pattern such as module.db, module.*_node, vcd_vm.web[*], "
            'vcd_vm.web[0] or vcd_vm.web["a"].',
        )
