"""A block's body with those of override files laid over it, and the reading of its constant arguments."""

from __future__ import annotations

from collections.abc import Collection, Container, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from ..lang.convert import ConversionError, convert
from ..lang.diagnostics import Problems, Span, did_you_mean, error
from ..lang.scope import evaluate_constant
from ..lang.static import string_literal
from ..lang.syntax.tree import Attribute, Block, Body
from ..lang.types import BOOL, STRING, Type
from ..lang.values import Null, Value

if TYPE_CHECKING:
    from ..lang.syntax.json_body import JsonBody


class Layers(NamedTuple):
    bodies: tuple[Body | JsonBody, ...]
    # Of the header, where a missing argument is reported.
    span: Span
    # Arguments and blocks that the language itself has taken, and the blocks' label counts.
    taken: Collection[str] = ()
    taken_blocks: Mapping[str, int] = {}

    @classmethod
    def of(cls, *blocks: Block) -> Layers:
        return cls(tuple(block.body for block in blocks), blocks[0].span)

    def content(self, blocks: Mapping[str, int], literal: Container[str] = ()) -> Content:
        """A later layer replaces arguments one by one, and nested blocks by their type."""
        attributes: dict[str, Attribute] = {}
        nested: list[Block] = []
        for layer in self.bodies:
            body = layer.content({**self.taken_blocks, **blocks}, literal=literal)
            attributes.update(body.attributes)
            replaced = {_generated_type(block) for block in body.blocks} - {"lifecycle"}
            nested = [block for block in nested if _generated_type(block) not in replaced] + body.blocks
        for name in self.taken:
            attributes.pop(name, None)
        nested = [block for block in nested if block.type not in self.taken_blocks]
        return Content(attributes, nested, self.span)

    def read(
        self,
        attributes: Collection[str] = (),
        blocks: Mapping[str, int] = {},
        *,
        required: Collection[str] = (),
        literal: Container[str] = (),
    ) -> Content:
        """The content of a body that may hold only these."""
        content = self.content(blocks, literal)
        content.expect([*attributes, *required], blocks, required)
        return content

    def split(self, attributes: Collection[str], blocks: Mapping[str, int]) -> tuple[Content, Layers]:
        """These arguments and blocks, and the rest of the body."""
        whole = self.content(blocks)
        content = Content(
            {name: item for name, item in whole.attributes.items() if name in attributes},
            [block for block in whole.blocks if block.type in blocks],
            self.span,
        )
        content.expect(attributes, blocks)
        return content, self._replace(taken=attributes, taken_blocks=blocks)


def _generated_type(block: Block) -> str:
    return block.labels[0] if block.type == "dynamic" and block.labels else block.type


class Content(NamedTuple):
    attributes: dict[str, Attribute]
    blocks: list[Block]
    span: Span

    def expect(
        self, attributes: Collection[str], blocks: Mapping[str, int], required: Collection[str] = ()
    ) -> None:
        problems = Problems()
        for name, attribute in self.attributes.items():
            if name not in attributes:
                hint = " Did you mean to write a block?" if name in blocks else did_you_mean(name, attributes)
                detail = f'An argument named "{name}" is not expected here.{hint}'
                problems.add("Unsupported argument", detail, attribute.span)
        for block in self.blocks:
            with problems:
                check_block(block, blocks, attributes)
        for name in required:
            if name not in self.attributes:
                detail = f'The argument "{name}" is required, but it is not set.'
                problems.add("Missing required argument", detail, self.span)
        problems.check()

    def of_type(self, type: str) -> list[Block]:
        return [block for block in self.blocks if block.type == type]

    def single(self, type: str) -> Layers | None:
        """The block that may be written once in each layer."""
        blocks = self.of_type(type)
        for earlier, block in pairwise(blocks):
            if earlier.span.file == block.span.file:
                raise error(
                    f"Duplicate {type} block", f"There is one already, at {earlier.span}.", block.span
                )
        return Layers.of(*blocks) if blocks else None

    def constant(self, name: str, type: Type) -> Value | None:
        if name not in self.attributes:
            return None
        node = self.attributes[name].expression
        try:
            value = convert(evaluate_constant(node), type)
        except ConversionError as problem:
            raise error(
                "Unsuitable value type", f'Unsuitable value for "{name}": {problem}.', node.span
            ) from None
        return None if isinstance(value, Null) else value

    def flag(self, name: str) -> bool | None:
        value = self.constant(name, BOOL)
        return None if value is None else value is True

    def text(self, name: str) -> str:
        if name in self.attributes and (text := string_literal(self.attributes[name].expression)) is not None:
            return text
        return str(self.constant(name, STRING) or "")


def check_block(block: Block, blocks: Mapping[str, int], attributes: Collection[str] = ()) -> None:
    if block.type not in blocks:
        hint = (
            f' Did you mean to set the argument "{block.type}", with an equals sign?'
            if block.type in attributes
            else did_you_mean(block.type, blocks)
        )
        raise error(
            "Unsupported block type",
            f'Blocks of type "{block.type}" are not expected here.{hint}',
            block.span,
        )
    wanted = blocks[block.type]
    if len(block.labels) != wanted:
        fault = "Missing name" if len(block.labels) < wanted else "Extraneous label"
        count = ("no label", "one label", "two labels")[wanted]
        raise error(f"{fault} for {block.type}", f"A {block.type} block takes {count}.", block.span)
