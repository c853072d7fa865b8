"""Columns of dates, of times of day, and of durations."""

from collections.abc import Iterator, Sequence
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
    look_like_dates,
    look_like_race_times,
    may_be_times,
    moments_of,
    numbers_as_dates,
    order_in,
    shows_an_order,
    times_of_day,
)
from ..detect.recognition import TextCells
from .number import Number, NumberLowering, NumberSummary, named_value
from .shared.aspects import Aspect, of_scale, spread_over
from .shared.date_layouts import USUAL, Layouts
from .shared.date_lowering import Clock, date_cell, duration_cell, is_no_day, time_cell
from .shared.derivations import Cut, Cycle, Derived, Difference
from .shared.distribution import Distribution
from .shared.feature import Evidence, Feature, Lowering, Read, Summary, TableView, weighted_median

WEEK = 7.0
YEAR = 365.2425  # days, on average in the Gregorian calendar
CYCLES = {"hour": 1.0, "weekday": WEEK, "day of the year": YEAR}
WEEKDAYS = ("Thursday", "Friday", "Saturday", "Sunday", "Monday", "Tuesday", "Wednesday")  # of 1970
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August", "September"),
    *("October", "November", "December"),
)
_WEEKEND = [2, 3]  # among `WEEKDAYS`
_WORKING_DAYS = [0, 1, 4, 5, 6]
_MONDAY = WEEKDAYS.index("Monday")

_NEARLY_ALL = 0.8  # of a column's values must be of a kind; the others may be words for a gap
_SUMMER_TIME = 1.01 / HOURS  # offsets from UTC that differ by less are one place's two seasons
_JUST_BEFORE = 1e-7  # days, so that a moment on a border belongs to what starts there
_ROUNDING = 1e-6  # of an hour or a month, so that its very start is not rounded down
_DAYS_FOR_WEEKDAYS = 2 * WEEK  # over fewer, a weekday cannot be told from the trend
_DAYS_FOR_A_SEASON = 0.8 * YEAR  # over fewer, much of the year has not been seen
_DAYS_FOR_WHOLE_WEEKS = 8 * WEEK  # over more, a date that is varied can keep its weekday
_ROWS_FOR_A_STRETCH = 25  # of the trend or the year; the mean of fewer would be noise
_STRETCHES = (24, 96, 384)  # the trend's steps at each of its finer resolutions
_LEAST_OVERLAP = 0.2  # of the rows must have both dates, for the time between them
_MOSTLY_EMPTY = 0.75  # with more gaps than this, the other rows' dates do not describe a group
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
    def recognises(cls, cells: TextCells) -> bool:
        values = cells.distinct
        if cells.share_with_digits <= _NEARLY_ALL or look_like_dates(values).mean() <= _NEARLY_ALL:
            return False
        readings = (moments_of(values, order).days for order in (DAY_FIRST, MONTH_FIRST))
        return any(np.isfinite(days).mean() > _NEARLY_ALL for days in readings)

    @classmethod
    def of(cls, table: TableView, column: Column) -> "Date":
        text = column.categories
        order = _order_of(table, column) if shows_an_order(text) else column.notation.dates
        spelled = cls(
            column.name,
            order,
            zones=_zones_in(moments_of(text, order or DAY_FIRST).offsets),
            zone=column.zone,
            is_past=is_in_the_past(column.name, text),
            layouts=Layouts.of(text),
        )
        return spelled._having_seen(table, column)

    @classmethod
    def of_parts(cls, table: TableView, year: str, month: str, day: str) -> "Date":
        return cls(year, parts=(month, day))._having_seen(table, table[year])

    def _having_seen(self, table: TableView, column: Column) -> "Date":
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

    def read(self, table: TableView, column: Column) -> Read:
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
        days = self._by_own_clock(days, offsets, column.zone)
        return Read(np.rint(days * SECONDS) / SECONDS, _unread(text, days))

    def _by_own_clock(self, days: Array, offsets: Array, zone: str | None) -> Array:
        """Moments whose cells have these `offsets` from UTC, or whose column has this `zone`."""
        if self.zone:
            if zone not in (None, self.zone):
                return in_zone(days, str(zone), self.zone)
            if not np.isnan(offsets).all():
                return np.where(np.isnan(offsets), days, in_zone(days - offsets, "UTC", self.zone))
        if not self.zones:
            return days
        if zone and not self.zone:  # as if its cells had their offsets
            offsets = np.rint((days - in_zone(days, zone, "UTC")) * MINUTES) / MINUTES
        is_foreign = ~np.isnan(offsets) & ~_is_same_clock(offsets, self.zones)
        return np.where(is_foreign, days - offsets + self.zones[0], days)

    def decoded(self, cells: Array) -> Array:
        return as_moments(cells)

    def as_fine_as_seen(self, cells: Array) -> Array:
        return cells if self.has_clock else np.rint(cells)

    def shown(self, cell: Array | float) -> str:
        unit = "m" if self.has_clock else "D"
        text = str(as_moments(np.asarray(cell)).astype(f"datetime64[{unit}]"))
        return text.removesuffix("T00:00").replace("T", " ")

    def written(self, cell: Array | float) -> str:
        moment = str(as_moments(np.asarray(cell)).astype("datetime64[s]"))
        return moment.removesuffix(":00").removesuffix("T00:00").replace("T", " ")

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        days = evidence.X[:, at]
        days = days[~np.isnan(days)]
        if not len(days):
            return
        if np.ptp(days) > 1:
            yield from _hours(at, days)
        if np.ptp(days) > _DAYS_FOR_WEEKDAYS:
            yield _levels(at, WEEK, 7, "weekday")
        if np.ptp(days) > _DAYS_FOR_A_SEASON:
            yield Derived(Cycle(at, YEAR), ("season", "season"))
            yield _levels(at, YEAR, 12, "season")
            if len(days) > 52 * _ROWS_FOR_A_STRETCH:
                yield _levels(at, YEAR, 52, "season")
        yield from _stretches(at, days)
        for j, other in enumerate(evidence.features[:at]):
            has_both = ~np.isnan(evidence.X[:, at] + evidence.X[:, j])
            if other.kind == self.kind and has_both.mean() > _LEAST_OVERLAP:
                yield Derived(Difference(at, j), (f"days since {other.name}",))

    @property
    def summary(self) -> Summary:
        return _DateSummary(self)

    @property
    def lowering(self) -> Lowering:
        return _PartsLowering(self) if self.parts else _DateLowering(self)


