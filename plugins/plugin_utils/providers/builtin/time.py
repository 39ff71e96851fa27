"""hashicorp/time."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta

from ...lang.diagnostics import Diagnostic, error
from ...lang.functions.function import FunctionError
from ...lang.functions.times import parse_duration, parse_timestamp
from ...lang.types import NUMBER
from ...lang.values import UNKNOWN, Object, Value
from ..interface import Operation, Provider, Surroundings
from ..native import Record, between, body, computed, is_known, optional, optional_computed
from .framework import INT64, TRIGGERS, UtilityResource, at_least_one, bad_identifier

_FIELDS = ("year", "month", "day", "hour", "minute", "second")
_PARTS = {name: computed(NUMBER) for name in (*_FIELDS, "unix")}
_OFFSETS = tuple(f"offset_{field}s" for field in _FIELDS)
_ROTATIONS = tuple(f"rotation_{field}s" for field in _FIELDS[:-1])


def now() -> datetime:
    return datetime.now(UTC)


def _parsed(text: str) -> datetime:
    return datetime.fromisoformat(str(parse_timestamp(text, strict=False)))


def _formatted(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def _check_timestamp(value: Value) -> str | None:
    try:
        _parsed(str(value))
    except (FunctionError, ValueError):
        return "must be an RFC 3339 timestamp, such as 2006-01-02T15:04:05Z"
    return None


def _check_duration(value: Value) -> str | None:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?(ms|s|m|h)", str(value)):
        return None
    return 'must be a number followed by ms, s, m or h, such as "30s"'


def _parts(moment: datetime) -> Record:
    return {name: getattr(moment, name) for name in _FIELDS} | {"unix": int(moment.timestamp() // 1)}


def _shifted(moment: datetime, name: str, amount: int) -> datetime:
    """By the unit that ends `name`. As in Go, a day past the end of a month runs into the next."""
    unit = name.partition("_")[2]
    try:
        if unit not in ("years", "months"):
            return moment + timedelta(**{unit: amount})
        year, month = divmod(
            moment.year * 12 + moment.month - 1 + amount * (12 if unit == "years" else 1), 12
        )
        return moment.replace(year=year, month=month + 1, day=1) + timedelta(days=moment.day - 1)
    except (OverflowError, ValueError):
        raise error(
            "Time out of range", "The result must be in the years 1 to 9999.", attribute=(name,)
        ) from None


def _imported_amounts(identifier: str, names: tuple[str, ...], form: str) -> tuple[str, Record]:
    base, *amounts = identifier.split(",")
    well_formed = len(amounts) == len(names) and all(re.fullmatch(r"([-+]?[0-9]{1,18})?", a) for a in amounts)
    if _check_timestamp(base) or not well_formed or not any(amounts):
        raise bad_identifier(form)
    return base, {name: int(amount) if amount else None for name, amount in zip(names, amounts, strict=True)}


class TimeSleep(UtilityResource):
    blocking = True
    schema = body(
        id=computed(),
        create_duration=optional(check=_check_duration),
        destroy_duration=optional(check=_check_duration),
        triggers=TRIGGERS,
    )

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return at_least_one(config, "create_duration", "destroy_duration")

    def create_record(
        self, planned: Record, operation: Operation, created: Callable[[Record], None]
    ) -> Record:
        _sleep(planned["create_duration"], operation)
        return {"id": _formatted(now())}

    def delete_record(self, prior: Record, operation: Operation) -> None:
        _sleep(prior["destroy_duration"], operation)

    def import_record(self, identifier: str, operation: Operation) -> Record:
        durations = identifier.split(",")
        if len(durations) != 2 or not any(durations) or any(_check_duration(d) for d in durations if d):
            raise bad_identifier("CREATE_DURATION,DESTROY_DURATION, of which one may be empty")
        create, destroy = (duration or None for duration in durations)
        return {
            "id": _formatted(now()),
            "create_duration": create,
            "destroy_duration": destroy,
            "triggers": {},
        }


def _sleep(duration: str | None, operation: Operation) -> None:
    if not duration:
        return
    try:
        seconds = parse_duration(duration) / 1e9
    except FunctionError:
        raise error("Invalid duration", "It is too long, or has no unit.") from None
    with operation.waiting():
        if operation.stopping.wait(min(seconds, threading.TIMEOUT_MAX)):
            raise error("Interrupted", "The run was stopped before the wait was over.")


class TimeStatic(UtilityResource):
    schema = body(
        id=computed(),
        rfc3339=optional_computed(check=_check_timestamp, forces_replacement=True),
        triggers=TRIGGERS,
        **_PARTS,
    )

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        if prior is None and is_known(planned["rfc3339"]):
            planned |= self.generate(planned)

    def generate(self, planned: Record) -> Record:
        text = planned["rfc3339"] or _formatted(now())
        return {"id": text, "rfc3339": text, **_parts(_parsed(text))}

    def import_record(self, identifier: str, operation: Operation) -> Record:
        if _check_timestamp(identifier):
            raise bad_identifier("an RFC 3339 timestamp")
        return self.generate({"rfc3339": _formatted(_parsed(identifier))}) | {"triggers": {}}


class _Derived(UtilityResource):
    """A time worked out from arguments, at plan time when they change in place."""

    inputs: tuple[str, ...]

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        if prior is None:
            return
        if is_known(*(planned[name] for name in self.inputs)):
            planned |= self.generate(planned)
        else:
            planned |= dict.fromkeys(self.results(config), UNKNOWN)

    def results(self, config: Record) -> Iterable[str]:
        raise NotImplementedError

    def update_record(self, prior: Record, planned: Record, operation: Operation) -> Record:
        return self.generate(planned)


class TimeOffset(_Derived):
    inputs = ("base_rfc3339", *_OFFSETS)
    schema = body(
        id=computed(),
        base_rfc3339=optional_computed(check=_check_timestamp),
        rfc3339=computed(),
        triggers=TRIGGERS,
        **{name: optional(NUMBER, check=INT64) for name in _OFFSETS},
        **_PARTS,
    )

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return at_least_one(config, *_OFFSETS)

    def results(self, config: Record) -> Iterable[str]:
        return ("id", "rfc3339", *_PARTS)

    def generate(self, planned: Record) -> Record:
        text = planned["base_rfc3339"] or _formatted(now())
        moment = base = _parsed(text)
        # The real provider adds them in alphabetical order, which matters at the end of a month.
        for name in sorted(_OFFSETS):
            moment = _shifted(moment, name, planned[name] or 0)
        return {"id": _formatted(base), "base_rfc3339": text, "rfc3339": _formatted(moment), **_parts(moment)}

    def import_record(self, identifier: str, operation: Operation) -> Record:
        base, offsets = _imported_amounts(
            identifier, _OFFSETS, "BASE,YEARS,MONTHS,DAYS,HOURS,MINUTES,SECONDS"
        )
        return offsets | self.generate(offsets | {"base_rfc3339": base}) | {"triggers": {}}


class TimeRotating(_Derived):
    inputs = ("rfc3339", "rotation_rfc3339", *_ROTATIONS)
    schema = body(
        id=computed(),
        rfc3339=optional_computed(check=_check_timestamp, forces_replacement=True),
        rotation_rfc3339=optional_computed(check=_check_timestamp),
        triggers=TRIGGERS,
        **{name: optional(NUMBER, check=between(1)) for name in _ROTATIONS},
        **_PARTS,
    )

    def check(self, config: Record) -> Iterable[Diagnostic]:
        return at_least_one(config, "rotation_rfc3339", *_ROTATIONS)

    def adjust(self, prior: Record | None, planned: Record, config: Record) -> None:
        if prior:
            planned["rotation_rfc3339"] = config["rotation_rfc3339"]
        super().adjust(prior, planned, config)

    def results(self, config: Record) -> Iterable[str]:
        return _PARTS if config["rotation_rfc3339"] else ("rotation_rfc3339", *_PARTS)

    def replaces(self, name: str, prior: Object, planned: Object) -> bool:
        if name == "rotation_rfc3339":
            return _has_passed(prior.items[name])
        return super().replaces(name, prior, planned)

    def generate(self, planned: Record) -> Record:
        text = planned["rfc3339"] or _formatted(now())
        base = _parsed(text)
        # Periods do not add up: the real provider takes the last one by name.
        name = max((name for name in ("rotation_rfc3339", *_ROTATIONS) if planned.get(name)), default="")
        if not name:
            raise error("Missing attribute configuration", "No rotation period is set.")
        due = planned[name] if name == "rotation_rfc3339" else _formatted(_shifted(base, name, planned[name]))
        return {"id": _formatted(base), "rfc3339": text, "rotation_rfc3339": due, **_parts(_parsed(due))}

    def read_record(self, state: Record, operation: Operation) -> Record | None:
        return None if _has_passed(state["rotation_rfc3339"]) else state

    def import_record(self, identifier: str, operation: Operation) -> Record:
        base, _, due = identifier.partition(",")
        given: Record = {"rotation_rfc3339": due}
        if _check_timestamp(base) or _check_timestamp(due):
            form = "BASE,YEARS,MONTHS,DAYS,HOURS,MINUTES or BASE,ROTATION_TIMESTAMP"
            base, amounts = _imported_amounts(identifier, _ROTATIONS, form)
            given = {name: amount or None for name, amount in amounts.items()}
        return given | self.generate(given | {"rfc3339": base}) | {"triggers": {}}


def _has_passed(timestamp: object) -> bool:
    return isinstance(timestamp, str) and not _check_timestamp(timestamp) and now() > _parsed(timestamp)


class TimeProvider(Provider):
    version = "0.14.0"

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self.resources = {
            "time_offset": TimeOffset(),
            "time_rotating": TimeRotating(),
            "time_sleep": TimeSleep(),
            "time_static": TimeStatic(),
        }
