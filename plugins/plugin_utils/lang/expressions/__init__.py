"""Expressions, compiled once to closures and then evaluated for each instance.

`compiler.py` walks the tree, and one file per kind of node makes its closure. `code.py` has what they share.
"""

from __future__ import annotations

from ..scope import Reference
from .expression import Expression
from .standalone import evaluate_alone, render_template

__all__ = ["Expression", "Reference", "evaluate_alone", "render_template"]
