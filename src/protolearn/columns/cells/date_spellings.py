"""How cells spell dates, times of day and durations. All are read as days; dates from 1970."""

import re
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from ...engine import Array
from ...io.distinct import distinct_in

# In English, German, French, Spanish, Italian and Dutch.
_MONTHS = {
    "en": "january february march april may june july august september october november december",
    "de": "januar/jänner februar märz/marz/mrz april mai juni juli august september oktober "
    "november dezember",
    "fr": "janvier février/fevrier mars avril mai juin juillet août/aout septembre octobre "
    "novembre décembre/decembre",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre "
    "diciembre",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre "
    "dicembre",
    "nl": "januari februari maart/mrt april mei juni juli augustus september oktober november "
    "december",
}
_WEEKDAYS = {
    "en": "monday tuesday/tues wednesday thursday/thur/thurs friday saturday sunday",
    "de": "montag/mo dienstag/di mittwoch/mi donnerstag/do freitag/fr samstag/sa sonntag/so",
    "fr": "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "es": "lunes martes miércoles jueves viernes sábado domingo",
    "it": "lunedì martedì mercoledì giovedì venerdì sabato domenica",
    "nl": "maandag/ma dinsdag/di woensdag/wo donderdag/do vrijdag/vr zaterdag/za zondag/zo",
}
_SHORTEST = 3  # letters of a name that is cut; two would not tell March from May
_LONGER_CUTS = {"janv", "févr", "fevr", "juil", "sept"}

# A month's name may be cut anywhere after its third letter.
MONTH_OF = {
    name[:length]: month
    for year in _MONTHS.values()
    for month, names in enumerate(year.split(), 1)
    for name in names.split("/")
    for length in range(_SHORTEST, len(name) + 1)
    if name[:length] != "jui"  # juin or juillet
}


def _with_usual_cuts(names: str) -> list[str]:
    whole = names.replace("/", " ").split()
    cuts = [name[:_SHORTEST] for name in whole]
    cuts += [cut for name in whole for cut in _LONGER_CUTS if name.startswith(cut)]
    return list(dict.fromkeys([*cuts, *whole]))


# By language: the names as they are usually written, whole or cut.
USUAL_MONTHS = {
    language: [name for name in _with_usual_cuts(names) if name in MONTH_OF]
    for language, names in _MONTHS.items()
}
USUAL_WEEKDAYS = {language: _with_usual_cuts(names) for language, names in _WEEKDAYS.items()}

DAY_FIRST, MONTH_FIRST = "dmy", "mdy"
HOURS = 24  # in a day, as are the next two
MINUTES = 24 * 60
SECONDS = 24 * 3600

_NAME = rf"(?:{'|'.join(sorted(MONTH_OF, key=len, reverse=True))})\.?"
_DAY = r"\d\d?(?:\.|st|nd|rd|th)?"
CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap])?(?:\.?m\.?)? ?(?P<zone>z|utc|gmt|(?:utc|gmt)?[-+]\d\d(?::?\d\d)?)?"
)
DAY_PART = (
    r"(?P<year>\d{4})"
    r"(?:[-/.年](?P<month>\d\d?)(?:[-/.月](?P<day>\d\d?)日?)?|[- ]?q(?P<quarter>[1-4]))"
    r"|(?P<packed>(?:19|20)\d\d[01]\d[0-3]\d)"
    r"|(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<middle>\d\d?)[-/.] ?(?P<last>\d{4}|\d\d)"
    rf"|(?:(?P<before>{_DAY})[- /]?)?(?P<name>{_NAME})(?:[- /](?P<after>{_DAY}))?"
    r",?[- /]?(?P<end>\d{4}|\d\d)"
)
JOINT = ",?(?: at | +|t)"  # between a day and its clock
_DATE = rf"^(?:\p{{L}}{{2,10}}\.?,? )??(?:{DAY_PART})(?:{JOINT}{CLOCK})?$"
_DURATION = (
    r"^(?P<sign>-)?(?:(?P<days>\d+) days?,? ?)?"
    r"(?:\+?(?P<hour>\d+):(?P<minute>\d\d+)(?::(?P<second>\d\d(?:[.,]\d+)?))?)?$"
)
_WITHOUT_HOURS = r"^(-?)(\d+):(\d\d[.,]\d+)$"  # only seconds have a fraction
YEARS_READ = 10_000  # on either side of the year 0, as a year has four digits
LAST_YEAR = 2049  # that a year of two digits stands for, unless its column shows another century
_BIRTH = re.compile(r"birth|born|\bdob\b|geb(urt|oren|oorte)|naissance|nacimiento|nascita", re.I)
SERIAL_OF_1970 = 25569  # in Excel, whose days count from the end of 1899
SERIALS = 3000, 73000  # about 1908 to 2100; other numbers are hardly dates
_PACKED = 19e6, 21e6  # such as 20240131, from 1900 to 2100
_NIGHT = 6 / HOURS  # a race's fastest time would be an hour of the night
_NOON = 12 / HOURS  # and its slowest would still be in the morning
_DATED_NAME = re.compile(r"date|datum|fecha|\bdob\b|birthday|_(at|on|dt)$", re.I)


