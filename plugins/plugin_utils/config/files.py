"""Which files make up a module, and their top-level blocks."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..lang.diagnostics import Problems, error
from ..lang.syntax.files import decode_source, parse_source, read_source
from ..lang.syntax.tree import Block, Body
from .layers import Content, check_block
from .text import is_utf8

if TYPE_CHECKING:
    from ..lang.syntax.json_body import JsonBody

_TOP_LEVEL = {
    "terraform": 0,
    "variable": 1,
    "locals": 0,
    "output": 1,
    "resource": 2,
    "data": 2,
    "ephemeral": 2,
    "action": 2,
    "module": 1,
    "provider": 1,
    "check": 1,
    "moved": 0,
    "removed": 0,
    "import": 0,
}


class Files:
    """The files under a folder or, for a saved plan, the copy of them that it carries."""

    def __init__(self, root: Path, copy: Mapping[str, bytes] | None = None) -> None:
        self._root = root
        self._copy = copy
        self.sources: dict[str, bytes] = {}

    def configuration_names(self, folder: str) -> list[str]:
        """Raises OSError for a folder that cannot be read."""
        if self._copy is None:
            found = [
                path.name for path in (self._root / folder).iterdir() if path.is_file() or not path.exists()
            ]
        else:
            found = [posixpath.basename(n) for n in self._copy if (posixpath.dirname(n) or ".") == folder]
        names = [
            posixpath.normpath(posixpath.join(folder, name))
            for name in sorted(found)
            if name.endswith((".tf", ".tf.json")) and not name.startswith(".")
        ]
        for name in names:
            if not is_utf8(name):
                raise error("Invalid file name", f"The name {name!a} is not UTF-8.")
        return names

    def parse(self, name: str) -> Body | JsonBody:
        content = read_source(self._root / name, name) if self._copy is None else self._copy[name]
        self.sources[name] = content
        if name.endswith(".json"):
            from ..lang.syntax.json_body import parse_json

            return parse_json(decode_source(content), name)
        return parse_source(content, name)


class TopLevel(NamedTuple):
    primary: list[Block]
    overrides: list[Block]


def read_top_level(files: Files, names: list[str]) -> TopLevel:
    found = TopLevel([], [])
    problems = Problems()
    for name in names:
        stem = posixpath.basename(name).removesuffix(".json").removesuffix(".tf")
        blocks = found.overrides if stem == "override" or stem.endswith("_override") else found.primary
        with problems:
            body = files.parse(name).content(_TOP_LEVEL)
            for block in body.blocks:
                with problems:
                    check_block(block, _TOP_LEVEL)
                    blocks.append(block)
            Content(body.attributes, [], body.span).expect((), _TOP_LEVEL)
    problems.check()
    return found


def root_names(files: Files) -> list[str]:
    try:
        return files.configuration_names(".")
    except OSError as problem:
        raise error("Cannot read the project folder", f"{problem.strerror}: {problem.filename}.") from None
