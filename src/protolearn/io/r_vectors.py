"""What the classes of R mean: from a vector as it is stored to the cells that R shows."""

from collections.abc import Callable
from functools import cache
from zoneinfo import available_timezones

import numpy as np
import polars as pl

from .counted_time import (
    DAY,
    HOUR,
    MINUTE,
    NoTimeError,
    lengths,
    moments,
    month_starts,
    times_or_lengths,
)
from .r_objects import RValue
from .variables import labelled

_SECONDS_IN = {"secs": 1, "mins": MINUTE, "hours": HOUR, "days": DAY, "weeks": 7 * DAY}
_NA_OF_INTEGER64 = np.iinfo(np.int64).min
_YEAR_ZERO = 1900  # of a POSIXlt
_zones = cache(available_timezones)  # each call walks a folder
# These say how R prints or indexes a vector, and leave its elements as they are.
_PLAIN = {
    *("AsIs", "noquote", "glue", "labelled", "vctrs_vctr", "vctrs_list_of"),
    *("ts", "mts", "table", "matrix", "array"),
    *("logical", "integer", "numeric", "double", "character", "list"),
}


class UnreadableError(ValueError):
    """Says what a vector is, which no column can hold."""


def _floats(vector: RValue) -> pl.Series:
    return vector.cells().cast(pl.Float64)


def _factor(vector: RValue) -> pl.Series:
    levels = pl.Series(vector.attribute("levels"), dtype=pl.String)
    kind: pl.DataType = pl.Categorical()
    if "ordered" in vector.classes:
        kind = pl.Enum(levels.drop_nulls().unique(maintain_order=True))
    return levels.cast(kind).gather(vector.cells().cast(pl.Int64) - 1)


def _integer64(vector: RValue) -> pl.Series:
    """bit64 keeps each whole number in the 8 bytes of a double."""
    whole = vector.node.value.view(np.int64)
    return pl.Series(whole).scatter(np.flatnonzero(whole == _NA_OF_INTEGER64), None)


def _haven_labelled(vector: RValue) -> pl.Series:
    cells = vector.cells()
    if cells.dtype.is_numeric():
        cells = cells.cast(pl.Float64)
    is_gap = cells.is_in(pl.Series(vector.attribute("na_values"), dtype=cells.dtype).implode())
    if ends := vector.attribute("na_range"):
        is_gap |= cells.is_between(*ends)
    cells = cells.set(is_gap.fill_null(False), None)
    codes = vector.attributes.get("labels")
    if codes is None:
        return cells
    return labelled(cells, dict(zip(codes.cells(), codes.attribute("names"))))


def _named_zone(vector: RValue) -> str | None:
    """Without one, R takes the zone of whoever opens the file."""
    zones = vector.attribute("tzone")
    return zones[0] if zones and zones[0] else None


def _zone(vector: RValue) -> str | None:
    """R also takes rules, such as "GMT+2"; Polars knows zones by their names alone."""
    zone = _named_zone(vector)
    return zone if zone and zone in _zones() else None


def _posixct(vector: RValue) -> pl.Series:
    universal = moments(_floats(vector)).dt.replace_time_zone("UTC")
    return universal.dt.convert_time_zone(_zone(vector) or "UTC")


def _posixlt(vector: RValue) -> pl.Series:
    """A list of the clock's fields. R recycles a short one, and carries over one that overflows."""
    stored = dict(vector.members())
    fields = [_floats(stored[name]) for name in ("year", "mon", "mday", "hour", "min", "sec")]
    rows = np.arange(max(map(len, fields)))
    year, month, day, hour, minute, second = (field[rows % len(field)] for field in fields)
    first = month_starts(12 * year + month, _YEAR_ZERO).cast(pl.Datetime("us"))
    clock = first + lengths((day - 1) * DAY + hour * HOUR + minute * MINUTE + second)
    return clock.dt.replace_time_zone(_zone(vector), ambiguous="earliest", non_existent="null")


def _difftime(vector: RValue) -> pl.Series:
    return lengths(_floats(vector) * _SECONDS_IN[vector.attribute("units")[0]])


def _fraction_of_years(vector: RValue) -> pl.Series:
    return month_starts((12 * _floats(vector)).round(), year=0)


_READERS: dict[str, Callable[[RValue], pl.Series]] = {
    "factor": _factor,
    "integer64": _integer64,
    "haven_labelled": _haven_labelled,
    "Date": lambda vector: moments(_floats(vector) * DAY),
    "POSIXct": _posixct,
    "POSIXlt": _posixlt,
    "difftime": _difftime,
    "hms": lambda vector: times_or_lengths(_floats(vector)),
    "ITime": lambda vector: times_or_lengths(_floats(vector)),
    "yearmon": _fraction_of_years,
    "yearqtr": _fraction_of_years,
}


def doubt_about(vector: RValue) -> str | None:
    """How its cells may differ from those that R shows."""
    if name := _unknown_class(vector):
        return f'as it is stored, without the meaning of its class "{name}"'
    if "POSIXct" in vector.classes and _named_zone(vector) != _zone(vector):
        return f'in UTC, as its time zone "{_named_zone(vector)}" is not known'
    return None


def _unknown_class(vector: RValue) -> str | None:
    """Its class, if that may give the stored elements a meaning that is not known here."""
    if any(name in _READERS for name in vector.classes):
        return None
    return next((name for name in vector.classes if name not in _PLAIN), None)


def cells_of(vector: RValue) -> pl.Series:
    """By the first of its classes that is known; without any, the elements as they are stored."""
    for name in vector.classes:
        if name in _READERS:
            try:
                return _READERS[name](vector)
            except NoTimeError as error:
                raise UnreadableError(error) from None
    unknown = _unknown_class(vector)
    if unknown and (vector.is_s4 or not vector.is_atomic):
        raise UnreadableError(f'it has the class "{unknown}"')
    if vector.is_list:
        return pl.Series([_joined(cell) for _, cell in vector.members()], dtype=pl.String)
    if not vector.is_atomic:
        raise UnreadableError("it holds neither real numbers, text nor logicals")
    return vector.cells()


def _joined(cell: RValue) -> str | None:
    """An element of a list column, as several answers in one cell."""
    if cell.is_null:
        return None
    if not cell.is_atomic or _unknown_class(cell) or len(cell.attribute("dim")) > 1:
        raise UnreadableError("it is a list of more than plain vectors")
    answers = (
        repr(answer).removesuffix(".0") if isinstance(answer, float) else str(answer)
        for answer in cells_of(cell).drop_nulls()
    )
    return ";".join(answers) or None