class Moments(NamedTuple):
    """Cells as dates. NaN is a gap or no date."""

    days: Array  # by the clock on the wall
    offsets: Array  # of that clock from UTC, in days; NaN where none is given


def _number(parts: pl.DataFrame, name: str) -> Array:
    if parts[name].null_count() == len(parts):  # as most parts of a pattern are
        return np.full(len(parts), np.nan)
    digits = parts[name].str.replace(",", ".", literal=True).str.extract(r"(\d+\.?\d*)")
    return digits.cast(pl.Float64).to_numpy()


def _split(text: pl.Series, pattern: str) -> pl.DataFrame:
    return text.str.to_lowercase().str.extract_groups(pattern).struct.unnest()


def _first_of(*choices: Array) -> Array:
    """In each row, the first of the `choices` that is no gap."""
    first = choices[0]
    for other in choices[1:]:
        first = np.where(np.isnan(first), other, first)
    return first


def days_of(year: Array, month: Array, day: Array) -> Array:
    """NaN where there is no such day."""
    is_possible = (month >= 1) & (month <= 12) & (day >= 1) & (np.abs(year) < YEARS_READ)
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


def _is_no_clock(parts: pl.DataFrame) -> Array:
    """Such as 12:75. A minute may end in a leap second."""
    return (_number(parts, "minute") > 59) | (_number(parts, "second") >= 61)


def _offsets(zones: pl.Series) -> Array:
    groups = zones.str.extract_groups(r"(?P<sign>[-+])(?P<hour>\d\d):?(?P<minute>\d\d)?")
    parts = groups.struct.unnest()
    minutes = np.nan_to_num(_number(parts, "hour") * 60) + np.nan_to_num(_number(parts, "minute"))
    sign = np.where((parts["sign"] == "-").fill_null(False).to_numpy(), -1, 1)
    return np.where(zones.is_null().to_numpy(), np.nan, sign * minutes / MINUTES)


