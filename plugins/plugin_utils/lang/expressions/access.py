"""Attributes, indexes and splats."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TypeAlias

from ..convert import ConversionError, convert
from ..diagnostics import Span, did_you_mean
from ..numbers import Real, SizedInt
from ..syntax.tree import Access, GetAttr, GetIndex, Splat
from ..types import (
    DYNAMIC,
    NUMBER,
    STRING,
    ListType,
    MapType,
    ObjectType,
    Primitive,
    SetType,
    TupleType,
    Type,
)
from ..values import (
    NO_MARKS,
    UNKNOWN,
    Keyed,
    List,
    Marked,
    Marks,
    Null,
    Object,
    Sequential,
    Set,
    Tuple,
    Unknown,
    Value,
    mark,
    refined,
    type_of,
    unmark,
)
from .code import Frame

if TYPE_CHECKING:
    from .compiler import Compiler

Apply: TypeAlias = Callable[[Frame, Value], Value]

_INVALID_INDEX = "Invalid index"
_NO_ELEMENT = "The given key does not identify an element in this collection value"
_UNSUPPORTED = "Unsupported attribute"


def _suggesting(detail: str, name: str, known: Iterable[str], secret: object) -> str | Callable[[], str]:
    return detail if secret else lambda: detail + did_you_mean(name, known)


def get_attr(frame: Frame, value: Value, name: str, span: Span, context: Span) -> Value:
    value, marks = unmark(value)
    if isinstance(value, Keyed) and name in value.items:
        return mark(value.items[name], marks)
    if isinstance(value, Null):
        detail = "This value is null, so it does not have any attributes."
        return frame.fail("Attempt to get attribute from null value", detail, span, context)
    secret = marks or frame.secret
    kind = type_of(value)
    if isinstance(kind, ObjectType):
        if name in kind.attributes:
            return mark(Unknown(kind.attributes[name]), marks)
        detail = f'This object does not have an attribute named "{name}".'
        return frame.fail(_UNSUPPORTED, _suggesting(detail, name, kind.attributes, secret), span, context)
    if isinstance(value, Keyed):
        detail = f'This map does not have an element with the key "{name}".'
        return frame.fail(
            "Missing map element", _suggesting(detail, name, value.items, secret), span, context
        )
    if isinstance(kind, MapType):
        return mark(Unknown(kind.element), marks)
    if kind is DYNAMIC:
        return mark(UNKNOWN, marks)
    if isinstance(kind, Primitive):
        detail = f"Can't access attributes on a primitive-typed value ({kind.name})."
    else:
        one = "" if isinstance(kind, SetType) else f"[0].{name} for one element, or "
        detail = f"This value does not have any attributes. Did you mean {one}[*].{name} for all elements?"
    return frame.fail(_UNSUPPORTED, detail, span, context)


def get_index(frame: Frame, collection: Value, key: Value, span: Span, context: Span) -> Value:
    collection, marks = unmark(collection)
    key, key_marks = unmark(key)
    if isinstance(collection, Null):
        detail = "This value is null, so it does not have any indices."
        return frame.fail("Attempt to index null value", detail, span, context)
    if isinstance(key, Null):
        return frame.fail(_INVALID_INDEX, "Can't use a null value as an indexing key.", span, context)
    kind = type_of(collection)
    if kind is DYNAMIC or type_of(key) is DYNAMIC:
        return mark(UNKNOWN, marks)
    if isinstance(kind, SetType):
        detail = (
            "The elements of a set have no index or key. Use a for expression, or tolist(), to get at them."
        )
        return frame.fail(_INVALID_INDEX, detail, span, context)
    if isinstance(kind, Primitive):
        return frame.fail(_INVALID_INDEX, "This value does not have any indices.", span, context)
    try:
        key = convert(key, STRING if isinstance(kind, MapType | ObjectType) else NUMBER)
    except ConversionError as problem:
        return frame.fail(_INVALID_INDEX, f"{_NO_ELEMENT}: {problem}.", span, context)

    if isinstance(kind, ListType | MapType) and (isinstance(key, Unknown) or isinstance(collection, Unknown)):
        return mark(Unknown(kind.element), marks)
    if isinstance(key, str):
        if isinstance(collection, Keyed) and key in collection.items:
            # As in Terraform, a sensitive key makes a map's element sensitive but not an object's attribute.
            return mark(
                collection.items[key], marks | (NO_MARKS if isinstance(collection, Object) else key_marks)
            )
        if isinstance(kind, ObjectType) and key in kind.attributes:
            return mark(Unknown(kind.attributes[key]), marks)
        known = collection.items if isinstance(collection, Keyed) else ()
        secret = marks or key_marks or frame.secret
        return frame.fail(_INVALID_INDEX, _suggesting(f"{_NO_ELEMENT}.", key, known, secret), span, context)
    if not isinstance(key, int | Real):
        return mark(UNKNOWN, marks)

    types = kind.elements if isinstance(kind, TupleType) else ()
    size = len(collection.items if isinstance(collection, Sequential) else types)
    if key.denominator != 1:
        reason = "indexing a sequence requires a whole number, but the given index has a fractional part"
    elif key < 0:
        reason = "a negative number is not a valid index for a sequence"
    elif key < size:
        item = collection.items[int(key)] if isinstance(collection, Sequential) else Unknown(types[int(key)])
        return mark(item, marks | key_marks)
    elif size:
        reason = "the given index is greater than or equal to the length of the collection"
    else:
        reason = "the collection has no elements"
    return frame.fail(_INVALID_INDEX, f"{_NO_ELEMENT}: {reason}.", span, context)


def _splat(frame: Frame, source: Value, each: Apply, context: Span) -> Value:
    source, marks = unmark(source)
    if isinstance(source, Tuple):
        return mark(Tuple([each(frame, item) for item in source.items]), marks)
    if isinstance(source, List | Set):
        return mark(_splat_collection(frame, source, each, context), marks)
    kind = type_of(source)
    is_sequence = isinstance(kind, ListType | SetType | TupleType)
    if isinstance(source, Null):
        if not is_sequence:
            return mark(Tuple([]), marks)
        return frame.fail("Splat of null value", "A splat cannot be applied to a null sequence.", context)
    if isinstance(source, Unknown):
        return _splat_unknown(frame, source, each, marks)
    # Anything else counts as a sequence of one.
    return mark(Tuple([each(frame, mark(source, marks))]), marks)


def _splat_collection(frame: Frame, source: List | Set, each: Apply, context: Span) -> Value:
    before = len(frame.problems)
    items = [each(frame, item) for item in source.items]
    if not items or len(frame.problems) > before:
        element = type_of(each(frame, Unknown(source.element)))
        return Unknown(ListType(element)) if items else List(element, [])
    element = type_of(items[0])
    if all((other := type_of(item)) is element or other == element for item in items):
        return List(element, items)
    decided: set[Type] = set(map(type_of, items)) - {DYNAMIC}
    if len(decided) == 1:
        element = decided.pop()
        return List(element, [convert(item, element) for item in items])
    detail = "The inner splat gave elements of different types, which no list can hold. Use a for expression."
    return frame.fail("Invalid nested splat expressions", detail, context)


def _splat_unknown(frame: Frame, source: Unknown, each: Apply, marks: Marks) -> Value:
    kind, facts = source.type, source.refinements
    result: Value = UNKNOWN
    if isinstance(kind, ListType | SetType):
        result = refined(ListType(type_of(each(frame, Unknown(kind.element)))), facts._replace(not_null=True))
    elif isinstance(kind, TupleType):
        types = tuple(type_of(each(frame, Unknown(element))) for element in kind.elements)
        result = Unknown(TupleType(types), facts._replace(not_null=True))
    elif kind is not DYNAMIC:
        item = each(frame, mark(source, marks))
        # If it may turn out null, the result may have no item at all.
        result = Tuple([item]) if facts.not_null else UNKNOWN
    return mark(result, marks)


def compile_steps(compiler: Compiler, steps: list[Access], context: Span) -> tuple[Apply, int]:
    """One function that applies all the steps, and what it needs."""
    chain: list[Apply] = []
    needs = position = 0
    while position < len(steps):
        step = steps[position]
        position += 1
        if isinstance(step, GetAttr):
            chain.append(_attribute(step, context))
        elif isinstance(step, GetIndex):
            key = compiler.compile(step.key)
            chain.append(_index(key.run, step.span, context))
            needs |= key.needs
        else:
            end = splat_end(steps, position - 1)
            compiler.descend(step.span)
            each, each_needs = compile_steps(compiler, steps[position:end], context)
            compiler.ascend()
            chain.append(splat_over(each, context))
            needs |= each_needs
            position = end
    if len(chain) == 1:
        return chain[0], needs

    def apply(frame: Frame, value: Value) -> Value:
        for link in chain:
            value = link(frame, value)
        return value

    return apply, needs


def splat_end(steps: list[Access], position: int) -> int:
    """Where the steps that the splat at `position` applies to each item come to an end."""
    marker = steps[position]
    if isinstance(marker, Splat) and marker.dotted:
        for end in range(position + 1, len(steps)):
            step = steps[end]
            if not isinstance(step, GetAttr) and not step.dotted:
                return end
    return len(steps)


def _attribute(step: GetAttr, context: Span) -> Apply:
    name, span = step

    def apply(frame: Frame, value: Value) -> Value:
        if type(value) is Object and (item := value.items.get(name)) is not None:
            return item
        return get_attr(frame, value, name, span, context)

    return apply


def _index(run_key: Callable[[Frame], Value], span: Span, context: Span) -> Apply:
    def apply(frame: Frame, value: Value) -> Value:
        key = run_key(frame)
        if type(key) is int or type(key) is SizedInt:
            if (type(value) is Tuple or type(value) is List) and 0 <= key < len(value.items):
                return value.items[key]
        elif type(key) is str and isinstance(value, Keyed) and (item := value.items.get(key)) is not None:
            return item
        return get_index(frame, value, key, span, context)

    return apply


def splat_over(each: Apply, context: Span) -> Apply:
    def apply(frame: Frame, value: Value) -> Value:
        if not isinstance(value, Marked) or frame.secret:
            return _splat(frame, value, each, context)
        frame.secret = True
        result = _splat(frame, value, each, context)
        frame.secret = False
        return result

    return apply
