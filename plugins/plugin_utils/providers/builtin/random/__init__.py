"""hashicorp/random."""

from __future__ import annotations

from ...interface import Provider, Surroundings
from .identifiers import RandomBytes, RandomId, RandomPet, RandomUuid
from .picks import RandomInteger, RandomShuffle
from .strings import RandomPassword, RandomString


class RandomProvider(Provider):
    version = "3.9.0"

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self.resources = {
            "random_bytes": RandomBytes(),
            "random_id": RandomId(),
            "random_integer": RandomInteger(),
            "random_password": RandomPassword(),
            "random_pet": RandomPet(),
            "random_shuffle": RandomShuffle(),
            "random_string": RandomString(),
            "random_uuid": RandomUuid(None),
            "random_uuid4": RandomUuid(4),
            "random_uuid7": RandomUuid(7),
        }
