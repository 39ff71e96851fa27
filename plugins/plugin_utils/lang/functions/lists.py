"""Functions over lists and tuples."""

from __future__ import annotations

from collections.abc import Iterable
from typing import cast

from ..convert import unify
from ..numbers import Number, SizedInt
from ..types import BOOL, DYNAMIC, NUMBER, STRING, ListType, ObjectType, SetType, TupleType, Type, has_dynamic
from ..values import (
    NO_MARKS,
    NULL,
    UNKNOWN,
    Keyed,
    List,
    Marks,
    Null,
    Refinements,
    Sequential,
    Set,
    Tuple,
    Unknown,
    Value,
    is_wholly_known,
    mark,
    type_of,
    unmark,
)
from .function import FunctionError, Parameter, anything, converted, function, kind_of, whole
from .graphemes import graphemes

_ANY_LIST = ListType(DYNAMIC)
_STRINGS = ListType(STRING)
_MARKED_LIST = Parameter("list", marked=True)


def has_known_length(value: Value) -> bool:
    """Unknown members of a set may turn out equal, and then count once."""
    if isinstance(value, Set):
        return len(value.items) < 2 or is_wholly_known(value)
    return not isinstance(value, Unknown)


def list_of(element: Type, items: list[Value]) -> List:
    """Where nulls or unknown values left the element type open, the other items must agree on it."""
    if not has_dynamic(element) or not (decided := set(map(type_of, items)) - {DYNAMIC}):
        return List(element, items)
    element = decided.pop()
    if decided:
        raise FunctionError("all elements must be of the same type")
    return List(element, [converted(item, element, None) for item in items])


def _between(least: Number | None, most: Number | None) -> Value:
    least = least or 0
    return least if least == most else Unknown(NUMBER, Refinements(minimum=least, maximum=most))


@function("length", Parameter("value", unknown=True, untyped=True, marked=True), returns=NUMBER)
def length(value: Value) -> Value:
    if isinstance(value, Sequential | Keyed):
        return SizedInt(len(value.items)) if has_known_length(value) else _between(1, len(value.items))
    if isinstance(value, str):
        return SizedInt(len(graphemes(value)))
    value, marks = unmark(value)
    if marks:
        return mark(length(value), marks)
    if not isinstance(value, Unknown) or value.type in (NUMBER, BOOL):
        raise FunctionError("argument must be a string, a collection type, or a structural type")
    if isinstance(value.type, TupleType):
        return SizedInt(len(value.type.elements))
    if isinstance(value.type, ObjectType):
        return SizedInt(len(value.type.attributes))
    if value.type is STRING:
        return _between(len(graphemes(value.refinements.prefix)), None)
    if value.type is DYNAMIC:
        return Unknown(NUMBER)
    return _between(value.refinements.minimum, value.refinements.maximum)


def _wrapped(position: Number, size: int) -> int:
    if not size:
        raise FunctionError("cannot use element function with an empty list")
    return whole(position) % size


def _element_type(sequence: Value, position: Number | Unknown) -> Type:
    match type_of(sequence):
        case ListType(item):
            return item
        case TupleType(items):
            return DYNAMIC if isinstance(position, Unknown) else items[_wrapped(position, len(items))]
    raise FunctionError(f"cannot read elements from {kind_of(sequence)}")


@function("element", _MARKED_LIST, Parameter("index", NUMBER), returns=_element_type, nullable=True)
def element(sequence: Value, position: Number) -> Value:
    sequence, marks = unmark(sequence)
    if not isinstance(sequence, List | Tuple):
        raise FunctionError(f"cannot read elements from {kind_of(sequence)}")
    return mark(sequence.items[_wrapped(position, len(sequence.items))], marks)


@function(
    "chunklist",
    Parameter("list", _ANY_LIST, marked=True),
    Parameter("size", NUMBER),
    returns=lambda items, _: ListType(type_of(items)),
)
def chunklist(source: Value, size: Number) -> Value:
    source, marks = unmark(source)
    assert isinstance(source, List)
    if whole(size) < 0:
        raise FunctionError("the size argument must be positive")
    items = source.items
    step = whole(size) or len(items) or 1
    chunks: list[Value] = [source.rebuilt(items[n : n + step]) for n in range(0, len(items), step)]
    return mark(List(type_of(source), chunks), marks)


