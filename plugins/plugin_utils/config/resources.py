"""Resource, data and check blocks: the parts that belong to the language and not to a provider."""

from __future__ import annotations

from collections.abc import Iterable

from ..lang.diagnostics import Span, error
from ..lang.expressions import Expression
from ..lang.static import Attr, Step, constant_steps, keyword, traversal
from ..lang.syntax.tree import Node, Traversal
from ..lang.values import ValuePath
from .addresses import DATA, MANAGED
from .arguments import conditions, depends_on, provider_name, repetition, static_list, unquoted
from .layers import Content, Layers
from .model import Check, Lifecycle, ProviderName, Provisioner, Resource, Trigger

_META_ARGUMENTS = ("count", "for_each", "depends_on", "provider")
PROVISIONING_BLOCKS = {"provisioner": 1, "connection": 0}
_CONDITIONS = {"precondition": 0, "postcondition": 0}
_NOT_RESOURCES = {"var", "local", "module", "data", "count", "each", "path", "terraform", "self"}


def read_resource(mode: str, type: str, name: str, layers: Layers, check: str = "") -> Resource:
    blocks = {"lifecycle": 0} | (PROVISIONING_BLOCKS if mode == MANAGED else {})
    meta, body = layers.split(_META_ARGUMENTS, blocks)
    named = meta.attributes.get("provider")
    return Resource(
        mode,
        type,
        name,
        layers.span,
        body,
        repetition(meta),
        provider_name(named.expression) if named else ProviderName(type.partition("_")[0]),
        depends_on(meta),
        _lifecycle(mode, meta.single("lifecycle")),
        read_provisioners(meta),
        check,
    )


def _lifecycle(mode: str, layers: Layers | None) -> Lifecycle:
    if layers is None:
        return Lifecycle()
    arguments = ("create_before_destroy", "prevent_destroy", "ignore_changes", "replace_triggered_by")
    content = layers.read(arguments if mode == MANAGED else (), _CONDITIONS)
    ignored = content.attributes.get("ignore_changes")
    ignore_all = ignored is not None and keyword(ignored.expression) == "all"
    return Lifecycle(
        content.flag("create_before_destroy"),
        bool(content.flag("prevent_destroy")),
        ignore_all,
        () if ignore_all else tuple(map(_ignored_path, static_list(ignored))),
        tuple(map(_trigger, static_list(content.attributes.get("replace_triggered_by")))),
        tuple(conditions(content, "precondition")),
        tuple(conditions(content, "postcondition")),
    )


def _ignored_path(node: Node) -> tuple[ValuePath, Span]:
    found = traversal(node)
    if found is None:
        raise error(
            "Invalid expression", "ignore_changes takes argument names, with constant keys.", node.span
        )
    return (found[0], *_path(found[1])), node.span


def _path(steps: Iterable[Step]) -> ValuePath:
    return tuple(step.name if isinstance(step, Attr) else step.key for step in steps)


def _trigger(node: Node) -> Trigger:
    references = Expression(node).references
    others = [r for r in references if r.names not in (("count", "index"), ("each", "key"))]
    if not isinstance(node, Traversal) or len(others) != 1 or others[0].names[0] in _NOT_RESOURCES:
        raise error(
            "Invalid reference in replace_triggered_by expression",
            "Each item names one managed resource, and may pick its instance with count.index or each.key.",
            node.span,
        )
    return Trigger(others[0], _path(constant_steps(node.steps[2 if others[0].selector else 1 :])))


def read_provisioners(meta: Content) -> list[Provisioner]:
    shared = meta.single("connection")
    provisioners = []
    for block in meta.of_type("provisioner"):
        own, body = Layers.of(block).split(("when", "on_failure"), {"connection": 0})
        connection = own.single("connection")
        if shared and connection:
            connection = connection._replace(bodies=shared.bodies + connection.bodies)
        provisioners.append(
            Provisioner(
                block.labels[0],
                block.span,
                body,
                _chooses(own, "when", "destroy", "create"),
                _chooses(own, "on_failure", "continue", "fail"),
                connection or shared,
            )
        )
    return provisioners


def _chooses(content: Content, name: str, word: str, default: str) -> bool:
    if name not in content.attributes:
        return False
    node = content.attributes[name].expression
    chosen = keyword(unquoted(node))
    if chosen not in (word, default):
        raise error(f'Invalid "{name}" keyword', f"It must be {default} or {word}.", node.span)
    return chosen == word


def read_check(name: str, layers: Layers) -> tuple[Check, Resource | None]:
    content = layers.read((), {"assert": 0, "data": 2})
    assertions, sources = conditions(content, "assert"), content.of_type("data")
    if not assertions:
        raise error("Zero assert blocks", "A check block needs at least one assert block.", layers.span)
    if len(sources) > 1:
        raise error(
            "Multiple data resource blocks", "A check block may have one data block.", sources[1].span
        )
    scoped = None
    for block in sources:
        scoped = read_resource(DATA, block.labels[0], block.labels[1], Layers.of(block), name)
        if repeated := scoped.repetition.expression:
            raise error("Invalid repetition", "A check block's data source cannot repeat.", repeated.span)
    return Check(name, layers.span, assertions), scoped
