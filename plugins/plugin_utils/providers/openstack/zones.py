"""The availability zones of nova and of cinder."""

from __future__ import annotations

import zlib

from ..native import Record, computed, one_of, optional
from .api.client import Client
from .api.collections import Collection
from .cloud import Cloud
from .fields import TEXT_LIST, source
from .kinds import Source


def list_id(text: str) -> str:
    """The id that the real provider gives a data source which is a list."""
    return str(zlib.crc32(text.encode()))


class Zones(Source):
    schema = source(
        names=computed(TEXT_LIST),
        state=optional(default="available", check=one_of("available", "unavailable")),
    )

    def __init__(self, cloud: Cloud, service: str) -> None:
        super().__init__(cloud)
        self._zones = Collection(service, "/os-availability-zone", "zone", "availabilityZoneInfo")

    def answer(self, client: Client, config: Record) -> Record:
        wanted = config["state"] == "available"
        names = sorted(
            zone["zoneName"]
            for zone in client.search(self._zones)
            if zone["zoneState"]["available"] == wanted
        )
        return {"id": list_id("".join(f"{name}-" for name in names)), "names": names}
