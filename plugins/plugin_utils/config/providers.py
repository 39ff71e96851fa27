"""Which provider configuration a module means by a name."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..lang.diagnostics import Span, error
from .addresses import ModulePath, module_path, module_text, parse_target, unkeyed
from .model import Configuration, Module, ProviderBlock, ProviderName
from .settings import DEFAULT_HOST, implied_source

# Other names under which the same providers are known.
_SAME_HOSTS = ("registry.opentofu.org/",)
_MOVED_SOURCES = {
    f"{DEFAULT_HOST}/hashicorp/vcd": f"{DEFAULT_HOST}/vmware/vcd",
    f"{DEFAULT_HOST}/terraform-providers/vcd": f"{DEFAULT_HOST}/vmware/vcd",
}
# One provider under two sources, which state keeps apart since Terraform does. A module that has no
# required_providers gets the first, and is still meant to use the block that its caller wrote for the second.
_TWINS = {f"{DEFAULT_HOST}/hashicorp/openstack", f"{DEFAULT_HOST}/terraform-provider-openstack/openstack"}
_STORED = re.compile(r'(?:(.+)\.)?provider\["([^"]+)"\](?:\.([\w-]+))?')


class ProviderAddress(NamedTuple):
    """One configuration of a provider, where it is written."""

    module: ModulePath
    source: str
    alias: str = ""

    def __str__(self) -> str:
        parts = (module_text(unkeyed(self.module)), f'provider["{self.source}"]', self.alias)
        return ".".join(filter(None, parts))

    @classmethod
    def parse(cls, text: str) -> ProviderAddress:
        match = _STORED.fullmatch(text)
        if not match:
            raise error("The state is damaged", f"{text!r} is not the address of a provider.")
        module = module_path(parse_target(match[1]).module) if match[1] else ()
        return cls(module, _canonical(match[2]), match[3] or "")


def _canonical(source: str) -> str:
    if source.startswith(_SAME_HOSTS):
        source = f"{DEFAULT_HOST}/{source.partition('/')[2]}"
    return _MOVED_SOURCES.get(source, source)


def source_of(module: Module, name: str) -> str:
    required = module.requirements.get(name)
    return _canonical((required and required.source) or implied_source(name))


def _same_provider(one: str, other: str) -> bool:
    return one == other or {one, other} == _TWINS


def find_block(module: Module, source: str, alias: str) -> ProviderBlock | None:
    blocks = {source_of(module, name.name): b for name, b in module.providers.items() if name.alias == alias}
    return blocks.get(source) or next((b for own, b in blocks.items() if _same_provider(own, source)), None)


def resolve_provider(
    configuration: Configuration, path: ModulePath, name: ProviderName, span: Span
) -> ProviderAddress:
    source, alias = source_of(configuration.modules[path], name.name), name.alias
    while True:
        module = configuration.modules[path]
        block = find_block(module, source, alias)
        if block:
            source = source_of(module, block.name.name)
        if not path:
            if block or not alias:
                return ProviderAddress((), source, alias)
            break
        # An empty block in a called module only says that it expects the provider.
        if block and has_settings(block):
            return ProviderAddress(path, source, alias)
        passed = [
            outer
            for inner, outer in (configuration.call(path).providers or {}).items()
            if inner.alias == alias and _same_provider(source_of(module, inner.name), source)
        ]
        if passed and not _same_provider(source_of(configuration.modules[path[:-1]], passed[0].name), source):
            detail = f"{passed[0]} is another provider than the {source} that the module expects."
            raise error("Provider type mismatch", detail, configuration.call(path).span)
        if passed:
            alias = passed[0].alias
        elif alias and block:
            return ProviderAddress(path, source, alias)
        elif alias:
            break
        path = path[:-1]
    raise error(
        "Provider configuration not present",
        f'No provider block with alias "{alias}" is declared here or passed in with "providers".',
        span,
    )


def has_settings(block: ProviderBlock) -> bool:
    content = block.body.content({})
    return bool(content.attributes or content.blocks)
