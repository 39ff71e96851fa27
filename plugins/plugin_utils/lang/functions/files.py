"""Paths, and the files that come with a configuration."""

from __future__ import annotations

import os
import posixpath
import stat
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path

from ..limits import MAX_TEXT
from ..sets import make_set
from ..text import normalize, quote
from ..types import BOOL, STRING, SetType
from ..values import Value
from .context import FunctionContext
from .function import FunctionError, function, strings
from .globbing import glob


def _clean(path: str) -> str:
    """Resolve `.` and `..` by the text alone, as Terraform does before it opens anything."""
    path = posixpath.normpath(path)
    return path[1:] if path.startswith("//") else path


@function("abspath", *strings("path"), returns=STRING, contextual=True)
def abspath(context: FunctionContext, path: str) -> str:
    return _clean(posixpath.join(context.folder.absolute(), path))


@function("basename", *strings("path"), returns=STRING)
def basename(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2] or ("/" if path else ".")


@function("dirname", *strings("path"), returns=STRING)
def dirname(path: str) -> str:
    return _clean(path[: path.rfind("/") + 1])


@function("pathexpand", *strings("path"), returns=STRING, contextual=True)
def pathexpand(context: FunctionContext, path: str) -> str:
    if not path.startswith("~"):
        return path
    if path[1:2] not in ("", "/", "\\"):
        raise FunctionError("cannot expand user-specific home dir")
    return _clean(f"{context.environment.get('HOME') or Path.home()}/{path[1:]}")


def _check_access(context: FunctionContext, path: str) -> None:
    if context.template == "templatestring":
        raise FunctionError(
            "a templatestring template cannot use functions that read files; pass the result as a variable"
        )
    if "\0" in path:
        raise FunctionError("a path cannot contain a null character", 0)


def locate(context: FunctionContext, path: str) -> Path:
    _check_access(context, path)
    return Path(abspath(context, pathexpand(context, path)))


@contextmanager
def opened(context: FunctionContext, path: str, argument: int | None) -> Iterator[BufferedReader]:
    try:
        with locate(context, path).open("rb") as stream:
            yield stream
    except FileNotFoundError:
        raise FunctionError(
            "no file exists at {}; this function reads only files that come with the configuration, so take"
            " the content of a file that a resource creates from that resource's attributes",
            argument,
            quote(path),
        ) from None
    except OSError as problem:
        raise FunctionError("failed to read {}: " + str(problem.strerror), argument, quote(path)) from None


def _read(context: FunctionContext, path: str) -> bytes:
    with opened(context, path, 0) as stream:
        content = stream.read(MAX_TEXT + 1)
    if len(content) > MAX_TEXT:
        raise FunctionError(f"{{}} is larger than the limit of {MAX_TEXT} bytes", 0, quote(path))
    return content


@function("file", *strings("path"), returns=STRING, contextual=True)
def file(context: FunctionContext, path: str) -> str:
    try:
        return _read(context, path).decode()
    except UnicodeDecodeError:
        raise FunctionError(
            "contents of {} are not valid UTF-8; use filebase64 to read them, or filesha256 to hash them",
            None,
            quote(path),
        ) from None


@function("filebase64", *strings("path"), returns=STRING, contextual=True)
def filebase64(context: FunctionContext, path: str) -> str:
    return b64encode(_read(context, path)).decode()


def _failed_to_stat(path: str, problem: OSError) -> FunctionError:
    return FunctionError("failed to stat {}: " + str(problem.strerror), None, quote(path))


@function("fileexists", *strings("path"), returns=BOOL, contextual=True)
def fileexists(context: FunctionContext, path: str) -> bool:
    try:
        mode = locate(context, path).stat().st_mode
    except FileNotFoundError:
        return False
    except OSError as problem:
        raise _failed_to_stat(path, problem) from None
    if not stat.S_ISREG(mode):
        what = "a directory, not a file" if stat.S_ISDIR(mode) else "not a regular file"
        raise FunctionError("{} is " + what, None, quote(path))
    return True


@function("fileset", *strings("path", "pattern"), returns=SetType(STRING), contextual=True)
def fileset(context: FunctionContext, path: str, pattern: str) -> Value:
    _check_access(context, path + pattern)
    base = abspath(context, path)
    # The configuration's own folder is taken literally, whatever characters its name has.
    start = Path("/") if path.startswith("/") else context.folder.absolute()
    names = []
    for match in glob(start, _clean(f"{path or '.'}/{pattern}")):
        name = os.fsencode(posixpath.relpath(match, base)).decode(errors="replace")
        try:
            if stat.S_ISREG(match.stat().st_mode):
                names.append(normalize(name))
        except OSError as problem:
            raise _failed_to_stat(name, problem) from None
    return make_set(STRING, names)
