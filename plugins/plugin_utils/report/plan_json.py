"""Plans and states in the formats of Terraform's `show -json`."""

from .outputs import outputs_document

__all__ = ["outputs_document"]
