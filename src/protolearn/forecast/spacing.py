"""The even steps at which a series is measured."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl

from ..columns.cells.date_spellings import HOURS, MINUTES, SECONDS, as_moments
from ..columns.kinds.dates import WEEK, YEAR
from ..engine import Array
from ..runtime.errors import InputError

MONTHS = "months"
DAYS = "days"
WORKING_DAYS = "working days"
NUMBERS = "numbers"

_EPOCH = np.datetime64(0, "D")
_A_MONDAY = np.datetime64("1970-01-05")  # working days are counted from one
_SHORTEST_MONTH = 28
_LONGEST_MONTH = 31
_USUAL_GAP = 0.25  # the quantile; a low one, as missing rows only make gaps longer
_NEARLY_A_DAY = 0.9  # a day on which the clocks change has 23 hours
_OFF_THE_STEP = 0.3  # of a step; a time that is further off does not belong to the spacing
_FEWEST_WEEKDAYS = 10  # without a weekend among them, for a series of working days
_MOSTLY = 0.75  # of the dates; a holiday moves the others
_MONTHLY_NAMES = {1: "months", 3: "quarters", 12: "years"}


def _dates(days: Array) -> Array:
    return _EPOCH + np.floor(days + 1e-9).astype(int)


def _first_days(months: Array) -> Array:
    """Both are counted from 1970."""
    return months.astype("M8[M]").astype("M8[D]").astype(float)


@dataclass(frozen=True)
class Spacing:
    """A step is `size` of the `unit`, counted from `start`. Times are days since 1970, on the
    local clock; or plain numbers."""

    unit: str
    size: float
    start: float
    day: int = 1  # of the month; one past its end means its last
    is_on_working_days: bool = False  # whether that day gives way to a weekend

    @classmethod
    def of(cls, times: Array, series: Array, *, are_dates: bool) -> "Spacing":
        """From the usual gap between two times of one series."""
        order = np.lexsort([times, series])
        gaps = np.diff(times[order])[np.diff(series[order]) == 0]
        gaps = gaps[gaps > 0]
        if not gaps.size:
            raise InputError("No series has two different times, so there is no course to follow.")
        usual = float(np.quantile(gaps, _USUAL_GAP, method="lower"))
        if not are_dates:
            return cls(NUMBERS, usual, float(times.min()))

        if usual >= _SHORTEST_MONTH:
            are_whole_weeks = usual % WEEK == 0 and len(np.unique(gaps % WEEK)) == 1
            if not are_whole_weeks:
                return cls._of_months(times, size=round(usual / (YEAR / 12)))
        dates = _dates(times)
        if usual == 1 and np.is_busday(dates).all() and len(np.unique(dates)) >= _FEWEST_WEEKDAYS:
            return cls(WORKING_DAYS, size=1, start=0)
        seconds = round(usual * SECONDS) if usual < _NEARLY_A_DAY else round(usual) * SECONDS
        return cls(DAYS, seconds / SECONDS, float(times.min()))

    @classmethod
    def _of_months(cls, times: Array, size: int) -> "Spacing":
        """On each month's last day, on its first or last working day, or on the usual day."""
        dates = _dates(times)
        months = dates.astype("M8[M]")
        start = float(months.astype(int).min())
        is_last_day = _dates(times + 1).astype("M8[M]") != months
        if is_last_day.all():
            return cls(MONTHS, size, start, day=_LONGEST_MONTH)
        days = (dates - months).astype(int)
        usual = cls(MONTHS, size, start, day=int(np.median(days)) + 1)
        if len(np.unique(days)) == 1:
            return usual
        for edge in (1, _LONGEST_MONTH):
            moved = replace(usual, day=edge, is_on_working_days=True)
            if np.mean(moved.times(moved.steps(times)) == np.floor(times)) >= _MOSTLY:
                return moved
        return usual

    def steps(self, times: Array) -> Array:
        if self.unit == WORKING_DAYS:
            return np.busday_count(_A_MONDAY, _dates(times))
        ticks = _dates(times).astype("M8[M]").astype(int) if self.unit == MONTHS else times
        exact = (ticks - self.start) / self.size
        off = np.flatnonzero(np.abs(exact - np.rint(exact)) > _OFF_THE_STEP)
        if off.size:
            raise InputError(
                f"The times are not evenly spaced: most are in {self.name}, but "
                f"{self.written(times[off[:1]])[0]} is between two of those. Sum or average the "
                "values over even periods first, or pass --every day, week or month."
            )
        return np.rint(exact).astype(int)

    def times(self, steps: Array) -> Array:
        if self.unit == WORKING_DAYS:
            return np.busday_offset(_A_MONDAY, steps).astype(float)
        ticks = self.start + steps * self.size
        if self.unit != MONTHS:
            return ticks
        months = ticks.astype(int)
        days = np.minimum(_first_days(months) + self.day, _first_days(months + 1)) - 1
        if not self.is_on_working_days:
            return days
        into_the_month: Literal["forward", "backward"] = "forward" if self.day == 1 else "backward"
        return np.busday_offset(_dates(days), 0, roll=into_the_month).astype(float)

    def written(self, times: Array) -> pl.Series:
        """As whole numbers or dates, unless they need fractions or a time of day."""
        if self.unit == NUMBERS:
            return pl.Series(times.round(9) if (times % 1).any() else times.astype(int))
        moments = pl.Series(as_moments(np.rint(times * SECONDS) / SECONDS))
        has_time_of_day = self.size % 1 > 0 or self.start % 1 > 0
        return moments if has_time_of_day else moments.cast(pl.Date)

    @property
    def name(self) -> str:
        if self.unit == MONTHS:
            return _MONTHLY_NAMES.get(int(self.size), f"steps of {self.size:g} months")
        if self.unit == WORKING_DAYS:
            return WORKING_DAYS
        if self.unit == NUMBERS:
            return f"steps of {self.size:g}"
        named = {SECONDS // HOURS: "hours", SECONDS: "days", 7 * SECONDS: "weeks"}
        length = f"{self.size:g} days" if self.size > 1 else f"{self.size * MINUTES:g} minutes"
        return named.get(round(self.size * SECONDS), f"steps of {length}")

    @property
    def seasons(self) -> tuple[int, ...] | None:
        """In steps, the shortest first. None if the calendar does not say."""
        if self.unit == NUMBERS:
            return None
        if self.unit == WORKING_DAYS:
            return (5,)
        if self.unit == MONTHS:
            cycles = [12.0]
        elif self.size < 1:
            cycles = [1.0, WEEK]
        else:
            cycles = [WEEK, YEAR]
        periods = [round(cycle / self.size) for cycle in cycles]
        return tuple(period for period in periods if period > 1)