class _DateSummary(Summary):
    def readable(self, expanded: Array) -> float | str:
        return _shown_or_gap(self.feature, expanded[0])

    def typical(self, cells: Array, weight: Array, everyone: Array) -> tuple[Array, Array]:
        """The median of the rows that are in the part of each cycle that these rows favour; moved
        to the full hour, so that it is the moment of no single row."""
        kept = ~np.isnan(cells)
        for _, is_inside in _favoured(cells, everyone):
            if (kept & is_inside).any():
                kept = kept & is_inside
        median = weighted_median(cells[kept], weight[kept])
        hours = np.array([np.floor(median * HOURS + _ROUNDING)])
        return hours / HOURS, hours / HOURS

    def usual(self, cells: Array, everyone: Array) -> str | None:
        if np.isnan(cells).mean() > _MOSTLY_EMPTY:
            return "mostly empty"
        shown = self.feature.shown
        said = [words for words, _ in _favoured(cells, everyone)]
        first, last = np.nanquantile(cells, [0.25, 0.75])
        start, end = np.nanquantile(everyone, [0.25, 0.75])
        if last - first < (end - start) / 2:
            said.append(f"{shown(np.floor(first))} to {shown(np.floor(last))}")
        return ", ".join(said) or None

    def aspects(self, at: int, X: Array, features: Sequence[Feature]) -> Iterator[Aspect]:
        """Each row's date is moved as little as it takes, and keeps its other parts."""
        days = X[~np.isnan(X[:, at]), at]
        if not len(days):
            return
        shown = self.feature.shown
        span = np.ptp(days)
        if span <= _DAYS_FOR_WEEKDAYS:
            yield of_scale(at, days, shown)
        else:
            put = partial(_put_date, at, WEEK if span > _DAYS_FOR_WHOLE_WEEKS else 1.0)
            yield Aspect("", spread_over(days), put, days, lambda day: shown(day)[:10])
            yield _weekday_aspect(at, days)
        if span > _DAYS_FOR_A_SEASON:
            yield _season_aspect(at, days)
        if span > 1:
            hours = _hour_aspect(at, days)
            if len(hours.values) > 2:
                yield hours
        for j, other in enumerate(features[:at]):
            if other.kind != self.feature.kind:
                continue
            since = X[:, at] - X[:, j]
            since = since[np.isfinite(since)]
            if len(since):
                put = partial(_put_after, at, j)
                yield Aspect(f"days since {other.name}", spread_over(since), put, since)


