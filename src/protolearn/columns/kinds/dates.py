"""Columns of dates, of times of day, and of durations."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import partial
from typing import ClassVar

import numpy as np
import polars as pl

from ...engine import Array
from ...program.formulas import Value, days_since_1970, either, less, outside, refusing, remainder
from ...program.operations import Cell
from ...runtime.errors import InputError
from ..cells.column import Column
from ..cells.date_spellings import (
    DAY_FIRST,
    HOURS,
    LAST_YEAR,
    MINUTES,
    MONTH_FIRST,
    SECONDS,
    YEARS_READ,
    as_moments,
    days_of,
    durations_of,
    in_zone,
    is_in_the_past,
    moments_of,
    numbers_as_dates,
    order_in,
    shows_an_order,
    times_of_day,
)
from ..table import Table
from .aspects import Aspect, of_scale, spread_over
from .date_layouts import USUAL, Layouts
from .date_lowering import Clock, date_cell, duration_cell, is_no_day, time_cell
from .derivations import Cut, Cycle, Derived, Difference
from .distribution import Distribution
from .feature import Evidence, Feature, Read, weighted_median
from .number import Number

WEEK, YEAR = 7.0, 365.2425  # days
CYCLES = {"hour": 1.0, "weekday": WEEK, "day of the year": YEAR}
WEEKDAYS = ("Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday")  # of 1970
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
_WEEKEND = [2, 3]

_MONDAY = 4
_JUST_BEFORE = 1e-7  # days, so that a moment on a border belongs to what starts there
_YEARS_FOR_A_SEASON = 0.8
_ROWS_FOR_A_STRETCH = 25  # of the trend
_STRETCHES = (24, 96, 384)  # the trend's steps at each of its finer resolutions
_LEAST_OVERLAP = 0.2  # of the rows must have both dates, for the time between them
_PEAKED = 3.5  # standard errors by which some rows must favour a part of a cycle
_MORE = 0.15  # of those rows, beyond the share of all
_FAVOURED = 1.3  # and this many times as often as all rows do


@dataclass(frozen=True)
class Date(Feature):
    """Its cell is days from 1970, by the clock on the wall.

    `zones` are the offsets from UTC that count as that clock, such as those of summer and winter;
    a cell with another is moved to the first. If the date is spread over three columns, this is
    that of the year, and `parts` names those of the month and the day. Unless it `has_clock`, every
    training cell was a whole day.
    """

    kind: ClassVar = "date"
    has_cycles: ClassVar = True
    is_ordered: ClassVar = True

    order: str | None = None  # of day and month; None if no training cell showed one
    zones: tuple[float, ...] = ()
    parts: tuple[str, ...] = ()
    has_clock: bool = True
    zone: str | None = None  # by name, if the training cells were typed with one
    is_past: bool = False  # whether a year of two digits is never in the future
    layouts: Layouts = field(default=USUAL, compare=False)  # of the training cells, for exports

    @classmethod
    def of(cls, table: Table, column: Column) -> "Date":
        text = column.categories
        order = _order_of(table, column) if shows_an_order(text) else column.notation.dates
        offsets = moments_of(text, order or DAY_FIRST).offsets
        zones, counts = np.unique(offsets[~np.isnan(offsets)], return_counts=True)
        zones = zones[np.argsort(-counts, kind="stable")]
        if len(zones) and np.ptp(zones) > 1.01 / HOURS:
            zones = zones[:1]
        is_past = is_in_the_past(column.name, text)
        found = cls(column.name, order, tuple(zones.tolist()), zone=column.zone, is_past=is_past)
        return replace(found, layouts=Layouts.of(text))._having_seen(table, column)

    @classmethod
    def of_parts(cls, table: Table, year: str, month: str, day: str) -> "Date":
        return cls(year, parts=(month, day))._having_seen(table, table[year])

    def _having_seen(self, table: Table, column: Column) -> "Date":
        days = self.read(table, column).cells
        has_clock = bool((days % 1 > 0).any())
        return replace(self, seen=Distribution(np.isnan(days).mean()), has_clock=has_clock)

    @property
    def sources(self) -> tuple[str, ...]:
        return self.name, *self.parts

    @property
    def last_year(self) -> int:
        """The latest that a year of two digits stands for."""
        return date.today().year if self.is_past else LAST_YEAR

    def read(self, table: Table, column: Column) -> Read:
        text = column.categories
        if self.parts and not column.parsed.words.size:
            return Read(days_of(column.numbers, *(table[name].numbers for name in self.parts)), {})
        last_year = self.last_year
        order = column.notation.dates or self.order or _order_of(table, column)
        days, offsets = moments_of(text, order, last_year)
        is_unread = np.isnan(days) & text.is_not_null().to_numpy()
        if is_unread.any() and not column.notation.dates:  # it may show that it has the other order
            days, offsets = moments_of(text, order_in(text) or order, last_year)
        days = np.where(np.isnan(days), numbers_as_dates(column.numbers), days)
        if column.zone and self.zones and not self.zone:  # as if its cells had their offsets
            offsets = np.rint((days - in_zone(days, column.zone, "UTC")) * MINUTES) / MINUTES
        if self.zone and column.zone not in (None, self.zone):
            days = in_zone(days, str(column.zone), self.zone)
        elif self.zone and not np.isnan(offsets).all():
            days = np.where(np.isnan(offsets), days, in_zone(days - offsets, "UTC", self.zone))
        elif self.zones:
            is_foreign = ~np.isnan(offsets) & ~_is_same_clock(offsets, self.zones)
            days = np.where(is_foreign, days - offsets + self.zones[0], days)
        return Read(np.rint(days * SECONDS) / SECONDS, _unread(text, days))

    def decoded(self, cells: Array) -> Array:
        return as_moments(cells)

    def as_fine_as_seen(self, cells: Array) -> Array:
        return cells if self.has_clock else np.rint(cells)

    def shown(self, cell: Array | float) -> str:
        unit = "m" if self.has_clock else "D"
        text = str(as_moments(np.asarray(cell)).astype(f"datetime64[{unit}]"))
        return text.removesuffix("T00:00").replace("T", " ")

    def readable(self, expanded: Array) -> float | str:
        return np.nan if np.isnan(expanded[0]) else self.shown(expanded[0])

    def typical(self, cells: Array, weight: Array, everyone: Array) -> tuple[Array, Array]:
        """The median of the rows that are in the part of each cycle that these rows favour; moved
        to the full hour, so that it is the moment of no single row."""
        kept = ~np.isnan(cells)
        for _, is_inside in _favoured(cells, everyone):
            kept = kept & is_inside if (kept & is_inside).any() else kept
        case = np.array([np.floor(weighted_median(cells[kept], weight[kept]) * HOURS + 1e-6)])
        return case / HOURS, case / HOURS

    def usual(self, cells: Array, everyone: Array) -> str | None:
        if np.isnan(cells).mean() > 0.75:
            return "mostly empty"
        said = [words for words, _ in _favoured(cells, everyone)]
        (first, last), (start, end) = (np.nanquantile(c, [0.25, 0.75]) for c in (cells, everyone))
        if last - first < (end - start) / 2:
            said.append(f"{self.shown(np.floor(first))} to {self.shown(np.floor(last))}")
        return ", ".join(said) or None

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        days = evidence.X[:, at]
        days = days[~np.isnan(days)]
        if not len(days):
            return
        if np.ptp(days) > 1:
            yield from _hours(at, days)
        if np.ptp(days) > 2 * WEEK:
            yield _levels(at, WEEK, 7, "weekday")
        if np.ptp(days) > _YEARS_FOR_A_SEASON * YEAR:
            yield Derived(Cycle(at, YEAR), ("season", "season"))
            yield _levels(at, YEAR, 12, "season")
            if len(days) > 52 * _ROWS_FOR_A_STRETCH:
                yield _levels(at, YEAR, 52, "season")
        yield from _stretches(at, days)
        for j, other in enumerate(evidence.features[:at]):
            has_both = ~np.isnan(evidence.X[:, at] + evidence.X[:, j])
            if other.kind == self.kind and has_both.mean() > _LEAST_OVERLAP:
                yield Derived(Difference(at, j), (f"days since {other.name}",))

    def aspects(self, at: int, X: Array, features: Sequence[Feature]) -> Iterator[Aspect]:
        """Each row's date is moved as little as it takes, and keeps its other parts."""
        days = X[~np.isnan(X[:, at]), at]
        if not len(days):
            return
        span, keeps = np.ptp(days), WEEK if np.ptp(days) > 8 * WEEK else 1.0

        def to_date(rows: Array, day: float) -> None:
            rows[:, at] += np.rint((day - rows[:, at]) / keeps) * keeps

        def to_month(rows: Array, month: float) -> None:
            rows[:, at] += np.rint(((month + 0.5) * YEAR / 12 - rows[:, at] % YEAR) / WEEK) * WEEK

        def to_weekday(rows: Array, day: float) -> None:
            rows[:, at] += day - np.floor((rows[:, at] - _MONDAY) % WEEK)

        def to_hour(rows: Array, hour: float) -> None:
            rows[:, at] = np.floor(rows[:, at]) + (hour + 0.5) / HOURS

        if span <= 2 * WEEK:
            yield of_scale(at, days, self.shown)
        else:
            yield Aspect("", spread_over(days), to_date, days, lambda day: self.shown(day)[:10])
            phase = np.floor((days - _MONDAY) % WEEK)
            yield _cyclic(
                "weekday", phase, to_weekday, lambda k: WEEKDAYS[(int(k) + _MONDAY) % 7][:3]
            )
        if span > _YEARS_FOR_A_SEASON * YEAR:
            phase = np.floor(days % YEAR / YEAR * 12)
            yield _cyclic("season", phase, to_month, lambda k: MONTHS[int(k) % 12][:3])
        if span > 1 and len(np.unique(phase := np.floor(days % 1 * HOURS + _JUST_BEFORE))) > 2:
            yield _cyclic("hour", phase, to_hour, lambda hour: f"{hour:.0f}:00")
        for j, other in enumerate(features[:at]):
            if other.kind == self.kind and np.isfinite(since := X[:, at] - X[:, j]).any():
                since = since[np.isfinite(since)]
                put = partial(_put_after, at, j)
                yield Aspect(f"days since {other.name}", spread_over(since), put, since)

    def lowered(self) -> Value:
        if self.parts:
            return self._lowered_parts()
        clock = Clock(self.zones, self.zone)
        cell = date_cell(self.name, self.layouts, self.order, self.last_year, clock)
        return Value(cell[0].named(self.name), cell[1])

    def _lowered_parts(self) -> Value:
        """As in `days_of`, a day that does not exist is a gap."""
        parts = []
        for name in self.sources:
            cell = Cell(name, "number")
            has_fraction = less(0, remainder(cell[0], 1))
            parts.append(refusing(name, "number", Value(cell[0], cell[1]), has_fraction))
        year, month, day = (part.number for part in parts)
        is_gap = either(
            *(part.is_gap for part in parts),
            is_no_day(year, month, day),
            outside(year, 1 - YEARS_READ, YEARS_READ - 1),
        )
        return Value(days_since_1970(year, month, day).named(self.name), is_gap)

    def written(self, cell: Array | float) -> str:
        moment = str(as_moments(np.asarray(cell)).astype("datetime64[s]"))
        return moment.removesuffix(":00").removesuffix("T00:00").replace("T", " ")

    def typed(self, cell: Array | float) -> dict[str, str | float]:
        if not self.parts:
            return super().typed(cell)
        return dict(zip(self.sources, map(float, self.written(cell)[:10].split("-"))))

    def form_field(self) -> dict[str, object]:
        return {}


