"""Provisioners: commands and uploads that follow a create or come before a delete."""

from __future__ import annotations

from importlib import import_module

from ...lang.diagnostics import did_you_mean, error
from .connection import CONNECTION
from .interface import Provisioner

__all__ = ["CONNECTION", "Provisioner", "find_provisioner"]

# The module, imported on use, and the class.
_PROVISIONERS = {
    "file": ("file", "FileUpload"),
    "local-exec": ("local_exec", "LocalExec"),
    "remote-exec": ("remote_exec", "RemoteExec"),
}


def find_provisioner(name: str) -> Provisioner:
    if name not in _PROVISIONERS:
        hint = did_you_mean(name, _PROVISIONERS) or f" These exist: {', '.join(_PROVISIONERS)}."
        raise error("Unsupported provisioner", f'There is no "{name}" provisioner.{hint}')
    module, attribute = _PROVISIONERS[name]
    provisioner: Provisioner = getattr(import_module(f".{module}", __package__), attribute)()
    return provisioner
