"""The terraform block and provider blocks."""

from __future__ import annotations

import re

from ..lang.diagnostics import Span, error
from ..lang.scope import evaluate_constant
from ..lang.static import keyword, list_items, map_items, string_literal
from ..lang.syntax.tree import Attribute, Block, Node
from .arguments import provider_name
from .layers import Layers
from .model import Module, ProviderBlock, ProviderName, Requirement
from .versions import TERRAFORM_VERSION, satisfies

SETTINGS_BLOCKS = {"required_providers": 0, "backend": 1, "cloud": 0, "provider_meta": 1}

# Part of every provider's name in state. Nothing is ever fetched from it.
DEFAULT_HOST = "registry.terraform.io"
BUILTIN_SOURCE = "terraform.io/builtin/terraform"
_SOURCE = re.compile(r"(?:(?:([\w.:-]+)/)?([\w-]+)/)?([\w-]+)")


def implied_source(name: str) -> str:
    return BUILTIN_SOURCE if name == "terraform" else f"{DEFAULT_HOST}/hashicorp/{name}"


def read_settings(block: Block, module: Module, *, overriding: bool) -> None:
    content = Layers.of(block).read(("required_version", "experiments", "language"), SETTINGS_BLOCKS)
    if "required_version" in content.attributes:
        constraint, span = content.text("required_version"), content.attributes["required_version"].span
        kept = [] if overriding else module.required_versions
        module.required_versions = [*kept, (constraint, span)]
    if "experiments" in content.attributes and list_items(content.attributes["experiments"].expression):
        raise error(
            "Unsupported experiment", "No experiment is available.", content.attributes["experiments"].span
        )
    for nested in content.of_type("required_providers"):
        for name, attribute in Layers.of(nested).content({}).attributes.items():
            if name in module.requirements and not overriding:
                raise error(
                    "Duplicate required provider",
                    f'"{name}" is already required at {module.requirements[name].span}.',
                    attribute.span,
                )
            module.requirements[name] = _requirement(attribute)


def check_version(module: Module) -> None:
    for constraint, span in module.required_versions:
        if not meets(TERRAFORM_VERSION, constraint, span):
            detail = f'The configuration requires "{constraint}", and this language is {TERRAFORM_VERSION}.'
            raise error("Unsupported Terraform Core version", detail, span)


def meets(version: str, constraint: str, span: Span) -> bool:
    try:
        return not constraint.strip() or satisfies(version, constraint)
    except ValueError as problem:
        raise error("Invalid version constraint", f"{problem}.", span) from None


def _requirement(attribute: Attribute) -> Requirement:
    items = map_items(attribute.expression)
    if items is None:
        return Requirement("", _text(attribute.expression, "A version constraint"), attribute.span)
    given = {keyword(key) or string_literal(key) or "": value for key, value in items}
    for name in given.keys() - {"source", "version", "configuration_aliases"}:
        raise error(
            "Invalid required_providers object",
            f'It may have source, version and configuration_aliases, but not "{name}".',
            given[name].span,
        )
    source = ""
    if "source" in given:
        match = _SOURCE.fullmatch(_text(given["source"], "A source").lower())
        if not match:
            raise error("Invalid provider source", "A source is [host/]namespace/name.", given["source"].span)
        source = f"{match[1] or DEFAULT_HOST}/{match[2] or 'hashicorp'}/{match[3]}"
    aliases = list_items(given["configuration_aliases"]) if "configuration_aliases" in given else None
    return Requirement(
        source,
        _text(given["version"], "A version constraint") if "version" in given else "",
        attribute.span,
        tuple(provider_name(node).alias for node in aliases or ()),
    )


def _text(node: Node, what: str) -> str:
    value = evaluate_constant(node)
    if not isinstance(value, str):
        raise error("Invalid required_providers entry", f"{what} must be a string.", node.span)
    return value


def provider_alias(block: Block) -> str:
    return Layers.of(block).content({}).text("alias")


def read_provider(name: str, layers: Layers, module: Module) -> None:
    meta, body = layers.split(("alias", "version"), {})
    if "version" in meta.attributes:
        span = meta.attributes["version"].span
        required = module.requirements.get(name, Requirement("", "", span))
        both = ", ".join(filter(None, (required.version, meta.text("version"))))
        module.requirements[name] = required._replace(version=both)
    key = ProviderName(name, meta.text("alias"))
    module.providers[key] = ProviderBlock(key, layers.span, body)
