"""random_string and random_password."""

from __future__ import annotations

import secrets
import string
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib.util import find_spec

from ....lang.diagnostics import Diagnostic, error
from ....lang.types import BOOL, NUMBER
from ....lang.values import Null, Object
from ...interface import Operation, Planned
from ...native import Record, between, computed, is_known, optional, problem, required
from ..framework import Kept, defaulted
from .keepers import MAX_LENGTH, kept_body

_CLASSES = {
    "upper": string.ascii_uppercase,
    "lower": string.ascii_lowercase,
    "numeric": string.digits,
    "special": "!@#$%&*()-_=+[]{}<>:?",
}
_ARGUMENTS = {
    "length": required(NUMBER, check=between(1, MAX_LENGTH)),
    "override_special": optional(),
    "number": replace(defaulted(BOOL, True), deprecated="Use numeric instead."),
    **{name: defaulted(BOOL, True) for name in _CLASSES},
    **{f"min_{name}": defaulted(NUMBER, 0, between(0)) for name in _CLASSES},
}
_BCRYPT_BYTES = 72
_BCRYPT_COST = 10


class RandomString(Kept):
    schema_version = 2
    schema = kept_body(result=computed(), **_ARGUMENTS)

    def check(self, config: Record) -> Iterable[Diagnostic]:
        least = [config[f"min_{name}"] or 0 for name in _CLASSES]
        if is_known(config["length"], least) and config["length"] < sum(least):
            yield problem("Invalid argument", "length is less than the sum of the min_* arguments.", "length")
        numeric = {config["number"], config["numeric"]} - {None}
        if numeric == {True, False}:
            yield problem("Number and numeric differ", "Remove number, which is deprecated.", "number")
        if numeric | {config["upper"], config["lower"], config["special"]} == {False} and numeric:
            yield problem(
                "Invalid attribute combination", "One of upper, lower, numeric and special must be true."
            )

    def plan(self, prior: Object | None, config: Object) -> Planned:
        numeric = config.items["number" if isinstance(config.items["numeric"], Null) else "numeric"]
        return super().plan(prior, Object({**config.items, "number": numeric, "numeric": numeric}))

    def replaces(self, name: str, prior: Object, planned: Object) -> bool:
        # Release 3.4 wrote "" where the configuration had nothing.
        if name == "override_special" and prior.items[name] == "" and isinstance(planned.items[name], Null):
            return False
        return super().replaces(name, prior, planned)

    def generate(self, planned: Record) -> Record:
        classes = _CLASSES | {"special": planned["override_special"] or _CLASSES["special"]}
        allowed = "".join(characters for name, characters in classes.items() if planned[name])
        pools = [characters for name, characters in classes.items() for _ in range(planned[f"min_{name}"])]
        pools += [allowed] * (planned["length"] - len(pools))
        secrets.SystemRandom().shuffle(pools)
        return self._results("".join(map(secrets.choice, pools)))

    def import_record(self, identifier: str, operation: Operation) -> Record:
        return {"length": len(identifier.encode()), **self._results(identifier)}

    def upgrade(self, version: int, attributes: Mapping[str, object]) -> Mapping[str, object]:
        stored = {name: value for name, value in attributes.items() if value is not None}
        defaults = {name: member.default for name, member in _ARGUMENTS.items()}
        derived = {"length": len(str(stored.get("result", ""))), "numeric": stored.get("number", True)}
        return defaults | derived | stored

    def _results(self, text: str) -> Record:
        return {"id": text, "result": text}


class RandomPassword(RandomString):
    # State has the only copy, and whatever was given the old password still expects it.
    holds_data = True
    schema_version = 3
    schema = kept_body(result=computed(sensitive=True), bcrypt_hash=computed(sensitive=True), **_ARGUMENTS)

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        # Now, so that a missing library does not stop an apply half way.
        if prior is None:
            _require_bcrypt()

    def upgrade(self, version: int, attributes: Mapping[str, object]) -> Mapping[str, object]:
        """Early releases stored no hash, and one stored the hash of something else."""
        _require_bcrypt()
        from bcrypt import checkpw

        result, stored = str(attributes.get("result", "")), str(attributes.get("bcrypt_hash"))
        upgraded = super().upgrade(version, attributes)
        if stored.startswith("$2") and checkpw(result.encode()[:_BCRYPT_BYTES], stored.encode()):
            return upgraded
        return {**upgraded, **self._results(result)}

    def _results(self, text: str) -> Record:
        _require_bcrypt()
        from bcrypt import gensalt, hashpw

        hashed = hashpw(text.encode()[:_BCRYPT_BYTES], gensalt(_BCRYPT_COST, b"2a")).decode()
        return {"id": "none", "result": text, "bcrypt_hash": hashed}


def _require_bcrypt() -> None:
    if not find_spec("bcrypt"):
        raise error(
            "A library is missing", 'random_password needs bcrypt: pip install "groundwork-infra[bcrypt]"'
        )
