"""hashicorp/external."""

from __future__ import annotations

import json

from ...lang.diagnostics import error
from ...lang.functions.json_format import encode
from ...lang.text import normalize
from ...lang.values import Object
from ..interface import Operation, Provider, Surroundings
from ..native import NativeDataSource, Record, body, computed, optional, required
from .framework import STRING_LIST, STRING_MAP
from .programs import Program, as_text, ending


class External(NativeDataSource):
    schema = body(
        id=computed(),
        program=required(STRING_LIST),
        query=optional(STRING_MAP),
        working_dir=optional(),
        result=computed(STRING_MAP),
    )

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings

    def read_record(self, config: Record, operation: Operation) -> Record:
        arguments = [word for word in config["program"] if word]
        if not arguments:
            raise error(
                "External program missing", "program has no word that is not empty.", attribute=("program",)
            )
        query = {key: value for key, value in (config["query"] or {}).items() if value is not None}
        status, output, errors = Program(
            arguments,
            self._surroundings.folder / (config["working_dir"] or ""),
            self._surroundings.environment,
            encode(Object(query)).encode(),
        ).capture(operation.stopping)
        if status:
            detail = f"{arguments[0]} ended with {ending(status)}.\n{as_text(errors)}".rstrip()
            raise error("External program execution failed", detail, attribute=("program",))
        try:
            return {"id": "-", "result": _strings(as_text(output))}
        except (ValueError, RecursionError) as problem:
            # The output itself may hold secrets.
            detail = f"{arguments[0]} must print a JSON object whose values are strings: {problem}."
            raise error("Unexpected external program results", detail, attribute=("program",)) from None


def _strings(text: str) -> dict[str, str] | None:
    result = json.loads(text)
    if result is None:
        return None
    if not isinstance(result, dict):
        raise ValueError("it printed another kind of value")
    for key, value in result.items():
        if not isinstance(value, str | None):
            raise ValueError(f'"{key}" is not a string')
    return {normalize(key): normalize(value or "") for key, value in result.items()}


class ExternalProvider(Provider):
    version = "2.4.0"

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self.data_sources = {"external": External(surroundings)}
