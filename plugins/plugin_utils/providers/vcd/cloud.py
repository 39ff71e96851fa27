"""What the provider's resource types and data sources share."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator
from threading import Lock
from typing import Any

from ...lang.diagnostics import Diagnostic, error
from ...lang.values import Object, Unknown
from ..interface import Operation, Surroundings
from ..native import NativeResource, Record, computed, optional, problem, to_record
from .api.client import Client
from .api.directory import Place, Vdc
from .api.session import Session
from .settings import settings_from

COMMON = {
    "id": computed(),
    "org": optional(forces_replacement=True),
    "vdc": optional(forces_replacement=True),
}

_MARKER = "Being created by groundwork, token "
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Cloud:
    """One provider configuration. It connects on first use."""

    def __init__(self, surroundings: Surroundings) -> None:
        self.arguments: Record = {}
        self._surroundings = surroundings
        self._session: Session | None = None
        self._lock = Lock()

    def client(self, operation: Operation) -> Client:
        with self._lock:
            if self._session is None:
                self._session = Session(settings_from(self.arguments, self._surroundings))
                for warning in self._session.settings.warnings:
                    operation.warn("vCD provider configuration", warning)
            return Client(self._session, operation)

    def vdc(self, record: Record, operation: Operation) -> Vdc:
        client = self.client(operation)
        return Vdc(client, Place(self.need("org", record).lower(), self.need("vdc", record)))

    def need(self, name: str, record: Record) -> str:
        value: str | None = record.get(name) or self.arguments.get(name)
        if not value:
            detail = f'Set "{name}" here or in the provider block, or the variable VCD_{name.upper()}.'
            raise error("Missing required argument", detail, attribute=(name,))
        return value

    def effective(self, name: str, given: Any) -> Hashable:
        """An org or vdc as the cloud understands it. It may be unknown."""
        value: Hashable = given or self.arguments.get(name)
        return value.lower() if name == "org" and isinstance(value, str) else value

    def close(self) -> None:
        with self._lock:
            if self._session:
                self._session.close()
            self._session = None


class VcdResource(NativeResource):
    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud

    def validate(self, config: Object) -> Iterable[Diagnostic]:
        return [*super().validate(config), *_unsendable_text(to_record(config))]

    def equivalent(self, names: tuple[str, ...], prior: Any, wanted: Any) -> bool:
        # Spelling out the provider's default must not replace a machine.
        return names in (("org",), ("vdc",)) and (
            self.cloud.effective(names[0], prior) == self.cloud.effective(names[0], wanted)
        )

    def path(self, value: Object, *names: str) -> tuple[Hashable, ...]:
        """Org, VDC and the named attributes: an identity for `placement`."""
        record = to_record(Object({name: value.items[name] for name in ("org", "vdc", *names)}))
        return (*(self.cloud.effective(n, record[n]) for n in ("org", "vdc")), *(record[n] for n in names))

    def import_parts(self, identifier: str, *forms: tuple[str, ...]) -> Record:
        """Split an import id. Each form names the parts that follow the org and the VDC."""
        separator = self.cloud.arguments.get("import_separator") or "."
        parts = identifier.split(separator)
        for form in forms:
            if len(parts) == len(form) + 2 and all(parts):
                return dict(zip(("org", "vdc", *form), parts, strict=True))
        expected = " or ".join(separator.join(("org", "vdc", *form)) for form in forms)
        advice = f'If a name holds "{separator}", set the provider\'s import_separator.'
        raise error("Invalid import id", f"Expected {expected}. {advice}")


def marker(operation: Operation) -> str:
    """The description that a new vApp or VM has until its id is in state. It proves whose it is."""
    return _MARKER + operation.token


def is_unfinished(description: object) -> bool:
    return isinstance(description, str) and description.startswith(_MARKER)


def slot(kind: str, name: object) -> str | None:
    return None if isinstance(name, Unknown) else f'{kind} "{name}"'


def only(blocks: object) -> Record:
    """The content of a block that may appear once; empty when it is absent or unknown."""
    return blocks[0] if isinstance(blocks, list) and blocks and isinstance(blocks[0], dict) else {}


def changes(prior: Record, planned: Record, **when_unset: Any) -> Record:
    """`planned`, with None for whatever stays as it is. `when_unset` says how to spell a removed argument."""
    wanted = planned | {name: empty for name, empty in when_unset.items() if planned[name] is None}
    return {name: None if (new or None) == (prior.get(name) or None) else new for name, new in wanted.items()}


def _unsendable_text(data: Any, *path: str | int) -> Iterator[Diagnostic]:
    if isinstance(data, str) and _NOT_IN_XML.search(data):
        detail = f'"{path[0]}" holds a control character, which Cloud Director cannot store.'
        yield problem("Invalid argument", detail, path[0])
    elif isinstance(data, dict):
        for key, item in data.items():
            yield from _unsendable_text([key, item], *path, key)
    elif isinstance(data, list):
        for item in data:
            yield from _unsendable_text(item, *path)
