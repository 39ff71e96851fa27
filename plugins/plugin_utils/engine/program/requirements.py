"""Whether the providers that a configuration uses are here, in versions that it accepts."""

from __future__ import annotations

from ...config.model import Configuration
from ...config.providers import source_of
from ...config.settings import meets
from ...lang.diagnostics import GroundworkError, Problems, error
from ...providers.catalog import provider_class


def check_providers(configuration: Configuration) -> dict[str, str]:
    """By source, the newest release that its provider stands in for and every module accepts."""
    versions: dict[str, list[str]] = {}
    problems = Problems()
    for module in {id(module): module for module in configuration.modules.values()}.values():
        used = {resource.provider.name: resource.span for resource in module.resources.values()}
        used |= {name.name: block.span for name, block in module.providers.items()}
        used |= {name: required.span for name, required in module.requirements.items()}
        for name, span in used.items():
            source, required = source_of(module, name), module.requirements.get(name)
            with problems:
                try:
                    provider = provider_class(source)
                except GroundworkError as problem:
                    raise problem.at(span) from None
                offered = [provider.version, *provider.earlier_versions]
                left = versions.setdefault(source, offered)
                if not (provider.version and required):
                    continue
                if fitting := [version for version in left if meets(version, required.version, span)]:
                    versions[source] = fitting
                    continue
                limit = "the built-in provider stands in for" if left == offered else "other modules accept"
                detail = (
                    f'The configuration requires "{required.version}" of {source.partition("/")[2]}, '
                    f"and {limit} {' to '.join(dict.fromkeys((left[-1], left[0])))}."
                )
                raise error("Unsupported provider version", detail, span)
    problems.check()
    return {source: versions[source][0] for source in sorted(versions)}
