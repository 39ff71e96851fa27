"""What each cloud's resources say about machines. A cloud is one file here, and one entry below."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ..model import Machine
from ..resources import Resources
from . import openstack, vcd

# Each takes the resources and a way to warn.
READERS: tuple[Callable[[Resources, Callable[[str], None]], Iterable[Machine]], ...] = (
    vcd.machines,
    openstack.machines,
)
