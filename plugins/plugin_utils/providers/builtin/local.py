"""hashicorp/local."""

from __future__ import annotations

import hashlib
import os
import re
import stat
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ...lang.diagnostics import Diagnostic, error
from ...lang.functions.encoding import from_base64
from ...lang.types import BOOL, NUMBER, STRING
from ...lang.values import Value
from ..interface import Operation, Provider, Surroundings
from ..native import NativeDataSource, Record, body, computed, optional, required
from .framework import STRING_LIST, UtilityResource, defaulted, exactly_one, immutable
from .programs import Program, as_text, ending

_CONTENTS = ("content", "sensitive_content", "content_base64", "source")


def _checksums(data: bytes) -> Record:
    digests = {
        name: hashlib.new(name, data, usedforsecurity=False) for name in ("md5", "sha1", "sha256", "sha512")
    }
    return {
        "id": digests["sha1"].hexdigest(),
        **{f"content_{name}": digest.hexdigest() for name, digest in digests.items()},
        **{
            f"content_base64{name}": b64encode(digests[name].digest()).decode()
            for name in ("sha256", "sha512")
        },
    }


_CHECKSUMS = {name: computed() for name in _checksums(b"")}


def _check_permission(value: Value) -> str | None:
    return None if re.fullmatch("0?[0-7]{3}", str(value)) else 'must be an octal mode up to "0777"'


@contextmanager
def _accessing(verb: str, name: str, attribute: str = "filename") -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as problem:
        reason = problem.strerror if isinstance(problem, OSError) else problem
        raise error(f"Cannot {verb} a local file", f"{name}: {reason}.", attribute=(attribute,)) from None


class LocalFile(UtilityResource):
    """It holds no data of its own, since the configuration can always write it again."""

    def __init__(self, folder: Path, sensitive: bool) -> None:
        self._folder = folder
        permission = defaulted(STRING, "0700" if sensitive else "0777", _check_permission)
        legacy = {
            "sensitive_content": optional(sensitive=True, deprecated="Use local_sensitive_file instead.")
        }
        self.schema = immutable(
            body(
                filename=required(),
                content=optional(sensitive=sensitive),
                content_base64=optional(sensitive=sensitive),
                source=optional(),
                file_permission=permission,
                directory_permission=permission,
                **({} if sensitive else legacy),
                **_CHECKSUMS,
            )
        )

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return exactly_one(config, *(name for name in _CONTENTS if name in config))

    def generate(self, planned: Record) -> Record:
        data, path = self._content(planned), self._folder / planned["filename"]
        mode = int(planned["file_permission"], 8)
        with _accessing("write", planned["filename"]):
            for folder in reversed(path.parents):
                if not folder.is_dir():
                    folder.mkdir(int(planned["directory_permission"], 8), exist_ok=True)
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
                # A file that was already there must not show the content to more people than was asked.
                found = os.fstat(file.fileno())
                if stat.S_ISREG(found.st_mode) and found.st_uid == os.geteuid():
                    os.fchmod(file.fileno(), found.st_mode & mode)
                file.write(data)
        return _checksums(data)

    def _content(self, planned: Record) -> bytes:
        if planned["source"] is not None:
            with _accessing("read", planned["source"], "source"):
                return Path(self._folder, planned["source"]).read_bytes()
        if planned["content_base64"] is None:
            return str(planned["content"] or planned.get("sensitive_content") or "").encode()
        data = from_base64(planned["content_base64"])
        if data is None:
            raise error(
                "Invalid argument", "content_base64 is not valid Base64.", attribute=("content_base64",)
            )
        return data

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        """A file that was edited counts as gone, so it is written again."""
        with _accessing("read", state["filename"]):
            try:
                data = (self._folder / state["filename"]).read_bytes()
            except FileNotFoundError:
                return None
        return state if hashlib.sha1(data, usedforsecurity=False).hexdigest() == state["id"] else None

    def delete_record(self, prior: Record, operation: Operation) -> None:
        with _accessing("delete", prior["filename"]):
            (self._folder / prior["filename"]).unlink(missing_ok=True)


class LocalFileContent(NativeDataSource):
    blocking = False

    def __init__(self, folder: Path, sensitive: bool) -> None:
        self._folder = folder
        content = computed(sensitive=sensitive)
        self.schema = body(filename=required(), content=content, content_base64=content, **_CHECKSUMS)

    def read_record(self, config: Record, operation: Operation) -> Record:
        with _accessing("read", config["filename"]):
            data = (self._folder / config["filename"]).read_bytes()
        return {"content": as_text(data), "content_base64": b64encode(data).decode(), **_checksums(data)}


class LocalCommand(NativeDataSource):
    schema = body(
        command=required(),
        arguments=optional(STRING_LIST),
        stdin=optional(),
        working_directory=optional(),
        allow_non_zero_exit_code=optional(BOOL),
        exit_code=computed(NUMBER),
        stdout=computed(),
        stderr=computed(),
    )

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings

    def read_record(self, config: Record, operation: Operation) -> Record:
        status, output, errors = Program(
            [config["command"], *(word for word in config["arguments"] or () if word is not None)],
            self._surroundings.folder / (config["working_directory"] or ""),
            self._surroundings.environment,
            (config["stdin"] or "").encode(),
        ).capture(operation.stopping)
        if status and not config["allow_non_zero_exit_code"]:
            detail = f"{config['command']} ended with {ending(status)}.\n{as_text(errors)}".rstrip()
            raise error("Command execution failed", detail, attribute=("command",))
        return {
            "exit_code": max(status, -1),
            "stdout": as_text(output) or None,
            "stderr": as_text(errors) or None,
        }


class LocalProvider(Provider):
    version = "2.9.0"

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        folder = surroundings.folder
        self.resources = {
            "local_file": LocalFile(folder, sensitive=False),
            "local_sensitive_file": LocalFile(folder, sensitive=True),
        }
        self.data_sources = {
            "local_command": LocalCommand(surroundings),
            "local_file": LocalFileContent(folder, sensitive=False),
            "local_sensitive_file": LocalFileContent(folder, sensitive=True),
        }
