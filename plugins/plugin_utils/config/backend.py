"""The root module's backend block, which is needed before anything else is loaded."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from ..lang.codec import to_python
from ..lang.diagnostics import Span, error
from ..lang.scope import evaluate_constant
from ..lang.syntax.tree import Block
from .files import Files, read_top_level, root_names
from .layers import Layers
from .settings import SETTINGS_BLOCKS


class BackendBlock(NamedTuple):
    type: str
    settings: dict[str, object]
    span: Span


def read_backend_block(folder: Path) -> BackendBlock | None:
    files = Files(folder)
    top = read_top_level(files, root_names(files))
    declared = _backends(top.primary)
    if len(declared) > 1:
        raise error(
            "Duplicate backend configuration",
            f"There is one already, at {declared[0].span}.",
            declared[1].span,
        )
    declared += _backends(top.overrides)
    if not declared:
        return None
    block = declared[-1]
    arguments = Layers.of(block).content({}).attributes
    settings = {name: to_python(evaluate_constant(item.expression)) for name, item in arguments.items()}
    return BackendBlock(block.labels[0] if block.labels else block.type, settings, block.span)


def _backends(blocks: list[Block]) -> list[Block]:
    return [
        nested
        for block in blocks
        if block.type == "terraform"
        for nested in Layers.of(block).content(SETTINGS_BLOCKS).blocks
        if nested.type in ("backend", "cloud")
    ]


def read_backend_file(folder: Path, name: str) -> dict[str, object]:
    """The bare arguments of a `-backend-config` file."""
    body = Files(folder).parse(name).content({})
    return {key: to_python(evaluate_constant(item.expression)) for key, item in body.attributes.items()}
