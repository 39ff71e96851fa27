"""A block's arguments and nested blocks, compiled once against a schema and evaluated for each instance."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...config.layers import Layers
from ...lang.convert import ConversionError, convert, type_name
from ...lang.diagnostics import GroundworkError, Problems, Span, did_you_mean, error
from ...lang.expressions import Expression
from ...lang.scope import Reference
from ...lang.sets import make_set
from ...lang.static import keyword
from ...lang.syntax.tree import Block
from ...lang.types import DYNAMIC
from ...lang.values import (
    EPHEMERAL,
    NO_MARKS,
    UNKNOWN,
    Keyed,
    List,
    Marks,
    Null,
    Object,
    Sequential,
    Set,
    Unknown,
    Value,
    ValuePath,
    children,
    is_wholly_known,
    mark,
    marked_paths,
    type_of,
    unmark,
)
from ...providers.schema import Body, NestedBlock

if TYPE_CHECKING:
    from ..walk.scope import Scope


class CompiledBody:
    def __init__(self, layers: Layers | None, schema: Body, bound: frozenset[str] = frozenset()) -> None:
        """With no layers, it stands for a block that was not written."""
        self.span = layers.span if layers else None
        self.schema = schema
        self._unset: dict[str, Value] = {name: Null(item.type) for name, item in schema.attributes.items()}
        self._arguments: dict[str, Expression] = {}
        self._nested: dict[str, list[CompiledBody | _Dynamic]] = {name: [] for name in schema.blocks}
        self.references: list[Reference] = []
        if layers:
            self._compile(layers, bound)

    def _compile(self, layers: Layers, bound: frozenset[str]) -> None:
        attributes = self.schema.attributes
        block_types = {"dynamic": 1, **dict.fromkeys(self.schema.blocks, 0)}
        content = layers.content(block_types)
        problems = Problems()
        with problems:
            content.expect(
                attributes, block_types, [name for name, item in attributes.items() if item.required]
            )
        for name, given in content.attributes.items():
            if name in attributes and not (attributes[name].optional or attributes[name].required):
                problems.add(
                    "Invalid use of a read-only attribute", f'The provider sets "{name}".', given.span
                )
            with problems:
                self._arguments[name] = Expression(given.expression, bound)
                self.references += self._arguments[name].references
        for block in content.blocks:
            if block_types.get(block.type) == len(block.labels):
                with problems:
                    self._add_block(block, bound)
        problems.check()

    def _add_block(self, block: Block, bound: frozenset[str]) -> None:
        name, known = block.labels[0] if block.labels else block.type, self.schema.blocks
        if name not in known:
            detail = f'Blocks of type "{name}" are not expected here.{did_you_mean(name, known)}'
            raise error("Unsupported block type", detail, block.span)
        compile = _Dynamic if block.labels else CompiledBody
        nested = compile(Layers.of(block), known[name].body, bound, *block.labels)
        self._nested[name].append(nested)
        self.references += nested.references

    def evaluate(self, scope: Scope) -> Object:
        items = self._unset.copy()
        problems = Problems()
        for name, expression in self._arguments.items():
            attribute = self.schema.attributes[name]
            try:
                value = items[name] = convert(expression.evaluate(scope), attribute.type)
            except GroundworkError as problem:
                problems.diagnostics += problem.diagnostics
            except ConversionError as problem:
                detail = f'Inappropriate value for attribute "{name}": {problem}.'
                problems.add("Incorrect attribute value type", detail, expression.span)
            else:
                if attribute.required and isinstance(unmark(value)[0], Null):
                    detail = f'The argument "{name}" is required, but it is null.'
                    problems.add("Missing required argument", detail, expression.span)
        for name, written in self._nested.items():
            with problems:
                items[name] = self._blocks(name, self.schema.blocks[name], written, scope)
        problems.check()
        return Object(items)

    def _blocks(
        self, name: str, schema: NestedBlock, written: list[CompiledBody | _Dynamic], scope: Scope
    ) -> Value:
        values: list[Value] = []
        marks, known = NO_MARKS, True
        for block in written:
            if isinstance(block, CompiledBody):
                values.append(block.evaluate(scope))
                continue
            generated, generated_marks = block.generate(scope)
            values += generated or ()
            marks, known = marks | generated_marks, known and generated is not None
        if not known:
            return mark(Unknown(schema.type), marks)
        most = 1 if schema.nesting == "single" else schema.max_items
        if len(values) < schema.min_items:
            detail = f'At least {schema.min_items} "{name}" blocks are required.'
            raise error(f"Insufficient {name} blocks", detail, self.span)
        if most is not None and len(values) > most:
            raise error(
                f"Too many {name} blocks",
                f'No more than {most} "{name}" blocks are allowed.',
                written[-1].span,
            )
        if schema.nesting == "single":
            return mark(values[0] if values else Null(schema.type), marks)
        return mark((List if schema.nesting == "list" else make_set)(schema.body.type, values), marks)

    def refuse_ephemeral(self, config: Object) -> None:
        for path, marks in marked_paths(config):
            if marks >= EPHEMERAL:
                detail = f'"{path[0]}" is kept in state, so it cannot take an ephemeral value.'
                raise error("Invalid use of ephemeral value", detail, self.span_of(path))

    def span_of(self, path: ValuePath) -> Span | None:
        """The source of what a path in the evaluated object leads to, as nearly as can be told."""
        name, *rest = path or ("",)
        if name in self._arguments:
            return self._arguments[str(name)].span
        written = self._nested.get(str(name))
        if not written:
            return self.span
        position = rest.pop(0) if rest and isinstance(rest[0], int) else 0
        block = written[min(int(position), len(written) - 1)]
        return (block if isinstance(block, CompiledBody) else block.content).span_of(tuple(rest))

    def locate(self, problem: GroundworkError) -> GroundworkError:
        """Give a provider's complaints the place of the arguments that they name."""
        return GroundworkError(
            *(
                replace(d, span=self.span_of(d.attribute)) if d.attribute and not d.span else d
                for d in problem.diagnostics
            )
        )


