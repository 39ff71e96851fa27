"""The blocks that rewrite state: moved, removed and import."""

from __future__ import annotations

from ..lang.diagnostics import error
from ..lang.expressions import Expression
from ..lang.static import Attr, traversal
from ..lang.syntax.tree import GetAttr, GetIndex, Node, Traversal, Variable
from .addresses import MANAGED, Key, Target
from .arguments import expression, provider_name, unquoted
from .layers import Layers
from .model import Import, Moved, Removed
from .resources import PROVISIONING_BLOCKS, read_provisioners

_NOT_AN_ADDRESS = "A module or resource address is required, such as module.db or vcd_vm.web[0]."


def _target(node: Node) -> Target:
    found = traversal(node)
    steps: list[tuple[str, Key]] = [(found[0], None)] if found else []
    for step in found[1] if found else ():
        if isinstance(step, Attr):
            steps.append((step.name, None))
        elif steps[-1][1] is None:
            steps[-1] = (steps[-1][0], step.key)
        else:
            raise error("Invalid address", _NOT_AN_ADDRESS, node.span)
    target = Target.of_steps(tuple(steps)) if steps else None
    if target is None:
        raise error("Invalid address", _NOT_AN_ADDRESS, node.span)
    return target


def read_moved(layers: Layers) -> Moved:
    arguments = layers.read(required=("from", "to")).attributes
    source, destination = _target(arguments["from"].expression), _target(arguments["to"].expression)
    if (source.resource is None) != (destination.resource is None):
        detail = '"from" and "to" must both be resources, or both be modules.'
        raise error('Invalid "moved" addresses', detail, layers.span)
    if source == destination:
        raise error("Redundant move statement", f"{source} would be moved to where it is.", layers.span)
    return Moved(source, destination, layers.span)


def read_removed(layers: Layers) -> Removed:
    content = layers.read((), {"lifecycle": 0, **PROVISIONING_BLOCKS}, required=("from",))
    node = content.attributes["from"].expression
    target = _target(node)
    if target.key is not None or any(key is not None for _, key in target.module):
        raise error(
            "Instance keys not allowed", "A removed block names a whole resource or module.", node.span
        )
    if target.resource and target.resource[0] != MANAGED:
        raise error("Data source address not allowed", "A data source is never destroyed.", node.span)
    lifecycle = content.single("lifecycle")
    provisioners = read_provisioners(content)
    for provisioner in provisioners:
        if not provisioner.on_destroy or not target.resource:
            detail = "A removed block takes only provisioners with when = destroy, and only for a resource."
            raise error("Invalid provisioner block", detail, provisioner.span)
    keeps = lifecycle is not None and lifecycle.read(("destroy",)).flag("destroy") is False
    return Removed(target, not keeps, provisioners, layers.span)


def read_import(layers: Layers) -> Import:
    content = layers.read(("for_each", "provider"), required=("to", "id"))
    node = unquoted(content.attributes["to"].expression)
    if not isinstance(node, Traversal) or not isinstance(node.source, Variable):
        raise error("Invalid import address", _NOT_AN_ADDRESS, node.span)
    steps: list[tuple[str, Expression | None]] = [(node.source.name, None)]
    for step in node.steps:
        if isinstance(step, GetAttr):
            steps.append((step.name, None))
        elif isinstance(step, GetIndex) and steps[-1][1] is None:
            steps[-1] = (steps[-1][0], Expression(step.key))
        else:
            raise error("Invalid import address", _NOT_AN_ADDRESS, node.span)
    target = Target.of_steps(tuple((name, None) for name, _ in steps))
    if target is None or target.resource is None or target.resource[0] != MANAGED:
        raise error("Invalid import address", "Only a managed resource can be imported.", node.span)
    identifier = Expression(content.attributes["id"].expression)
    named = content.attributes.get("provider")
    provider = (provider_name(named.expression), named.span) if named else None
    return Import(tuple(steps), target, node.span, identifier, expression(content, "for_each"), provider)
