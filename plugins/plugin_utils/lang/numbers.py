"""Numbers as Terraform has them: a Python int when whole, otherwise a binary fraction of 512 bits."""

from __future__ import annotations

from fractions import Fraction
from typing import TypeAlias

Real: TypeAlias = Fraction
Number: TypeAlias = int | Real
