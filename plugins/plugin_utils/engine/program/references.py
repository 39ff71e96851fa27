"""Checks each reference against what is declared, and finds the node that it leads to."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import NamedTuple

from ...config.addresses import DATA, ModulePath
from ...config.model import Repetition
from ...lang.diagnostics import GroundworkError, did_you_mean, error
from ...lang.scope import Reference
from ...lang.static import Attr, Index
from .nodes import CLOSE, ModuleProgram, Node, ResourceNode

_CONSTANTS = {"path": ("module", "root", "cwd"), "terraform": ("workspace", "applying")}


class Place(NamedTuple):
    """What may be referred to from where an expression stands."""

    # "count" or "each", inside a block that repeats.
    iterators: tuple[str, ...] = ()
    has_self: bool = False
    # The check block whose data source is in reach.
    check: str = ""
    on_destroy: bool = False

    @classmethod
    def inside(cls, repetition: Repetition) -> Place:
        return cls(("count",) if repetition.count else ("each",) if repetition.for_each else ())


def node_for(
    reference: Reference, place: Place, path: ModulePath, modules: Mapping[ModulePath, ModuleProgram]
) -> Node | None:
    """None for what is there from the start, such as count.index."""
    program, (kind, *rest) = modules[path], reference.names
    if place.on_destroy and not (
        kind in ("self", "count", *_CONSTANTS) or reference.names == ("each", "key")
    ):
        raise error(
            "Invalid reference from destroy provisioner",
            "It may refer only to self, count.index and each.key, since the rest may be gone when it runs.",
            reference.span,
        )
    if kind in ("self", "count", "each", *_CONSTANTS):
        _check_built_in(reference, place)
        return None
    module = program.module
    if kind == "var" and rest[0] not in module.variables:
        raise _undeclared("input variable", reference, rest[0], module.variables)
    if kind == "local" and rest[0] not in module.locals:
        raise _undeclared("local value", reference, rest[0], module.locals)
    if kind in ("var", "local"):
        return program.nodes[reference.names]
    if kind == "module":
        if rest[0] not in module.calls:
            raise _undeclared("module", reference, rest[0], module.calls)
        return _in_module(reference, modules[(*path, rest[0])], module.calls[rest[0]].repetition)
    if reference.names not in module.resources:
        declared = [".".join(names) for names in module.resources]
        raise _undeclared("resource", reference, ".".join(reference.names), declared)
    # It is missing when its own block had an error, which has been reported.
    node = program.nodes.get(reference.names)
    if isinstance(node, ResourceNode):
        _check_resource(reference, place, node)
    return node


def _undeclared(what: str, reference: Reference, name: str, declared: Collection[str]) -> GroundworkError:
    detail = f'No {what} "{name}" is declared in this module.{did_you_mean(name, declared)}'
    return error(f"Reference to undeclared {what}", detail, reference.span)


def _check_built_in(reference: Reference, place: Place) -> None:
    kind, *rest = reference.names
    if kind == "self":
        if not place.has_self:
            detail = "It is available only in provisioner, connection and postcondition blocks."
            raise error('Invalid "self" reference', detail, reference.span)
        return
    allowed = {**_CONSTANTS, "count": ("index",), "each": ("key", "value")}[kind]
    if rest[0] not in allowed:
        detail = f'"{kind}" has only {", ".join(allowed)}.{did_you_mean(rest[0], allowed)}'
        raise error(f'Invalid "{kind}" attribute', detail, reference.span)
    needed = {"count": "count", "each": "for_each"}.get(kind)
    if needed and kind not in place.iterators:
        detail = f'It is available only inside a block that has "{needed}".'
        raise error(f'Invalid reference to "{kind}"', detail, reference.span)


def _in_module(reference: Reference, child: ModuleProgram, repetition: Repetition) -> Node:
    # An output that is not there is left to evaluation, where try() may catch it.
    output = child.output_named(reference, repetition.expression is not None)
    return child.nodes[("output", output) if output else CLOSE]


def _check_resource(reference: Reference, place: Place, node: ResourceNode) -> None:
    block, name = node.block, ".".join(reference.names)
    if block.check and block.check != place.check:
        detail = f'{name} belongs to check "{block.check}", and can be used only there.'
        raise error("Reference to scoped resource", detail, reference.span)
    steps = reference.steps
    if block.repetition.expression and steps:
        if isinstance(steps[0], Attr) and block.repetition.count:
            detail = (
                f'{name} has "count" set, so name an instance, such as {name}[count.index].{steps[0].name}.'
            )
            raise error("Missing resource instance key", detail, reference.span)
        steps = steps[1:] if isinstance(steps[0], Index) else ()
    attributes = node.kind.schema.type.attributes
    if steps and isinstance(steps[0], Attr) and steps[0].name not in attributes:
        what = "data source" if block.mode == DATA else "resource"
        hint = did_you_mean(steps[0].name, attributes)
        raise error(
            "Unsupported attribute", f'This {what} has no attribute "{steps[0].name}".{hint}', reference.span
        )
