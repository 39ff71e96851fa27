"""Parsing files, expressions and templates. The parser is imported only when the cache cannot answer."""

from __future__ import annotations

import gc
import os
import pickle
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import cast

from ..diagnostics import Span, error
from ..limits import MAX_SOURCE_BYTES
from ..text import normalize
from . import cache
from .tree import Body, Literal, Node, Variable

_BOM = "\ufeff"
_BARE_NAME = re.compile(r"(?!(?:true|false|null)\Z)[A-Za-z_][A-Za-z0-9_-]*")


def _check_size(size: int, name: str) -> None:
    if size > MAX_SOURCE_BYTES:
        detail = f"{name} is larger than the limit of {MAX_SOURCE_BYTES >> 20} MiB."
        raise error("File is too large", detail, Span(name, 1, 1, 1, 1))


def read_source(path: Path, name: str) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SOURCE_BYTES + 1)
    except OSError as problem:
        raise error(
            "Failed to read file", f'The file "{name}" could not be read: {problem.strerror}.'
        ) from None
    _check_size(len(content), name)
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        detail = "This file is saved as UTF-16. Save it as UTF-8."
        raise error("Invalid character encoding", detail, Span(name, 1, 1, 1, 1))
    return content


def decode_source(content: bytes) -> str:
    """Bytes that are not UTF-8 become lone surrogates, which only a comment may hold."""
    return content.decode("utf-8-sig", "surrogateescape")


@contextmanager
def _without_collections() -> Iterator[None]:
    """A tree has no cycles, so the garbage collector would search it for nothing as it grows."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collections()
def parse_file(path: Path, name: str) -> Body:
    """`name` is what errors call the file."""
    return parse_source(read_source(path, name), name)


def parse_source(content: bytes, name: str) -> Body:
    # Terraform would read such a file that begins with a comment as empty, and so as an order to destroy.
    if b"\r" in content.rstrip() and b"\n" not in content:
        detail = "Its lines end in a carriage return alone. Save it with LF or CRLF line ends."
        raise error("Invalid line ends", detail, Span(name, 1, 1, 1, 1))
    key = cache.key_for(os.fsencode(name), content)
    if stored := cache.load(key):
        return cast(Body, pickle.loads(stored))
    body = parse_body(decode_source(content), name)
    # A tree too deep to pickle is parsed again next time.
    with suppress(RecursionError):
        cache.store(key, pickle.dumps(body, pickle.HIGHEST_PROTOCOL))
    return body


def parse_body(text: str, name: str) -> Body:
    """The text of a whole file, uncached."""
    return cast(Body, _parse(text, "start", name, 1, 1))


def parse_expression(text: str, name: str, line: int = 1, column: int = 1) -> Node:
    """`line` and `column` say where in `name` the text begins."""
    if _BARE_NAME.fullmatch(text):
        return Variable(text, Span(name, line, column, line, column + len(text)))
    # A heredoc needs a newline after its closing marker.
    return cast(Node, _parse(text + "\n" if "<<" in text else text, "lone_expression", name, line, column))


@lru_cache(maxsize=256)
def parse_template(text: str, name: str, line: int = 1, column: int = 1) -> Node:
    if "${" not in text and "%{" not in text:
        end = Span(name, line, column, line + text.count("\n"), column + len(text.rpartition("\n")[2]))
        return Literal(normalize(text.removeprefix(_BOM)), end)
    return cast(Node, _parse(text, "template", name, line, column))


def _parse(text: str, start: str, name: str, line: int, column: int) -> object:
    from .parser import parse

    _check_size(len(text), name)
    return parse(text.removeprefix(_BOM), start, Span(name, line, column, line, column))
