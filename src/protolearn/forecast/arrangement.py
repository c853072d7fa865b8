"""How a table holds its series, and the way from its rows to a `Panel`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from ..columns.coded import Coded, Columns
from ..columns.kinds.registry import features_in
from ..columns.table import Table
from ..engine import Array
from ..runtime.errors import InputError
from ..runtime.wording import counted_as, listed
from .clock import Clock
from .holidays import HOLIDAYS, holidays_in
from .panel import Panel
from .series_columns import (
    SERIES,
    keys_by_name,
    keys_by_times,
    numbered_series,
    repeated_times,
    targets_among,
)
from .spacing import Spacing

STEP = "step"  # the name of the time in a forecast, where the table has no such column

_MOST_LEVELS = 30  # of a category that is known ahead; each is a column of every past's regression
_SPARSEST = 20  # steps for each row; with more, the spacing is hardly that of the series


class _Readings(NamedTuple):
    """The cells of the targets, each series' from its first value on."""

    rows: Array  # of the table
    values: Array
    series: Array
    ages: Array  # the steps since the first value of that series
    firsts: Array  # (series,): the step of that first value
    names: list[Array]  # as in `Panel`


@dataclass(frozen=True)
class Arrangement:
    """How a table holds its series: by the values of its `keys`, or one in each of its
    `targets`. Its other columns are known `ahead`, `fixed` for each series, or `left_out`."""

    clock: Clock | None
    keys: tuple[str, ...]
    targets: tuple[str, ...]
    spacing: Spacing
    ahead: Columns
    fixed: Columns
    left_out: tuple[str, ...]
    holidays: str | None = None  # the country

    @classmethod
    def of(
        cls, table: Table, time: str | None, target: str | None, series: Sequence[str]
    ) -> "Arrangement":
        """What is not given is guessed."""
        clock = Clock.of(table, time)
        keys = tuple(table[name].name for name in series)
        targets: tuple[str, ...] = (table[target].name,) if target else ()
        times_in = clock.names if clock else ()

        def free() -> list[str]:
            return [name for name in table.names if name not in (*times_in, *keys, *targets)]

        if clock and not keys:
            keys = keys_by_times(table, clock.read(table), free())
        elif not keys:
            keys = keys_by_name(table, free())
        if not targets:
            targets = targets_among(table, free(), is_long=bool(keys))

        of_rows = numbered_series(table, keys)[0]
        times = _times(table, clock, of_rows)
        spacing = Spacing.of(times, of_rows, are_dates=clock is not None and clock.are_dates)
        is_future = _is_future(table, targets, of_rows, times)
        ahead, fixed, left_out = _other_columns(table, free(), of_rows, is_future)
        return cls(clock, keys, targets, spacing, ahead, fixed, left_out)

    @property
    def time(self) -> str:
        return self.clock.feature.name if self.clock else STEP

    def written(self, steps: Array) -> pl.Series:
        """The times of some steps, as the table spells them."""
        times = self.spacing.written(self.spacing.times(steps))
        return self.clock.spelled(times) if self.clock else times

    @property
    def series_columns(self) -> tuple[str, ...]:
        """The columns that name the series in a forecast."""
        if self.keys:
            return self.keys
        return (SERIES,) if len(self.targets) > 1 else ()

    @property
    def _holiday_names(self) -> list[str]:
        return [HOLIDAYS] if self.holidays else []

    @property
    def ahead_names(self) -> list[str]:
        """Of the columns of `Panel.ahead`."""
        return [*self.ahead.expanded_names, *self._holiday_names]

    def panel(self, table: Table, horizon: int = 0) -> Panel:
        """Of this table, or of a newer one. A series without any value is left out. Holidays reach
        a `horizon` further."""
        of_rows, names = numbered_series(table, self.keys)
        times = _times(table, self.clock, of_rows)
        ahead_cells = _cells(table, self.ahead)
        fixed_cells = _cells(table, self.fixed)
        readings = self._readings(table, of_rows, times, names)

        lengths = self._lengths(readings)
        if self.holidays:
            lengths += horizon
        starts = np.r_[0, lengths.cumsum()]
        places = starts[readings.series] + readings.ages
        values = self._mean_values(table, readings, places, starts[-1])

        ahead_cells = ahead_cells[readings.rows]
        if len(self.ahead):
            ahead_cells = self.ahead.expand(ahead_cells)
        ahead = np.full((starts[-1], ahead_cells.shape[1]), np.nan)
        ahead[places] = ahead_cells
        fixed = Coded(_first_of_each(fixed_cells[readings.rows], readings.series), self.fixed)
        panel = Panel(values, starts, readings.firsts, ahead, fixed, readings.names)
        if not self.holidays:
            return panel
        holidays = holidays_in(self.holidays, self.spacing, panel.steps)
        return replace(panel, ahead=np.column_stack([ahead, holidays]))

    def _readings(self, table: Table, series: Array, times: Array, names: list[Array]) -> _Readings:
        values = np.concatenate([table.numbers(table[name]) for name in self.targets])
        if np.isinf(values).any() or np.isnan(values).all():
            raise InputError(f"The values of {listed(self.targets)} must be finite numbers.")
        rows = np.tile(np.arange(len(table)), len(self.targets))
        if len(self.targets) > 1:
            series = np.arange(len(self.targets)).repeat(len(table))
            names = [np.array(self.targets)]
        steps = self.spacing.steps(times)[rows]

        is_known = ~np.isnan(values)
        firsts = np.full(series.max() + 1, np.inf)
        np.minimum.at(firsts, series[is_known], steps[is_known])
        is_kept = steps >= firsts[series]
        has_values = np.isfinite(firsts)
        renumbered = (has_values.cumsum() - 1)[series[is_kept]]
        firsts = firsts[has_values].astype(int)
        return _Readings(
            rows=rows[is_kept],
            values=values[is_kept],
            series=renumbered,
            ages=steps[is_kept] - firsts[renumbered],
            firsts=firsts,
            names=[cells[has_values] for cells in names],
        )

    def _lengths(self, readings: _Readings) -> Array:
        """Of each series, in steps."""
        lengths = np.zeros(len(readings.firsts), int)
        np.maximum.at(lengths, readings.series, readings.ages + 1)
        if lengths.sum() > _SPARSEST * len(readings.rows):
            raise InputError(
                f"The times are in {self.spacing.name}, but nearly all of those have no row."
            )
        return lengths

    def _mean_values(self, table: Table, readings: _Readings, places: Array, size: int) -> Array:
        """Of each place. Only steps within a day may have several, as when a clock is set back."""
        is_known = ~np.isnan(readings.values)
        sums = np.bincount(places[is_known], readings.values[is_known], minlength=size)
        counts = np.bincount(places[is_known], minlength=size)
        sharing = readings.rows[counts[places] > 1]
        if self.spacing.size >= 1 and sharing.size:
            raise InputError(
                f"The times are in {self.spacing.name}, but {table.place(sharing[0])} shares its "
                "step with another row. To sum such rows, pass --every day, week or month."
            )
        return np.where(counts > 0, sums / counts.clip(1), np.nan)

    def remarks(self, panel: Panel) -> Iterator[str]:
        """How the table was read."""
        what = f'"{self.targets[0]}"' if len(self.targets) == 1 else "each column of numbers"
        by = f", one for each {listed(self.keys)}" if self.keys else ""
        when = f'"{self.time}", in {self.spacing.name}' if self.clock else "the order of the rows"
        yield (
            f"Took {what} as {counted_as(len(panel), 'series', 'series')}{by}; the time is {when}."
        )
        if gaps := int(panel.lengths.sum()) - len(panel.known):
            yield f"{counted_as(gaps, 'step has', 'steps have')} no value, and counted as unknown."
        if names := [*self.ahead.names, *self._holiday_names]:
            yield f"Known ahead: {listed(names)}."
        if len(self.fixed):
            yield f"Fixed for each series: {listed(self.fixed.names)}."
        if self.left_out:
            yield (
                f"Left out {listed(self.left_out)}. To use a column, give its values in future "
                "rows whose target is empty."
            )


