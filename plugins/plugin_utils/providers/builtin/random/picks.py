"""random_integer and random_shuffle, which take a seed."""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable

from ....lang.diagnostics import error
from ....lang.types import NUMBER
from ...interface import Operation
from ...native import Record, between, computed, optional, required
from ..framework import INT64, STRING_LIST, Kept, bad_identifier
from .keepers import MAX_LENGTH, kept_body
from .seeded import SeededRandom


def _source(seed: str | None) -> Callable[[int], int]:
    return SeededRandom(seed).randrange if seed else secrets.randbelow


class RandomInteger(Kept):
    schema = kept_body(
        min=required(NUMBER, check=INT64),
        max=required(NUMBER, check=INT64),
        seed=optional(),
        result=computed(NUMBER),
    )

    def generate(self, planned: Record) -> Record:
        choices = planned["max"] - planned["min"] + 1
        if not 0 < choices < 2**63:
            detail = "max must be at least min, and less than 2**63 above it."
            raise error("Invalid range for a random integer", detail, attribute=("max",))
        result = planned["min"] + _source(planned["seed"])(choices)
        return {"id": str(result), "result": result}

    def import_record(self, identifier: str, operation: Operation) -> Record:
        parts = re.fullmatch(",".join(["([-+]?[0-9]{1,19})"] * 3) + "(?:,([^,]*))?", identifier)
        if not parts:
            raise bad_identifier("RESULT,MIN,MAX or RESULT,MIN,MAX,SEED")
        result, low, high = map(int, parts.groups()[:3])
        return {"id": parts[1], "result": result, "min": low, "max": high, "seed": parts[4]}


class RandomShuffle(Kept):
    schema = kept_body(
        input=required(STRING_LIST),
        result_count=optional(NUMBER, check=between(0, MAX_LENGTH)),
        seed=optional(),
        result=computed(STRING_LIST),
    )

    def generate(self, planned: Record) -> Record:
        items, below = planned["input"], _source(planned["seed"])
        count = len(items) if planned["result_count"] is None else planned["result_count"]
        result: list[str | None] = []
        while items and len(result) < count:
            shuffled = list(items)
            for position in range(len(items)):
                other = below(position + 1)
                shuffled[position], shuffled[other] = shuffled[other], shuffled[position]
            result += shuffled
        return {"id": "-", "result": result[:count]}
