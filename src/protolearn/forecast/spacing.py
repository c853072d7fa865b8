"""The even steps at which a series is measured."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ..columns.cells.date_spellings import HOURS, MINUTES, SECONDS, as_moments
from ..columns.kinds.dates import WEEK, YEAR
from ..engine import Array
from ..runtime.errors import InputError

MONTHS, DAYS, WORKING_DAYS, NUMBERS = "months", "days", "working days", "numbers"
_EPOCH, _A_MONDAY = np.datetime64(0, "D"), np.datetime64("1970-01-05")
_SHORTEST_MONTH, _LONGEST_MONTH = 28, 31
_OFF_THE_STEP = 0.3  # of a step; a time that is further off does not belong to the spacing
_FEWEST_WEEKDAYS = 10  # without a weekend among them, for a series of working days
_MOSTLY = 0.75  # of the dates; a holiday moves the others
_NAMES = {1: "months", 3: "quarters", 12: "years"}


def _dates(days: Array) -> Array:
    return _EPOCH + np.floor(days + 1e-9).astype(int)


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
    def of(cls, times: Array, series: Array, are_dates: bool) -> "Spacing":
        order = np.lexsort([times, series])
        gaps = np.diff(times[order])[np.diff(series[order]) == 0]
        if not (gaps := gaps[gaps > 0]).size:
            raise InputError("No series has two different times, so there is no course to follow.")
        usual = float(np.quantile(gaps, 0.25, method="lower"))
        if not are_dates:
            return cls(NUMBERS, usual, float(times.min()))
        dates = _dates(times)
        if usual >= _SHORTEST_MONTH and (usual % 7 or len(np.unique(gaps % 7)) > 1):
            months = dates.astype("M8[M]")
            is_last = _dates(times + 1).astype("M8[M]") != months
            day = (
                _LONGEST_MONTH
                if is_last.all()
                else int(np.median((dates - months).astype(int))) + 1
            )
            found = cls(MONTHS, round(usual / (YEAR / 12)), float(months.astype(int).min()), day)
            for edge in (
                () if len(np.unique(dates - months)) == 1 or is_last.all() else (1, _LONGEST_MONTH)
            ):
                moved = replace(found, day=edge, is_on_working_days=True)
                if np.mean(moved.times(moved.steps(times)) == np.floor(times)) >= _MOSTLY:
                    return moved
            return found
        if usual == 1 and np.is_busday(dates).all() and len(np.unique(dates)) >= _FEWEST_WEEKDAYS:
            return cls(WORKING_DAYS, 1, 0)
        seconds = round(usual * SECONDS) if usual < 0.9 else round(usual) * SECONDS
        return cls(DAYS, seconds / SECONDS, float(times.min()))

    def steps(self, times: Array) -> Array:
        if self.unit == WORKING_DAYS:
            return np.busday_count(_A_MONDAY, _dates(times))
        ticks = _dates(times).astype("M8[M]").astype(int) if self.unit == MONTHS else times
        exact = (ticks - self.start) / self.size
        if (off := np.flatnonzero(np.abs(exact - np.rint(exact)) > _OFF_THE_STEP)).size:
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
        first, following = (
            (ticks.astype(int) + k).astype("M8[M]").astype("M8[D]").astype(float) for k in (0, 1)
        )
        days = np.minimum(first + self.day, following) - 1
        if not self.is_on_working_days:
            return days
        return np.busday_offset(_dates(days), 0, "forward" if self.day == 1 else "backward").astype(
            float
        )

    def written(self, times: Array) -> pl.Series:
        if self.unit == NUMBERS:
            return pl.Series(times.astype(int) if not (times % 1).any() else times.round(9))
        moments = pl.Series(as_moments(np.rint(times * SECONDS) / SECONDS))
        return moments if self.size % 1 or self.start % 1 else moments.cast(pl.Date)

    @property
    def name(self) -> str:
        if self.unit == MONTHS:
            return _NAMES.get(int(self.size), f"steps of {self.size:g} months")
        if self.unit != DAYS:
            return WORKING_DAYS if self.unit == WORKING_DAYS else f"steps of {self.size:g}"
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
        periods = [12] if self.unit == MONTHS else [1, WEEK] if self.size < 1 else [WEEK, YEAR]
        return tuple(count for period in periods if (count := round(period / self.size)) > 1)
