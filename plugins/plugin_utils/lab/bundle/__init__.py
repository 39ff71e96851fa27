"""The offline bundle from which role `kubernetes` builds a cluster on the lab's nodes."""

from .build import ensure_bundle

__all__ = ["ensure_bundle"]
