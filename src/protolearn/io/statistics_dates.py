"""The dates and times of Stata and SAS, which both store as numbers that count from 1960.

A variable's display format says what is counted; see Stata's [D] Datetime, and the categories of
SAS's formats. pyreadstat converts only the formats on a list of its own.
"""

import re

import polars as pl

_DAY = 86_400  # seconds
_STATA = re.compile(r"%-?(?:t([cCdwmqh])|(d))")
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}
_STATA_WEEKS = 52  # in every year; the last has the spare days
_SAS_MOMENTS = re.compile(r"DATETIME|DATEAMPM|MDYAMPM|NLDATM|EURDFDT|DT|(E|B|IS)8601(D[NTXZ]|LX)")
_SAS_TIMES = re.compile(r"TIMEAMPM|TOD|NLTIM|(E|B|IS)8601(T[MXZ]|LZ)")
_SAS_DURATIONS = re.compile(r"TIME|HHMM|HOUR|MMSS")
_SAS_DATES = re.compile(
    r"DATE|DDMMYY|MMDDYY|MMYY|YYMM|YYMON|YYQ|YYWEEK|MONYY|MONNAME|MONTH|QTR|YEAR|DAY|DOWNAME|JUL"
    r"|WEEK|WORDDAT|NLDATE|EURDF|(E|B|IS)8601DA"
)


def _after_1960(seconds: pl.Series) -> pl.Series:
    return pl.select(pl.datetime(1960, 1, 1) + _lasting(seconds)).to_series().alias(seconds.name)


def _lasting(seconds: pl.Series) -> pl.Series:
    return (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))


def _month_starts(months: pl.Series) -> pl.Series:
    whole = pl.lit(months.cast(pl.Int64, strict=False))
    return pl.select(pl.date(1960 + whole // 12, whole % 12 + 1, 1)).to_series().alias(months.name)


def of_stata(cells: pl.Series, display: str) -> pl.Series:
    """`cells` as dates, if their `display` format is one of dates."""
    if not (found := _STATA.match(display)):
        return cells
    unit, cells = found[1] or found[2], cells.cast(pl.Float64)
    if unit in _STATA_MONTHS:
        return _month_starts(cells * _STATA_MONTHS[unit])
    if unit == "w":
        years = _month_starts(cells // _STATA_WEEKS * 12)
        return years + _lasting(cells % _STATA_WEEKS * 7 * _DAY)
    return _after_1960(cells * _DAY if unit == "d" else cells / 1000)


def of_sas(cells: pl.Series, display: str) -> pl.Series:
    """`cells` as dates, times or durations, if their `display` format is one of those."""
    seconds, display = cells.cast(pl.Float64), display.upper()
    if _SAS_MOMENTS.match(display):
        return _after_1960(seconds)
    if _SAS_TIMES.match(display):
        return _after_1960(seconds).dt.time()
    if _SAS_DURATIONS.match(display):
        return _lasting(seconds)
    return _after_1960(seconds * _DAY) if _SAS_DATES.match(display) else cells
