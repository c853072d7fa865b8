"""A list of orders or events, summed over days, weeks or months."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..columns.cells.date_spellings import as_moments
from ..columns.table import Table
from ..fitting.checks import check_choice
from ..io.column_names import unique_names
from ..io.formats import from_series
from ..io.options import Options
from ..runtime.errors import InputError
from ..runtime.wording import listed
from .clock import Clock

PERIODS = {"day": "1d", "week": "1w", "month": "1mo"}
_QUANTITY = re.compile("quantity|qty", re.I)
_PRICE = re.compile(r"\bprice\b", re.I)
_PRODUCT = re.compile(r"\b(product|sku|item|article|series|part)\b", re.I)
_NO_QUANTITY = re.compile(r"\b(id|no|nr|number|age|code|zip)$", re.I)
_COUNT = "count"  # the target, where rows are counted
_MOST_NAMED = 12  # columns in a question
_MOST_ROWS = 20_000_000  # periods of all series


def _named(pattern: re.Pattern[str], names: Sequence[str]) -> list[str]:
    return [name for name in names if pattern.search(name.replace("_", " "))]


def _quantities(table: Table, names: Sequence[str]) -> list[str]:
    """Those of the columns that could be meant to be summed. One that is called just "quantity"
    leaves no doubt, and prices alone are no quantity."""
    found = [
        name
        for name in names
        if table.kinds[name].name in ("number", "constant")
        and np.isfinite(table[name].numbers).any()
        and not _PRODUCT.fullmatch(name)
        and not _named(_NO_QUANTITY, [name])
    ]
    if _named(_PRICE, found) == found:
        return []
    return list(filter(_QUANTITY.fullmatch, found)) or found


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
        if not (clock := Clock.of(table, time)) or not clock.are_dates:
            raise InputError("Summing by period needs a column of dates; name it with --time.")
        free = [name for name in table.names if name not in (*clock.names, *keys, target)]
        quantities = _quantities(table, free)
        products = [name for name in _named(_PRODUCT, free) if name not in quantities]
        categories = [name for name in free if table.kinds[name].name == "category"]
        keys = keys or products[:1] or (categories if len(categories) == 1 else [])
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
        days, every, time = self.clock.read(table), PERIODS[self.every], self.time
        amounts = table.numbers(table[self.quantity]) if self.quantity else np.ones(len(table))
        if (lacking := np.flatnonzero(np.isnan(days + amounts))).size:
            raise InputError(f"There is no date, or no quantity, on {table.place(lacking[0])}.")
        dates = pl.Series(as_moments(np.floor(days))).cast(pl.Date)
        cells = {key: table[key].categories.fill_null("(empty)") for key in self.keys}
        rows = pl.DataFrame(cells | {time: dates.dt.truncate(every), self.target: amounts})
        last = rows[time].sort().tail(1)
        rest = pl.date_range(
            dates.sort()[-1], last.dt.offset_by(every)[0], closed="none", eager=True
        )
        what = f'Summed "{self.quantity}"' if self.quantity else "Counted the rows"
        said = [f"{what} for each {self.every}; one without rows is 0."]
        if rest.dt.weekday().is_in(dates.dt.weekday().unique().to_list()).any():
            said.append(f"Left out the {self.every} from {last[0]}, which is not finished.")
            rows, last = rows.filter(pl.col(time) < last[0]), last.dt.offset_by(f"-{every}")
        if rows.is_empty():
            raise InputError(f"The list does not cover one whole {self.every}.")
        firsts = (
            rows.group_by(self.keys, maintain_order=True).agg(pl.col(time).min())
            if self.keys
            else rows.select(pl.col(time).min())
        )
        if (
            len(firsts) * len(pl.date_range(rows[time].sort()[0], last[0], every, eager=True))
            > _MOST_ROWS
        ):
            raise InputError(
                f"These series have more than {_MOST_ROWS:,} periods; take a longer one."
            )
        grid = firsts.with_columns(pl.date_ranges(time, last[0], every)).explode(time)
        sums = rows.group_by(*self.keys, time).sum()
        filled = grid.join(sums, [*self.keys, time], "left", maintain_order="left").fill_null(0)
        return Table.of(from_series(filled.get_columns(), Options(as_text=self.keys))), said
