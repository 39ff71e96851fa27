"""What follows from the graph of blocks: cycles, order, dependencies and the reach of targets."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TypeAlias

import networkx

from ...config.addresses import DATA, MANAGED, BlockAddress, ModulePath, Target, module_path
from ...lang.diagnostics import Diagnostic, GroundworkError
from .nodes import CallNode, CloseNode, ModuleProgram, Node, OutputNode, ProviderNode, ResourceNode
from .references import Place, node_for

# An edge leads from a node to one that it needs.
Graph: TypeAlias = "networkx.DiGraph[Node]"
_Upstream: TypeAlias = dict[Node, frozenset[BlockAddress]]


def analyse(nodes: Sequence[Node], modules: Mapping[ModulePath, ModuleProgram]) -> Graph:
    """Fill in what each node and module learns from the graph."""
    graph: Graph = networkx.DiGraph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from((node, needed) for node in nodes for needed in node.needs)
    try:
        order = list(networkx.topological_sort(graph.reverse(copy=False)))
    except networkx.NetworkXUnfeasible:
        raise GroundworkError(*_cycles(graph)) from None
    upstream: _Upstream = {}
    names: dict[BlockAddress, str] = {}
    for node in order:
        upstream[node] = _resources_behind(node.needs, upstream)
        if not isinstance(node, CloseNode | ProviderNode):
            modules[node.path].order.append(node)
        if isinstance(node, ProviderNode):
            node.upstream = upstream[node]
        if isinstance(node, ResourceNode):
            names[node.address] = str(node.address)
            node.dependencies = tuple(sorted([names[block] for block in upstream[node]]))
            if node.block.mode == DATA:
                node.deferred_by = _deferring(node, upstream, modules)
    # What a create_before_destroy resource needs must be replaced in the same way, or the steps would loop.
    creating_first = [
        node
        for node in nodes
        if isinstance(node, ResourceNode) and node.block.lifecycle.create_before_destroy
    ]
    for node in reachable(graph, creating_first):
        if isinstance(node, ResourceNode) and node.block.mode == MANAGED:
            node.create_before_destroy = True
    return graph


def _cycles(graph: Graph) -> list[Diagnostic]:
    found = []
    for members in networkx.strongly_connected_components(graph):
        if len(members) > 1:
            loop = [edge[0] for edge in networkx.find_cycle(graph.subgraph(members), min(members, key=str))]
            steps = "".join(f"\n  {node}{f' ({node.span})' if node.span else ''}" for node in loop)
            found.append(
                Diagnostic(
                    f"Cycle: {', '.join(sorted(map(str, members)))}",
                    f"Each of these needs the next, and the last needs the first:{steps}",
                    next((node.span for node in loop if node.span), None),
                )
            )
    return sorted(found, key=lambda diagnostic: diagnostic.summary)


def _resources_behind(nodes: Iterable[Node], upstream: _Upstream) -> frozenset[BlockAddress]:
    """The resources among these nodes and all that they need."""
    found: frozenset[BlockAddress] = frozenset()
    own = []
    for node in set(nodes):
        found = found | upstream[node] if found else upstream[node]
        if isinstance(node, ResourceNode):
            own.append(node.address)
    return found.union(own) if own else found


def _deferring(
    node: ResourceNode, upstream: _Upstream, modules: Mapping[ModulePath, ModuleProgram]
) -> frozenset[BlockAddress]:
    lifecycle = node.block.lifecycle
    if lifecycle.preconditions or lifecycle.postconditions:
        return upstream[node]
    written = [(node.path, reference) for reference in node.block.depends_on]
    for depth, name in enumerate(node.path):
        outer = node.path[:depth]
        written += [(outer, reference) for reference in modules[outer].module.calls[name].depends_on]
    explicit = [
        node_for(reference, Place(check=node.block.check), path, modules) for path, reference in written
    ]
    direct = {needed.address for needed in node.needs if isinstance(needed, ResourceNode)}
    return frozenset(_first_resources(filter(None, explicit)) | direct)


def _first_resources(nodes: Iterable[Node]) -> set[BlockAddress]:
    """The managed resources among these nodes, and those behind the others."""
    found: set[BlockAddress] = set()
    seen = set(pending := list(nodes))
    while pending:
        node = pending.pop()
        if isinstance(node, ResourceNode) and node.block.mode == MANAGED:
            found.add(node.address)
        else:
            pending += (new := set(node.needs) - seen)
            seen |= new
    return found


def reachable(graph: Graph, starts: Collection[Node]) -> set[Node]:
    return {node for layer in networkx.bfs_layers(graph, list(starts)) for node in layer} if starts else set()


def targeted_nodes(graph: Graph, targets: Sequence[Target]) -> set[Node]:
    """The targets and all that they need, and the root outputs that need nothing else."""
    named = {target.without_keys() for target in targets}
    chosen: list[Node] = [n for n in graph if isinstance(n, ResourceNode) and n.address.is_named_by(named)]
    # The instances of a targeted module must be known, to tell which of its objects are no longer wanted.
    paths = {module_path(t.module[:depth]) for t in named for depth in range(1, len(t.module) + 1)}
    chosen += [n for n in graph if isinstance(n, CallNode) and (*n.path, n.block.name) in paths]
    included = reachable(graph, chosen)
    for node in graph:
        if isinstance(node, OutputNode) and not node.path:
            needed = reachable(graph, [node])
            resources = {other for other in needed if isinstance(other, ResourceNode)}
            if resources and resources <= included:
                included |= needed
    return included
