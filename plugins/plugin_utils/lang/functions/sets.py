"""Set algebra."""

from __future__ import annotations

from itertools import chain, product
from math import prod
from typing import cast

from ..convert import unify
from ..sets import make_set
from ..types import DYNAMIC, ListType, SetType, TupleType, Type
from ..values import (
    NO_MARKS,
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
from .function import FunctionError, Parameter, converted, function
from .lists import has_known_length, list_of

MAX_PRODUCT = 1_000_000
_ANY_SET = SetType(DYNAMIC)
_FIRST = Parameter("first_set", _ANY_SET)
_OTHERS = Parameter("other_sets", _ANY_SET)


def _common_type(*sets: Value) -> SetType:
    # What `[]` converts to has no say in the type.
    elements = [
        cast(SetType, type_of(each)).element
        for each in sets
        if not (isinstance(each, Set) and each.element is DYNAMIC and not each.items)
    ]
    common = unify(elements) if elements else DYNAMIC
    if common is None:
        raise FunctionError("given sets must all have compatible element types")
    return SetType(common)


def _alike(sets: tuple[Set, ...]) -> list[Set]:
    common = _common_type(*sets)
    alike = [cast(Set, converted(each, common, position)) for position, each in enumerate(sets)]
    if any(each.element != alike[0].element for each in alike):
        raise FunctionError("given sets must all have compatible element types")
    return alike


@function("setunion", _FIRST, variadic=_OTHERS, returns=_common_type)
def setunion(*sets: Set) -> Value:
    alike = _alike(sets)
    return make_set(alike[0].element, chain.from_iterable(each.items for each in alike))


def _filtered(sets: tuple[Set, ...], keep_shared: bool) -> Value:
    if not all(map(is_wholly_known, sets)):
        return Unknown(_common_type(*sets))
    first, *others = _alike(sets)
    items = first.items
    for other in others:
        members = set(other.items)
        items = [item for item in items if (item in members) is keep_shared]
    return Set(first.element, items)


@function("setintersection", _FIRST, variadic=_OTHERS, returns=_common_type)
def setintersection(*sets: Set) -> Value:
    return _filtered(sets, keep_shared=True)


@function("setsubtract", Parameter("a", _ANY_SET), Parameter("b", _ANY_SET), returns=_common_type)
def setsubtract(*sets: Set) -> Value:
    return _filtered(sets, keep_shared=False)


def _factor_type(factor: Value, position: int) -> Type:
    match type_of(factor):
        case ListType(element) | SetType(element):
            return element
        case TupleType(elements):
            common = unify(list(elements)) if elements else DYNAMIC
            if common is None:
                raise FunctionError("all elements must be of the same type", position)
            return common
    raise FunctionError("a set or a list is required", position)


def _greatest_length(factor: Value) -> int | None:
    if isinstance(factor, Sequential):
        return len(factor.items) if has_known_length(factor) else None
    assert isinstance(factor, Unknown)
    if isinstance(factor.type, TupleType):
        return len(factor.type.elements)
    return cast(int | None, factor.refinements.maximum)


def _unknown_product(result: Type, factors: list[Value]) -> Value:
    lengths = [_greatest_length(factor) for factor in factors]
    if None in lengths:
        return Unknown(result)
    return Unknown(result, Refinements(minimum=0, maximum=prod(cast(list[int], lengths))))


@function("setproduct", variadic=Parameter("sets", unknown=True, marked=True), returns=DYNAMIC)
def setproduct(*arguments: Value) -> Value:
    if len(arguments) < 2:
        raise FunctionError("at least two arguments are required")
    factors = [unmark(argument)[0] for argument in arguments]
    marks = NO_MARKS.union(*(unmark(argument)[1] for argument in arguments))
    row = TupleType(tuple(_factor_type(factor, position) for position, factor in enumerate(factors)))
    ordered = not any(isinstance(type_of(factor), SetType) for factor in factors)
    if not all(map(has_known_length, factors)):
        return mark(_unknown_product(ListType(row) if ordered else SetType(row), factors), marks)
    columns = [cast(Sequential, factor).items for factor in factors]
    if prod(map(len, columns)) > MAX_PRODUCT:
        raise FunctionError(f"the product would have more than the limit of {MAX_PRODUCT} elements")
    rows: list[Value] = []
    if all(columns):
        columns = [
            [converted(item, element, None) for item in column]
            for column, element in zip(columns, row.elements, strict=True)
        ]
        rows = [Tuple(list(combination)) for combination in product(*columns)]
    result = list_of(row, rows)
    return mark(result if ordered else make_set(result.element, result.items), marks)
