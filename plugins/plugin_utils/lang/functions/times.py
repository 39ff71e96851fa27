"""Timestamps and durations."""

from __future__ import annotations

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from ..numbers import SizedInt
from ..text import quote
from ..types import NUMBER, STRING
from ..values import Unknown, Value
from .context import FunctionContext
from .function import FunctionError, function, strings

_SECOND = 10**9
_UNITS = {"ns": 1, "ms": 10**6, "s": _SECOND, "m": 60 * _SECOND, "h": 3600 * _SECOND}
_UNITS |= dict.fromkeys(("us", "\u00b5s", "\u03bcs"), 1000)
_DURATION_TERM = re.compile(r"(?=\.?[0-9])0*([0-9]{0,20})(?:\.([0-9]*))?([^0-9.]+)")
_TIMESTAMP = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)T(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))?(?:Z|([+-])(\d\d):(\d\d))", re.ASCII
)
_DATE_TOKEN = re.compile(r"''|'((?>(?:[^']|'')+))(?:'|(?<=')\Z)|([A-Za-z])\2*|'")
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


class Moment(NamedTuple):
    """Terraform's years run past both ends of Python's, so `clock` is in a year with the same calendar."""

    clock: datetime
    year_shift: int
    nanoseconds: int
    offset_minutes: int

    @classmethod
    def of(cls, year: int, *rest: int, nanoseconds: int = 0, offset_minutes: int = 0) -> Moment:
        """Raises ValueError for a date or time that does not exist."""
        month, day, hour, minute, second = rest
        twin = 2000 + year % 400
        return cls(datetime(twin, month, day, hour, minute, second), year - twin, nanoseconds, offset_minutes)

    @property
    def year(self) -> int:
        return self.clock.year + self.year_shift

    def instant(self) -> tuple[timedelta, int]:
        cycles = timedelta(days=self.year_shift // 400 * 146097, minutes=-self.offset_minutes)
        return self.clock - datetime.min + cycles, self.nanoseconds

    def zone(self, separator: str) -> str:
        hours, minutes = divmod(abs(self.offset_minutes), 60)
        return f"{'-' if self.offset_minutes < 0 else '+'}{hours:02}{separator}{minutes:02}"

    def __str__(self) -> str:
        year = f"{'-' * (self.year < 0)}{abs(self.year):04}"
        return f"{year}-{self.clock:%m-%dT%H:%M:%S}{self.zone(':') if self.offset_minutes else 'Z'}"


def parse_timestamp(text: str, argument: int | None = None, *, strict: bool = True) -> Moment:
    """Only timecmp is lenient: it takes a one-digit hour, a decimal comma and an offset of 24:60."""
    if parts := _TIMESTAMP.fullmatch(text):
        hours, minutes = int(parts[9] or 0), int(parts[10] or 0)
        irregular = len(parts[4]) == 1 or "," in text or hours == 24 or minutes == 60
        try:
            if hours <= 24 and minutes <= 60 and not (strict and irregular):
                return Moment.of(
                    *map(int, parts.groups()[:6]),
                    nanoseconds=int((parts[7] or "")[:9].ljust(9, "0")),
                    offset_minutes=(hours * 60 + minutes) * (-1 if parts[8] == "-" else 1),
                )
        except ValueError:
            pass
    message = "{} is not a valid RFC3339 timestamp, such as 2006-01-02T15:04:05Z"
    raise FunctionError(message, argument, quote(text))


def parse_duration(text: str) -> int:
    """Nanoseconds, from a duration such as `-1h30m`."""
    invalid = FunctionError("invalid duration {}; the units are ns, us, ms, s, m and h", None, quote(text))
    position = int(text.startswith(("+", "-")))
    if text[position:] == "0":
        return 0
    total = 0
    while True:
        term = _DURATION_TERM.match(text, position)
        if not term or term[3] not in _UNITS:
            raise invalid
        unit, fraction = _UNITS[term[3]], (term[2] or "")[:18]
        total += int(term[1] or 0) * unit + int(int(fraction or 0) * (unit / 10 ** len(fraction)))
        position = term.end()
        if position == len(text):
            break
    total = -total if text[0] == "-" else total
    if not -(2**63) <= total < 2**63:
        raise invalid
    return total


@function("timestamp", returns=STRING, contextual=True, impure=True)
def timestamp(context: FunctionContext) -> Value:
    return Unknown(STRING) if context.planning else f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


@function("plantimestamp", returns=STRING, nullable=True, contextual=True)
def plantimestamp(context: FunctionContext) -> Value:
    return context.plan_time or Unknown(STRING)


@function("timeadd", *strings("timestamp", "duration"), returns=STRING, nullable=True)
def timeadd(text: str, duration: str) -> str:
    moment = parse_timestamp(text)
    seconds = (moment.nanoseconds + parse_duration(duration)) // _SECOND
    return str(moment._replace(clock=moment.clock + timedelta(seconds=seconds)))


@function("timecmp", *strings("timestamp_a", "timestamp_b"), returns=NUMBER)
def timecmp(first: str, second: str) -> int:
    a = parse_timestamp(first, 0, strict=False).instant()
    b = parse_timestamp(second, 1, strict=False).instant()
    return SizedInt((a > b) - (a < b))


def _verbs(moment: Moment) -> dict[str, str]:
    clock = moment.clock
    month, weekday = _MONTHS.split()[clock.month - 1], _WEEKDAYS.split()[clock.weekday()]
    half = "AM" if clock.hour < 12 else "PM"
    verbs = {
        "YYYY": f"{moment.year:04}",
        "YY": f"{moment.year % 100:02}",
        "MMMM": month,
        "MMM": month[:3],
        "EEEE": weekday,
        "EEE": weekday[:3],
        "AA": half,
        "aa": half.lower(),
        "ZZZZZ": moment.zone(":"),
        "ZZZZ": moment.zone(""),
        "ZZZ": moment.zone("") if moment.offset_minutes else "UTC",
        "Z": moment.zone(":") if moment.offset_minutes else "Z",
    }
    numbers = (clock.month, clock.day, clock.hour, clock.hour % 12 or 12, clock.minute, clock.second)
    for letter, number in zip("MDhHms", numbers, strict=True):
        verbs |= {letter: str(number), letter * 2: f"{number:02}"}
    return verbs


@function("formatdate", *strings("format", "time"), returns=STRING)
def formatdate(layout: str, text: str) -> str:
    verbs = _verbs(parse_timestamp(text, 1)) | {"''": "'"}

    def expand(token: re.Match[str]) -> str:
        if token[0] in verbs:
            return verbs[token[0]]
        if token[1] is not None:
            return token[1].replace("''", "'")
        if token[0] == "'":
            raise FunctionError("unterminated literal '", 0)
        raise FunctionError(
            "invalid date format verb {}; put literal letters in 'quotes'", 0, quote(token[0])
        )

    return _DATE_TOKEN.sub(expand, layout)