class _DateLowering(Lowering):
    feature: Date

    def cell(self) -> Value:
        own = self.feature
        clock = Clock(own.zones, own.zone)
        return named_value(date_cell(own.name, own.layouts, own.order, own.last_year, clock))


class _PartsLowering(Lowering):
    """Of a date that is spread over the columns of its year, month and day."""

    def cell(self) -> Value:
        """As in `days_of`, a day that does not exist is a gap."""
        parts = []
        for name in self.feature.sources:
            cell = Cell(name, "number")
            has_fraction = less(0, remainder(cell[0], 1))
            parts.append(refusing(name, "number", Value(cell[0], cell[1]), has_fraction))
        year, month, day = (part.number for part in parts)
        is_gap = either(
            *(part.is_gap for part in parts),
            is_no_day(year, month, day),
            outside(year, 1 - YEARS_READ, YEARS_READ - 1),
        )
        return Value(days_since_1970(year, month, day).named(self.feature.name), is_gap)

    def typed(self, cell: Array | float) -> dict[str, str | float]:
        parts = self.feature.written(cell)[:10].split("-")
        return dict(zip(self.feature.sources, map(float, parts)))


@dataclass(frozen=True)
class TimeOfDay(Feature):
    """Its cell is the share of the day that has passed."""

    kind: ClassVar = "time of day"
    has_cycles: ClassVar = True
    is_ordered: ClassVar = True

    @classmethod
    def recognises(cls, cells: TextCells) -> bool:
        return _may_be_times(cells) and _share_read(times_of_day(cells.distinct)) > _NEARLY_ALL

    @classmethod
    def of(cls, table: TableView, column: Column) -> "TimeOfDay":
        return cls(column.name, seen=Distribution(column.categories.is_null().to_numpy().mean()))

    def read(self, table: TableView, column: Column) -> Read:
        times = times_of_day(column.categories)
        return Read(times, _unread(column.categories, times))

    def shown(self, cell: Array | float) -> str:
        hours, minutes = divmod(round(float(cell) * MINUTES), 60)
        return f"{hours}:{minutes:02}"

    def written(self, cell: Array | float) -> str:
        minutes, seconds = divmod(round(min(max(float(cell), 0), 1) * SECONDS), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}".removesuffix(":00")

    def decoded(self, cells: Array) -> Array:
        return np.array([None if np.isnan(cell) else self.shown(cell) for cell in cells], object)

    def inputs(self, at: int, evidence: Evidence) -> Iterator[Derived]:
        yield from _hours(at, evidence.X[:, at])
        for j, other in enumerate(evidence.features[:at]):
            if other.kind == self.kind:
                yield Derived(Difference(at, j), (f"time since {other.name}",))

    @property
    def summary(self) -> Summary:
        return _TimeSummary(self)

    @property
    def lowering(self) -> Lowering:
        return _TimeLowering(self)


class _TimeSummary(Summary):
    def readable(self, expanded: Array) -> float | str:
        return _shown_or_gap(self.feature, expanded[0])

    def typical(self, cells: Array, weight: Array, everyone: Array) -> tuple[Array, Array]:
        """The median on a clock's face that is cut open opposite the rows' mean."""
        centre = np.angle(np.nansum(weight * np.exp(2j * np.pi * cells))) / (2 * np.pi)
        median = weighted_median((cells - centre + 0.5) % 1, weight) + centre - 0.5
        case = np.array([np.rint(median * MINUTES) % MINUTES / MINUTES])
        return case, case

    def usual(self, cells: Array, everyone: Array) -> str | None:
        case, _ = self.typical(cells, np.ones(len(cells)), everyone)
        return "mostly empty" if np.isnan(case[0]) else f"around {self.feature.shown(case[0])}"


class _TimeLowering(Lowering):
    def cell(self) -> Value:
        return named_value(time_cell(self.feature.name))


