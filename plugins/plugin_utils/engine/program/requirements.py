"""Whether the providers that a configuration uses are here, in versions that it accepts."""

from __future__ import annotations

from ...config.model import Configuration
from ...config.providers import source_of
from ...config.settings import meets
from ...lang.diagnostics import GroundworkError, Problems, error
from ...providers.catalog import provider_class


def check_providers(configuration: Configuration) -> dict[str, str]:
    versions: dict[str, str] = {}
    problems = Problems()
    for module in {id(module): module for module in configuration.modules.values()}.values():
        used = {resource.provider.name: resource.span for resource in module.resources.values()}
        used |= {name.name: block.span for name, block in module.providers.items()}
        used |= {name: required.span for name, required in module.requirements.items()}
        for name, span in used.items():
            source, required = source_of(module, name), module.requirements.get(name)
            with problems:
                try:
                    version = versions[source] = provider_class(source).version
                except GroundworkError as problem:
                    raise problem.at(span) from None
                if version and required and not meets(version, required.version, span):
                    detail = (
                        f'The configuration requires "{required.version}" of {source.partition("/")[2]}, '
                        f"and the built-in provider stands in for {version}."
                    )
                    raise error("Unsupported provider version", detail, span)
    problems.check()
    return dict(sorted(versions.items()))