def _times(table: Table, clock: Clock | None, series: Array) -> Array:
    """Of each row. Without a `clock`, the rows of each series are counted from 1."""
    if clock is None:
        counted = pl.DataFrame({"series": series}).select(
            pl.col("series").cum_count().over("series")
        )
        return counted.to_series().to_numpy().astype(float)
    name = clock.feature.name
    times = clock.read(table)
    lacking = np.flatnonzero(np.isnan(times))
    if lacking.size:
        raise InputError(f'There is no time in "{name}" on {table.place(lacking[0])}.')
    repeated = repeated_times(times, series)
    if repeated.size:
        row = int(repeated.min())
        raise InputError(
            f'The time "{table[name].text[row]}" on {table.place(row)} comes twice in one '
            "series. To sum a list of orders or events, pass --every day, week or month. If "
            "there are several series, name their column with --series."
        )
    return times


def _is_future(table: Table, targets: Sequence[str], series: Array, times: Array) -> Array:
    """Which rows come after the last value of their series."""
    is_known = np.any([np.isfinite(table.numbers(table[name])) for name in targets], axis=0)
    latest = np.full(series.max() + 1, -np.inf)
    np.maximum.at(latest, series[is_known], times[is_known])
    return times > latest[series]


def _other_columns(
    table: Table, names: list[str], series: Array, is_future: Array
) -> tuple[Columns, Columns, tuple[str, ...]]:
    """Those of the `names` that are known ahead, fixed for each series, and left out."""
    ahead, fixed = [], []
    for feature in features_in(table, names, plain_only=True)[0]:
        if feature.width != 1:
            continue
        cells = feature.read(table, table[feature.name]).cells
        if np.array_equal(cells, _first_of_each(cells, series)[series], equal_nan=True):
            fixed.append(feature)
        elif np.isfinite(cells[is_future]).any() and len(feature.levels) <= _MOST_LEVELS:
            ahead.append(feature)
    used = {feature.name for feature in (*ahead, *fixed)}
    varied = [name for name in names if table.kinds[name].name not in ("constant", "empty")]
    left_out = tuple(name for name in varied if name not in used)
    return Columns(tuple(ahead)), Columns(tuple(fixed)), left_out


def _cells(table: Table, columns: Columns) -> Array:
    """(rows, columns), even where there are no columns."""
    cells = [feature.read(table, table[feature.name]).cells for feature in columns.features]
    return np.array(cells).reshape(-1, len(table)).T


def _first_of_each(cells: Array, series: Array) -> Array:
    """The first row of each series."""
    return cells[np.unique(series, return_index=True)[1]]
