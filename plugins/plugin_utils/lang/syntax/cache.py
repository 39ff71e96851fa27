"""The built parser and parsed files, kept in the user's cache folder. Losing any of it only costs time."""

from __future__ import annotations

import hashlib
import os
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_DIGEST_SIZE = hashlib.sha256().digest_size
_KEEP_SECONDS = 30 * 24 * 3600
# Outside this folder, the files that decide what a parsed tree holds.
_SHAPING_FILES = ("diagnostics.py", "limits.py", "numbers.py", "text.py", "values.py")


def package_file(package: str, name: str) -> Path:
    """A file of an installed package, found without the cost of importing it."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).with_name(name)


@cache
def _code_version() -> bytes:
    here = Path(__file__).parent
    digest = hashlib.sha256(f"{sys.version} {__name__}".encode())
    for path in (
        *sorted(path for path in here.iterdir() if path.suffix in (".py", ".lark")),
        *(here.parent / name for name in _SHAPING_FILES),
        package_file("hcl2", "hcl2.lark"),
        package_file("lark", "__init__.py"),
    ):
        digest.update(path.read_bytes())
    return digest.digest()


def _folder() -> Path:
    from platformdirs import user_cache_path

    folder = user_cache_path("groundwork") / "syntax"
    if not folder.is_absolute():
        raise FileNotFoundError("the user has no home folder")
    return folder


def key_for(*parts: bytes) -> str:
    digests = b"".join(hashlib.sha256(part).digest() for part in parts)
    return hashlib.sha256(_code_version() + digests).hexdigest()


def _checksum(key: str, payload: bytes) -> bytes:
    return hashlib.sha256(key.encode() + payload).digest()


def load(key: str) -> bytes | None:
    """What was stored, if it is intact and nobody else could have written it: it will be unpickled."""
    try:
        with (_folder() / key).open("rb") as file:
            status = os.fstat(file.fileno())
            if status.st_uid != os.geteuid() or status.st_mode & 0o022:
                return None
            checksum, payload = file.read(_DIGEST_SIZE), file.read()
    except (OSError, RuntimeError):
        return None
    return payload if checksum == _checksum(key, payload) else None


def store(key: str, payload: bytes) -> None:
    """Sources can hold secrets, so only the user may read what is stored."""
    import tempfile

    with suppress(OSError, RuntimeError):
        folder = _folder()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, draft = tempfile.mkstemp(dir=folder)
        with os.fdopen(descriptor, "wb") as file:
            file.write(_checksum(key, payload) + payload)
        Path(draft).replace(folder / key)
        # One write in sixteen also clears out, so that the folder stays small.
        if key.startswith("0"):
            _remove_old(folder)


def _remove_old(folder: Path) -> None:
    oldest = time.time() - _KEEP_SECONDS
    for path in folder.iterdir():
        if path.stat().st_mtime < oldest:
            path.unlink()
