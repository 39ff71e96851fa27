"""Arguments and nested blocks that several kinds of block share."""

from __future__ import annotations

from ..lang.diagnostics import error
from ..lang.expressions import Expression
from ..lang.scope import Reference
from ..lang.static import Attr, list_items, string_literal, traversal
from ..lang.syntax.files import parse_expression
from ..lang.syntax.tree import Attribute, Node
from .layers import Content, Layers
from .model import Condition, ProviderName, Repetition


def expression(content: Content, name: str) -> Expression | None:
    return Expression(content.attributes[name].expression) if name in content.attributes else None


def unquoted(node: Node) -> Node:
    """JSON, and configurations older than Terraform 0.12, write references as strings."""
    text = string_literal(node)
    return (
        node if text is None else parse_expression(text, node.span.file, node.span.line, node.span.column + 1)
    )


def static_list(attribute: Attribute | None) -> list[Node]:
    if attribute is None:
        return []
    items = list_items(attribute.expression)
    if items is None:
        raise error(
            "Invalid expression",
            f"{attribute.name} must be a list written out in brackets.",
            attribute.expression.span,
        )
    return [unquoted(item) for item in items]


def depends_on(content: Content) -> list[Reference]:
    references = []
    for node in static_list(content.attributes.get("depends_on")):
        if traversal(node) is None or not Expression(node).references:
            raise error(
                "Invalid expression",
                "A single static reference is required: attributes and constant keys only, with no "
                "calculation, function call or template.",
                node.span,
            )
        # depends_on waits for a whole block, even when it names one instance.
        references.append(Expression(node).references[-1]._replace(selector=None))
    return references


def repetition(content: Content) -> Repetition:
    if "count" in content.attributes and "for_each" in content.attributes:
        raise error(
            'Invalid combination of "count" and "for_each"',
            "A block repeats by one or the other.",
            content.attributes["for_each"].span,
        )
    return Repetition(expression(content, "count"), expression(content, "for_each"))


def conditions(content: Content, type: str) -> list[Condition]:
    found = []
    for block in content.of_type(type):
        rule = Layers.of(block).read(required=("condition", "error_message")).attributes
        condition = Expression(rule["condition"].expression)
        if not condition.references:
            raise error(
                f"Invalid {type} expression",
                "The condition must refer to at least one object, or it would check nothing.",
                condition.span,
            )
        found.append(Condition(condition, Expression(rule["error_message"].expression), block.span))
    return found


def provider_name(node: Node) -> ProviderName:
    match traversal(unquoted(node)):
        case (name, ()):
            return ProviderName(name)
        case (name, (Attr() as alias,)):
            return ProviderName(name, alias.name)
    raise error(
        "Invalid provider configuration reference",
        "Write a provider's name, with a dot and an alias if it has one.",
        node.span,
    )
