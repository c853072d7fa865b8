"""Dates, times of day and durations as a program reads them: `date_spellings.py`, in shapes.

Besides those of a `Day`, the letters are H, I and S for hours, minutes and seconds; F for a
second's fraction; Z and W for a zone's hours and minutes; N and P for a number of days and its
fraction; and X for a digit that is too fine to count.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from ....engine import Array
from ....program.formulas import (
    count_below,
    days_since_1970,
    either,
    equal,
    less,
    look_up,
    outside,
    remainder,
    rounded,
    select,
)
from ....program.operations import Cell, Node, Reading, cell_of
from ....program.readers import ShapeReader, mask_of
from ...cells.date_spellings import MINUTES, SECONDS, SERIAL_OF_1970, SERIALS, in_zone
from .date_layouts import Day, Layouts

# In a fraction, digits past the sixth of a second, or the tenth of a day, do not count.
_SECOND_DIGITS = ["F" * min(count, 6) + "X" * (count - 6) for count in range(1, 10)]
_DAY_DIGITS = ["P" * min(count, 10) + "X" * (count - 10) for count in range(1, 14)]
_LONG_COUNTS = range(1, 6)  # digits of a duration's days or hours
_PACKED = "YYYYMMDD"
_AS_NUMBERS = (_PACKED, f"{_PACKED}.P", "NNNNN", *(f"NNNNN.{f}" for f in _DAY_DIGITS), "NNNN")
_PACKED_YEARS = 1900, 2099  # as in `numbers_as_dates`
_KNOWN_ZONES = -25_567, 47_482  # days: 1900 to 2100, for which a zone's changes are listed


class _Scan:
    """A cell that is read in some `stages` of shapes."""

    def __init__(self, column: str, stages: Sequence[Iterable[str]]) -> None:
        ordered = tuple(_longer_first(tuple(shapes)) for shapes in stages)
        letters = {letter for shapes in ordered for letter in "".join(shapes) if letter.isupper()}
        self.reader = ShapeReader(column, stages=ordered, fields="".join(sorted(letters - {"X"})))
        self.is_gap = self.reader[-2]
        self.is_unread = self.reader[-1]

    def __getitem__(self, field: str) -> Node:
        return self.reader[len(self.reader.stages) + self.reader.fields.index(field)]

    def of_shape(self, stage: int, value: Callable[[str], float]) -> Node:
        """A `value` of the shape that this stage has; that of "" where it has none."""
        return look_up(self.reader[stage], list(map(value, ["", *self.reader.stages[stage]])))

    def fraction(self, field: str) -> Node:
        stage = self.reader.stage_of(field)
        return self[field] / self.of_shape(stage, lambda shape: 10 ** shape.count(field))

    def days_of_clock(self, hour: Node) -> Node:
        return (hour * 3600 + self["I"] * 60 + (self["S"] + self.fraction("F"))) / SECONDS

    def time_of_day(self) -> Node:
        """The last stage has the `_endings`."""
        last = len(self.reader.stages) - 1
        has_half = self.of_shape(last, _has_half)
        is_late = self.of_shape(last, lambda ending: "p" in ending)
        hour = select(has_half, remainder(self["H"], 12) + 12 * is_late, self["H"])
        return self.days_of_clock(hour)

    def is_no_clock(self) -> Node:
        return either(less(59, self["I"]), less(60, self["S"]))

    def cell(self, reading: Reading, value: Node, is_wrong: Node) -> Cell:
        is_unread = (1 - self.is_gap) * either(self.is_unread, is_wrong)
        return cell_of(self.reader.column, reading, [value, self.is_gap], is_unread)


@cache
def _longer_first(shapes: tuple[str, ...]) -> tuple[str, ...]:
    """One shape for each mask, in their order; but none before another that starts with it."""
    by_mask: dict[str, str] = {}
    for shape in shapes:
        by_mask.setdefault(mask_of(shape), shape)
    rank = {mask: k for k, mask in enumerate(by_mask)}

    def place(mask: str) -> tuple[int, int]:
        starts = (mask[:length] for length in range(len(mask) + 1))
        return min(rank[start] for start in starts if start in rank), -len(mask)

    return tuple(by_mask[mask] for mask in sorted(by_mask, key=place))


def _clocks(hours: Iterable[str], joints: Iterable[str] = ("",)) -> list[str]:
    fractions = [mark + digits for mark in ".," for digits in _SECOND_DIGITS]
    seconds = ["", ":SS", *(f":SS{fraction}" for fraction in fractions)]
    return [f"{joint}{hour}:II{rest}" for joint, hour, rest in product(joints, hours, seconds)]


def _endings() -> list[str]:
    """What may follow a clock: the half of the day, a zone, or both."""
    halves = [space + half for space in (" ", "") for half in ("am", "pm", "a.m.", "p.m.")]
    offsets = [sign + digits for sign in "+-" for digits in ("ZZ:WW", "ZZWW", "ZZ")]
    zones = ["z", *offsets, *map("".join, product(("utc", "gmt"), ("", *offsets)))]
    spaced = [f" {zone}" for zone in zones]
    return [*halves, *zones, *spaced, *map("".join, product((" am", " pm"), spaced))]


def _has_half(ending: str) -> bool:
    return ending.lstrip().startswith(("a", "p"))


def _has_zone(ending: str) -> bool:
    return any(mark in ending for mark in ("z", "Z", "utc", "gmt"))


def is_no_day(year: Node, month: Node, day: Node) -> Node:
    """1 where the calendar has no such day, as for 31 February."""
    is_past_the_month = less(
        days_since_1970(year, month + 1, 0.0), days_since_1970(year, month, day)
    )
    return either(outside(month, 1, 12), less(day, 1), is_past_the_month)


class Clock(NamedTuple):
    """By which clock a column's dates are: as `Date` has it."""

    zones: Sequence[float]
    zone: str | None

    def seconds(self, days: Node, offset: Node, has_zone: Node) -> tuple[Node, Node | float]:
        """A moment by this clock, from one that is `offset` minutes from UTC if it `has_zone`; and
        whether that is unknown."""
        universal = days - offset / MINUTES
        if self.zone:
            seconds = rounded(universal * SECONDS)
            changes, shifts = _changes_of(self.zone)
            shift = look_up(count_below(seconds, changes - 0.5), shifts)
            is_unknown = has_zone * outside(days, *_KNOWN_ZONES) if len(changes) else 0.0
            return seconds + has_zone * shift, is_unknown
        if self.zones:
            is_foreign = has_zone * (1 - self._is_same(offset))
            days = select(is_foreign, universal + self.zones[0], days)
        return rounded(days * SECONDS), 0.0

    def _is_same(self, offset: Node) -> Node:
        first, *others = (round(zone * MINUTES) for zone in self.zones)
        if first and not others:  # the other half of the year
            return (1 - outside(offset, first - 60, first + 60)) * (1 - equal(offset, 0))
        return either(*(equal(offset, minutes) for minutes in (first, *others)))


