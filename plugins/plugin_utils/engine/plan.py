"""A plan, as data."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ..config.addresses import DATA, Address, Target, parse_address, parse_target
from ..config.model import Configuration
from ..config.providers import ProviderAddress
from ..lang.diagnostics import Diagnostic, error
from ..lang.values import Value, ValuePath
from ..state.model import Slot, State


class Mode(StrEnum):
    NORMAL = "normal"
    DESTROY = "destroy"
    REFRESH_ONLY = "refresh-only"


class Action(StrEnum):
    NO_OP = "no-op"
    CREATE = "create"
    READ = "read"
    UPDATE = "update"
    DELETE_THEN_CREATE = "delete-then-create"
    CREATE_THEN_DELETE = "create-then-delete"
    DELETE = "delete"
    FORGET = "forget"


REPLACING = frozenset({Action.DELETE_THEN_CREATE, Action.CREATE_THEN_DELETE})
DELETING = REPLACING | {Action.DELETE}
CREATING = REPLACING | {Action.CREATE}
# The actions that are carried out where the configuration's instance is evaluated.
BUILDING = CREATING | {Action.UPDATE, Action.READ}


class Reason(StrEnum):
    """The values are those of `action_reason` in Terraform's JSON plan, and one more."""

    NONE = ""
    TAINTED = "replace_because_tainted"
    CANNOT_UPDATE = "replace_because_cannot_update"
    REQUESTED = "replace_by_request"
    TRIGGERED = "replace_by_triggers"
    PARENT_REPLACED = "replace_because_parent_replaced"
    NO_RESOURCE = "delete_because_no_resource_config"
    NO_MODULE = "delete_because_no_module"
    WRONG_REPETITION = "delete_because_wrong_repetition"
    COUNT_INDEX = "delete_because_count_index"
    EACH_KEY = "delete_because_each_key"
    NO_MOVE_TARGET = "delete_because_no_move_target"
    CONFIG_UNKNOWN = "read_because_config_unknown"
    DEPENDENCY_PENDING = "read_because_dependency_pending"
    CHECK = "read_because_check_nested_block"


class Step(NamedTuple):
    """Half of a change: the deletion of the old object, or everything else."""

    slot: Slot
    deletes: bool = False


class Order(NamedTuple):
    """An ordering that comes from the provider's knowledge and not from the configuration."""

    first: Step
    then: Step
    # In words, such as "SCSI 0:2 follows SCSI 0:1".
    why: str


@dataclass(slots=True)
class Change:
    slot: Slot
    action: Action
    provider: ProviderAddress
    # Both carry their marks, and are None where there is no object.
    before: Value | None
    after: Value | None
    reason: Reason = Reason.NONE
    replace_paths: tuple[ValuePath, ...] = ()
    # The replaced parent, or the resource that triggered a replacement.
    cause: Address | None = None
    moved_from: Address | None = None
    importing: str | None = None
    holds_data: bool = False
    # An update that erases what the object holds.
    wipes: bool = False
    # The blocks that it depends on, directly or not.
    dependencies: tuple[str, ...] = ()
    create_before_destroy: bool = False
    has_provisioners: bool = False
    # A check block's data source, which is read after everything else.
    in_check: bool = False
    # Its arguments were all known, so apply need not work them out again.
    settled: bool = False


class Casualty(NamedTuple):
    """An object with data that the plan does not delete, but that is lost with what it is in."""

    address: Address
    parent: Address


class OutputChange(NamedTuple):
    action: Action
    # Unmarked. None where there is no value.
    before: Value | None
    after: Value | None
    before_sensitive: bool
    after_sensitive: bool


class PlanOptions(NamedTuple):
    mode: Mode = Mode.NORMAL
    targets: tuple[Target, ...] = ()
    replace: tuple[Address, ...] = ()
    refresh: bool = True

    @classmethod
    def checked(
        cls,
        *,
        destroy: bool,
        refresh_only: bool,
        targets: Iterable[str],
        replace: Iterable[str],
        refresh: bool,
    ) -> PlanOptions:
        mode = Mode.DESTROY if destroy else Mode.REFRESH_ONLY if refresh_only else Mode.NORMAL
        options = cls(mode, tuple(map(parse_target, targets)), tuple(map(parse_address, replace)), refresh)
        if refresh_only and (destroy or not refresh):
            raise error("Incompatible plan options", "A refresh-only plan must refresh, and cannot destroy.")
        if options.replace and mode != Mode.NORMAL:
            raise error("Incompatible plan options", "A destroy or refresh-only plan replaces nothing.")
        for address in options.replace:
            if address.mode == DATA:
                raise error(
                    "Invalid force-replace address", f"{address} is only read, so it is never replaced."
                )
        return options


@dataclass
class Plan:
    options: PlanOptions
    configuration: Configuration
    # The root module's, with their marks.
    variables: dict[str, Value]
    timestamp: str
    # Of the stored state that it was made from.
    fingerprint: str
    workspace: str
    # That state once moved and refreshed: what apply starts from.
    state: State
    # In address order, no-ops included.
    changes: list[Change] = field(default_factory=list)
    outputs: dict[str, OutputChange] = field(default_factory=dict)
    # What refresh found changed outside: updates and deletes.
    drift: list[Change] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    casualties: list[Casualty] = field(default_factory=list)
    # Of a saved plan: the ephemeral variables that were given a value, which it does not hold.
    unsaved_variables: list[str] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)

    @property
    def has_changes(self) -> bool:
        """Whether applying it would change an object, an address or an output."""
        return (
            any(
                (change.action != Action.NO_OP and change.reason != Reason.CHECK)
                or change.moved_from
                or change.importing is not None
                for change in self.changes
            )
            or any(output.action != Action.NO_OP for output in self.outputs.values())
            or (self.options.mode == Mode.REFRESH_ONLY and bool(self.drift))
        )
