"""Loads a root module and every module that it calls."""

from __future__ import annotations

import posixpath
import re
from collections import deque

from ..lang.diagnostics import Diagnostic, Problems, did_you_mean, error
from ..lang.expressions import Expression
from ..lang.syntax.tree import Block
from .addresses import DATA, MANAGED, ModulePath
from .files import Files, TopLevel, read_top_level, root_names
from .interface import read_module_call, read_output, read_variable
from .layers import Layers
from .model import Configuration, Module, ModuleCall, Resource
from .refactoring import read_import, read_moved, read_removed
from .resources import read_check, read_resource
from .settings import check_version, provider_alias, read_provider, read_settings

MAX_MODULE_DEPTH = 32
MAX_MODULE_CALLS = 10_000
MAX_BLOCKS = 500_000
_NAME = re.compile(r"[^\W\d][\w-]*")
_UNNAMED = ("terraform", "locals", "moved", "removed", "import")


def load_configuration(files: Files, *, allow_empty: bool = False) -> Configuration:
    names = root_names(files)
    if not names and not allow_empty:
        raise error(
            "No configuration files",
            "The folder has no .tf or .tf.json file. That is never taken as an order to destroy.",
        )
    by_folder = {".": _read_module(".", read_top_level(files, names))}
    configuration = Configuration({(): by_folder["."]}, files.sources, [])
    problems = Problems()
    pending: deque[ModulePath] = deque([()])
    blocks = 0
    while pending:
        path = pending.popleft()
        blocks += configuration.modules[path].size
        if path and blocks > MAX_BLOCKS:
            detail = f"The limit is {MAX_BLOCKS:,}, with a module's counted for each call of it."
            raise error("Too many blocks", detail, configuration.call(path).span)
        for call in configuration.modules[path].calls.values():
            _check_limits(configuration, path, call)
            with problems:
                folder = _called_folder(configuration, path, call)
                if folder not in by_folder:
                    by_folder[folder] = _read_called_module(files, folder, call)
                _check_call(call, by_folder[folder], configuration.warnings)
                configuration.modules[(*path, call.name)] = by_folder[folder]
                pending.append((*path, call.name))
    problems.check()
    return configuration


def _check_limits(configuration: Configuration, path: ModulePath, call: ModuleCall) -> None:
    if len(path) >= MAX_MODULE_DEPTH:
        raise error("Modules nest too deeply", f"The limit is {MAX_MODULE_DEPTH} levels.", call.span)
    if len(configuration.modules) > MAX_MODULE_CALLS:
        raise error("Too many module calls", f"The limit is {MAX_MODULE_CALLS:,} in all.", call.span)


def _called_folder(configuration: Configuration, path: ModulePath, call: ModuleCall) -> str:
    source = call.source.replace("\\", "/")
    if not source.startswith(("./", "../", "/")) or "\0" in source:
        raise error(
            "Unsupported module source",
            f'"{call.source}" is not a local folder. Only sources that begin with ./, ../ or / are read.',
            call.source_span,
        )
    folder = posixpath.normpath(posixpath.join(configuration.modules[path].folder, source))
    if any(configuration.modules[path[:depth]].folder == folder for depth in range(len(path) + 1)):
        raise error(
            "Module calls itself", f'"{call.source}" leads back to a calling module.', call.source_span
        )
    return folder


def _read_called_module(files: Files, folder: str, call: ModuleCall) -> Module:
    try:
        names = files.configuration_names(folder)
    except OSError as problem:
        raise error(
            "Unreadable module directory", f"{problem.strerror}: {folder}.", call.source_span
        ) from None
    module = _read_module(folder, read_top_level(files, names))
    for block in module.imports:
        raise error("Invalid import configuration", "Only the root module may import.", block.target_span)
    return module


