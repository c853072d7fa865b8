"""Which columns of a table are the time, the series and their values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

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
from .spacing import NUMBERS, Spacing

_VALUE = re.compile(
    r"(y|value|target|sales|demand|count|units|quantity|load|revenue|cases)s?", re.I
)
_KEYS = ("category", "many levels", "identifier", "number", "text")
_MOST_KEYS = 8  # columns that are tried, to tell the series apart
_MOST_LEVELS = 30  # of a category that is known ahead
_SPARSEST = 20  # steps for each row
_NIGHT = 4 / 24  # clocks are changed before this time of a Sunday
_SUNDAY = 3  # of the week that 1970 began with
STEP, SERIES = "step", "series"  # the names in a forecast, where the table has no such column


def _numbered(table: Table, keys: Sequence[str]) -> tuple[Array, list[Array]]:
    """The series of each row, in the order in which they first come; and their names."""
    if not keys:
        return np.zeros(len(table), int), []
    cells = pl.DataFrame({name: table[name].text.fill_null("") for name in keys})
    _, firsts, index = np.unique(
        cells.hash_rows().to_numpy(), return_index=True, return_inverse=True
    )
    return firsts.argsort().argsort()[index], [
        key.to_numpy().astype(str) for key in cells[np.sort(firsts)]
    ]


def _repeated(times: Array, series: Array) -> Array:
    """The rows whose time their series has had before, but for the hour that a clock is set
    back."""
    order = np.lexsort([times, series])
    rows = order[1:][(np.diff(times[order]) == 0) & (np.diff(series[order]) == 0)]
    is_night = (np.floor(times[rows]) % 7 == _SUNDAY) & (times[rows] % 1 < _NIGHT)
    return rows[~(is_night & (np.median(times % 1) > 0))]


def _keys(table: Table, times: Array, free: list[str]) -> tuple[str, ...]:
    """The fewest columns within whose values hardly a time repeats."""

    def may_be(name: str) -> bool:
        is_whole = not np.nan_to_num(table[name].numbers % 1).any()
        return (
            table.kinds[name].name in _KEYS
            and is_whole
            and table[name].text.n_unique() <= len(table) / 3
        )

    tried = sorted(filter(may_be, free), key=lambda name: table.kinds[name].name == "number")[
        :_MOST_KEYS
    ]
    most = np.unique(times, return_counts=True)[1].max()
    for keys in (subset for count in range(4) for subset in combinations(tried, count)):
        series = _numbered(table, keys)[0]
        if len(_repeated(times, series)) <= len(table) / 20 and series.max() < 5 * most:
            return keys
    return ()


def _targets(table: Table, free: list[str], is_long: bool) -> tuple[str, ...]:
    """One column; or, where each is a series of its own, all columns of numbers."""
    numbers = [
        n
        for n in free
        if table.kinds[n].name in ("number", "constant", "identifier")
        and np.isfinite(table[n].numbers).any()
        and len(table[n].parsed.words) < len(table) / 2
    ]
    numbers = [
        n for n in numbers if table.kinds[n].name != "identifier" or _VALUE.fullmatch(n)
    ] or numbers[-1:]
    if not numbers:
        raise InputError("No column holds numbers to forecast; name one with --target.")
    ending = [name for name in numbers if np.isnan(table[name].numbers[-1])]
    named = [name for name in numbers if _VALUE.fullmatch(name)]
    if len(named) == 1 or (
        len(ending) == 1 and (is_long or len(numbers) < len(free) or len(numbers) <= 3)
    ):
        return (named[0] if len(named) == 1 else ending[0],)
    return (numbers[-1],) if is_long else tuple(numbers)


@dataclass(frozen=True)
class Arrangement:
    """How a table holds its series: by the values of its `keys`, or one in each of its
    `targets`."""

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
        cls, table: Table, time: str | None, target: str | None, series: str | Sequence[str] | None
    ) -> "Arrangement":
        clock = Clock.of(table, time)
        keys = tuple(
            table[name].name for name in ([series] if isinstance(series, str) else series or ())
        )
        targets: tuple[str, ...] = (table[target].name,) if target else ()
        free = [
            n for n in table.names if n not in (*(clock.names if clock else ()), *keys, *targets)
        ]
        if clock and not keys:
            keys = _keys(table, clock.read(table), [n for n in free if not _VALUE.fullmatch(n)])
        elif not keys:
            keys = tuple(n for n in free if n.lower() in (SERIES, "id", "unique_id"))[:1]
            keys = keys if keys and table[keys[0]].text.n_unique() < len(table) else ()
        targets = targets or _targets(table, [n for n in free if n not in keys], bool(keys))
        none = Columns(())
        found = cls(clock, keys, targets, Spacing(NUMBERS, 1, 1), none, none, ())
        index, times = found._places(table)
        found = replace(found, spacing=Spacing.of(times, index, bool(clock and clock.are_dates)))
        return found._with_others(
            table, [n for n in free if n not in (*keys, *targets)], index, times
        )

    def _places(self, table: Table) -> tuple[Array, Array]:
        """The series and the time of each row."""
        index = _numbered(table, self.keys)[0]
        if self.clock is None:
            return index, pl.DataFrame({"k": index}).select(pl.col("k").cum_count().over("k"))[
                "k"
            ].to_numpy() * 1.0
        times = self.clock.read(table)
        if (lacking := np.flatnonzero(np.isnan(times))).size:
            raise InputError(f'There is no time in "{self.time}" on {table.place(lacking[0])}.')
        if (again := _repeated(times, index)).size:
            row = int(again.min())
            raise InputError(
                f'The time "{table[self.time].text[row]}" on {table.place(row)} comes twice in one '
                "series. To sum a list of orders or events, pass --every day, week or month. If "
                "there "
                "are several series, name their column with --series."
            )
        return index, times

    def _with_others(
        self, table: Table, names: list[str], index: Array, times: Array
    ) -> "Arrangement":
        latest = np.full(index.max() + 1, -np.inf)
        is_known = np.any([np.isfinite(table.numbers(table[n])) for n in self.targets], axis=0)
        np.maximum.at(latest, index[is_known], times[is_known])
        features, ahead, fixed = features_in(table, names, set(), True)[0], [], []
        for feature in (feature for feature in features if feature.width == 1):
            cells = feature.read(table, table[feature.name]).cells
            if np.array_equal(cells, _of_each(cells, index)[index], equal_nan=True):
                fixed.append(feature)
            elif (
                np.isfinite(cells[times > latest[index]]).any()
                and len(feature.levels) <= _MOST_LEVELS
            ):
                ahead.append(feature)
        used = {feature.name for feature in (*ahead, *fixed)}
        varied = (name for name in names if table.kinds[name].name not in ("constant", "empty"))
        left_out = tuple(name for name in varied if name not in used)
        return replace(
            self, ahead=Columns(tuple(ahead)), fixed=Columns(tuple(fixed)), left_out=left_out
        )

    @property
    def time(self) -> str:
        return self.clock.feature.name if self.clock else STEP

    def written(self, steps: Array) -> pl.Series:
        """The times of some steps, as the table spells them."""
        times = self.spacing.written(self.spacing.times(steps))
        return self.clock.spelled(times) if self.clock else times

    @property
    def series_columns(self) -> tuple[str, ...]:
        return self.keys or (SERIES,) * (len(self.targets) > 1)

    @property
    def ahead_names(self) -> list[str]:
        return [*self.ahead.expanded_names, *[HOLIDAYS] * bool(self.holidays)]

    def panel(self, table: Table, horizon: int = 0) -> Panel:
        """Of this table, or of a newer one. A series without any value is left out. Holidays reach
        a `horizon` further."""
        (index, times), names = self._places(table), _numbered(table, self.keys)[1]
        ahead, fixed = (
            np.array([f.read(table, table[f.name]).cells for f in columns.features])
            .reshape(-1, len(table))
            .T
            for columns in (self.ahead, self.fixed)
        )
        count, rows = len(self.targets), np.tile(np.arange(len(table)), len(self.targets))
        values = np.concatenate([table.numbers(table[name]) for name in self.targets])
        if np.isinf(values).any() or np.isnan(values).all():
            raise InputError(f"The values of {listed(self.targets)} must be finite numbers.")
        if count > 1:
            index, names = np.arange(count).repeat(len(table)), [np.array(self.targets)]
        steps, is_known = self.spacing.steps(times)[rows], ~np.isnan(values)
        firsts = np.full(index.max() + 1, np.inf)
        np.minimum.at(firsts, index[is_known], steps[is_known])
        kept, present = steps >= firsts[index], np.isfinite(firsts)
        index, firsts = (present.cumsum() - 1)[index[kept]], firsts[present].astype(int)
        rows, values, ages = rows[kept], values[kept], steps[kept] - firsts[index]
        lengths = np.zeros(len(firsts), int)
        np.maximum.at(lengths, index, ages + 1)
        if lengths.sum() > _SPARSEST * len(rows):
            raise InputError(
                f"The times are in {self.spacing.name}, but nearly all of those have no row."
            )
        starts = np.r_[0, (lengths + horizon * bool(self.holidays)).cumsum()]
        places, is_known = starts[index] + ages, ~np.isnan(values)
        sums, counts = (
            np.bincount(places[is_known], weights, starts[-1])
            for weights in (values[is_known], None)
        )
        if self.spacing.size >= 1 and (again := np.flatnonzero(counts[places] > 1)).size:
            raise InputError(
                f"The times are in {self.spacing.name}, but {table.place(rows[again[0]])} shares "
                "its "
                "step with another row. To sum such rows, pass --every day, week or month."
            )
        expanded = self.ahead.expand(ahead[rows]) if len(self.ahead) else ahead[rows]
        in_advance = np.full((starts[-1], expanded.shape[1]), np.nan)
        in_advance[places] = expanded
        means = np.where(counts, sums / counts.clip(1), np.nan)
        of_series = Coded(_of_each(fixed[rows], index), self.fixed)
        found = Panel(
            means, starts, firsts, in_advance, of_series, [cells[present] for cells in names]
        )
        if not self.holidays:
            return found
        return replace(
            found,
            ahead=np.column_stack(
                [in_advance, holidays_in(self.holidays, self.spacing, found.steps)]
            ),
        )

    def remarks(self, panel: Panel) -> Iterator[str]:
        what = f'"{self.targets[0]}"' if len(self.targets) == 1 else "each column of numbers"
        by = f", one for each {listed(self.keys)}" if self.keys else ""
        when = f'"{self.time}", in {self.spacing.name}' if self.clock else "the order of the rows"
        yield (
            f"Took {what} as {counted_as(len(panel), 'series', 'series')}{by}; the time is {when}."
        )
        if gaps := int((panel.ages[panel.lasts] + 1).sum()) - len(panel.known):
            yield f"{counted_as(gaps, 'step has', 'steps have')} no value, and counted as unknown."
        if names := [*self.ahead.names, *[HOLIDAYS] * bool(self.holidays)]:
            yield f"Known ahead: {listed(names)}."
        if len(self.fixed):
            yield f"Fixed for each series: {listed(self.fixed.names)}."
        if self.left_out:
            yield (
                f"Left out {listed(self.left_out)}. To use a column, give its values in future "
                "rows whose target is empty."
            )


def _of_each(cells: Array, index: Array) -> Array:
    """The first row of each series."""
    return cells[np.unique(index, return_index=True)[1]]
