"""file: copies a text, a file or a folder to the new machine."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from pathlib import Path

from ...lang.diagnostics import Diagnostic, error
from ...lang.values import Object
from ...providers.builtin.framework import exactly_one
from ...providers.interface import Operation, Surroundings
from ...providers.native import body, optional, required, to_record
from .connection import RemoteProvisioner, local_path
from .ssh.scp import Entry


class FileUpload(RemoteProvisioner):
    schema = body(source=optional(), content=optional(), destination=required())

    def validate(self, config: Object) -> Iterable[Diagnostic]:
        return exactly_one(to_record(config), "source", "content")

    def run(
        self, config: Object, connection: Object | None, surroundings: Surroundings, operation: Operation
    ) -> None:
        self.require_valid(config)
        given = to_record(config)
        source, destination = given["source"], given["destination"]
        entry = Entry("", given["content"].encode()) if source is None else _local(source, surroundings)
        folder, name = posixpath.split(destination)
        if not destination or not (name or entry.name):
            raise error("Invalid argument", "destination must name a file.", attribute=("destination",))
        with self.connected(connection, surroundings, operation) as session:
            if not isinstance(entry.content, list):
                session.upload_into(folder, [entry._replace(name=name or entry.name)])
            elif source.endswith(("/", "/.")) or source == ".":
                session.upload_into(destination, entry.content, create=True)
            else:
                session.upload_folder(destination, entry)


def _local(source: str, surroundings: Surroundings) -> Entry:
    """Lists everything first, so that a missing file is told before the wait for the machine."""
    if not source:
        raise error("Invalid argument", "source is empty.", attribute=("source",))
    try:
        return _entry(local_path(source, surroundings))
    except OSError as failure:
        detail = f"{failure.filename}: {failure.strerror}."
        raise error("Cannot read the source", detail, attribute=("source",)) from None


def _entry(path: Path) -> Entry:
    path.stat()
    if path.is_dir():
        return Entry(
            path.resolve().name if path.name == ".." else path.name,
            [_entry(child) for child in sorted(path.iterdir())],
        )
    if not path.is_file():
        raise error(
            "Cannot read the source", f"{path} is neither a file nor a folder.", attribute=("source",)
        )
    return Entry(path.name, path)
