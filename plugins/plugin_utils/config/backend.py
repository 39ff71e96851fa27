"""The root module's backend block, which is needed before anything else is loaded."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from ..lang.codec import to_python
from ..lang.diagnostics import GroundworkError, Span, error
from ..lang.scope import evaluate_constant
from ..lang.syntax.files import decode_source, parse_body, read_source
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
    settings = _settings(Layers.of(block)) if block.type == "backend" else {}
    return BackendBlock(block.labels[0] if block.labels else block.type, settings, block.span)


def _backends(blocks: list[Block]) -> list[Block]:
    return [
        nested
        for block in blocks
        if block.type == "terraform"
        for nested in Layers.of(block).content(SETTINGS_BLOCKS).blocks
        if nested.type in ("backend", "cloud")
    ]


def _settings(body: Layers) -> dict[str, object]:
    content = body.content({})
    for block in content.blocks:
        detail = f'Backend settings are arguments, so write "{block.type} = {{ ... }}".'
        raise error("Unsupported block type", detail, block.span)
    return {name: to_python(evaluate_constant(item.expression)) for name, item in content.attributes.items()}


def read_backend_file(folder: Path, name: str) -> dict[str, object]:
    """The bare arguments of a `-backend-config` file. With its secrets, it is never cached or quoted."""
    text = decode_source(read_source(folder / name, name))
    try:
        if name.endswith(".json"):
            from ..lang.syntax.json_body import parse_json

            return _settings(Layers((parse_json(text, name),), Span(name, 1, 1, 1, 1)))
        return _settings(Layers((parse_body(text, name),), Span(name, 1, 1, 1, 1)))
    except GroundworkError as problem:
        first = problem.diagnostics[0]
        detail = f'{first.span or name}: {first.summary}. Each setting is written name = "value".'
        raise error("Invalid backend settings file", detail) from None


def backend_settings(
    folder: Path, files: Iterable[str] | None, given: Mapping[str, object] | None
) -> dict[str, object]:
    """What the options `backend_config_files` and `backend_config` say. Later ones win."""
    settings: dict[str, object] = {}
    for name in files or ():
        settings |= read_backend_file(folder, str(Path(name).expanduser()))
    return settings | dict(given or {})
