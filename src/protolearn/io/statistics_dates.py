"""The dates and times of SPSS, Stata and SAS, which all store them as plain numbers.

A variable's display format says what is counted; see GNU PSPP's "Time and Date Formats", Stata's
[D] Datetime, and SAS's formats by category. pyreadstat converts only the formats on a list of its
own, and takes every time for one of the day.
"""

import re
from datetime import datetime

import polars as pl

from .counted_time import DAY, lengths, moments, month_starts, times_or_lengths

_SPSS_EPOCH = datetime(1582, 10, 14)
_SPSS_DATES = "DATE", "ADATE", "EDATE", "JDATE", "SDATE", "QYR", "MOYR", "WKYR"
_SPSS_MOMENTS = "DATETIME", "YMDHMS"
_SPSS_LENGTHS = "DTIME", "MTIME"

_EPOCH = datetime(1960, 1, 1)  # of Stata and SAS
_STATA = re.compile(r"%-?(?:t([cCdwmqh])|(d))")
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}
_STATA_WEEKS = 52  # in every year; the last has the spare days
# The years in which a leap second has come before 1 January, and before 1 July.
_LEAP_SECONDS = {
    1: (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017),
    7: (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015),
}

# Whole names, since a user's own formats may start alike: TIMEPT, YEARGRP, DTHCAUSE.
_SAS_MOMENTS = re.compile(
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WEEKV|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|[A-Z]{3}DFDT"
    r"|(E|B|IS)8601(D[NTXZ]|LX)"
)
_SAS_TIMES_OF_DAY = re.compile(r"TIMEAMPM|TOD|NLTIME|NLTIMAP|(E|B|IS)8601(T[MXZ]|LZ)")
_SAS_CLOCKS = "TIME", "HHMM"
_SAS_LENGTHS = "HOUR", "MMSS"
_SAS_DATES = re.compile(
    r"(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYQZ|YYMON|MONYY|(YY)?WEEK[UVW]"
    r"|DATE|DAY|WEEKDAY|DOWNAME|MONTH|MONNAME|QTRR?|YEAR|JULDAY|JULIAN|PDJUL[GI]|(WEEK|WORD)DAT[EX]"
    r"|NLDATE[A-Z]*|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|HDATE|HEBDATE|MINGUO|NENGO"
    r"|(E|B|IS)8601DA"
)


def _name_of(display: str) -> str:
    """Without the width and the decimals."""
    return display.upper().rstrip("0123456789.")


def of_spss(seconds: pl.Series, display: str) -> pl.Series | None:
    """The dates or times that a `display` format makes of these floats, if it makes any. WKDAY and
    MONTH do not: they show the numbers from 1 to 7 and from 1 to 12."""
    name = _name_of(display)
    if name in _SPSS_DATES:
        return moments(seconds, _SPSS_EPOCH).dt.date()
    if name in _SPSS_MOMENTS:
        # In a float that counts from 1582, the microseconds are noise.
        return moments(seconds, _SPSS_EPOCH).dt.round("1ms")
    if name in _SPSS_LENGTHS:
        return lengths(seconds)
    return times_or_lengths(seconds) if name == "TIME" else None


def _without_leap_seconds(seconds: pl.Series) -> pl.Series:
    midnights = sorted(
        datetime(year, month, 1) for month, years in _LEAP_SECONDS.items() for year in years
    )
    leaps = [(day - _EPOCH).total_seconds() + earlier for earlier, day in enumerate(midnights)]
    return seconds - pl.Series(leaps).search_sorted(seconds, side="right")


def of_stata(counts: pl.Series, display: str) -> pl.Series | None:
    """As `of_spss`. A year (%ty) and a day of a business calendar (%tb) stay numbers."""
    if not (match := _STATA.match(display)):
        return None
    unit = match[1] or match[2]
    if unit in _STATA_MONTHS:
        return month_starts(counts.floor() * _STATA_MONTHS[unit], _EPOCH.year)
    if unit == "w":
        years = month_starts(counts // _STATA_WEEKS * 12, _EPOCH.year)
        return years + lengths(counts % _STATA_WEEKS * 7 * DAY)
    if unit == "d":
        return moments(counts * DAY, _EPOCH)
    seconds = counts / 1000  # %tc and %tC count milliseconds, the latter with leap seconds
    if unit == "C":
        seconds = _without_leap_seconds(seconds)
    return moments(seconds, _EPOCH)


def of_sas(counts: pl.Series, display: str) -> pl.Series | None:
    """As `of_spss`. Dates count days, and all else counts seconds."""
    name = _name_of(display)
    if _SAS_DATES.fullmatch(name):
        return moments(counts * DAY, _EPOCH)
    if _SAS_MOMENTS.fullmatch(name):
        return moments(counts, _EPOCH)
    if _SAS_TIMES_OF_DAY.fullmatch(name):
        return moments(counts, _EPOCH).dt.time()
    if name in _SAS_LENGTHS:
        return lengths(counts)
    return times_or_lengths(counts) if name in _SAS_CLOCKS else None