@dataclass(frozen=True)
class TimeOfDay(Feature):
    """Its cell is the share of the day that has passed."""

    kind: ClassVar = "time of day"
    has_cycles: ClassVar = True
    is_ordered: ClassVar = True

    @classmethod
    def of(cls, table: Table, column: Column) -> "TimeOfDay":
        return cls(column.name, seen=Distribution(column.categories.is_null().to_numpy().mean()))

    def read(self, table: Table, column: Column) -> Read:
        times = times_of_day(column.categories)
        return Read(times, _unread(column.categories, times))

    def shown(self, cell: Array | float) -> str:
        return "{}:{:02}".format(*divmod(round(float(cell) * MINUTES), 60))

    def decoded(self, cells: Array) -> Array:
        return np.array([None if np.isnan(cell) else self.shown(cell) for cell in cells], object)

    def readable(self, expanded: Array) -> float | str:
        return np.nan if np.isnan(expanded[0]) else self.shown(expanded[0])

    def typical(self, cells: Array, weight: Array, everyone: Array) -> tuple[Array, Array]:
        centre = np.angle(np.nansum(weight * np.exp(2j * np.pi * cells))) / (2 * np.pi)
        median = weighted_median((cells - centre + 0.5) % 1, weight) + centre - 0.5
        case = np.array([np.rint(median * MINUTES) % MINUTES / MINUTES])
        return case, case

    def usual(self, cells: Array, everyone: Array) -> str | None:
        (case,), _ = self.typical(cells, np.ones(len(cells)), everyone)
        return "mostly empty" if np.isnan(case) else f"around {self.shown(case)}"

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        yield from _hours(at, evidence.X[:, at])
        for j, other in enumerate(evidence.features[:at]):
            if other.kind == self.kind:
                yield Derived(Difference(at, j), (f"time since {other.name}",))

    def lowered(self) -> Value:
        cell = time_cell(self.name)
        return Value(cell[0].named(self.name), cell[1])

    def written(self, cell: Array | float) -> str:
        minutes, seconds = divmod(round(min(max(float(cell), 0), 1) * SECONDS), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}".removesuffix(":00")

    def form_field(self) -> dict[str, object]:
        return {}


