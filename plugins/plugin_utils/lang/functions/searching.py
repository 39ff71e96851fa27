"""Functions that look through a collection for something."""

from __future__ import annotations

from bisect import bisect_left
from typing import cast

from ..convert import unify
from ..equality import equals
from ..numbers import SizedInt
from ..types import BOOL, DYNAMIC, NUMBER, ListType, Type
from ..values import (
    List,
    Sequential,
    Set,
    Tuple,
    Unknown,
    Value,
    is_wholly_known,
    type_of,
)
from .function import FunctionError, Parameter, converted, function

_ANY_LIST = ListType(DYNAMIC)


@function("alltrue", Parameter("list", ListType(BOOL)), returns=BOOL)
def alltrue(flags: List) -> Value:
    for flag in flags.items:
        if flag is not True:
            return Unknown(BOOL) if isinstance(flag, Unknown) else False
    return True


@function("anytrue", Parameter("list", ListType(BOOL)), returns=BOOL)
def anytrue(flags: List) -> Value:
    if True in flags.items:
        return True
    return False if is_wholly_known(flags) else Unknown(BOOL)


@function("contains", Parameter("list"), Parameter("value"), returns=BOOL)
def contains(haystack: Value, needle: Value) -> Value:
    if not isinstance(haystack, Sequential):
        raise FunctionError("argument must be list, tuple, or set")
    items = haystack.items
    if isinstance(needle, str) and is_wholly_known(haystack):
        # A set of strings is sorted, with any null at the end.
        if isinstance(haystack, Set) and items and isinstance(items[-1], str):
            return items[bisect_left(cast(list[str], items), needle, hi=len(items) - 1)] == needle
        return needle in items
    answer: Value = False
    for item in items:
        equal = equals(needle, item)
        if equal is True:
            return True
        if equal is not False:
            answer = Unknown(BOOL)
    return answer


@function("index", Parameter("list"), Parameter("value"), returns=NUMBER)
def index(haystack: Value, needle: Value) -> Value:
    if not isinstance(haystack, List | Tuple):
        raise FunctionError("argument must be a list or tuple")
    if not haystack.items:
        raise FunctionError("cannot search an empty list")
    if isinstance(needle, str) and is_wholly_known(haystack) and needle in haystack.items:
        return SizedInt(haystack.items.index(needle))
    for position, item in enumerate(haystack.items):
        equal = equals(item, needle)
        if equal is not False:
            return SizedInt(position) if equal is True else Unknown(NUMBER)
    raise FunctionError("item not found")


def _key_type(keys: Value, wanted: Value) -> Type:
    common = unify([type_of(keys), type_of(wanted)])
    if common is None:
        raise FunctionError("keys and searchset must be of the same type")
    return common


def _matchkeys_type(values: Value, keys: Value, wanted: Value) -> Type:
    _key_type(keys, wanted)
    return type_of(values)


@function(
    "matchkeys",
    *(Parameter(name, _ANY_LIST) for name in ("values", "keys", "searchset")),
    returns=_matchkeys_type,
)
def matchkeys(values: List, keys: List, wanted: List) -> Value:
    common = _key_type(keys, wanted)
    if len(values.items) != len(keys.items):
        raise FunctionError("length of keys and values should be equal")
    if wanted.items and not all(map(is_wholly_known, (values, keys, wanted))):
        return Unknown(type_of(values))
    chosen = set(cast(List, converted(wanted, common, 2)).items)
    pairs = zip(cast(List, converted(keys, common, 1)).items, values.items, strict=True)
    return values.rebuilt([value for key, value in pairs if key in chosen])
