"""The wrapper around every function: arity, conversion, null, unknown values and marks.

A body sees known, unmarked, non-null arguments of the declared types unless a parameter asks for more.
Only the outside of an argument is sure to be known: its items may still be unknown or null.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from ..convert import ConversionError, convert, type_name
from ..limits import MAX_TEXT
from ..numbers import Number, SizedInt, format_number
from ..text import normalize
from ..types import BOOL, DYNAMIC, NUMBER, STRING, ListType, Type
from ..values import (
    NO_MARKS,
    UNKNOWN,
    List,
    Map,
    Marked,
    Null,
    Object,
    Set,
    Tuple,
    Unknown,
    Value,
    children,
    has_marks,
    is_wholly_known,
    mark,
    refined,
    type_of,
    unmark,
    unmark_deep,
)
from .context import FunctionContext

_LONGEST_SHOWN = 400


def _shortened(shown: str | Number | Exception) -> str:
    text = str(shown) if isinstance(shown, str | Exception) else format_number(shown)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


class FunctionError(Exception):
    """A call that cannot succeed. `argument` is the position at fault, if there is one.

    Whatever comes from an argument goes in `shown`, with a `{}` for each in the message, so that it can be
    left out when the call involves a secret.
    """

    def __init__(self, message: str, argument: int | None = None, *shown: str | Number | Exception) -> None:
        self.argument = argument
        self.message = message.format(*map(_shortened, shown)) if shown else message
        self._discreet = message.format(*["(sensitive value)"] * len(shown)) if shown else message
        super().__init__(self.message)

    def within(self, place: str) -> FunctionError:
        """The same problem, as that of a larger call."""
        problem = FunctionError(f"{place}: {self.message}")
        problem._discreet = f"{place}: {self._discreet}"
        return problem

    def without_values(self) -> FunctionError:
        return FunctionError(self._discreet, self.argument)


class ArityError(FunctionError):
    """Too few arguments, or too many: then `argument` is the first spare one."""


@dataclass(slots=True)
class Parameter:
    name: str
    type: Type = DYNAMIC
    # What the body deals with itself. `untyped` is an unknown value whose type is unknown too.
    null: bool = False
    unknown: bool = False
    untyped: bool = False
    marked: bool = False
    # "type": the caller reads the argument as a type constraint and passes a null of that type.
    # "reference": the caller refuses anything but a reference, with any indexes and attributes after it.
    syntax: Literal["type", "reference"] | None = None
    # Values of these classes need no checking at all.
    ready: frozenset[object] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        ready: set[object] = {
            kind
            for kind, fits in ((str, STRING), (int, NUMBER), (SizedInt, NUMBER), (bool, BOOL))
            if self.type in (fits, DYNAMIC)
        }
        if self.type is DYNAMIC and self.marked:
            ready |= {List, Set, Tuple, Map, Object}
        self.ready = frozenset(ready)


@dataclass(slots=True)
class Function:
    name: str
    body: Callable[..., Value]
    parameters: tuple[Parameter, ...]
    variadic: Parameter | None
    # Worked out only when an unknown argument keeps the body from running.
    returns: Type | Callable[..., Type]
    # Whether an unknown result might turn out null.
    nullable: bool
    # Whether the body takes the context before its arguments.
    contextual: bool
    # Whether two calls with the same arguments can differ.
    impure: bool

    def call(self, arguments: list[Value], context: FunctionContext) -> Value:
        parameters = self.parameters
        if len(arguments) != len(parameters):
            parameters = self._parameters_for(len(arguments))
        try:
            for position, argument in enumerate(arguments):
                if type(argument) not in parameters[position].ready:
                    return self._check_and_run(parameters, arguments, context)
            return self._run(arguments, context)
        except FunctionError as problem:
            raise (problem.without_values() if any(map(has_marks, arguments)) else problem) from None
        except RecursionError:
            raise FunctionError("the value is nested too deeply") from None

    def parameter(self, position: int) -> Parameter | None:
        return self.parameters[position] if position < len(self.parameters) else self.variadic

    def explain(self, problem: FunctionError) -> tuple[str, str]:
        """The summary and detail of a diagnostic."""
        if isinstance(problem, ArityError):
            amount = "Not enough" if problem.argument is None else "Too many"
            return f"{amount} function arguments", f"{problem}."
        if problem.argument is not None and (parameter := self.parameter(problem.argument)):
            return "Invalid function argument", f'Invalid value for "{parameter.name}" parameter: {problem}.'
        return "Error in function call", f'Call to function "{self.name}" failed: {problem}.'

    def _parameters_for(self, count: int) -> tuple[Parameter, ...]:
        wanted = len(self.parameters)
        if count < wanted:
            least = "at least " if self.variadic else ""
            raise ArityError(
                f'Function "{self.name}" expects {least}{wanted} argument(s).'
                f' Missing value for "{self.parameters[count].name}"'
            )
        if self.variadic is None:
            raise ArityError(f'Function "{self.name}" expects only {wanted} argument(s)', wanted)
        return self.parameters + (self.variadic,) * (count - wanted)

    def _check_and_run(
        self, parameters: tuple[Parameter, ...], arguments: list[Value], context: FunctionContext
    ) -> Value:
        arguments = list(arguments)
        marks = NO_MARKS
        unknown = untyped = False
        for position, argument in enumerate(arguments):
            parameter = parameters[position]
            if type(argument) in parameter.ready:
                continue
            if parameter.type is not DYNAMIC:
                argument = converted(argument, parameter.type, position)
            if not parameter.marked and has_marks(argument):
                argument, found = unmark_deep(argument)
                marks |= found
            arguments[position] = argument
            bare = argument.value if isinstance(argument, Marked) else argument
            if isinstance(bare, Unknown):
                unknown = unknown or not parameter.unknown
                untyped = untyped or (bare.type is DYNAMIC and not parameter.untyped)
            elif isinstance(bare, Null) and not parameter.null and not untyped:
                raise FunctionError("argument must not be null", position)
        if untyped:
            return mark(UNKNOWN, marks)
        if unknown:
            returns = self.returns(*arguments) if callable(self.returns) else self.returns
            return mark(self._refined(Unknown(returns)), marks)
        return mark(self._run(arguments, context), marks)

    def _run(self, arguments: list[Value], context: FunctionContext) -> Value:
        result = self.body(context, *arguments) if self.contextual else self.body(*arguments)
        if type(result) is str:
            return result if result.isascii() else normalize(result)
        return self._refined(result) if isinstance(result, Unknown | Marked) else result

    def _refined(self, result: Value) -> Value:
        if isinstance(result, Marked):
            return mark(self._refined(result.value), result.marks)
        if isinstance(result, Unknown) and result.type is not DYNAMIC and not self.nullable:
            return refined(result.type, result.refinements._replace(not_null=True))
        return result


DEFINED: dict[str, Function] = {}
_Body = TypeVar("_Body", bound=Callable[..., Value])


def function(
    name: str,
    *parameters: Parameter,
    variadic: Parameter | None = None,
    returns: Type | Callable[..., Type],
    nullable: bool = False,
    contextual: bool = False,
    impure: bool = False,
) -> Callable[[_Body], _Body]:
    """Define a built-in function with the decorated body."""

    def define(body: _Body) -> _Body:
        DEFINED[name] = Function(name, body, parameters, variadic, returns, nullable, contextual, impure)
        return body

    return define


def strings(*names: str) -> list[Parameter]:
    return [Parameter(name, STRING) for name in names]


def anything(name: str, *, marked: bool = False) -> Parameter:
    """A parameter that takes null and unknown values of any type."""
    return Parameter(name, null=True, unknown=True, untyped=True, marked=marked)


def converted(value: Value, wanted: Type, argument: int | None) -> Value:
    try:
        result = convert(value, wanted)
        _refuse_retyped_set(value, result)
        return result
    except ConversionError as problem:
        if has_marks(value):
            raise FunctionError(
                f"cannot convert this sensitive {kind_of(value)} to {type_name(wanted)}", argument
            ) from None
        raise FunctionError("{}", argument, problem) from None


def _refuse_retyped_set(given: Value, result: Value) -> None:
    """Terraform makes a list of a partly unknown set without converting the items, which no call accepts."""
    if result is given or is_wholly_known(given):
        return
    given, result = unmark(given)[0], unmark(result)[0]
    if isinstance(given, Set) and isinstance(result, Unknown) and result.type != ListType(given.element):
        raise ConversionError(
            f"a partly unknown {kind_of(given)} cannot become a {kind_of(result)};"
            " convert its elements before making the set"
        )
    results = dict(children(result))
    for key, item in children(given):
        _refuse_retyped_set(item, results.get(key, item))


def kind_of(value: Value) -> str:
    return type_name(type_of(value))


def whole(number: Number, argument: int | None = None) -> int:
    """A count or position, which Terraform holds in 64 bits."""
    if number.denominator != 1 or not -(2**63) <= number < 2**63:
        raise FunctionError(f"value must be a whole number, between {-(2**63)} and {2**63 - 1}", argument)
    return number.numerator


def check_text_size(size: int, argument: int | None = None) -> None:
    if size > MAX_TEXT:
        raise FunctionError(f"the result would be longer than the limit of {MAX_TEXT} characters", argument)
