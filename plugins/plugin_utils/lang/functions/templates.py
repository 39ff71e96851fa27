"""Templates kept in a file or in a string."""

from __future__ import annotations

from dataclasses import replace

from ..diagnostics import GroundworkError
from ..expressions import render_template
from ..syntax.files import parse_template
from ..text import normalize, quote
from ..types import DYNAMIC, STRING
from ..values import Keyed, Unknown, Value, is_null
from .context import FunctionContext
from .files import file
from .function import FunctionError, Parameter, converted, function
from .hcl_format import is_identifier

_VARS = Parameter("vars")


def _entering(context: FunctionContext, name: str) -> FunctionContext:
    if context.template:
        raise FunctionError(f"cannot recursively call {name} from inside another template function")
    return replace(context, template=name)


def _render(context: FunctionContext, text: str, source: str, variables: Value) -> Value:
    if not isinstance(variables, Keyed):
        raise FunctionError("invalid vars value: must be a map", 1)
    for name in variables.items:
        if not is_identifier(name):
            raise FunctionError("invalid template variable name {}: it must be an identifier", 1, quote(name))
    try:
        result = render_template(parse_template(text, source), variables.items, context)
    except GroundworkError as problem:
        first = problem.diagnostics[0]
        argument = 1 if first.summary == "Unknown variable" else None
        # The line and the kind of mistake are told even when a variable is a secret.
        summary = first.summary.replace("{", "{{").replace("}", "}}")
        message = f"{{}}:{first.span.line if first.span else 1}: {summary}: {{}}"
        raise FunctionError(message, argument, source, first.detail.removesuffix(".")) from None
    if is_null(result):
        raise FunctionError("the result of the template is null")
    return result


@function("templatefile", Parameter("path", STRING), _VARS, returns=DYNAMIC, nullable=True, contextual=True)
def templatefile(context: FunctionContext, path: str, variables: Value) -> Value:
    inside = _entering(context, "templatefile")
    return _render(inside, normalize(file(context, path)), path, variables)


@function(
    "templatestring",
    Parameter("template", unknown=True, untyped=True, syntax="reference"),
    _VARS,
    returns=STRING,
    contextual=True,
)
def templatestring(context: FunctionContext, text: Value, variables: Value) -> Value:
    inside = _entering(context, "templatestring")
    if isinstance(text, Unknown):
        return Unknown(STRING)
    if not isinstance(text, str):
        raise FunctionError("invalid template value: a string is required", 0)
    return converted(_render(inside, text, "<templatestring argument>", variables), STRING, None)