@dataclass(frozen=True)
class Duration(Number):
    """A number of days, read from cells such as "1:30:00" or "3 days"."""

    kind: ClassVar = "duration"
    is_typed: ClassVar = True

    @classmethod
    def recognises(cls, cells: TextCells) -> bool:
        """Cells that are times of day just as well are left to `TimeOfDay`, unless they look like
        the results of a race."""
        if not _may_be_times(cells):
            return False
        as_times = _share_read(times_of_day(cells.distinct))
        as_durations = _share_read(durations_of(cells.distinct))
        return as_durations > max(_NEARLY_ALL, as_times) or look_like_race_times(cells.distinct)

    @classmethod
    def of(cls, table: TableView, column: Column) -> "Duration":
        return cls(column.name, seen=Distribution.of(durations_of(column.categories)))

    def read(self, table: TableView, column: Column) -> Read:
        days = durations_of(column.categories)
        return Read(days, _unread(column.categories, days))

    def decoded(self, cells: Array) -> Array:
        lengths = np.rint(np.nan_to_num(cells) * SECONDS * 1e6).astype("timedelta64[us]")
        return np.where(np.isnan(cells), np.timedelta64("NaT", "us"), lengths)

    def shown(self, cell: Array | float) -> str:
        text = str(timedelta(seconds=round(float(cell) * SECONDS, 3)))
        return text.removesuffix("000" if "." in text else ", 0:00:00")

    @property
    def summary(self) -> Summary:
        return _DurationSummary(self)

    @property
    def lowering(self) -> Lowering:
        return _DurationLowering(self)


class _DurationSummary(NumberSummary):
    def readable(self, expanded: Array) -> float | str:
        return _shown_or_gap(self.feature, expanded[0])

    def _brief(self, value: float) -> str:
        return self.feature.shown(value)


class _DurationLowering(NumberLowering):
    def cell(self) -> Value:
        return named_value(duration_cell(self.feature.name))


def _may_be_times(cells: TextCells) -> bool:
    return cells.share_with_digits > _NEARLY_ALL and may_be_times(cells.distinct)


def _share_read(values: Array) -> float:
    return float((~np.isnan(values)).mean())


def _shown_or_gap(feature: Feature, cell: float) -> float | str:
    return np.nan if np.isnan(cell) else feature.shown(cell)


def _zones_in(offsets: Array) -> tuple[float, ...]:
    """The offsets from UTC, the commonest first; only that one, unless they are of one place."""
    zones, counts = np.unique(offsets[~np.isnan(offsets)], return_counts=True)
    zones = zones[np.argsort(-counts, kind="stable")]
    if len(zones) and np.ptp(zones) > _SUMMER_TIME:
        zones = zones[:1]
    return tuple(zones.tolist())


def _is_same_clock(offsets: Array, zones: Sequence[float]) -> Array:
    """An offset is, if training had it, or if it is that of the other half of the year. UTC is
    what a database writes, whatever the clock."""
    is_seasonal = (np.abs(offsets - zones[0]) < _SUMMER_TIME) & (offsets != 0) & (zones[0] != 0)
    return np.isin(offsets, zones) | (is_seasonal & (len(zones) == 1))


def _unread(text: pl.Series, values: Array) -> dict[str, int]:
    return dict(text.filter(np.isnan(values)).drop_nulls().rename("cell").value_counts().rows())


def _weekday_aspect(at: int, days: Array) -> Aspect:
    def weekdays_of(days: Array) -> Array:
        return np.floor((days - _MONDAY) % WEEK)

    def put(rows: Array, weekday: float) -> None:
        rows[:, at] += weekday - weekdays_of(rows[:, at])

    def written(weekday: float) -> str:
        return WEEKDAYS[(int(weekday) + _MONDAY) % 7][:3]

    weekdays = weekdays_of(days)
    return Aspect("weekday", np.unique(weekdays), put, weekdays, written)


def _season_aspect(at: int, days: Array) -> Aspect:
    def put(rows: Array, month: float) -> None:
        middle = (month + 0.5) * YEAR / 12
        rows[:, at] += np.rint((middle - rows[:, at] % YEAR) / WEEK) * WEEK

    def written(month: float) -> str:
        return MONTHS[int(month) % 12][:3]

    months = np.floor(days % YEAR / YEAR * 12)
    return Aspect("season", np.unique(months), put, months, written)


def _hour_aspect(at: int, days: Array) -> Aspect:
    def put(rows: Array, hour: float) -> None:
        rows[:, at] = np.floor(rows[:, at]) + (hour + 0.5) / HOURS

    hours = np.floor(days % 1 * HOURS + _JUST_BEFORE)
    return Aspect("hour", np.unique(hours), put, hours, lambda hour: f"{hour:.0f}:00")


