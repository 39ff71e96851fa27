"""The blocks that join modules: variables, outputs and module calls."""

from __future__ import annotations

from ..lang.convert import ConversionError, convert
from ..lang.diagnostics import error
from ..lang.expressions import Expression
from ..lang.scope import evaluate_constant
from ..lang.static import map_items, type_constraint
from ..lang.types import DYNAMIC, Type
from ..lang.values import Null
from .arguments import conditions, depends_on, expression, provider_name, repetition
from .layers import Content, Layers
from .model import ModuleCall, Output, Variable

_CALL_ARGUMENTS = ("source", "version", "count", "for_each", "depends_on", "providers")
_RESERVED_NAMES = {*_CALL_ARGUMENTS, "lifecycle", "locals", "provider", "_"}


def _declared_type(content: Content) -> Type | None:
    return type_constraint(content.attributes["type"].expression) if "type" in content.attributes else None


def read_variable(name: str, layers: Layers) -> Variable:
    if name in _RESERVED_NAMES:
        raise error(
            "Invalid variable name", f'"{name}" has a meaning of its own in module blocks.', layers.span
        )
    content = layers.read(
        ("type", "default", "description", "sensitive", "ephemeral", "nullable", "deprecated", "const"),
        {"validation": 0},
        literal=("default", "description"),
    )
    declared, nullable, default = _declared_type(content), content.flag("nullable") is not False, None
    if "default" in content.attributes:
        node = content.attributes["default"].expression
        try:
            default = convert(evaluate_constant(node), declared or DYNAMIC)
        except ConversionError as problem:
            detail = f"The default does not fit the variable's type: {problem}."
            raise error("Invalid default value for variable", detail, node.span) from None
        if isinstance(default, Null) and not nullable:
            raise error("Invalid default value for variable", "It is null, but nullable is false.", node.span)
    content.flag("const")
    validations = conditions(content, "validation")
    for rule in validations:
        if not any(reference.names == ("var", name) for reference in rule.condition.references):
            detail = f"The condition must refer to var.{name}, the variable that it checks."
            raise error("Invalid variable validation condition", detail, rule.condition.span)
    return Variable(
        name,
        layers.span,
        declared,
        default,
        content.text("description"),
        bool(content.flag("sensitive")),
        bool(content.flag("ephemeral")),
        nullable,
        content.text("deprecated"),
        validations,
    )


def read_output(name: str, layers: Layers) -> Output:
    content = layers.read(
        ("type", "description", "sensitive", "ephemeral", "deprecated", "depends_on"),
        {"precondition": 0},
        required=("value",),
        literal=("description",),
    )
    content.text("description")
    return Output(
        name,
        layers.span,
        Expression(content.attributes["value"].expression),
        _declared_type(content),
        bool(content.flag("sensitive")),
        bool(content.flag("ephemeral")),
        content.text("deprecated"),
        depends_on(content),
        conditions(content, "precondition"),
        content.attributes["deprecated"].span if "deprecated" in content.attributes else None,
    )


def read_module_call(name: str, layers: Layers) -> ModuleCall:
    content = layers.content({})
    content.expect(content.attributes, {}, required=("source",))
    for key in ("source", "version"):
        if (found := expression(content, key)) and found.references:
            detail = f"A module's {key} must be written out. Constant variables are not supported here."
            raise error("Variables not allowed", detail, found.references[0].span)
    source, source_span = content.text("source"), content.attributes["source"].span
    if "version" in content.attributes and source.startswith(("./", "../")):
        detail = "Only a module from a registry has versions, and this one is a local folder."
        raise error("Invalid version constraint", detail, content.attributes["version"].span)
    providers = None
    if "providers" in content.attributes:
        node = content.attributes["providers"].expression
        if (items := map_items(node)) is None:
            raise error("Invalid expression", "providers must be a map written out in braces.", node.span)
        providers = {provider_name(inner): provider_name(outer) for inner, outer in items}
    arguments = {
        key: Expression(item.expression)
        for key, item in content.attributes.items()
        if key not in _CALL_ARGUMENTS
    }
    return ModuleCall(
        name, layers.span, source, source_span, arguments, repetition(content), depends_on(content), providers
    )
