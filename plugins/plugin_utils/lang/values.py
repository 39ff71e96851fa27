"""Terraform's values.

Known strings, booleans and whole numbers are Python's own, so test for `bool` before `int`. Nothing here
is changed once built, which lets every instance of a block share one collection and its cached facts.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from .diagnostics import Span
from .limits import MAX_NESTING, MAX_VALUES, TEXT_PER_VALUE, too_deep, too_large
from .numbers import Number, Real
from .types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    ListType,
    MapType,
    ObjectType,
    SetType,
    TupleType,
    Type,
)

Marks: TypeAlias = frozenset[str]
NO_MARKS: Marks = frozenset()
SENSITIVE: Marks = frozenset({"sensitive"})
EPHEMERAL: Marks = frozenset({"ephemeral"})

# Attribute names, map keys and list positions, from the outside in.
ValuePath: TypeAlias = tuple[str | int, ...]


class Null:
    __slots__ = ("type",)

    def __init__(self, type: Type = DYNAMIC) -> None:
        self.type = type

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Null) and self.type == other.type

    def __hash__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return f"Null({self.type})"


class Refinements(NamedTuple):
    """What is already certain about an unknown value. The bounds are of a number or of a length."""

    not_null: bool = False
    prefix: str = ""
    minimum: Number | None = None
    maximum: Number | None = None


UNREFINED = Refinements()


class Unknown:
    """A value that only apply will tell.

    Two unknowns with the same `origin` will turn out equal. It is set on a planned resource's attributes,
    and lasts only while the value is passed along unchanged.
    """

    __slots__ = ("origin", "refinements", "type")

    def __init__(
        self, type: Type = DYNAMIC, refinements: Refinements = UNREFINED, origin: Hashable = None
    ) -> None:
        self.type = type
        self.refinements = refinements
        self.origin = origin

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Unknown) and self.type == other.type

    def __hash__(self) -> int:
        return 1

    def __repr__(self) -> str:
        return f"Unknown({self.type})"


class Marked:
    """A sensitive or ephemeral value. Build it with `mark`, so that it never wraps another."""

    __slots__ = ("marks", "value")

    def __init__(self, value: Value, marks: Marks) -> None:
        self.value = value
        self.marks = marks

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Marked) and self.marks == other.marks and same(self.value, other.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"Marked(..., {sorted(self.marks)})"


_HAS_UNKNOWN = 1
_HAS_MARKS = 2


class _Container:
    __slots__ = ("_depth", "_flags", "_size", "_type", "converted")
    _flags: int | None
    # Worked out along with the flags, and unset until then.
    _depth: int
    _size: int
    _type: Type | None
    # Unset until `convert` leaves its latest target and result here.
    converted: tuple[Type, Value]


class Sequential(_Container):
    """A list, set or tuple."""

    __slots__ = ("items",)
    items: list[Value]

    def rebuilt(self, items: list[Value]) -> Value:
        """The same kind of container around other items."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Sequential)
            and type(self) is type(other)
            and len(self.items) == len(other.items)
            and all(map(same, self.items, other.items))
            and (bool(self.items) or _container_type(self) == _container_type(other))
        )

    def __hash__(self) -> int:
        return hash(tuple(self.items))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.items})"


class Keyed(_Container):
    """A map or object. `items` is in no particular order; Terraform iterates by sorted key."""

    __slots__ = ("items",)
    items: dict[str, Value]

    def rebuilt(self, items: dict[str, Value]) -> Value:
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Keyed)
            and type(self) is type(other)
            and self.items.keys() == other.items.keys()
            and all(same(item, other.items[key]) for key, item in self.items.items())
            and (bool(self.items) or _container_type(self) == _container_type(other))
        )

    def __hash__(self) -> int:
        return hash(frozenset(self.items.items()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.items})"


class Tuple(Sequential):
    __slots__ = ()

    def __init__(self, items: list[Value]) -> None:
        self.items = items
        self._flags = self._type = None

    def rebuilt(self, items: list[Value]) -> Tuple:
        return Tuple(items)


class List(Sequential):
    __slots__ = ("element",)

    def __init__(self, element: Type, items: list[Value]) -> None:
        self.element = element
        self.items = items
        self._flags = self._type = None

    def rebuilt(self, items: list[Value]) -> List:
        return List(self.element, items)


class Set(Sequential):
    """Items are unmarked, distinct and in Terraform's order: build one with `sets.make_set`."""

    __slots__ = ("element",)

    def __init__(self, element: Type, items: list[Value]) -> None:
        self.element = element
        self.items = items
        self._flags = self._type = None

    def rebuilt(self, items: list[Value]) -> Value:
        from .sets import make_set

        return make_set(self.element, items)


class Object(Keyed):
    __slots__ = ()

    def __init__(self, items: dict[str, Value]) -> None:
        self.items = items
        self._flags = self._type = None

    def rebuilt(self, items: dict[str, Value]) -> Object:
        return Object(items)


class Map(Keyed):
    __slots__ = ("element",)

    def __init__(self, element: Type, items: dict[str, Value]) -> None:
        self.element = element
        self.items = items
        self._flags = self._type = None

    def rebuilt(self, items: dict[str, Value]) -> Map:
        return Map(self.element, items)


Value: TypeAlias = str | bool | int | Real | Null | Unknown | Marked | List | Set | Tuple | Map | Object

NULL = Null()
UNKNOWN = Unknown()


def same(a: Value, b: Value) -> bool:
    """Identical in type, content and marks. HCL's `==` is looser about nulls and unknowns."""
    return a is b or (a == b and isinstance(a, bool) is isinstance(b, bool))


