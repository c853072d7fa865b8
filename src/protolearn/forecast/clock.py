"""The times of a table's rows."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..columns.cells.column import Column
from ..columns.cells.date_spellings import days_of
from ..columns.kinds.dates import MONTHS as MONTH_NAMES, Date
from ..columns.kinds.number import Number
from ..columns.kinds.shared.feature import Feature
from ..columns.table import Table
from ..engine import Array

_TIME_NAME = re.compile(
    r"(date|time|timestamp|ds|t|year|month|quarter|week|day|hour|period|step)s?", re.I
)
_QUARTER = r"(?i)^(?:(\d{4})\W*Q([1-4])|Q([1-4])\W*(\d{4}))$"
_MOST_UNREAD = 0.1  # of a column of quarters, so that a few gaps or slips do not hide it
_WEEK_NUMBERS = range(1, 54)  # an ISO year has up to 53 weeks

# Months and weeks that are no dates: how strftime writes each spelling, and its pattern.
_MONTHS = "%Y%m"
_WEEKS = "%G-W%V"
_PERIODS = {
    _MONTHS: r"^(19|20)\d\d(0[1-9]|1[0-2])$",
    "%G%V": r"^(19|20)\d\d(0[1-9]|[1-4]\d|5[0-3])$",
    _WEEKS: r"(?i)^\d{4}[-/ ]?K?W ?\d\d?$",
}


def _first_days(year: Array, month: Array) -> Array:
    return days_of(year, month, np.ones(len(year)))


def _first_month(quarter: Array) -> Array:
    return 3 * quarter - 2


def _mondays(year: Array, week: Array) -> Array:
    """Of ISO weeks, the first of which has the 4th of January. 1970 began on a Thursday."""
    fourth = days_of(year, np.ones(len(year)), np.full(len(year), 4))
    return fourth - (fourth + 3) % 7 + 7 * (week - 1)


def _numbers_in(column: Column, pattern: str) -> Array:
    """(groups of the `pattern`, rows); NaN where one does not match."""
    return column.text.str.extract_groups(pattern).struct.unnest().cast(pl.Float64).to_numpy().T


def _quarters(column: Column) -> Array | None:
    """As the days on which they start, from cells such as "2021 Q3" or "Q3 2021"."""
    year_first, quarter_last, quarter_first, year_last = _numbers_in(column, _QUARTER)
    year = np.fmax(year_first, year_last)
    if np.isnan(year).mean() > _MOST_UNREAD:
        return None
    return _first_days(year, _first_month(np.fmax(quarter_last, quarter_first)))


def _part_numbers(column: Column) -> Array:
    """Of months or quarters, from cells such as "3", "March" or "Q3"."""
    numbers = {name[:3].lower(): str(number) for number, name in enumerate(MONTH_NAMES, 1)}
    text = column.text.str.to_lowercase().str.strip_prefix("q").str.head(3)
    return text.replace(numbers).cast(pl.Float64, strict=False).to_numpy()


def _date_columns(table: Table) -> list[str]:
    return [name for name, kind in table.kinds.items() if kind.name == Date.kind]


def _likeliest_time(table: Table) -> str | None:
    """The first column of dates; or else the first that has a time's name, or holds quarters."""
    if dates := _date_columns(table):
        return dates[0]
    for name in table.names:
        if _TIME_NAME.fullmatch(name) or _quarters(table[name]) is not None:
            return name
    return None


@dataclass(frozen=True)
class Clock:
    """The column of times, or that of years with the `part` that has their months, quarters or
    weeks."""

    feature: Feature
    part: str | None = None
    has_quarters: bool = False
    spelling: str | None = None  # of months or weeks that are no dates, as strftime has it

    @classmethod
    def of(cls, table: Table, name: str | None) -> "Clock | None":
        """In the column `name`, or in the likeliest one. None if the table has no times."""
        if clock := cls._of_year_and_week(table, name) or cls._of_periods(table, name):
            return clock
        name = name or _likeliest_time(table)
        if not name:
            return None
        column = table[name]
        dates = _date_columns(table)
        if name not in dates and (clock := cls._of_year_and_month(table, name)):
            return clock
        if _quarters(column) is not None:
            return cls(Date(column.name), has_quarters=True)
        return cls(Date.of(table, column) if column.name in dates else Number(column.name))

    @classmethod
    def _of_year_and_week(cls, table: Table, name: str | None) -> "Clock | None":
        called = {column.lower(): column for column in table.names}
        year = called.get("year")
        week = called.get("week") or called.get("kw")
        if not (year and week and name in (None, year, week)):
            return None
        if np.nanmax(np.r_[table[week].numbers, 0]) not in _WEEK_NUMBERS:
            return None
        return cls(Number(year), week, spelling=_WEEKS)

    @classmethod
    def _of_year_and_month(cls, table: Table, name: str) -> "Clock | None":
        """Or of a year and a quarter; a column of days beside the months is taken too."""
        called = {column.lower(): column for column in table.names}
        year = called.get("year")
        part = called.get("month") or called.get("quarter")
        if not (year and part and name in (year, part)):
            return None
        if "month" in called and "day" in called:
            return cls(Date.of_parts(table, year, part, called["day"]))
        return cls(Number(year), part, has_quarters=part.lower() == "quarter")

    @classmethod
    def _of_periods(cls, table: Table, name: str | None) -> "Clock | None":
        """Months such as 202512, and weeks such as 2025-W52. A column of dates comes first."""
        if not name and _date_columns(table):
            return None
        for column in [table[name]] if name else table.columns:
            text = column.text.drop_nulls()
            for spelling, pattern in _PERIODS.items():
                if len(text) and text.str.contains(pattern).all():
                    return cls(Number(column.name), spelling=spelling)
        return None

    def spelled(self, times: pl.Series) -> pl.Series:
        """Dates, in the table's own `spelling` if it has one."""
        if not self.spelling:
            return times
        text = times.dt.strftime(self.spelling)
        return text if self.spelling == _WEEKS else text.cast(int)

    @property
    def names(self) -> tuple[str, ...]:
        """The columns that it reads."""
        sources = tuple(self.feature.sources)
        return (*sources, self.part) if self.part else sources

    @property
    def are_dates(self) -> bool:
        return bool(self.part or self.spelling) or self.feature.kind == Date.kind

    def read(self, table: Table) -> Array:
        """Each row's time: days since 1970, or plain numbers."""
        column = table[self.feature.name]
        if self.spelling:
            year, part = _numbers_in(column, r"^(\d{4})\D*(\d\d?)?$")
            if self.part:
                part = table[self.part].numbers
            return _first_days(year, part) if self.spelling == _MONTHS else _mondays(year, part)
        if self.part:
            part = _part_numbers(table[self.part])
            return _first_days(column.numbers, _first_month(part) if self.has_quarters else part)
        quarters = _quarters(column) if self.has_quarters else None
        return self.feature.read(table, column).cells if quarters is None else quarters
