"""What the engine asks of a provider: the verbs of Terraform's plugin protocol, and a few more.

Values are unmarked and have exactly the type of their schema. A problem is a `GroundworkError`.
Verbs that take an `Operation` run on worker threads, several at once, unless the type is not `blocking`;
all others run on the engine's thread and must not wait.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import NamedTuple, Protocol

from ..lang.diagnostics import Diagnostic, GroundworkError, error
from ..lang.values import Object, Value, ValuePath
from .schema import Body


class Operation(Protocol):
    """The engine's side of one call."""

    # Random, and durable before a create begins. `find` is given the same one after a crash.
    token: str
    # In `find`: whether the interrupted create had called `claim`.
    claimed: bool
    # Set when the run is asked to stop. Work in the cloud should be seen through; mere waiting should end.
    stopping: Event

    def waiting(self) -> AbstractContextManager[None]:
        """Give up the parallelism slot while waiting for a cloud's task or a lock."""

    def sleep(self, seconds: float) -> None:
        """Pause without a slot. Raises a `GroundworkError` when the run is told to stop at once."""

    def claim(self, claimed: bool = True) -> None:
        """Durably record that the slot or name is free, just before creating what can carry no token.

        Withdraw the claim when the cloud has certainly refused.
        """

    def checkpoint(self, partial: Object) -> None:
        """Durably record an object that now exists, in case the run dies.

        It is then tainted, unless its type has `find`, whose rule about what is unfinished holds here too.
        """

    def note(self, message: str) -> None:
        """Show a line of progress."""

    def warn(self, summary: str, detail: str = "") -> None: ...


class Planned(NamedTuple):
    value: Object
    # The changed attributes that cannot be updated in place.
    replace: tuple[ValuePath, ...] = ()
    # The update keeps the object but erases what it holds, as a server's rebuild does.
    wipes: bool = False


class Placement(NamedTuple):
    """Where an object sits among others of its provider, which the configuration need not spell out.

    A parent is created before its children and deleted after them, and replacing it replaces them.
    Children with a rank are created in rising and deleted in falling order, one at a time.
    The parts of `identity` and `parent` are plain hashable values, or the `Unknown` found in the object;
    the last part is the name.
    """

    identity: tuple[Hashable, ...] | None = None
    parent: tuple[Hashable, ...] | None = None
    rank: tuple[int, ...] | None = None
    # In words, such as "SCSI 0:1". No two children of one parent may have the same.
    slot: str | None = None


class PartialFailure(GroundworkError):
    """Apply failed, and left the object as `value`."""

    def __init__(self, value: Object, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.value = value


class Kind:
    """What resource types and data sources have in common."""

    schema: Body
    schema_version = 0
    blocking = True

    def validate(self, config: Object) -> Iterable[Diagnostic]:
        """Check a configuration that may hold unknown values. The provider may not be configured yet."""
        return ()


class DataSource(Kind):
    def read(self, config: Object, operation: Operation) -> Object:
        raise NotImplementedError


class ResourceType(Kind):
    # Deleting or replacing such an object needs the operator's consent.
    holds_data = True

    def upgrade(self, version: int, attributes: Mapping[str, object]) -> Mapping[str, object]:
        """Bring JSON attributes that were stored under an older schema version up to date."""
        return attributes

    def read(self, state: Object, operation: Operation) -> Object | None:
        """The object as it is now, or None when it is certainly gone."""
        return state

    def plan(self, prior: Object | None, config: Object) -> Planned:
        """What the object will be; `prior` itself when nothing changes. It is asked again at apply."""
        raise NotImplementedError

    def create(self, planned: Object, operation: Operation) -> Object:
        raise NotImplementedError

    def update(self, prior: Object, planned: Object, operation: Operation) -> Object:
        raise NotImplementedError

    def delete(self, prior: Object, operation: Operation) -> None:
        """Succeeds when the object is already gone."""
        raise NotImplementedError

    def import_(self, identifier: str, operation: Operation) -> Object:
        """Enough of an existing object for `read` to fill in the rest."""
        raise error("Resource import is not supported", "This resource type cannot be imported.")

    @property
    def can_find(self) -> bool:
        """Without `find`, the plan after a crash names what may exist."""
        return type(self).find is not ResourceType.find

    def find(self, planned: Object, operation: Operation) -> Object | None:
        """The object that an interrupted `create` with this token provably made, or None if it made none.

        It is adopted as it is, so whatever is unfinished must show as a difference at the next plan.
        """
        raise NotImplementedError

    def placement(self, value: Object) -> Placement | None:
        return None


@dataclass(frozen=True)
class Surroundings:
    """Used in place of the process's own, which in Ansible are not the task's."""

    folder: Path
    environment: Mapping[str, str]
    # Given a backend's type and settings and a workspace: that state's outputs, or None if there is no state.
    remote_outputs: Callable[[str, Mapping[str, object], str], Mapping[str, Value] | None] = lambda *_: None


class Provider:
    """One configuration of a provider. Its types are there from the start and work once it is configured."""

    # The release of the real provider that this one stands in for.
    version: str
    # Earlier ones, newest first, whose configurations it takes as well.
    earlier_versions: tuple[str, ...] = ()
    schema = Body()
    resources: Mapping[str, ResourceType] = {}
    data_sources: Mapping[str, DataSource] = {}

    def __init__(self, surroundings: Surroundings) -> None:
        self.surroundings = surroundings

    def configure(self, config: Object) -> None:
        """Take the provider block, which may hold unknown values. Connect later, on first use."""

    def close(self) -> None:
        """Log out and release what is held."""