@dataclass(frozen=True)
class Duration(Number):
    """A number of days, read from cells such as "1:30:00" or "3 days"."""

    kind: ClassVar = "duration"
    is_typed: ClassVar = True

    @classmethod
    def of(cls, table: Table, column: Column) -> "Duration":
        return cls(column.name, seen=Distribution.of(durations_of(column.categories)))

    def read(self, table: Table, column: Column) -> Read:
        days = durations_of(column.categories)
        return Read(days, _unread(column.categories, days))

    def decoded(self, cells: Array) -> Array:
        lengths = np.rint(np.nan_to_num(cells) * SECONDS * 1e6).astype("timedelta64[us]")
        return np.where(np.isnan(cells), np.timedelta64("NaT", "us"), lengths)

    def shown(self, cell: Array | float) -> str:
        text = str(timedelta(seconds=round(float(cell) * SECONDS, 3)))
        return text.removesuffix("000" if "." in text else ", 0:00:00")

    def lowered(self) -> Value:
        cell = duration_cell(self.name)
        return Value(cell[0].named(self.name), cell[1])

    def brief(self, value: float) -> str:
        return self.shown(value)

    def readable(self, expanded: Array) -> float | str:
        return np.nan if np.isnan(expanded[0]) else self.shown(expanded[0])


