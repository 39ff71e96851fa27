"""Random expressions from the rules in grammar.txt."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

PLACEHOLDER = re.compile(r"@([a-z]+)([*+]?)")
# Kinds of value, with how often each is the whole expression.
TYPES = {
    "string": 10,
    "number": 4,
    "bool": 3,
    "strings": 3,
    "numbers": 1,
    "sequence": 5,
    "mapping": 3,
    "any": 7,
}
GIVE_UP_AFTER = 100_000


def read_rules() -> dict[str, list[str]]:
    rules: dict[str, list[str]] = {}
    for line in Path(__file__).with_name("grammar.txt").read_text(encoding="utf-8").split("\n"):
        if line.startswith("== "):
            choices = rules[line[3:]] = []
        elif line and not line.startswith("# "):
            choices += [choice.replace("@nothing", "") for choice in line.split(" ¦ ")]
    return rules


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.rules = read_rules()

    def expression(self) -> str:
        (kind,) = self.random.choices(list(TYPES), list(TYPES.values()))
        return self.fill(self.random.choice(self.rules[kind]), self.random.choice((0, 0, 1, 1, 2)))

    def fill(self, template: str, depth: int) -> str:
        def replacement(found: re.Match[str]) -> str:
            times = self.random.randint(found[2] == "+", 4) if found[2] else 1
            return "".join(self.expand(found[1], depth) for _ in range(times))

        return PLACEHOLDER.sub(replacement, template)

    def expand(self, kind: str, depth: int) -> str:
        if kind in TYPES and depth > -2 and self.random.random() < 0.08:
            return self.fill(self.random.choice(self.rules["twist"]).replace("@same", f"@{kind}"), depth - 1)
        leaves = self.rules.get(f"{kind} leaves")
        choices = leaves if leaves and (depth <= 0 or self.random.random() < 0.3) else self.rules[kind]
        if leaves and depth < -1:
            choices = [choice for choice in choices if "@any" not in choice]
        return self.fill(self.random.choice(choices), depth - 1)


def expressions(seed: int, wanted: re.Pattern[str]) -> Iterator[str]:
    """Distinct expressions that match, for as long as new ones keep coming."""
    generator = Generator(seed)
    seen: set[str] = set()
    misses = 0
    while misses < GIVE_UP_AFTER:
        source = generator.expression()
        misses += 1
        if source not in seen and wanted.search(source):
            seen.add(source)
            misses = 0
            yield source