@function("coalescelist", variadic=anything("vals"), returns=DYNAMIC)
def coalescelist(*candidates: Value) -> Value:
    if not candidates:
        raise FunctionError("at least one argument is required")
    for candidate in candidates:
        if isinstance(candidate, Unknown):
            break
        if not isinstance(type_of(candidate), ListType | TupleType):
            raise FunctionError("coalescelist arguments must be lists or tuples")
    for candidate in candidates:
        if isinstance(candidate, Unknown):
            return UNKNOWN
        if isinstance(candidate, Sequential) and candidate.items:
            return candidate
    raise FunctionError("no non-null arguments")


@function("compact", Parameter("list", _STRINGS), returns=_STRINGS)
def compact(texts: List) -> Value:
    if not is_wholly_known(texts):
        return Unknown(_STRINGS)
    return List(STRING, [text for text in texts.items if isinstance(text, str) and text])


def _common_list_type(sequences: Iterable[Value]) -> Type | None:
    types = [type_of(sequence) for sequence in sequences]
    return unify(types) if all(isinstance(found, ListType) for found in types) else None


def _not_a_sequence(value: Value, position: int) -> FunctionError:
    return FunctionError(f"all arguments must be lists or tuples; got {kind_of(value)}", position)


def _concat_type(*sequences: Value) -> Type:
    if common := _common_list_type(sequences):
        return common
    elements: list[Type] = []
    for position, sequence in enumerate(sequences):
        found = type_of(sequence)
        if isinstance(found, TupleType):
            elements += found.elements
        elif not isinstance(found, ListType):
            raise _not_a_sequence(sequence, position)
        elif isinstance(bare := unmark(sequence)[0], List):
            elements += [found.element] * len(bare.items)
        else:
            return DYNAMIC
    return TupleType(tuple(elements))


@function("concat", variadic=Parameter("seqs", marked=True), returns=_concat_type)
def concat(*sequences: Value) -> Value:
    if not sequences:
        raise FunctionError("at least one argument is required")
    common = None if Tuple in map(type, sequences) else _common_list_type(sequences)
    items: list[Value] = []
    marks = NO_MARKS
    for position, sequence in enumerate(sequences):
        sequence, found = unmark(converted(sequence, common, position) if common else sequence)
        if not isinstance(sequence, List | Tuple):
            raise _not_a_sequence(sequence, position)
        items += sequence.items
        marks |= found
    if not isinstance(common, ListType):
        return mark(Tuple(items), marks)
    return mark(list_of(common.element, items), marks)


@function("distinct", Parameter("list", _ANY_LIST), returns=type_of)
def distinct(source: List) -> Value:
    if not is_wholly_known(source):
        return Unknown(type_of(source))
    return source.rebuilt(list(dict.fromkeys(source.items)))


def _flatten_into(flat: list[Value], marks: list[Marks], sequence: List | Set | Tuple) -> bool:
    """Returns whether it is certain how many items there are."""
    if not has_known_length(sequence):
        return False
    certain = True
    for item in sequence.items:
        bare, found = unmark(item)
        if isinstance(bare, Sequential):
            certain &= _flatten_into(flat, marks, bare)
        elif isinstance(bare, Unknown) and (
            bare.type is DYNAMIC or isinstance(bare.type, ListType | SetType | TupleType)
        ):
            certain = False
        else:
            flat.append(item)
            continue
        if found:
            marks.append(found)
    return certain


@function("flatten", _MARKED_LIST, returns=DYNAMIC)
def flatten(nested: Value) -> Value:
    nested, outer = unmark(nested)
    if not isinstance(nested, Sequential):
        raise FunctionError("can only flatten lists, sets and tuples")
    flat: list[Value] = []
    marks: list[Marks] = []
    certain = _flatten_into(flat, marks, nested)
    return mark(Tuple(flat) if certain else UNKNOWN, outer.union(*marks))