def _check_call(call: ModuleCall, module: Module, warnings: list[Diagnostic]) -> None:
    problems = Problems()
    for name, argument in call.arguments.items():
        if name not in module.variables:
            detail = f'The module has no variable "{name}".{did_you_mean(name, module.variables)}'
            problems.add("Unsupported argument", detail, argument.span)
        elif advice := module.variables[name].deprecated:
            warnings.append(
                Diagnostic("Deprecated variable got a value", advice, argument.span, warning=True)
            )
    for name, variable in module.variables.items():
        if variable.default is None and name not in call.arguments:
            detail = f'The argument "{name}" is required, but it is not set.'
            problems.add("Missing required argument", detail, call.span)
    problems.check()


def _read_module(folder: str, top: TopLevel) -> Module:
    module = Module(folder)
    problems = Problems()
    for overriding, blocks in enumerate(top):
        for block in blocks:
            if block.type in _UNNAMED:
                with problems:
                    _read_unnamed(block, module, bool(overriding), problems)
    with problems:
        check_version(module)
    for blocks in _with_overrides(top, problems):
        with problems:
            _read_named(blocks[0], Layers.of(*blocks), module)
    problems.check()
    return module


def _with_overrides(top: TopLevel, problems: Problems) -> list[list[Block]]:
    """Each named block, followed by the blocks that override it."""
    named: dict[tuple[str, ...], list[Block]] = {}
    for overriding, blocks in enumerate(top):
        for block in blocks:
            if block.type in _UNNAMED:
                continue
            with problems:
                key = (block.type, *block.labels, provider_alias(block) if block.type == "provider" else "")
                title = " ".join([block.type, *(f'"{label}"' for label in block.labels)])
                if key in named and not overriding:
                    detail = f"{title} is already declared at {named[key][0].span}."
                    raise error(f"Duplicate {block.type} declaration", detail, block.span)
                if key not in named and overriding and (block.type != "provider" or key[-1]):
                    raise error(
                        f"Missing {block.type} to override", f"No other file has {title}.", block.span
                    )
                named.setdefault(key, []).append(block)
    return list(named.values())


def _read_unnamed(block: Block, module: Module, overriding: bool, problems: Problems) -> None:
    layers = Layers.of(block)
    if block.type == "terraform":
        read_settings(block, module, overriding=overriding)
    elif block.type == "locals":
        content = layers.content({})
        content.expect(content.attributes, {})
        for name, attribute in content.attributes.items():
            if name in module.locals and not overriding:
                detail = f'"{name}" is already defined at {module.locals[name].span}.'
                problems.add("Duplicate local value definition", detail, attribute.span)
            elif name not in module.locals and overriding:
                problems.add(
                    "Missing local value to override", f'No other file has "{name}".', attribute.span
                )
            else:
                with problems:
                    module.locals[name] = Expression(attribute.expression)
    elif overriding:
        raise error(f"Cannot override {block.type} blocks", "They belong in ordinary files.", block.span)
    elif block.type == "moved":
        module.moved.append(read_moved(layers))
    elif block.type == "removed":
        module.removed.append(read_removed(layers))
    else:
        module.imports.append(read_import(layers))


def _read_named(block: Block, layers: Layers, module: Module) -> None:
    for label in block.labels:
        if not _NAME.fullmatch(label):
            detail = "A name holds letters, digits, underscores and dashes, and begins with no digit or dash."
            raise error(f"Invalid {block.type} name", detail, block.span)
    name = block.labels[-1]
    match block.type:
        case "variable":
            module.variables[name] = read_variable(name, layers)
        case "output":
            module.outputs[name] = read_output(name, layers)
        case "module":
            module.calls[name] = read_module_call(name, layers)
        case "provider":
            read_provider(name, layers, module)
        case "resource" | "data":
            mode = DATA if block.type == "data" else MANAGED
            _add_resource(read_resource(mode, block.labels[0], name, layers), module)
        case "check":
            module.checks[name], scoped = read_check(name, layers)
            if scoped:
                _add_resource(scoped, module)
        case _:
            raise error("Unsupported block type", f"{block.type} blocks are not supported.", block.span)


def _add_resource(resource: Resource, module: Module) -> None:
    if earlier := module.resources.get(resource.names):
        raise error("Duplicate data declaration", f"It is already declared at {earlier.span}.", resource.span)
    module.resources[resource.names] = resource
