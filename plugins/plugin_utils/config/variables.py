"""The values of variables: where the root module's come from, and how any is fitted to its declaration."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ..lang.codec import from_python
from ..lang.convert import ConversionError, convert
from ..lang.diagnostics import Diagnostic, GroundworkError, Problems, Span, did_you_mean, error
from ..lang.scope import evaluate_constant
from ..lang.syntax.files import parse_expression
from ..lang.types import BOOL, DYNAMIC, NUMBER, STRING
from ..lang.values import EPHEMERAL, SENSITIVE, Null, Unknown, Value, has_marks, mark, unmark, unmark_deep
from .files import Files
from .model import Module, Variable
from .text import is_utf8


class Text(NamedTuple):
    """A value as `-var` gives it: literal text for a primitive or untyped variable, and HCL for any other."""

    name: str
    text: str


class Given(NamedTuple):
    name: str
    value: Value
    span: Span | None = None


class VariablesFile(NamedTuple):
    # Relative to the root module's folder.
    path: str


Input: TypeAlias = Text | Given | VariablesFile


def python_inputs(values: Mapping[str, object] | None, files: Sequence[str] | None) -> list[Input]:
    """A string is read as `-var` reads it, and any other value keeps its type. The files win."""
    inputs: list[Input] = []
    for name, value in (values or {}).items():
        try:
            inputs.append(Text(name, value) if isinstance(value, str) else Given(name, from_python(value)))
        except ValueError as problem:
            raise error("Invalid value for input variable", f"{name}: {problem}.") from None
    return [*inputs, *map(VariablesFile, files or ())]


class _Everything:
    def __contains__(self, name: object) -> bool:
        return True


def collect_values(
    module: Module,
    folder: Path,
    environment: Mapping[str, str],
    inputs: Sequence[Input],
    warnings: list[Diagnostic],
    *,
    automatic: bool = True,
) -> dict[str, Given]:
    """Later sources win: TF_VAR_*, terraform.tfvars, *.auto.tfvars, then `inputs` in order."""
    chosen: dict[str, Text | Given] = {
        name: Text(name, environment[f"TF_VAR_{name}"])
        for name in module.variables
        if f"TF_VAR_{name}" in environment
    }
    problems = Problems()
    for source in [*(_automatic_files(folder) if automatic else ()), *inputs]:
        with problems:
            for item in _read_file(folder, source.path) if isinstance(source, VariablesFile) else [source]:
                if item.name in module.variables:
                    chosen[item.name] = item
                    continue
                hint = did_you_mean(item.name, module.variables)
                detail = f'The root module has no variable "{item.name}".{hint}'
                if not isinstance(source, VariablesFile):
                    raise error("Value for undeclared variable", detail)
                # With no span: the line may hold a secret.
                warnings.append(
                    Diagnostic("Value for undeclared variable", f"{source.path}: {detail}", warning=True)
                )
    given = {}
    for name, item in chosen.items():
        with problems:
            given[name] = parse_text(module.variables[name], item.text) if isinstance(item, Text) else item
    problems.check()
    return given


def _automatic_files(folder: Path) -> list[VariablesFile]:
    names = ["terraform.tfvars", "terraform.tfvars.json"]
    names += sorted(path.name for suffix in ("", ".json") for path in folder.glob(f"*.auto.tfvars{suffix}"))
    return [VariablesFile(name) for name in names if (folder / name).is_file()]


def _read_file(folder: Path, name: str) -> Iterator[Given]:
    if not (folder / name).exists():
        raise error("Failed to read variables file", f"{name} does not exist.")
    body = Files(folder).parse(name).content({}, literal=_Everything())
    for block in body.blocks:
        raise error(
            "Unexpected block", "A variables file holds only lines of the form name = value.", block.span
        )
    for key, attribute in body.attributes.items():
        yield Given(key, evaluate_constant(attribute.expression), attribute.expression.span)


def parse_text(variable: Variable, text: str) -> Given:
    if not is_utf8(text):
        raise error("Invalid value for input variable", f"The text for var.{variable.name} is not UTF-8.")
    if variable.type in (None, STRING, NUMBER, BOOL):
        return Given(variable.name, text)
    try:
        return Given(
            variable.name, evaluate_constant(parse_expression(text, f"<value for var.{variable.name}>"))
        )
    except GroundworkError:
        if variable.sensitive:
            detail = f"The text given for var.{variable.name} is not a valid constant expression."
            raise error("Invalid value for input variable", detail, variable.span) from None
        raise


def settle_values(
    module: Module, given: Mapping[str, Given], ask: Callable[[Variable], str | None] | None = None
) -> dict[str, Value]:
    """A value for every root variable. `ask` may supply the text of a required one."""
    values = {}
    problems = Problems()
    for name, variable in sorted(module.variables.items()):
        with problems:
            item = given.get(name)
            if item is None and variable.default is None and ask and (text := ask(variable)) is not None:
                item = parse_text(variable, text)
            values[name] = fit(variable, item.value, item.span) if item else fit(variable, None, None)
    problems.check()
    return values


def fit(variable: Variable, value: Value | None, span: Span | None) -> Value:
    """Convert a value to the variable's type and mark it, or take the default."""
    span = span or variable.span
    if value is None or (not variable.nullable and isinstance(unmark(value)[0], Null)):
        if variable.default is None and value is None:
            detail = f'The variable "{variable.name}" is not set, and has no default value.'
            raise error("No value for required variable", detail, span)
        if variable.default is None:
            raise error("Required variable not set", f'The variable "{variable.name}" may not be null.', span)
        return with_marks(variable, variable.default)
    if not variable.ephemeral and has_marks(value) and unmark_deep(value)[1] >= EPHEMERAL:
        detail = f'The variable "{variable.name}" is not declared ephemeral, so it cannot take this value.'
        raise error("Ephemeral value not allowed", detail, span)
    try:
        return with_marks(variable, convert(value, variable.type or DYNAMIC))
    except ConversionError as problem:
        # The path to the fault can spell out a sensitive map's keys.
        cause = "it has the wrong type" if variable.sensitive else str(problem)
        detail = f"The value is not suitable for var.{variable.name}, declared at {variable.span}: {cause}."
        raise error("Invalid value for input variable", detail, span) from None


def with_marks(variable: Variable, value: Value) -> Value:
    if variable.sensitive:
        value = mark(value, SENSITIVE)
    return mark(value, EPHEMERAL) if variable.ephemeral else value


def unknown_value(variable: Variable) -> Value:
    return with_marks(variable, convert(Unknown(), variable.type or DYNAMIC))