class _Dynamic:
    def __init__(self, layers: Layers, schema: Body, bound: frozenset[str], name: str = "") -> None:
        self.span = layers.span
        content = layers.read(("iterator", "labels"), {"content": 0}, required=("for_each",))
        if "iterator" in content.attributes:
            node = content.attributes["iterator"].expression
            name = keyword(node) or ""
            if not name:
                raise error("Invalid dynamic iterator name", "It must be a single name.", node.span)
        body = content.single("content")
        if body is None:
            raise error("Missing dynamic content block", "A dynamic block needs a content block.", self.span)
        self._iterator = name
        self._for_each = Expression(content.attributes["for_each"].expression, bound)
        self.content = CompiledBody(body, schema, bound | {name})
        self.references = [*self._for_each.references, *self.content.references]

    def generate(self, scope: Scope) -> tuple[list[Value] | None, Marks]:
        """The blocks, or None while it is unknown how many there are."""
        source, marks = unmark(self._for_each.evaluate(scope))
        if isinstance(source, Unknown) or (isinstance(source, Set) and not is_wholly_known(source)):
            self._block(scope, UNKNOWN, UNKNOWN)
            return None, marks
        if not isinstance(source, Keyed | Sequential):
            found = (
                "null"
                if isinstance(source, Null) or type_of(source) is DYNAMIC
                else type_name(type_of(source))
            )
            detail = f"It must be a collection, but it is {found}."
            raise error("Invalid dynamic for_each value", detail, self._for_each.span)
        items = sorted(children(source), key=lambda item: item[0])
        return [
            self._block(scope, value if isinstance(source, Set) else key, value) for key, value in items
        ], marks

    def _block(self, scope: Scope, key: Value, value: Value) -> Value:
        return self.content.evaluate(scope.binding(self._iterator, Object({"key": key, "value": value})))