def _is_same_clock(offsets: Array, zones: Sequence[float]) -> Array:
    """An offset is, if training had it, or if it is that of the other half of the year. UTC is
    what a database writes, whatever the clock."""
    is_seasonal = (np.abs(offsets - zones[0]) < 1.01 / HOURS) & (offsets != 0) & (zones[0] != 0)
    return np.isin(offsets, zones) | (is_seasonal & (len(zones) == 1))


def _unread(text: pl.Series, values: Array) -> dict[str, int]:
    return dict(text.filter(np.isnan(values)).drop_nulls().rename("cell").value_counts().rows())


def _cyclic(
    name: str, phases: Array, put: Callable[[Array, float], None], written: Callable[[float], str]
) -> Aspect:
    return Aspect(name, np.unique(phases), put, phases, written)


def _put_after(at: int, other: int, rows: Array, days: float) -> None:
    rows[:, at] = rows[:, other] + days


def _order_of(table: Table, column: Column) -> str:
    """As the user says, as the column shows, or as the table's other dates show."""
    if order := column.notation.dates or order_in(column.categories):
        return order
    others = [c.categories for c in table.columns if table.kinds[c.name].name == Date.kind]
    others = list(filter(shows_an_order, others))
    if order := order_in(pl.concat(others or [column.categories])):
        return order
    raise InputError(
        f'In column "{column.name}", dates such as "{column.categories.drop_nulls()[0]}" could '
        f"have the day or the month first. Pass --dates {DAY_FIRST} or --dates {MONTH_FIRST}; in "
        "Python, give the column a type of dates."
    )