@cache
def _changes_of(zone: str) -> tuple[Array, Array]:
    """The seconds from 1970 at which a zone's clocks change; and how many seconds they are ahead
    of UTC, at first and after each change."""

    def shift_at(seconds: Array) -> Array:
        return np.rint(in_zone(seconds / SECONDS, "UTC", zone) * SECONDS) - seconds

    midnights = np.arange(_KNOWN_ZONES[0] - 1.0, _KNOWN_ZONES[1] + 2) * SECONDS
    shifts = shift_at(midnights)
    days = np.flatnonzero(np.diff(shifts))
    before, after = midnights[days], midnights[days + 1]
    while (after - before > 1).any():
        middle = (before + after) // 2
        has_changed = shift_at(middle) != shifts[days]
        before = np.where(has_changed, before, middle)
        after = np.where(has_changed, middle, after)
    return after, np.r_[shifts[0], shifts[days + 1]]


def date_cell(
    column: str, layouts: Layouts, order: str | None, last_year: int, clock: Clock
) -> Cell:
    """Days from 1970, and whether it is a gap. The arguments are those of `moments_of`."""
    known = {day.shape: day for day in layouts.day_shapes(order)}
    weekdays = [[*layouts.weekday_shapes(), ""]] if layouts.weekdays else []
    clocks = _clocks(("HH", "H"), layouts.all_joints)
    scan = _Scan(column, [*weekdays, [*known, *_AS_NUMBERS], clocks, _endings()])
    of_day, of_clock, of_ending = range(len(weekdays), len(weekdays) + 3)

    def of_its_day(value: Callable[[Day], float]) -> Node:
        return scan.of_shape(of_day, lambda shape: value(known.get(shape, Day(shape))))

    year = scan["Y"]
    is_short = of_its_day(lambda day: day.may_lack_century) * less(year, 100)
    year = select(is_short, last_year - remainder(last_year - year, 100), year)
    # A quarter q starts in the month 3q − 2, and a month's name has no digits.
    unwritten = of_its_day(lambda day: -2 if "Q" in day.shape else day.month)
    month = scan["M"] + 3 * scan["Q"] + unwritten
    day = scan["D"] + of_its_day(lambda day: 0 if "D" in day.shape else 1)
    is_packed = of_its_day(lambda day: day.shape.startswith(_PACKED))
    is_wrong = either(is_no_day(year, month, day), is_packed * outside(year, *_PACKED_YEARS))
    days = days_since_1970(year, month, day) + scan.time_of_day()

    # A day that is written as a number stands alone in its cell.
    is_serial = of_its_day(lambda day: "N" in day.shape)
    serial = scan["N"] + scan.fraction("P")
    is_alone = equal(scan.reader[of_clock], 0)
    if weekdays:
        is_alone = is_alone * scan.of_shape(0, lambda shape: not shape)
    is_wrong = either(
        select(is_serial, outside(serial, *SERIALS), is_wrong),
        of_its_day(lambda day: "N" in day.shape or "P" in day.shape) * (1 - is_alone),
        is_packed * scan["P"],
    )
    days = select(is_serial, serial - SERIAL_OF_1970, days)

    sign = scan.of_shape(of_ending, lambda shape: -1 if "-" in shape else 1)
    offset = sign * (scan["Z"] * 60 + scan["W"])
    has_zone = scan.of_shape(of_ending, _has_zone)
    seconds, is_unknown = clock.seconds(days, offset, has_zone)
    return scan.cell("date", seconds / SECONDS, either(is_wrong, is_unknown, scan.is_no_clock()))


