"""The faults that are particular to Cloud Director."""

from dataclasses import dataclass

from ..faults import Fault, Faults


@dataclass(kw_only=True)
class Busy(Fault):
    name: str | None


@dataclass(kw_only=True)
class Forbidden(Fault):
    name: str


class VcdFaults(Faults):
    def busy(self, name: str | None = None, *, times: int | None = 1, skip: int = 0) -> Fault:
        """Refuse changes to a VM or vApp with BUSY_ENTITY, as if someone else's task were running."""
        return self.arm(Busy(name=name, times=times, skip=skip))

    def forbid(self, name: str, *, times: int | None = None, skip: int = 0) -> Fault:
        """Answer 403 for an object, given by name or URN, that its parent and queries still list."""
        return self.arm(Forbidden(name=name, times=times, skip=skip))