def _levels(at: int, period: float, count: int, name: str) -> Derived:
    return Derived(
        Cut(at, np.arange(1, count) * period / count - _JUST_BEFORE, period), (name,), count
    )


def _hours(at: int, days: Array) -> Iterator[Derived]:
    if len(np.unique(np.floor(days[~np.isnan(days)] % 1 * HOURS))) > 2:
        yield Derived(Cycle(at, 1.0), ("hour", "hour"))
        yield _levels(at, 1.0, HOURS, "hour")


def _stretches(at: int, days: Array) -> Iterator[Derived]:
    """Steps of the trend between quantiles, each finer than the last, as far as the rows go. The
    last step goes on for ever, so a later date keeps its level."""
    is_long, known = np.ptp(days) > WEEK, 0
    for count in _STRETCHES:
        borders = np.quantile(days, np.arange(1, count) / count, method="nearest")
        borders = np.unique(np.floor(borders) if is_long else borders) - _JUST_BEFORE
        if len(days) < count * _ROWS_FOR_A_STRETCH or len(borders) < 2 * known + 4:
            return
        known = len(borders)
        yield Derived(Cut(at, borders), ("trend",), len(borders) + 1)


def _favoured(cells: Array, everyone: Array) -> Iterator[tuple[str, Array]]:
    """Words for each part of a cycle that some rows favour, and which of them are in it."""

    def stands_out(inside: Array, overall: Array) -> bool:
        share, usual, rows = inside.mean(), overall.mean(), len(inside)
        error = np.sqrt(usual * (1 - usual) / rows) + 1e-12
        return bool(share > _FAVOURED * usual and share - usual > max(_PEAKED * error, _MORE))

    is_known, everyone = ~np.isnan(cells), everyone[~np.isnan(everyone)]
    if not is_known.any():
        return
    weekday, usual = np.floor(cells % WEEK), np.floor(everyone % WEEK)
    choices = {"weekends": _WEEKEND, "working days": [0, 1, 4, 5, 6]}
    for words, days in (choices | {f"{name}s": [k] for k, name in enumerate(WEEKDAYS)}).items():
        if stands_out(np.isin(weekday[is_known], days), np.isin(usual, days)):
            yield words, np.isin(weekday, days)
            break
    for period, count, reach in ((1.0, HOURS, 2), (YEAR, 12, 1)):
        part, usual = (np.floor(c % period / period * count + 1e-6) for c in (cells, everyone))
        near = [
            np.abs((c[:, None] - np.arange(count) + count / 2) % count - count / 2) <= reach
            for c in (part, usual)
        ]
        peak = int((near[0][is_known].mean(axis=0) - near[1].mean(axis=0)).argmax())
        if stands_out(near[0][is_known, peak], near[1][:, peak]):
            yield f"around {f'{peak}:00' if count == HOURS else MONTHS[peak]}", near[0][:, peak]
