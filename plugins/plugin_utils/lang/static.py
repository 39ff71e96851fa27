"""Reading an expression's form without evaluating it. A JSON string counts as the expression it spells."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from .convert import ConversionError, convert
from .diagnostics import GroundworkError, did_you_mean, error
from .scope import evaluate_constant
from .syntax.files import parse_expression
from .syntax.tree import (
    Access,
    Call,
    GetAttr,
    GetIndex,
    JsonString,
    Literal,
    Node,
    ObjectOf,
    Traversal,
    TupleOf,
    Variable,
)
from .types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    CollectionType,
    ListType,
    MapType,
    ObjectType,
    SetType,
    TupleType,
    Type,
)
from .values import Null, Value


@dataclass(frozen=True, slots=True)
class Attr:
    name: str


@dataclass(frozen=True, slots=True)
class Index:
    key: str | int


Step: TypeAlias = Attr | Index


def _spelled(node: Node) -> Node:
    if not isinstance(node, JsonString):
        return node
    try:
        return parse_expression(node.text, node.span.file, node.span.line, node.span.column + 1)
    except GroundworkError:
        return node


def constant_steps(accesses: Iterable[Access]) -> tuple[Step, ...]:
    """The steps before the first splat or computed key."""
    steps: list[Step] = []
    for access in accesses:
        if isinstance(access, GetAttr):
            steps.append(Attr(access.name))
        elif (
            isinstance(access, GetIndex)
            and isinstance(access.key, Literal)
            and isinstance(key := access.key.value, str | int)
            and not isinstance(key, bool)
        ):
            steps.append(Index(key))
        else:
            break
    return tuple(steps)


def traversal(node: Node) -> tuple[str, tuple[Step, ...]] | None:
    """The root name and steps of `a.b[0]["c"]`."""
    node = _spelled(node)
    if isinstance(node, Traversal) and (root := keyword(node.source)):
        steps = constant_steps(node.steps)
        return (root, steps) if len(steps) == len(node.steps) else None
    name = keyword(node)
    return (name, ()) if name else None


def keyword(node: Node) -> str | None:
    """A bare name, which may be `true`, `false` or `null`."""
    node = _spelled(node)
    if isinstance(node, Literal) and isinstance(node.value, bool | Null):
        return "null" if isinstance(node.value, Null) else str(node.value).lower()
    return node.name if isinstance(node, Variable) else None


def list_items(node: Node) -> list[Node] | None:
    return node.items if isinstance(node, TupleOf) else None


def map_items(node: Node) -> list[tuple[Node, Node]] | None:
    return node.items if isinstance(node, ObjectOf) else None


def string_literal(node: Node) -> str | None:
    """The text of a string that interpolates nothing."""
    if isinstance(node, JsonString):
        return node.text
    return node.value if isinstance(node, Literal) and isinstance(node.value, str) else None


_INVALID = "Invalid type specification"
_PRIMITIVES = {"string": STRING, "number": NUMBER, "bool": BOOL, "any": DYNAMIC}
_COLLECTIONS: dict[str, type[CollectionType]] = {"list": ListType, "set": SetType, "map": MapType}
_ARGUMENTS = {
    **dict.fromkeys(_COLLECTIONS, "the element type"),
    "object": "the attribute types as a map",
    "tuple": "the element types as a list",
}


def type_constraint(node: Node) -> Type:
    """The type that a variable's `type` argument spells. A bare `list` or `map` holds `any`."""
    node = _spelled(node)
    if isinstance(node, Variable) and node.name in ("list", "map"):
        return _COLLECTIONS[node.name](DYNAMIC)
    if isinstance(node, Literal) and node.value in ("string", "list", "map"):
        modern = "string" if node.value == "string" else f"{node.value}(string)"
        raise error(
            "Invalid quoted type constraints",
            f"Types were quoted in Terraform 0.11 and earlier. Write {modern} without quotes.",
            node.span,
        )
    return _type(node)


def _type(node: Node) -> Type:
    if not isinstance(node, Variable | Call):
        detail = "A type is a keyword (bool, number, string, any) or a constructor call, like list(string)."
        raise error(_INVALID, detail, node.span)
    name = node.name
    if name in _PRIMITIVES:
        if isinstance(node, Call):
            raise error(_INVALID, f'The type keyword "{name}" takes no arguments.', node.span)
        return _PRIMITIVES[name]
    if name == "optional":
        raise error(_INVALID, 'The keyword "optional" only marks an attribute of an object type.', node.span)
    if name not in _ARGUMENTS:
        hint = did_you_mean(name, [*_PRIMITIVES, *_ARGUMENTS])
        raise error(_INVALID, f'The keyword "{name}" is not a valid type specification.{hint}', node.span)
    if isinstance(node, Call) and len(node.arguments) == 1:
        argument = node.arguments[0]
        if name in _COLLECTIONS:
            return _COLLECTIONS[name](_type(argument))
        if name == "tuple" and isinstance(argument, TupleOf):
            return TupleType(tuple(map(_type, argument.items)))
        if name == "object" and isinstance(argument, ObjectOf):
            return _object_type(argument)
    raise error(
        _INVALID, f"The {name} type constructor requires one argument: {_ARGUMENTS[name]}.", node.span
    )


def _object_type(node: ObjectOf) -> ObjectType:
    attributes: dict[str, Type] = {}
    optional: set[str] = set()
    defaults: dict[str, Value] = {}
    for key, spec in node.items:
        name = keyword(key)
        if name is None:
            raise error(_INVALID, "Object constructor map keys must be attribute names.", key.span)
        if name in attributes:
            raise error(_INVALID, "Object constructor map keys must be unique.", key.span)
        if not isinstance(spec, Call) or spec.name != "optional":
            attributes[name] = _type(spec)
            continue
        if len(spec.arguments) not in (1, 2):
            raise error(
                _INVALID, "optional takes the attribute's type, and then at most a default.", spec.span
            )
        optional.add(name)
        attributes[name] = _type(spec.arguments[0])
        for default in spec.arguments[1:]:
            try:
                defaults[name] = convert(evaluate_constant(default), attributes[name])
            except ConversionError as problem:
                raise error(
                    "Invalid default value for optional attribute",
                    f"This default value is not compatible with the attribute's type constraint: {problem}.",
                    default.span,
                ) from None
    return ObjectType(attributes, frozenset(optional), defaults)
