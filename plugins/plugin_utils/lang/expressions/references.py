"""Names: loop variables, bound names, and references to the things that a module declares."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from ..diagnostics import GroundworkError, Span, did_you_mean, error
from ..numbers import SizedInt
from ..scope import Reference
from ..static import Index, constant_steps
from ..syntax.tree import Access, Call, GetAttr, GetIndex, Node, Splat, Traversal, Variable, between
from ..values import UNKNOWN, Marked, Value, mark
from .access import compile_steps, get_index, splat_end, splat_over
from .code import INSTANCE, SCOPE, Code, Frame, Run, failure, local_bit, optimized
from .explain import Mention

if TYPE_CHECKING:
    from .compiler import Compiler
    from .expression import Expression

Shortcut: TypeAlias = Callable[[Frame], Value | None]

# How many names make up a reference with this root. Any other root is a resource type, and has two.
_LENGTHS = {"self": 1, "data": 3, "ephemeral": 3, "resource": 3}
_PER_INSTANCE = {"count", "each", "self"}
_WITHOUT_INSTANCES = {"var", "local", "path", "terraform", *_PER_INSTANCE}
_RESERVED = {"template", "lazy", "arg"}


def compile_variable(compiler: Compiler, node: Variable) -> Code:
    return compile_traversal(compiler, Traversal(node, [], node.span))


def compile_traversal(compiler: Compiler, node: Traversal) -> Code:
    source, steps = node.source, node.steps
    if not isinstance(source, Variable):
        root = compiler.compile(source)
    elif _is_reference(compiler, source):
        root, steps = _compile_reference(compiler, source, node)
    else:
        root = _compile_name(compiler, source)
        if compiler.allows_references or compiler.binds_all:
            compiler.mentions.append(Mention(source.name, root.run, constant_steps(steps), source.span))
    # The part of `x.*.id[count.index]` before the index is worth sharing, so it is compiled alone.
    for position, step in enumerate(steps):
        if isinstance(step, Splat):
            end = splat_end(steps, position)
            root, steps = _followed(compiler, root, steps[:end], node.span, costly=True), steps[end:]
            break
    return _followed(compiler, root, steps, node.span, costly=any(isinstance(s, Splat) for s in steps))


def _followed(compiler: Compiler, root: Code, steps: list[Access], span: Span, *, costly: bool) -> Code:
    if not steps:
        return root
    start = root.run
    apply, needs = compile_steps(compiler, steps, span)
    needs |= root.needs

    def run(frame: Frame) -> Value:
        return apply(frame, start(frame))

    return optimized(run, needs) if costly or not needs else Code(run, needs)


def _is_reference(compiler: Compiler, node: Variable) -> bool:
    return compiler.allows_references and node.name not in compiler.bound and node.name not in compiler.locals


def _compile_name(compiler: Compiler, node: Variable) -> Code:
    name = node.name
    if (slot := compiler.slot_of(name)) is not None:
        return Code(lambda frame: frame.locals[slot], local_bit(slot))
    if name in compiler.bound or compiler.binds_all:
        compiler.bindings.append((name, node.span))
        # A template's scope lasts for one rendering, so its variables never change.
        return Code(
            lambda frame: frame.scope.bindings[name], SCOPE if compiler.binds_all else SCOPE | INSTANCE
        )
    return failure(
        "Variables not allowed", "Variables may not be used here. Text needs double quotes.", node.span
    )


def _names(compiler: Compiler, root: Variable, node: Traversal) -> tuple[tuple[str, ...], list[Access]]:
    """The names that say what is referred to, and the steps after them."""
    if root.name in _RESERVED:
        detail = (
            f'The name "{root.name}" is reserved. For a resource of that type, write resource.{root.name}.'
        )
        raise error("Invalid reference", detail, node.span)
    count = _LENGTHS.get(root.name, 2) - 1
    names = [step.name for step in node.steps[:count] if isinstance(step, GetAttr)]
    if len(names) == count:
        return tuple(names if root.name == "resource" else (root.name, *names)), node.steps[count:]
    if root.name in _LENGTHS:
        detail = f'The "{root.name}" object must be followed by two names: a type, then a name.'
    elif root.name in _WITHOUT_INSTANCES or root.name == "module":
        detail = f'The "{root.name}" object cannot be accessed directly. Follow it with a dot and a name.'
    else:
        known = ["true", "false", "null", *compiler.bound, *filter(None, compiler.locals)]
        hint = did_you_mean(root.name, known) or " If this is meant as text, put it in double quotes."
        detail = f"A reference to a resource type must be followed by a dot and the resource's name.{hint}"
    raise error("Invalid reference", detail, node.span)


def _resolver(reference: Reference) -> Run:
    def run(frame: Frame) -> Value:
        try:
            return frame.scope.resolve(reference)
        except GroundworkError as problem:
            raise _placed(problem, reference.span) from None

    return run


def _placed(problem: GroundworkError, span: Span) -> GroundworkError:
    """The same error object if it has a place already, since the scope may want to recognise it."""
    return problem if all(diagnostic.span for diagnostic in problem.diagnostics) else problem.at(span)


def _select(frame: Frame, reference: Reference, key: Value) -> Value | None:
    try:
        return frame.scope.select(reference, int(key) if type(key) is SizedInt else key)
    except GroundworkError as problem:
        raise _placed(problem, reference.span) from None


def _compile_selector(compiler: Compiler, node: Node) -> tuple[Code, Expression | None]:
    """A key, also as an expression of its own if it can be evaluated before the rest."""
    from .expression import Expression

    references, mentions, bindings = len(compiler.references), len(compiler.mentions), len(compiler.bindings)
    code = compiler.compile(node)
    if code.needs & ~(SCOPE | INSTANCE) or len(compiler.bindings) > bindings:
        return code, None
    return code, Expression.from_code(
        node, code, compiler.references[references:], compiler.mentions[mentions:]
    )


def _compile_reference(compiler: Compiler, root: Variable, node: Traversal) -> tuple[Code, list[Access]]:
    names, steps = _names(compiler, root, node)
    static = constant_steps(steps)
    written = node.steps[: len(node.steps) - len(steps) + len(static)]
    span = between(root.span, written[-1].span) if written else root.span
    first = steps[0] if steps else None
    if not isinstance(first, GetIndex) or root.name in _WITHOUT_INSTANCES:
        reference = Reference(names, static, span)
        compiler.references.append(reference)
        resolve = _resolver(reference)
        compiler.mentions.append(Mention(".".join(names), resolve, static, span))
        return Code(resolve, SCOPE | INSTANCE if root.name in _PER_INSTANCE else SCOPE), steps

    key, selector = _compile_selector(compiler, first.key)
    reference = Reference(names, static, span, selector)
    compiler.references.append(reference)
    resolve, run_key, key_span = _resolver(reference), key.run, first.span

    def run(frame: Frame) -> Value:
        picked = run_key(frame)
        if selector and (instance := _select(frame, reference, picked)) is not None:
            return mark(instance, picked.marks) if isinstance(picked, Marked) else instance
        return get_index(frame, resolve(frame), picked, key_span, node.span)

    compiler.mentions += _instance_mentions(reference, run, resolve)
    return Code(run, SCOPE | key.needs), steps[1:]


def _instance_mentions(reference: Reference, pick: Run, resolve: Run) -> list[Mention]:
    """The instance that was picked, or if none was, all of them: these may not be ready otherwise."""
    name = ".".join(reference.names)

    def all_unless_picked(frame: Frame) -> Value:
        pick(frame)
        return resolve(frame) if frame.take_problems(0) else UNKNOWN

    mentions = [Mention(name, all_unless_picked, (), reference.span)]
    if reference.steps and isinstance(first := reference.steps[0], Index):
        key = f'"{first.key}"' if isinstance(first.key, str) else first.key
        mentions.append(Mention(f"{name}[{key}]", pick, reference.steps[1:], reference.span))
    return mentions


def element_of_instances(compiler: Compiler, node: Call) -> Traversal | None:
    """The splat in `element(x.y[*].id, key)`, if it goes over a block's instances."""
    if node.name.removeprefix("core::") != "element" or len(node.arguments) != 2 or node.expands:
        return None
    first = node.arguments[0]
    if not isinstance(first, Traversal) or not isinstance(root := first.source, Variable):
        return None
    if not _is_reference(compiler, root) or root.name in _WITHOUT_INSTANCES:
        return None
    _, steps = _names(compiler, root, first)
    return first if steps and isinstance(steps[0], Splat) and splat_end(steps, 0) == len(steps) else None


def compile_element(compiler: Compiler, splat_node: Traversal, key_node: Node) -> tuple[list[Code], Shortcut]:
    """The arguments of such a call, and a way to its result that needs only the one instance."""
    assert isinstance(splat_node.source, Variable)
    names, steps = _names(compiler, splat_node.source, splat_node)
    key, selector = _compile_selector(compiler, key_node)
    last_name = splat_node.steps[-len(steps) - 1]
    reference = Reference(names, (), between(splat_node.span, last_name.span), selector, selector is not None)
    compiler.references.append(reference)
    each, needs = compile_steps(compiler, steps[1:], splat_node.span)
    resolve, over_all = _resolver(reference), splat_over(each, splat_node.span)

    def shortcut(frame: Frame) -> Value | None:
        before = len(frame.problems)
        picked = key.run(frame)
        # The ordinary call will run into the same problems again.
        if (
            frame.take_problems(before)
            or not selector
            or (instance := _select(frame, reference, picked)) is None
        ):
            return None
        value = each(frame, instance)
        return mark(value, picked.marks) if isinstance(picked, Marked) else value

    return [optimized(lambda frame: over_all(frame, resolve(frame)), SCOPE | needs), key], shortcut
