"""The times of a table's rows."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..columns.cells.column import Column
from ..columns.cells.date_spellings import days_of
from ..columns.kinds.dates import MONTHS as MONTH_NAMES, Date
from ..columns.kinds.feature import Feature
from ..columns.kinds.number import Number
from ..columns.table import Table
from ..engine import Array

_TIME = re.compile(
    r"(date|time|timestamp|ds|t|year|month|quarter|week|day|hour|period|step)s?", re.I
)
_QUARTER = r"(?i)^(?:(\d{4})\W*Q([1-4])|Q([1-4])\W*(\d{4}))$"


_MONTHS, _WEEKS = "%Y%m", "%G-W%V"
_PERIODS = {
    _MONTHS: r"^(19|20)\d\d(0[1-9]|1[0-2])$",
    "%G%V": r"^(19|20)\d\d(0[1-9]|[1-4]\d|5[0-3])$",
    _WEEKS: r"(?i)^\d{4}[-/ ]?K?W ?\d\d?$",
}


def _mondays(year: Array, week: Array) -> Array:
    """Of ISO weeks, the first of which has the 4th of January. 1970 began on a Thursday."""
    fourth = days_of(year, np.ones(len(year)), np.full(len(year), 4))
    return fourth - (fourth + 3) % 7 + 7 * (week - 1)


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
    spelling: str | None = None  # of months or weeks that are no dates, as strftime has it

    @classmethod
    def of(cls, table: Table, name: str | None) -> "Clock | None":
        if found := cls._of_periods(table, name):
            return found
        dates = [n for n, kind in table.kinds.items() if kind.name == Date.kind]
        named = (
            [n for n in table.names if _TIME.fullmatch(n) or _quarters(table[n]) is not None]
            if not (name or dates)
            else []
        )
        if not (name := name or next(iter(dates or named), None)):
            return None
        column, lower = table[name], {name.lower(): name for name in table.names}
        part = lower.get("month") or lower.get("quarter")
        if part and "year" in lower and name in (lower["year"], part) and name not in dates:
            if "month" in lower and "day" in lower:
                return cls(Date.of_parts(table, lower["year"], part, lower["day"]))
            return cls(Number(lower["year"]), part, part.lower() == "quarter")
        if _quarters(column) is not None:
            return cls(Date(column.name), has_quarters=True)
        return cls(Date.of(table, column) if column.name in dates else Number(column.name))

    @classmethod
    def _of_periods(cls, table: Table, name: str | None) -> "Clock | None":
        """Months such as 202512, and weeks such as 2025-W52 or in a column beside the year."""
        lower = {column.lower(): column for column in table.names}
        year, week = lower.get("year"), lower.get("week") or lower.get("kw")
        if (
            year
            and week
            and name in (None, year, week)
            and np.nanmax(np.r_[table[week].numbers, 0]) in range(1, 54)
        ):
            return cls(Number(year), week, spelling=_WEEKS)
        has_dates = any(kind.name == Date.kind for kind in table.kinds.values())
        for column in [table[name]] if name else [] if has_dates else table.columns:
            text = column.text.drop_nulls()
            for spelling, pattern in _PERIODS.items():
                if len(text) and text.str.contains(pattern).all():
                    return cls(Number(column.name), spelling=spelling)
        return None

    def spelled(self, times: pl.Series) -> pl.Series:
        if not self.spelling:
            return times
        text = times.dt.strftime(self.spelling)
        return text if self.spelling == _WEEKS else text.cast(int)

    @property
    def names(self) -> tuple[str, ...]:
        return *self.feature.sources, *filter(None, [self.part])

    @property
    def are_dates(self) -> bool:
        return bool(self.part or self.spelling) or self.feature.kind == Date.kind

    def read(self, table: Table) -> Array:
        column = table[self.feature.name]
        if self.spelling:
            digits = column.text.str.extract_groups(r"^(\d{4})\D*(\d\d?)?$").struct.unnest()
            year, part = digits.cast(pl.Float64).to_numpy().T
            part = table[self.part].numbers if self.part else part
            return (
                days_of(year, part, np.ones(len(year)))
                if self.spelling == _MONTHS
                else _mondays(year, part)
            )
        if self.part:
            words = {name[:3].lower(): str(k) for k, name in enumerate(MONTH_NAMES, 1)}
            text = table[self.part].text.str.to_lowercase().str.strip_prefix("q").str.head(3)
            part = text.replace(words).cast(pl.Float64, strict=False).to_numpy()
            return days_of(
                column.numbers, 3 * part - 2 if self.has_quarters else part, np.ones(len(part))
            )
        quarters = _quarters(column) if self.has_quarters else None
        return self.feature.read(table, column).cells if quarters is None else quarters