def time_cell(column: str) -> Cell:
    """The share of the day that has passed, and whether it is a gap."""
    scan = _Scan(column, [_clocks(("HH", "H")), _endings()])
    time = scan.time_of_day()
    return scan.cell("time", time, either(less(1, time), scan.is_no_clock()))


def duration_cell(column: str) -> Cell:
    """A number of days, and whether it is a gap."""
    words = [f" day{plural}{joint}" for plural in ("s", "") for joint in ("", " ", ", ", " +")]
    days = [f"{'N' * count}{word}" for count, word in product(_LONG_COUNTS, words)]
    clocks = _clocks("H" * count for count in _LONG_COUNTS)
    laps = [f"{'I' * count}:SS.{digits}" for count in (1, 2) for digits in _SECOND_DIGITS]
    scan = _Scan(column, [[*days, *(f"-{day}" for day in days), "-", ""], [*clocks, *laps]])
    sign = scan.of_shape(0, lambda shape: -1 if "-" in shape else 1)
    has_days = scan.of_shape(0, lambda shape: "N" in shape)
    time = scan.days_of_clock(scan["H"])
    has_hours = scan.of_shape(1, lambda shape: "H" in shape)
    has_clock = less(0, scan.reader[1])
    needs_clock = scan.of_shape(0, lambda shape: not shape.endswith(("s", "y")))
    is_wrong = either(needs_clock * (1 - has_clock), has_days * (has_clock - has_hours))
    return scan.cell("duration", select(has_days, sign * scan["N"] + time, sign * time), is_wrong)