def _put_date(at: int, step: float, rows: Array, day: float) -> None:
    """Move the rows to that `day`, as nearly as whole `step`s can."""
    rows[:, at] += np.rint((day - rows[:, at]) / step) * step


def _put_after(at: int, other: int, rows: Array, days: float) -> None:
    rows[:, at] = rows[:, other] + days


def _order_of(table: TableView, column: Column) -> str:
    """As the user says, as the column shows, or as the table's other dates show."""
    if order := column.notation.dates or order_in(column.categories):
        return order
    dates = [other for other in table.columns if table.kinds[other.name].name == Date.kind]
    others = [other.categories for other in dates if shows_an_order(other.categories)]
    if order := order_in(pl.concat(others or [column.categories])):
        return order
    raise InputError(
        f'In column "{column.name}", dates such as "{column.categories.drop_nulls()[0]}" could '
        f"have the day or the month first. Pass --dates {DAY_FIRST} or --dates {MONTH_FIRST}; in "
        "Python, give the column a type of dates."
    )


def _levels(at: int, period: float, count: int, name: str) -> Derived:
    """The `period` in `count` equal parts."""
    borders = np.arange(1, count) * period / count - _JUST_BEFORE
    return Derived(Cut(at, borders, period), (name,), levels=count)


def _hours(at: int, days: Array) -> Iterator[Derived]:
    if len(np.unique(np.floor(days[~np.isnan(days)] % 1 * HOURS))) > 2:
        yield Derived(Cycle(at, 1.0), ("hour", "hour"))
        yield _levels(at, 1.0, HOURS, "hour")


def _stretches(at: int, days: Array) -> Iterator[Derived]:
    """Steps of the trend between quantiles, each finer than the last, as far as the rows go. The
    last step goes on for ever, so a later date keeps its level."""
    is_long = np.ptp(days) > WEEK
    known = 0  # borders of the last resolution
    for count in _STRETCHES:
        borders = np.quantile(days, np.arange(1, count) / count, method="nearest")
        borders = np.unique(np.floor(borders) if is_long else borders) - _JUST_BEFORE
        is_finer = len(borders) >= 2 * known + 4
        if len(days) < count * _ROWS_FOR_A_STRETCH or not is_finer:
            return
        known = len(borders)
        yield Derived(Cut(at, borders), ("trend",), levels=len(borders) + 1)


def _stands_out(is_inside: Array, is_inside_overall: Array) -> bool:
    """Whether some rows are in a part of a cycle clearly more often than all rows are."""
    share = is_inside.mean()
    usual = is_inside_overall.mean()
    error = np.sqrt(usual * (1 - usual) / len(is_inside)) + 1e-12
    return bool(share > _FAVOURED * usual and share - usual > max(_PEAKED * error, _MORE))


def _near_parts(days: Array, period: float, count: int, reach: int) -> Array:
    """(rows, `count`): which equal parts of the `period` lie within `reach` of a row's own."""
    part = np.floor(days % period / period * count + _ROUNDING)
    return np.abs((part[:, None] - np.arange(count) + count / 2) % count - count / 2) <= reach


def _favoured(cells: Array, everyone: Array) -> Iterator[tuple[str, Array]]:
    """Words for each part of a cycle that some rows favour, and which of them are in it."""
    is_known = ~np.isnan(cells)
    if not is_known.any():
        return
    everyone = everyone[~np.isnan(everyone)]

    weekday = np.floor(cells % WEEK)
    weekday_overall = np.floor(everyone % WEEK)
    choices = {"weekends": _WEEKEND, "working days": _WORKING_DAYS}
    choices |= {f"{name}s": [day] for day, name in enumerate(WEEKDAYS)}
    for words, days in choices.items():
        if _stands_out(np.isin(weekday[is_known], days), np.isin(weekday_overall, days)):
            yield words, np.isin(weekday, days)
            break

    hours = [f"{hour}:00" for hour in range(HOURS)]
    for period, names, reach in ((1.0, hours, 2), (YEAR, MONTHS, 1)):
        near = _near_parts(cells, period, len(names), reach)
        near_overall = _near_parts(everyone, period, len(names), reach)
        peak = int((near[is_known].mean(axis=0) - near_overall.mean(axis=0)).argmax())
        if _stands_out(near[is_known, peak], near_overall[:, peak]):
            yield f"around {names[peak]}", near[:, peak]
