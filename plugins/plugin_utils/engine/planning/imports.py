"""Evaluates import blocks."""

from __future__ import annotations

from ...config.addresses import Address, Key, Target
from ...config.model import Import
from ...lang.convert import ConversionError, convert
from ...lang.diagnostics import error
from ...lang.expressions import Expression
from ...lang.types import STRING
from ...lang.values import UNKNOWN, Value
from ..walk.repetition import for_each_items
from ..walk.scope import ModuleInstance, Scope


def requested_imports(block: Import, root: ModuleInstance) -> list[tuple[Address, str]]:
    items: dict[Key, Value] | None = {None: UNKNOWN}
    if block.for_each:
        items = for_each_items(block.for_each, Scope(root), False, sequences=True)
    found = []
    for key, each_value in (items or {}).items():
        scope = Scope(root, key, each_value)
        target = Target.of_steps(
            tuple((name, _key(index, scope) if index else None) for name, index in block.steps)
        )
        if target is None:
            raise error("Invalid import address", "A key stands where none belongs.", block.target_span)
        found.append((target.address(), _identifier(block.identifier, scope)))
    return found


def _key(expression: Expression, scope: Scope) -> Key:
    key = expression.evaluate(scope)
    if isinstance(key, bool) or not isinstance(key, int | str):
        detail = "A key in an import address must be a string or a whole number, known and not sensitive."
        raise error("Invalid import address", detail, expression.span)
    return key


def _identifier(expression: Expression, scope: Scope) -> str:
    try:
        identifier = convert(expression.evaluate(scope), STRING)
    except ConversionError:
        identifier = ""
    if not isinstance(identifier, str) or not identifier:
        detail = "It must be a string that is known at plan, not empty and not sensitive."
        raise error("Invalid import id argument", detail, expression.span)
    return identifier