def refined(type: Type, facts: Refinements) -> Value:
    """An unknown value, unless the facts leave only one possibility for it or for its length."""
    size = facts.minimum
    if facts.not_null and size is not None and size == facts.maximum:
        if type is NUMBER:
            return size
        if isinstance(type, ListType):
            return List(type.element, [Unknown(type.element)] * int(size))
        if isinstance(type, SetType) and size <= 1:
            return Set(type.element, [Unknown(type.element)] * int(size))
        if isinstance(type, MapType) and size == 0:
            return Map(type.element, {})
    return Unknown(type, facts)


def is_null(value: Value) -> bool:
    """Null, marked or not."""
    return isinstance(value.value if isinstance(value, Marked) else value, Null)


def type_of(value: Value) -> Type:
    if isinstance(value, str):
        return STRING
    if isinstance(value, _Container):
        return _container_type(value)
    if isinstance(value, bool):
        return BOOL
    if isinstance(value, Null | Unknown):
        return value.type
    if isinstance(value, Marked):
        return type_of(value.value)
    return NUMBER


def _container_type(value: _Container) -> Type:
    if value._type is None:
        if isinstance(value, Object):
            value._type = ObjectType({key: type_of(item) for key, item in value.items.items()})
        elif isinstance(value, Tuple):
            value._type = TupleType(tuple(map(type_of, value.items)))
        elif isinstance(value, List):
            value._type = ListType(value.element)
        elif isinstance(value, Set):
            value._type = SetType(value.element)
        else:
            assert isinstance(value, Map)
            value._type = MapType(value.element)
    return value._type


def _flags(value: Value) -> int:
    if isinstance(value, _Container):
        flags = value._flags
        return _survey(value) if flags is None else flags
    if isinstance(value, Unknown):
        return _HAS_UNKNOWN
    if isinstance(value, Marked):
        return _HAS_MARKS | _flags(value.value)
    return 0


def _survey(container: Sequential | Keyed) -> int:
    """One pass for all that is cached. A part that is shared is visited once but counts every time."""
    items = container.items.values() if isinstance(container, Keyed) else container.items
    flags = depth = characters = 0
    size = len(items)
    for item in items:
        if type(item) is str:
            characters += len(item)
        elif not isinstance(item, int):
            if type(item) is Marked:
                flags |= _HAS_MARKS
                item = item.value
            if isinstance(item, _Container):
                flags |= _survey(item) if item._flags is None else item._flags
                size += item._size
                if item._depth > depth:
                    depth = item._depth
            elif type(item) is str:
                characters += len(item)
            elif type(item) is Unknown:
                flags |= _HAS_UNKNOWN
    container._size, container._depth = size + characters // TEXT_PER_VALUE, depth + 1
    container._flags = flags
    return flags


def check_limits(value: Value, span: Span) -> None:
    """Sharing makes a vast value cheap to build. Refuse it before anything prints, compares or stores it."""
    inner = value.value if type(value) is Marked else value
    if isinstance(inner, _Container):
        _flags(inner)
        if inner._depth > MAX_NESTING:
            raise too_deep(span)
        if inner._size > MAX_VALUES:
            raise too_large(span)


def is_wholly_known(value: Value) -> bool:
    return not _flags(value) & _HAS_UNKNOWN


def has_marks(value: Value) -> bool:
    """Whether the value, or anything inside it, is marked."""
    return bool(_flags(value) & _HAS_MARKS)


def mark(value: Value, marks: Marks) -> Value:
    if not marks:
        return value
    if isinstance(value, Marked):
        return Marked(value.value, value.marks | marks)
    return Marked(value, marks)


def unmark(value: Value) -> tuple[Value, Marks]:
    """Take off the outermost marks only."""
    return (value.value, value.marks) if isinstance(value, Marked) else (value, NO_MARKS)


def unmark_deep(value: Value) -> tuple[Value, Marks]:
    if not has_marks(value):
        return value, NO_MARKS
    return _stripped(value), NO_MARKS.union(*(marks for _, marks in marked_paths(value)))


def _stripped(value: Value) -> Value:
    return map_children(unmark(value)[0], _stripped) if has_marks(value) else value


def children(value: Value) -> Iterable[tuple[str | int, Value]]:
    """The items of a container with their keys or positions; nothing for any other value."""
    if isinstance(value, Keyed):
        return value.items.items()
    return enumerate(value.items) if isinstance(value, Sequential) else ()


def map_children(value: Value, change: Callable[[Value], Value]) -> Value:
    if isinstance(value, Keyed):
        return value.rebuilt({key: change(item) for key, item in value.items.items()})
    if isinstance(value, Sequential):
        return value.rebuilt([change(item) for item in value.items])
    return value


def marked_paths(value: Value, path: ValuePath = ()) -> Iterator[tuple[ValuePath, Marks]]:
    if not has_marks(value):
        return
    value, marks = unmark(value)
    if marks:
        yield path, marks
    for key, item in children(value):
        yield from marked_paths(item, (*path, key))


def mark_paths(value: Value, paths: Iterable[ValuePath], marks: Marks = SENSITIVE) -> Value:
    """Mark what each path leads to. A path into a set marks the set; one that leads nowhere is dropped."""
    below: dict[str | int, list[ValuePath]] = {}
    inner, own = unmark(value)
    for path in paths:
        if not path or isinstance(inner, Set):
            own |= marks
        else:
            below.setdefault(path[0], []).append(path[1:])
    if below and isinstance(inner, Keyed):
        inner = inner.rebuilt(
            {k: mark_paths(v, below[k], marks) if k in below else v for k, v in inner.items.items()}
        )
    elif below and isinstance(inner, Sequential):
        inner = inner.rebuilt(
            [mark_paths(v, below[n], marks) if n in below else v for n, v in enumerate(inner.items)]
        )
    return mark(inner, own)