def moments_of(text: pl.Series, order: str, last_year: int = LAST_YEAR) -> Moments:
    """`order` says how to read a cell such as 03/04/2021. A year of two digits is the latest such
    year up to `last_year`."""
    values, rows = distinct_in(text)
    parts = _split(values, _DATE)
    first, middle, packed = (_number(parts, name) for name in ("first", "middle", "packed"))
    day, month = (first, middle) if order == DAY_FIRST else (middle, first)
    names = parts["name"].str.strip_suffix(".")
    named = names.replace_strict(MONTH_OF, default=None, return_dtype=pl.Float64).to_numpy()
    late = _first_of(_number(parts, "last"), _number(parts, "end"))
    late = np.where(late < 100, last_year - (last_year - late) % 100, late)
    year = _first_of(_number(parts, "year"), late, packed // 10_000)
    quarter = 3 * _number(parts, "quarter") - 2
    month = _first_of(_number(parts, "month"), month, named, packed // 100 % 100, quarter)
    spelled = (_number(parts, name) for name in ("day", "before", "after"))
    day = _first_of(*spelled, day, packed % 100, np.ones(len(values)))
    days = days_of(year, month, day) + np.nan_to_num(_time_of(parts))
    days[_is_no_clock(parts)] = np.nan
    return Moments(days[rows], _offsets(parts["zone"])[rows])


def order_in(text: pl.Series) -> str | None:
    """Whether day or month comes first in these dates; None if they could be either."""
    parts = _split(text.unique(), _DATE)
    first, middle = _number(parts, "first"), _number(parts, "middle")
    is_open = ~np.isnan(first)
    first, middle = first[is_open], middle[is_open]
    for_day_first = (first > 12).sum()
    for_month_first = (middle > 12).sum()
    if for_day_first != for_month_first:
        return DAY_FIRST if for_day_first > for_month_first else MONTH_FIRST
    if (first == middle).all() or (parts["mark"].drop_nulls() == ".").all():
        return DAY_FIRST
    # The first of every month is a calendar that people keep; the first days of January are not.
    is_over_years = parts["last"].drop_nulls().n_unique() > 1
    if is_over_years and ((first == 1).all() or (middle == 1).all()):
        return DAY_FIRST if (first == 1).all() else MONTH_FIRST
    return None


def shows_an_order(text: pl.Series) -> bool:
    """Whether any of these dates is written with the day and the month as its first numbers."""
    return _split(text.unique(), _DATE)["first"].is_not_null().any()


def is_in_the_past(name: str, text: pl.Series) -> bool:
    """Whether years of two digits end today: in dates of birth, and where the years run on from
    the 1940s into the 1950s."""
    parts = _split(text.unique(), _DATE)
    years = _first_of(_number(parts, "last"), _number(parts, "end"))
    years = years[years < 100]
    if not years.size:
        return False
    span_to_today = np.ptp((date.today().year - years) % 100)
    span_to_last_year = np.ptp((LAST_YEAR - years) % 100)
    return bool(_BIRTH.search(name.replace("_", " ")) or span_to_today < span_to_last_year)


def look_like_dates(values: pl.Series) -> Array:
    """Cells such as "Set 21" and "Set 22", which all have one word and one number, are labels."""
    parts = _split(values, _DATE)
    has_no_day = parts["before"].is_null().all() and parts["after"].is_null().all()
    if has_no_day and parts["name"].n_unique() == 1 and (_number(parts, "end") < 100).all():
        return np.zeros(len(values), bool)
    return values.str.to_lowercase().str.contains(_DATE).to_numpy()


def may_be_times(values: pl.Series) -> bool:
    """A quick test, which every column of times of day or of durations passes."""
    return values.str.contains("(?i):|day").any()


def look_like_race_times(values: pl.Series) -> bool:
    """Whether clock readings with seconds lie between midnight and noon, and start in the night."""
    times = durations_of(values)
    if np.isnan(times).all() or not values.str.contains(r":\d\d:\d\d").all():
        return False
    return bool(np.nanmin(times) < _NIGHT and np.nanmax(times) < _NOON)


def in_zone(days: Array, given: str, zone: str) -> Array:
    """What the clocks of the `zone` read, when those of the zone `given` read `days`."""
    moments = pl.Series(as_moments(days).astype("datetime64[ms]"))
    zoned = moments.dt.replace_time_zone(given, ambiguous="earliest", non_existent="null")
    there = zoned.dt.convert_time_zone(zone).dt.replace_time_zone(None)
    return there.dt.epoch("ms").cast(pl.Float64).to_numpy() / (1000 * SECONDS)


def times_of_day(text: pl.Series) -> Array:
    """NaN for a cell that is no time from 0:00 to 24:00."""
    parts = _split(text, f"^{CLOCK}$")
    times = _time_of(parts)
    return np.where((times > 1) | _is_no_clock(parts), np.nan, times)


def durations_of(text: pl.Series) -> Array:
    """Of cells such as "36:15", "1:02:03", "1:01.234" or "3 days 04:00:00"; NaN for others."""
    parts = _split(text.str.replace(_WITHOUT_HOURS, "${1}0:0${2}:${3}"), _DURATION)
    days = _number(parts, "days")
    time = _time_of(parts)
    sign = np.where(parts["sign"].is_null().to_numpy(), 1, -1)
    return np.where(np.isnan(days), sign * time, sign * days + np.nan_to_num(time))


def numbers_as_dates(numbers: Array) -> Array:
    """Days, from Excel's serial numbers or from such as 20240131; NaN for other numbers."""
    is_serial = (numbers >= SERIALS[0]) & (numbers <= SERIALS[1])
    is_packed = (numbers > _PACKED[0]) & (numbers < _PACKED[1]) & (numbers % 1 == 0)
    packed = np.where(is_packed, numbers, np.nan)
    unpacked = days_of(packed // 10_000, packed // 100 % 100, packed % 100)
    return np.where(is_serial, numbers - SERIAL_OF_1970, unpacked)


def is_named_like_a_date(name: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)
    words = re.split(r"[\W_]+", spaced.lower())
    is_span = {"days", "since", "until", "to", "per"} & set(words)
    has_dated_ending = re.search(r"(datum|_at|_on|_dt)$", spaced, re.I)
    is_dated = has_dated_ending or any(map(_DATED_NAME.match, words))
    return bool(is_dated and not is_span)


def as_moments(days: Array) -> Array:
    """NumPy's dates, to the second; NaT for a gap."""
    seconds = np.rint(np.nan_to_num(days) * SECONDS).astype(np.int64).astype("datetime64[s]")
    return np.where(np.isnan(days), np.datetime64("NaT", "ms"), seconds)
