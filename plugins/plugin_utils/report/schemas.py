"""The schemas of the objects in a plan or a state, which tell blocks from attributes and type stored JSON."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from ..config.addresses import Address
from ..engine.program.program import kind_of
from ..providers.catalog import provider_class
from ..providers.interface import Kind, Provider, Surroundings


def kind_for(source: str, address: Address) -> Kind:
    return kind_of(_unconfigured(source), address.mode, address.type)


@cache
def _unconfigured(source: str) -> Provider:
    return provider_class(source)(Surroundings(Path(), {}))