@function("list", variadic=anything("vals"), returns=DYNAMIC)
def retired_list(*_: Value) -> Value:
    raise FunctionError('the "list" function was removed after Terraform 0.12; write tolist([ ... ]) instead')


def _not_one() -> FunctionError:
    return FunctionError("must be a list, set, or tuple value with either zero or one elements", 0)


def _one_type(source: Value) -> Type:
    match type_of(source):
        case ListType(item) | SetType(item) | TupleType((item,)):
            return item
        case TupleType(()):
            return DYNAMIC
    raise _not_one()


@function("one", Parameter("list"), returns=_one_type, nullable=True)
def one(source: Value) -> Value:
    if not has_known_length(source):
        return Unknown(_one_type(source))
    if not isinstance(source, Sequential) or len(source.items) > 1:
        raise _not_one()
    if source.items:
        return source.items[0]
    return NULL if isinstance(source, Tuple) else Null(_one_type(source))


def _reversed_type(source: Value) -> Type:
    match type_of(source):
        case ListType(item) | SetType(item):
            return ListType(item)
        case TupleType(items):
            return TupleType(items[::-1])
    raise FunctionError(f"can only reverse list or tuple values, not {kind_of(source)}", 0)


@function("reverse", _MARKED_LIST, returns=_reversed_type)
def reverse(source: Value) -> Value:
    source, marks = unmark(source)
    if isinstance(source, Tuple):
        return mark(Tuple(source.items[::-1]), marks)
    result = _reversed_type(source)
    assert isinstance(result, ListType) and isinstance(source, Sequential)
    return mark(List(result.element, source.items[::-1]), marks)


def _slice_bounds(source: Value, start: Number | Unknown, end: Number | Unknown) -> slice | None:
    """Checks as much as is known. Returns nothing when a bound is unknown."""
    if isinstance(source, List | Tuple):
        size = len(source.items)
    elif isinstance(found := type_of(source), ListType | TupleType):
        size = len(found.elements) if isinstance(found, TupleType) else 2**63
    elif isinstance(found, SetType):
        raise FunctionError(
            "cannot slice a set, whose elements have no indices; convert it to a list first", 0
        )
    else:
        raise FunctionError("must be a list or tuple value", 0)
    for position, name, bound in ((1, "start", start), (2, "end", end)):
        if isinstance(bound, Unknown):
            continue
        if whole(bound, position) < 0:
            raise FunctionError(f"{name} index must not be less than zero", position)
        if whole(bound) > size:
            raise FunctionError(f"{name} index must not be greater than the length of the list", position)
    if isinstance(start, Unknown) or isinstance(end, Unknown):
        return None
    if start > end:
        raise FunctionError("start index must not be greater than end index", 1)
    return slice(whole(start), whole(end))


def _slice_type(source: Value, start: Number | Unknown, end: Number | Unknown) -> Type:
    bounds = _slice_bounds(unmark(source)[0], start, end)
    found = type_of(source)
    if not isinstance(found, TupleType):
        return found
    return TupleType(found.elements[bounds]) if bounds else DYNAMIC


@function(
    "slice",
    _MARKED_LIST,
    Parameter("start_index", NUMBER),
    Parameter("end_index", NUMBER),
    returns=_slice_type,
)
def slice_(source: Value, start: Number, end: Number) -> Value:
    source, marks = unmark(source)
    bounds = _slice_bounds(source, start, end)
    assert isinstance(source, Sequential) and bounds
    return mark(source.rebuilt(source.items[bounds]), marks)


@function("sort", Parameter("list", _STRINGS, unknown=True), returns=_STRINGS)
def sort(texts: List | Unknown) -> Value:
    if isinstance(texts, Unknown):
        return Unknown(_STRINGS, texts.refinements)
    if not is_wholly_known(texts):
        return List(STRING, [Unknown(STRING) for _ in texts.items])
    if Null in map(type, texts.items):
        position = texts.items.index(Null(STRING))
        raise FunctionError(f"given list element {position} is null; a null string cannot be sorted")
    return List(STRING, cast(list[Value], sorted(cast(list[str], texts.items))))
