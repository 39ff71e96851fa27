"""The one exception that reaches the user."""

from __future__ import annotations


class DiskError(Exception):
    """Bad input, a refusal or a failed command, in words for the operator."""
