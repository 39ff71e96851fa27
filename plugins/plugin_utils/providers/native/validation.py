"""Runs the checks that a schema's attributes carry."""

from __future__ import annotations

from collections.abc import Iterator

from ...lang.diagnostics import Diagnostic
from ...lang.values import Null, Object, Sequential, Value, ValuePath, is_wholly_known
from ..schema import Body


def check_body(schema: Body, config: Value, path: ValuePath = ()) -> Iterator[Diagnostic]:
    """The messages never quote a value, which may be sensitive."""
    if not isinstance(config, Object):
        return
    for name, attribute in schema.attributes.items():
        value = config.items[name]
        if attribute.check is None or isinstance(value, Null) or not is_wholly_known(value):
            continue
        if complaint := attribute.check(value):
            yield Diagnostic("Invalid argument", f'"{name}" {complaint}.', attribute=(*path, name))
    for name, block in schema.blocks.items():
        nested = config.items[name]
        if isinstance(nested, Sequential):
            for position, item in enumerate(nested.items):
                yield from check_body(block.body, item, (*path, name, position))
        else:
            yield from check_body(block.body, nested, (*path, name))
