"""The backends by name, each imported only when it is used."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from ...lang.diagnostics import error
from .interface import Backend
from .settings import Settings

_CLASSES = {"local": "LocalBackend", "s3": "S3Backend", "pg": "PgBackend", "http": "HttpBackend"}
_LIBRARIES = {"s3": "boto3", "pg": "psycopg"}


def open_backend(type: str, settings: Settings, folder: Path, environment: Mapping[str, str]) -> Backend:
    """Checks the settings. Nothing is sent until the backend is used."""
    if type not in _CLASSES:
        detail = f'State cannot be kept in the "{type}" backend. These are supported: {", ".join(_CLASSES)}.'
        raise error("Unsupported backend", detail)
    try:
        module = import_module(f".{type}", __package__)
    except ImportError:
        if type not in _LIBRARIES:
            raise
        detail = f'Install the extra "{type}": pip install "groundwork-infra[{type}]".'
        raise error(f"The {type} backend needs {_LIBRARIES[type]}", detail) from None
    backend: Backend = getattr(module, _CLASSES[type])(settings, folder, environment)
    return backend
