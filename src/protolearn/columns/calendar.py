"""How cells spell dates, times of day and durations. All are read as days; dates from 1970."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from ..engine import Array

DAY_FIRST, MONTH_FIRST = "dmy", "mdy"
HOURS, MINUTES, SECONDS = 24, 24 * 60, 24 * 3600  # in a day
_MONTHS = (  # how their names start in English, German, French, Spanish, Italian and Dutch
    "jan|jän|ene|gen", "feb|f[ée]v", "m[aä]r|mrz|mrt", "apr|avr|abr", "ma[yig]|mei", "jun|juin|giu",
    "jul|juil|lug", "aug|ao[uû]|ago", "sep|set", "o[ckt]t", "nov", "d[eéi][cz]",
)  # fmt: skip
_NAME = rf"(?:{'|'.join(_MONTHS)})\p{{L}}{{0,7}}\.?"
_DAY = r"\d\d?(?:\.|st|nd|rd|th)?"
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap])?(?:\.?m\.?)? ?(?P<zone>z|utc|gmt|(?:utc|gmt)?[-+]\d\d(?::?\d\d)?)?"
)
_DATE = (
    r"^(?:\p{L}{2,10}\.?,? )??(?:"
    r"(?P<year>\d{4})"
    r"(?:[-/.年](?P<month>\d\d?)(?:[-/.月](?P<day>\d\d?)日?)?|[- ]?q(?P<quarter>[1-4]))"
    r"|(?P<packed>(?:19|20)\d\d[01]\d[0-3]\d)"
    r"|(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<middle>\d\d?)[-/.] ?(?P<last>\d{4}|\d\d)"
    rf"|(?:(?P<before>{_DAY})[- /]?)?(?P<name>{_NAME})(?:[- /](?P<after>{_DAY}))?"
    r",?[- /]?(?P<end>\d{4}|\d\d)"
    rf")(?:,?(?: at | +|t){_CLOCK})?$"
)
_DURATION = (
    r"^(?P<sign>-)?(?:(?P<days>\d+) days?,? ?)?"
    r"(?:\+?(?P<hour>\d+):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?)?$"
)
_PIVOT = 50  # a year of two digits from this on is of the last century
_SERIAL_OF_1970 = 25569  # in Excel, whose days count from the end of 1899
_SERIALS = 3000, 73000  # about 1908 to 2100
_DATED_NAME = re.compile(r"date|datum|fecha|\bdob\b|birthday|_(at|on|dt)$", re.I)


class Moments(NamedTuple):
    """Cells as dates. NaN is a gap or no date."""

    days: Array  # by the clock on the wall
    offsets: Array  # of that clock from UTC, in days; NaN where none is given


def _number(parts: pl.DataFrame, name: str) -> Array:
    digits = parts[name].str.replace(",", ".", literal=True).str.extract(r"(\d+\.?\d*)")
    return digits.cast(pl.Float64).to_numpy()


def _split(text: pl.Series, pattern: str) -> pl.DataFrame:
    return text.str.to_lowercase().str.extract_groups(pattern).struct.unnest()


def _first_of(*choices: Array) -> Array:
    found = choices[0]
    for other in choices[1:]:
        found = np.where(np.isnan(found), other, found)
    return found


def days_of(year: Array, month: Array, day: Array) -> Array:
    """NaN where there is no such day."""
    is_possible = (month >= 1) & (month <= 12) & (day >= 1) & (np.abs(year) < 1e4)
    months = np.where(is_possible, (year - 1970) * 12 + month - 1, 0).astype(np.int64)
    start, stop = (
        (months + step).astype("datetime64[M]").astype("datetime64[D]").astype(float)
        for step in (0, 1)
    )
    return np.where(is_possible & (start + day <= stop), start + day - 1, np.nan)


def _time_of(parts: pl.DataFrame) -> Array:
    hour, minute, second = (_number(parts, name) for name in ("hour", "minute", "second"))
    if "half" in parts:
        half = parts["half"].replace_strict({"a": 0.0, "p": 12.0}, default=np.nan).to_numpy()
        hour = np.where(np.isnan(half), hour, hour % 12 + half)
    return (hour * 3600 + minute * 60 + np.nan_to_num(second)) / SECONDS


def _offsets(zones: pl.Series) -> Array:
    found = zones.str.extract_groups(r"(?P<sign>[-+])(?P<hour>\d\d):?(?P<minute>\d\d)?")
    parts = found.struct.unnest()
    minutes = np.nan_to_num(_number(parts, "hour") * 60) + np.nan_to_num(_number(parts, "minute"))
    sign = np.where((parts["sign"] == "-").fill_null(False).to_numpy(), -1, 1)
    return np.where(zones.is_null().to_numpy(), np.nan, sign * minutes / MINUTES)


def moments_of(text: pl.Series, order: str) -> Moments:
    """`order` says how to read a cell such as 03/04/2021."""
    values = text.unique()
    parts = _split(values, _DATE)
    first, middle, packed = (_number(parts, name) for name in ("first", "middle", "packed"))
    day, month = (first, middle) if order == DAY_FIRST else (middle, first)
    named = np.full(len(values), np.nan)
    for number, start in enumerate(_MONTHS, 1):
        named[parts["name"].str.contains(f"^(?:{start})").fill_null(False).to_numpy()] = number
    late = _first_of(_number(parts, "last"), _number(parts, "end"))
    late = late + np.where(late < _PIVOT, 2000, np.where(late < 100, 1900, 0))
    year = _first_of(_number(parts, "year"), late, packed // 10_000)
    quarter = 3 * _number(parts, "quarter") - 2
    month = _first_of(_number(parts, "month"), month, named, packed // 100 % 100, quarter)
    spelled = (_number(parts, name) for name in ("day", "before", "after"))
    day = _first_of(*spelled, day, packed % 100, np.ones(len(values)))
    days = days_of(year, month, day) + np.nan_to_num(_time_of(parts))
    rows = text.replace_strict(values, np.arange(len(values)), return_dtype=pl.Int64).to_numpy()
    return Moments(days[rows], _offsets(parts["zone"])[rows])


def order_in(text: pl.Series) -> str | None:
    """Whether day or month comes first in these dates; None if they could be either."""
    parts = _split(text.unique(), _DATE)
    first, middle = _number(parts, "first"), _number(parts, "middle")
    is_open = ~np.isnan(first)
    first, middle = first[is_open], middle[is_open]
    if (first > 12).sum() != (middle > 12).sum():
        return DAY_FIRST if (first > 12).sum() > (middle > 12).sum() else MONTH_FIRST
    if (first == middle).all() or (parts["mark"].drop_nulls() == ".").all():
        return DAY_FIRST
    # The first of every month is a calendar that people keep; the first days of January are not.
    is_over_years = parts["last"].drop_nulls().n_unique() > 1
    if is_over_years and ((first == 1).all() or (middle == 1).all()):
        return DAY_FIRST if (first == 1).all() else MONTH_FIRST
    return None


def look_like_dates(values: pl.Series) -> Array:
    return values.str.to_lowercase().str.contains(_DATE).to_numpy()


def times_of_day(text: pl.Series) -> Array:
    """NaN for a cell that is no time from 0:00 to 24:00."""
    times = _time_of(_split(text, f"^{_CLOCK}$"))
    return np.where(times <= 1, times, np.nan)


def durations_of(text: pl.Series) -> Array:
    """Of cells such as "36:15", "1:02:03" or "3 days 04:00:00"; NaN for others."""
    parts = _split(text, _DURATION)
    days, time = _number(parts, "days"), _time_of(parts)
    sign = np.where(parts["sign"].is_null().to_numpy(), 1, -1)
    return np.where(np.isnan(days), sign * time, sign * days + np.nan_to_num(time))


def numbers_as_dates(numbers: Array) -> Array:
    """Days, from Excel's serial numbers or from such as 20240131; NaN for other numbers."""
    is_serial = (numbers >= _SERIALS[0]) & (numbers <= _SERIALS[1])
    packed = np.where((numbers > 19e6) & (numbers < 21e6) & (numbers % 1 == 0), numbers, np.nan)
    unpacked = days_of(packed // 10_000, packed // 100 % 100, packed % 100)
    return np.where(is_serial, numbers - _SERIAL_OF_1970, unpacked)


def is_named_like_a_date(name: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    words = re.split(r"[\W_]+", spaced.lower())
    is_span = {"days", "since", "until", "to", "per"} & set(words)
    is_dated = any(map(_DATED_NAME.match, words)) or re.search(
        r"(datum|_at|_on|_dt)$", spaced, re.I
    )
    return bool(is_dated and not is_span)


def as_moments(days: Array) -> Array:
    """NumPy's dates, to the second; NaT for a gap."""
    seconds = np.rint(np.nan_to_num(days) * SECONDS).astype(np.int64).astype("datetime64[s]")
    return np.where(np.isnan(days), np.datetime64("NaT", "ms"), seconds)
