"""Dates and times that a file stores as a count of seconds or months."""

from datetime import datetime

import polars as pl

MINUTE = 60  # in seconds, which is what the functions here take
HOUR = 60 * MINUTE
DAY = 24 * HOUR
_UNIX_EPOCH = datetime(1970, 1, 1)
_LONGEST = (datetime.max - datetime.min).total_seconds()  # the calendar, from year 1 to 9999


class NoTimeError(ValueError):
    """The numbers are not what their column's format or class says."""


def lengths(seconds: pl.Series) -> pl.Series:
    """As durations. An infinite one is a gap."""
    _check_within(seconds, -_LONGEST, _LONGEST)
    return (seconds * 1e6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))


def moments(seconds: pl.Series, epoch: datetime = _UNIX_EPOCH) -> pl.Series:
    """The dates and times that are so many `seconds` after the `epoch`."""
    first, last = datetime.min - epoch, datetime.max - epoch
    _check_within(seconds, first.total_seconds(), last.total_seconds())
    return pl.select(pl.lit(lengths(seconds)) + epoch).to_series()


def month_starts(months: pl.Series, year: int) -> pl.Series:
    """The first days of the months that are so many `months` after the January of `year`."""
    _check_within(months, 12 * (datetime.min.year - year), 12 * (datetime.max.year - year) + 11)
    whole = pl.lit(months.floor().cast(pl.Int64, strict=False))
    return pl.select(pl.date(year + whole // 12, whole % 12 + 1, 1)).to_series()


def times_or_lengths(seconds: pl.Series) -> pl.Series:
    """For a format that serves both: times of day if all can be, and else durations."""
    if ((seconds < 0) | (seconds >= DAY)).any():
        return lengths(seconds)
    return moments(seconds).dt.time()


def _check_within(counts: pl.Series, least: float, most: float) -> None:
    if (counts.is_finite() & ~counts.is_between(least, most)).any():
        raise NoTimeError("its numbers are too large for the dates or times that it declares")
