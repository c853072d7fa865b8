"""A list of orders or events, summed over days, weeks or months."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from ..columns.cells.date_spellings import as_moments
from ..columns.table import Table
from ..fitting.checks import check_choice
from ..io.column_names import unique_names
from ..io.options import Options
from ..io.typed_columns import from_series
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .clock import Clock

PERIODS = {"day": "1d", "week": "1w", "month": "1mo"}
_QUANTITY = re.compile("quantity|qty", re.I)
_PRICE = re.compile(r"\bprice\b", re.I)
_PRODUCT = re.compile(r"\b(product|sku|item|article|series|part)\b", re.I)
_NO_QUANTITY = re.compile(r"\b(id|no|nr|number|age|code|zip)$", re.I)
_COUNT = "count"  # the target, where rows are counted
_MOST_NAMED = 12  # columns in a question, so that it stays a sentence
_MOST_ROWS = 20_000_000  # periods of all series; each becomes a row in memory, even an empty one


def _named(pattern: re.Pattern[str], names: Sequence[str]) -> list[str]:
    return [name for name in names if pattern.search(name.replace("_", " "))]


def _quantities(table: Table, names: Sequence[str]) -> list[str]:
    """Those of the columns that could be meant to be summed. One that is called just "quantity"
    leaves no doubt, and prices alone are no quantity."""
    numbers = [
        name
        for name in names
        if table.kinds[name].name in ("number", "constant")
        and np.isfinite(table[name].numbers).any()
        and not _PRODUCT.fullmatch(name)
        and not _named(_NO_QUANTITY, [name])
    ]
    if _named(_PRICE, numbers) == numbers:
        return []
    called_quantity = [name for name in numbers if _QUANTITY.fullmatch(name)]
    return called_quantity or numbers


def _likely_keys(table: Table, names: Sequence[str], quantities: Sequence[str]) -> list[str]:
    """The first column that is named like a product; or else the only category."""
    products = [name for name in _named(_PRODUCT, names) if name not in quantities]
    if products:
        return products[:1]
    categories = [name for name in names if table.kinds[name].name == "category"]
    return categories if len(categories) == 1 else []


def _is_unfinished(dates: pl.Series, period: str) -> bool:
    """Whether the last period has days left, on weekdays that the list has rows for."""
    latest = dates.sort().tail(1)
    next_period = latest.dt.truncate(period).dt.offset_by(period)
    days_left = pl.date_range(latest[0], next_period[0], closed="none", eager=True)
    weekdays = dates.dt.weekday().unique().to_list()
    return days_left.dt.weekday().is_in(weekdays).any()


@dataclass(frozen=True)
class Orders:
    """How a list is summed. Without a `quantity`, its rows are counted."""

    every: str
    clock: Clock
    keys: tuple[str, ...]
    quantity: str | None

    @classmethod
    def of(
        cls, table: Table, every: str, time: str | None, target: str | None, keys: Sequence[str]
    ) -> "Orders":
        check_choice("every", every, tuple(PERIODS))
        clock = Clock.of(table, time)
        if clock is None or not clock.are_dates:
            raise InputError("Summing by period needs a column of dates; name it with --time.")
        free = [name for name in table.names if name not in (*clock.names, *keys, target)]
        quantities = _quantities(table, free)
        keys = keys or _likely_keys(table, free, quantities)
        counting = unique_names([*table.names, _COUNT])[-1]
        if target:
            quantities = [] if target == counting else [table[target].name]
        if len(quantities) > 1:
            raise InputError(
                f"Several columns could be summed: {listed(quantities, _MOST_NAMED)}. Name one "
                f'with --target, or pass --target "{counting}" to count the rows.'
            )
        quantity = quantities[0] if quantities else None
        return cls(every, clock, tuple(table[key].name for key in keys), quantity)

    @property
    def time(self) -> str:
        return self.clock.feature.name

    @property
    def target(self) -> str:
        return self.quantity or unique_names([*self.keys, self.time, _COUNT])[-1]

    def summed(self, table: Table) -> tuple[Table, list[str]]:
        """A row for each series and period, from its first to the list's last; and remarks."""
        period = PERIODS[self.every]
        days = self.clock.read(table)
        amounts = table.numbers(table[self.quantity]) if self.quantity else np.ones(len(table))
        lacking = np.flatnonzero(np.isnan(days + amounts))
        if lacking.size:
            raise InputError(f"There is no date, or no quantity, on {table.place(lacking[0])}.")
        dates = pl.Series(as_moments(np.floor(days))).cast(pl.Date)
        keys = {key: table[key].categories.fill_null("(empty)") for key in self.keys}
        rows = pl.DataFrame(keys | {self.time: dates.dt.truncate(period), self.target: amounts})

        what = f'Summed "{self.quantity}"' if self.quantity else "Counted the rows"
        remarks = [f"{what} for each {self.every}; one without rows is 0."]
        last = rows[self.time].sort().tail(1)
        if _is_unfinished(dates, period):
            remarks.append(f"Left out the {self.every} from {last[0]}, which is not finished.")
            rows = rows.filter(pl.col(self.time) < last[0])
            last = last.dt.offset_by(f"-{period}")
        if rows.is_empty():
            raise InputError(f"The list does not cover one whole {self.every}.")

        sums = rows.group_by(*self.keys, self.time).sum()
        grid = self._all_periods(rows, last[0])
        filled = grid.join(sums, [*self.keys, self.time], how="left", maintain_order="left")
        columns = filled.fill_null(0).get_columns()
        return Table.of(from_series(columns, Options(as_text=self.keys))), remarks

    def _all_periods(self, rows: pl.DataFrame, last: date) -> pl.DataFrame:
        """The keys and the time, for each series from its first period to the `last`."""
        period = PERIODS[self.every]
        first = pl.col(self.time).min()
        if self.keys:
            firsts = rows.group_by(self.keys, maintain_order=True).agg(first)
        else:
            firsts = rows.select(first)
        longest = pl.date_range(rows[self.time].sort()[0], last, period, eager=True)
        if len(firsts) * len(longest) > _MOST_ROWS:
            raise InputError(
                f"These series have more than {_MOST_ROWS:,} periods; take a longer one."
            )
        return firsts.with_columns(pl.date_ranges(self.time, last, period)).explode(self.time)
