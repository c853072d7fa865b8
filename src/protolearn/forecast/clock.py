"""The times of a table's rows."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..columns.calendar import days_of
from ..columns.column import Column
from ..columns.dates import MONTHS as MONTH_NAMES, Date
from ..columns.feature import Feature
from ..columns.number import Number
from ..columns.table import Table
from ..engine import Array

_TIME = re.compile(
    r"(date|time|timestamp|ds|t|year|month|quarter|week|day|hour|period|step)s?", re.I
)
_QUARTER = r"(?i)^(?:(\d{4})\W*Q([1-4])|Q([1-4])\W*(\d{4}))$"


def _quarters(column: Column) -> Array | None:
    """As the days on which they start, from cells such as "2021 Q3"."""
    parts = column.text.str.extract_groups(_QUARTER).struct.unnest().cast(pl.Float64).to_numpy()
    year, quarter = np.fmax(parts[:, 0], parts[:, 3]), np.fmax(parts[:, 1], parts[:, 2])
    return (
        None if np.isnan(year).mean() > 0.1 else days_of(year, 3 * quarter - 2, np.ones(len(year)))
    )


@dataclass(frozen=True)
class Clock:
    """The column of times, or that of years with the `part` that has their months or quarters."""

    feature: Feature
    part: str | None = None
    has_quarters: bool = False

    @classmethod
    def of(cls, table: Table, name: str | None) -> "Clock | None":
        dates = [n for n, kind in table.kinds.items() if kind.name == Date.kind]
        named = (
            [n for n in table.names if _TIME.fullmatch(n) or _quarters(table[n]) is not None]
            if not (name or dates)
            else []
        )
        if not (name := name or next(iter(dates or named), None)):
            return None
        column, lower = table[name], {own.lower(): own for own in table.names}
        part = lower.get("month") or lower.get("quarter")
        if part and "year" in lower and name in (lower["year"], part) and name not in dates:
            if "month" in lower and "day" in lower:
                return cls(Date.of_parts(table, lower["year"], part, lower["day"]))
            return cls(Number(lower["year"]), part, part.lower() == "quarter")
        if _quarters(column) is not None:
            return cls(Date(column.name), has_quarters=True)
        return cls(Date.of(table, column) if column.name in dates else Number(column.name))

    @property
    def names(self) -> tuple[str, ...]:
        return *self.feature.sources, *filter(None, [self.part])

    @property
    def are_dates(self) -> bool:
        return bool(self.part) or self.feature.kind == Date.kind

    def read(self, table: Table) -> Array:
        column = table[self.feature.name]
        if self.part:
            words = {name[:3].lower(): str(k) for k, name in enumerate(MONTH_NAMES, 1)}
            text = table[self.part].text.str.to_lowercase().str.strip_prefix("q").str.head(3)
            part = text.replace(words).cast(pl.Float64, strict=False).to_numpy()
            return days_of(
                column.numbers, 3 * part - 2 if self.has_quarters else part, np.ones(len(part))
            )
        quarters = _quarters(column) if self.has_quarters else None
        return self.feature.read(table, column).cells if quarters is None else quarters
